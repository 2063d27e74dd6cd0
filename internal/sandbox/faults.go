// Package sandbox is what the simulated AWS (awssim) and marketplace (amazonsim) share:
// fault injection, and a transport without sockets for tests on virtual time.
package sandbox

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"
)

// A Call is one request to a simulator.
type Call struct {
	Op string // as its API names it, such as ReceiveMessage or createFeed
	N  int    // counts the calls of this Op from 1
}

// A Fault spoils one call. The zero value spoils nothing.
type Fault struct {
	Delay     time.Duration // before anything else
	Status    int           // the call is answered with this error and has no effect
	Drop      bool          // the connection breaks and the call has no effect
	Hang      bool          // no answer and no effect, until the client gives up
	LoseReply bool          // the call has its effect, then the connection breaks
}

// Faults counts a simulator's calls and decides which go wrong. The zero value is healthy.
type Faults struct {
	mu     sync.Mutex
	decide func(Call) Fault
	calls  map[string]int
}

// Inject has decide consulted before each call, outside the simulator's locks. Nil heals.
func (f *Faults) Inject(decide func(Call) Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.decide = decide
}

// Calls returns the number of calls so far, by operation.
func (f *Faults) Calls() map[string]int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.calls)
}

func (f *Faults) next(op string) Fault {
	f.mu.Lock()
	if f.calls == nil {
		f.calls = map[string]int{}
	}
	f.calls[op]++
	call, decide := Call{op, f.calls[op]}, f.decide
	f.mu.Unlock()
	if decide == nil {
		return Fault{}
	}
	return decide(call)
}

// Serve answers a call with work, unless a fault intervenes. fail writes an error in the API's own format.
func (f *Faults) Serve(w http.ResponseWriter, r *http.Request, op string, fail func(http.ResponseWriter, int), work http.HandlerFunc) {
	fault := f.next(op)
	time.Sleep(fault.Delay)
	switch {
	case fault.Status != 0:
		fail(w, fault.Status)
		return
	case fault.Hang:
		<-r.Context().Done()
	case fault.LoseReply:
		work(lostReply{httptest.NewRecorder()}, r)
	case !fault.Drop:
		work(w, r)
		return
	}
	panic(http.ErrAbortHandler)
}

type lostReply struct{ http.ResponseWriter }

// IsLost reports whether [Faults.Serve] will keep what is written to w from the client.
func IsLost(w http.ResponseWriter) bool {
	_, lost := w.(lostReply)
	return lost
}
