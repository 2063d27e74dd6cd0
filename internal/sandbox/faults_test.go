package sandbox_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox"
)

// An echo server answers with the request's body, unless a fault intervenes.
type echo struct {
	sandbox.Faults
	effects int
}

func (e *echo) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e.Serve(w, r, r.URL.Path, http.ResponseWriter.WriteHeader, func(w http.ResponseWriter, r *http.Request) {
		e.effects++
		_, _ = io.Copy(w, r.Body)
	})
}

type outcome struct {
	status  int
	body    string
	err     error
	took    time.Duration
	effects int
}

// call gives up after a minute, and counts the effects an hour later.
func (e *echo) call(t *testing.T, path string) (o outcome) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://127.0.0.1"+path, strings.NewReader("hello"))
	if err != nil {
		t.Fatal(err)
	}
	began := time.Now()
	response, err := sandbox.Client(e).Do(request)
	if o.took, o.err = time.Since(began), errors.Unwrap(err); err == nil {
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		o.status, o.body = response.StatusCode, string(body)
	}
	time.Sleep(time.Hour)
	synctest.Wait()
	o.effects = e.effects
	return o
}

func TestEachFaultSpoilsACallInItsOwnWay(t *testing.T) {
	for fault, want := range map[sandbox.Fault]outcome{
		{}:                       {status: 200, body: "hello", effects: 1},
		{Delay: time.Second}:     {status: 200, body: "hello", effects: 1, took: time.Second},
		{Delay: 2 * time.Minute}: {err: context.DeadlineExceeded, effects: 1, took: time.Minute},
		{Status: 503}:            {status: 503},
		{Drop: true}:             {err: syscall.ECONNRESET},
		{LoseReply: true}:        {err: syscall.ECONNRESET, effects: 1},
		{Hang: true}:             {err: context.DeadlineExceeded, took: time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			var server echo
			server.Inject(func(sandbox.Call) sandbox.Fault { return fault })
			if got := server.call(t, "/"); got != want {
				t.Errorf("%+v: got %+v, want %+v", fault, got, want)
			}
		})
	}
}

func TestCallsAreNumberedByOperationAndNilHeals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var server echo
		var seen []sandbox.Call
		server.Inject(func(c sandbox.Call) sandbox.Fault {
			seen = append(seen, c)
			return sandbox.Fault{Drop: true}
		})
		for _, path := range []string{"/a", "/b", "/a"} {
			server.call(t, path)
		}
		if want := []sandbox.Call{{Op: "/a", N: 1}, {Op: "/b", N: 1}, {Op: "/a", N: 2}}; !slices.Equal(seen, want) {
			t.Errorf("saw %v, want %v", seen, want)
		}
		server.Inject(nil)
		if got := server.call(t, "/a"); got.err != nil || server.Calls()["/a"] != 3 {
			t.Errorf("once healed: %+v, with calls %v", got, server.Calls())
		}
	})
}
