// Package adaptertest has what the marketplace adapters' own tests share. What every adapter must do is in package markettest.
package adaptertest

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/despatchfeed/despatch/internal/sandbox"
)

// Always is a count for [Fixture.Spoil] that no test uses up.
const Always = 1 << 30

// A Fixture is the transport and the log of one client, which talks to a simulator.
type Fixture struct {
	*testing.T
	Logger *zap.Logger
	Logs   *observer.ObservedLogs
	// Intercept answers in the simulator's place, unless it returns neither a response nor an error.
	Intercept func(*http.Request) (*http.Response, error)

	sim     http.Handler
	faults  *sandbox.Faults
	private []string
}

// New returns a fixture that fails the test if any of the private texts is logged.
func New(t *testing.T, sim http.Handler, faults *sandbox.Faults, private ...string) *Fixture {
	core, logs := observer.New(zap.DebugLevel)
	f := &Fixture{T: t, Logger: zap.New(core), Logs: logs, sim: sim, faults: faults, private: private}
	t.Cleanup(func() {
		for _, entry := range logs.All() {
			f.WantNoLeak(fmt.Sprint(entry.Message, entry.ContextMap()))
		}
	})
	return f
}

// RoundTrip implements [http.RoundTripper].
func (f *Fixture) RoundTrip(r *http.Request) (*http.Response, error) {
	if f.Intercept != nil {
		if response, err := f.Intercept(r); response != nil || err != nil {
			return response, err
		}
	}
	return sandbox.Client(f.sim).Transport.RoundTrip(r)
}

// Answer gives one reply to every request whose URL holds part, or whose method and path are part, as in "GET /api/orders".
func (f *Fixture) Answer(part string, status int, body string) {
	f.Intercept = func(r *http.Request) (*http.Response, error) {
		if !strings.Contains(r.URL.String(), part) && r.Method+" "+r.URL.Path != part {
			return nil, nil
		}
		return Response(status, body), nil
	}
}

// Response makes a reply for [Fixture.Intercept].
func Response(status int, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, ContentLength: -1, Body: io.NopCloser(strings.NewReader(body))}
}

// Spoil gives the next so many calls of an operation a fault.
func (f *Fixture) Spoil(op string, times int, fault sandbox.Fault) {
	last := f.Calls(op) + times
	f.faults.Inject(func(c sandbox.Call) sandbox.Fault {
		if c.Op == op && c.N <= last {
			return fault
		}
		return sandbox.Fault{}
	})
}

// Calls counts the calls of an operation that have reached the simulator.
func (f *Fixture) Calls(op string) int { return f.faults.Calls()[op] }

// WantCalls compares that count.
func (f *Fixture) WantCalls(op string, want int) {
	f.Helper()
	if got := f.Calls(op); got != want {
		f.Errorf("%s was called %d times, want %d", op, got, want)
	}
}

// Must ends the test if there is an error.
func (f *Fixture) Must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// WantError wants an error that holds text and nothing private, and that wraps kind unless that is nil.
func (f *Fixture) WantError(err, kind error, text string) {
	f.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		f.Fatalf("got error %v, want %q and %v", err, text, kind)
	}
	f.WantNoLeak(err.Error())
}

// WantNoLeak wants none of the private texts in text.
func (f *Fixture) WantNoLeak(text string) {
	f.Helper()
	for _, private := range f.private {
		if strings.Contains(text, private) {
			f.Errorf("%q shows in %q", private, text)
		}
	}
}
