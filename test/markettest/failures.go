package markettest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

func failurePromises() []promise {
	promises := []promise{
		{"a write whose reply is lost is neither repeated nor called not applied", lostReplies},
		{"a brief failure of a read is retried", briefFailure},
		{"a brief 429 is waited out, and the parcel is confirmed once", briefThrottle},
		{"a lasting 429 is a rate limit, and not applied", lastingThrottle},
		{"a marketplace that cannot be reached has applied nothing", unreachable},
		{"a wrong secret is named as such, and a new one needs no restart", badCredentials},
		{"a reason that quotes the credential is redacted", echoedCredential},
	}
	for _, t := range troubles() {
		promises = append(promises,
			promise{t.name + " is no reading of an order", t.spoilsReading},
			promise{t.name + " is no search result", t.spoilsSearch},
			promise{t.name + " is no verdict on a parcel", t.spoilsConfirmation})
	}
	return promises
}

// A trouble is something on the way to the marketplace that keeps its answer from the client.
type trouble struct {
	name string
	meddler
}

func troubles() []trouble {
	answer := func(status int, body string) meddler {
		return func(r *http.Request, _ http.RoundTripper) (*http.Response, error) {
			reply := Reply(status, body)
			reply.Header.Set("Location", "https://elsewhere.invalid"+r.URL.RequestURI())
			return reply, nil
		}
	}
	list := []trouble{
		{"a redirect", answer(http.StatusTemporaryRedirect, "")},
		{"an empty 404", answer(http.StatusNotFound, "")},
		{"a gateway's JSON", answer(http.StatusNotFound, `{"message": "Not Found"}`)},
		{"a broken connection", func(*http.Request, http.RoundTripper) (*http.Response, error) { return nil, syscall.ECONNRESET }},
		{"a hang", func(r *http.Request, _ http.RoundTripper) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		}},
		{"a damaged reply", func(r *http.Request, simulator http.RoundTripper) (*http.Response, error) {
			return rewrite(r, simulator, func(body string) string { return "[" + body })
		}},
	}
	for _, status := range []int{http.StatusOK, http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusBadGateway} {
		list = append(list, trouble{fmt.Sprint("a proxy's page with status ", status), answer(status, "<html>Not found</html>")})
	}
	return list
}

// atEachStep plays an operation with the trouble starting at its first call, then at its second, and so on until it is not reached.
// prepare returns the operation, and what must hold once the trouble has passed.
func (t trouble) atEachStep(s *Scene, prepare func() (operation func() error, healed func())) {
	for step := int32(1); ; step++ {
		operation, healed := prepare()
		s.reconnect() // What a client learns on its first calls must not be learnt from the trouble.
		var calls atomic.Int32
		s.wire.setMeddler(func(r *http.Request, simulator http.RoundTripper) (*http.Response, error) {
			if calls.Add(1) < step {
				return simulator.RoundTrip(r)
			}
			return t.meddler(r, simulator)
		})
		began := time.Now()
		err := operation()
		s.wire.setMeddler(nil)
		if calls.Load() < step {
			s.Must(err)
			return
		}
		if took := time.Since(began); err == nil || isRefusal(err) || took > 3*time.Minute {
			s.Errorf("from call %d: got %v after %s, want a prompt error that is no refusal", step, err, took)
		}
		healed()
	}
}

// partShipped is an order that takes as many calls to read as any does.
func (s *Scene) partShipped() ordersim.Order {
	o := s.Place(twoLines())
	items := o.Items[:1]
	if s.Read(o).WholeOnly {
		items = o.Items
	}
	s.Must(s.confirm(Shipment(o, s.placed, items...)))
	return o
}

func (t trouble) spoilsReading(s *Scene) {
	o := s.partShipped()
	want := s.Read(o)
	t.atEachStep(s, func() (func() error, func()) {
		return func() error {
				found, err := s.ask(o.Number)
				if len(found) > 0 && !reflect.DeepEqual(found, []feed.Order{want}) {
					s.Errorf("read %+v, want %+v or nothing", found, want)
				}
				return err
			}, func() {
				if got := s.Read(o); !reflect.DeepEqual(got, want) {
					s.Errorf("afterwards read %+v, want %+v", got, want)
				}
			}
	})
}

func (t trouble) spoilsSearch(s *Scene) {
	o := s.partShipped()
	search := func() error {
		page, err := s.search(market.Search{UpdatedAfter: o.Created})
		if slices.Contains(page.Unreadable, o.Number) {
			return errors.New("the order is listed as unreadable")
		}
		if err == nil && len(page.Orders) != 1 {
			s.Errorf("found %+v", page)
		}
		return err
	}
	t.atEachStep(s, func() (func() error, func()) { return search, func() { s.Must(search()) } })
}

func (t trouble) spoilsConfirmation(s *Scene) {
	t.atEachStep(s, func() (func() error, func()) {
		o := s.Place(twoLines())
		box := Shipment(o, s.placed)
		return func() error { return s.confirm(box) }, func() { s.finish(o, box) }
	})
}

// finish does what follows an unknown outcome: it reads the order, and sends again if that still awaits despatch.
func (s *Scene) finish(o ordersim.Order, box market.Shipment) {
	s.Helper()
	if s.Read(o).AwaitsDespatch() {
		s.Must(s.confirm(box))
	}
	s.wantTruth(o, ordersim.Shipped, box)
}

func lostReplies(s *Scene) {
	for step := 1; ; step++ {
		o := s.Place(twoLines())
		var writes []string
		s.wire.setMeddler(func(r *http.Request, simulator http.RoundTripper) (*http.Response, error) {
			if r.Method == http.MethodGet {
				return simulator.RoundTrip(r)
			}
			writes = append(writes, r.URL.Path)
			reply, err := simulator.RoundTrip(r)
			if err != nil || len(writes) != step {
				return reply, err
			}
			return nil, errors.Join(syscall.ECONNRESET, reply.Body.Close())
		})
		box := Shipment(o, step)
		err := s.confirm(box)
		s.wire.setMeddler(nil)
		if len(writes) < step {
			s.Must(err)
			return
		}
		if errors.Is(err, market.ErrNotApplied) || slices.Contains(writes[step:], writes[step-1]) {
			s.Errorf("with the reply to write %d lost, it wrote %q and gave %v", step, writes, err)
		}
		s.finish(o, box)
	}
}

// spoil has the simulator fail the next so many calls to its API, in its own words.
func (s *Scene) spoil(times int32, status int) {
	var calls atomic.Int32
	s.Sim.Faults.Inject(func(c sandbox.Call) sandbox.Fault {
		if c.Op == "token" || calls.Add(1) > times {
			return sandbox.Fault{}
		}
		return sandbox.Fault{Status: status}
	})
}

const always = 1 << 30

// failsAlike wants a reading, a search and a confirmation each to fail with no refusal. It returns their errors in that order.
func (s *Scene) failsAlike(o ordersim.Order) []error {
	s.Helper()
	found, readErr := s.ask(o.Number)
	page, searchErr := s.search(unshipped())
	errs := []error{readErr, searchErr, s.confirm(Shipment(o, 1))}
	if len(found)+len(page.Orders) > 0 || slices.Contains(errs, nil) || slices.ContainsFunc(errs, isRefusal) {
		s.Fatalf("got %+v, %+v and %q, want three errors that are no refusals", found, page, errs)
	}
	return errs
}

func (s *Scene) wantEach(errs []error, kind error) {
	s.Helper()
	for _, err := range errs {
		if !errors.Is(err, kind) {
			s.Errorf("got %v, want %v", err, kind)
		}
	}
}

func briefFailure(s *Scene) {
	o := s.Place(ordersim.Order{})
	s.spoil(2, http.StatusInternalServerError)
	s.wantShown(o, feed.Unshipped, []int{1})
	s.spoil(always, http.StatusServiceUnavailable)
	s.failsAlike(o)
	s.spoil(0, 0)
	s.finish(o, Shipment(o, 1))
}

func briefThrottle(s *Scene) {
	o := s.Place(ordersim.Order{})
	s.Read(o)
	s.spoil(2, http.StatusTooManyRequests)
	box, began := Shipment(o, 1), time.Now()
	s.Must(s.confirm(box))
	if s.wantTruth(o, ordersim.Shipped, box); time.Since(began) == 0 {
		s.Error("it did not wait")
	}
}

func lastingThrottle(s *Scene) {
	o := s.Place(ordersim.Order{})
	s.spoil(always, http.StatusTooManyRequests)
	errs := s.failsAlike(o)
	s.wantEach(errs, market.ErrRateLimited)
	s.wantEach(errs[2:], market.ErrNotApplied)

	ctx, cancel := context.WithTimeout(s.Context(), 2*time.Second)
	defer cancel()
	began := time.Now()
	s.wantEach([]error{s.confirmBy(ctx, Shipment(o, 1))}, market.ErrNotApplied)
	if took := time.Since(began); took > 2*time.Second {
		s.Errorf("it waited for %s, past its deadline", took)
	}
}

func unreachable(s *Scene) {
	o := s.Place(ordersim.Order{})
	s.wire.setMeddler(func(*http.Request, http.RoundTripper) (*http.Response, error) {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	})
	s.wantEach(s.failsAlike(o)[2:], market.ErrNotApplied)
}

func badCredentials(s *Scene) {
	o := s.Place(ordersim.Order{})
	s.wrongSecret = true
	errs := s.failsAlike(o)
	s.wantEach(errs, market.ErrCredentials)
	s.wantEach(errs[2:], market.ErrNotApplied)
	s.wrongSecret = false
	s.finish(o, Shipment(o, 1))

	s.spoil(always, http.StatusForbidden)
	s.wantEach(s.failsAlike(s.Place(ordersim.Order{})), market.ErrCredentials)
}

func echoedCredential(s *Scene) {
	const placeholder = "CREDENTIAL"
	o := s.Place(ordersim.Order{Quirks: ordersim.Quirks{Refuse: "You sent " + placeholder + " in vain"}})
	s.wire.setMeddler(func(r *http.Request, simulator http.RoundTripper) (*http.Response, error) {
		return rewrite(r, simulator, strings.NewReplacer(placeholder, credential(r)).Replace)
	})
	if err := s.confirm(Shipment(o, 1)); err == nil || !strings.Contains(err.Error(), "You sent [redacted] in vain") {
		s.Errorf("got %v", err)
	}
}
