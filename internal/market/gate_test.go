package market_test

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox"
)

// takeAll takes every turn that comes within a minute.
func takeAll(t *testing.T, g *market.Gate) (turns int) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for g.Take(ctx) == nil {
		turns++
	}
	return turns
}

func TestAGateHalvesOnceForCallsThrottledTogetherAndThenRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := market.NewGate(8)
		if got := takeAll(t, g); got != 8 {
			t.Fatalf("%d calls were let in, want 8", got)
		}
		for range 8 {
			g.Throttled(1, 0)
		}
		if got := takeAll(t, g); got != 4 {
			t.Fatalf("%d calls were let in after the 429s, want 4", got)
		}
		for range 100 {
			g.Done(true)
			if err := g.Take(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		if got := 4 + takeAll(t, g); got != 8 {
			t.Errorf("%d calls were let in after many were served, want 8", got)
		}
	})
}

func TestAGateRefusesAtOnceAPauseThatOutlastsTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, began := market.NewGate(1), time.Now()
		_ = g.Take(t.Context())
		g.Throttled(1, 10*time.Minute)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if err := g.Take(ctx); !errors.Is(err, market.ErrRateLimited) || time.Since(began) != 0 {
			t.Errorf("got %v after %s", err, time.Since(began))
		}
		if during, after := g.Allowance(began.Add(9*time.Minute)), g.Allowance(began.Add(11*time.Minute)); during != 0 || after == 0 {
			t.Errorf("the allowance is %d during the pause and %d after it", during, after)
		}
	})
}

func TestNoWaitingCallSlipsInBeforeRetryAfterHasPassed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int32
		began, gate := time.Now(), market.NewGate(1)
		client := market.NewClient(market.API{
			Endpoint: "https://api.invalid", Authorise: func(http.Header, string) {}, Explain: func([]byte) string { return "" },
			NewToken: func(context.Context) (market.Token, error) { return market.Token{}, nil },
		}, sandbox.Client(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if calls.Add(1) == 1 {
				time.Sleep(time.Second)
				w.Header().Set("Retry-After", "90")
				w.WriteHeader(http.StatusTooManyRequests)
			} else if waited := time.Since(began); waited != 91*time.Second {
				t.Errorf("a call came after %s, want 1m31s", waited)
			}
		})), nil)
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() {
				if err := client.Do(t.Context(), gate, market.Request{Method: http.MethodGet, Read: func([]byte) error { return nil }}); err != nil {
					t.Error(err)
				}
			})
		}
		callers.Wait()
	})
}

func TestRetryAfterIsSecondsOrADateAndAtMostAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := func(d time.Duration) string { return time.Now().Add(d).UTC().Format(http.TimeFormat) }
		for value, want := range map[string]time.Duration{
			"30": 30 * time.Second, in(time.Minute): time.Minute, "86400": time.Hour, in(-time.Minute): 0, "": 0, "-5": 0, "soon": 0,
		} {
			if got := (market.Reply{Header: http.Header{"Retry-After": {value}}}).RetryAfter(); got != want {
				t.Errorf("%q gave %s, want %s", value, got, want)
			}
		}
	})
}
