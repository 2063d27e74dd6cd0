package market

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
)

// usualCall is how long a call is reckoned to take where no rate is published.
const usualCall = 500 * time.Millisecond

// A Gate is the [Limiter] of a marketplace that publishes no rate. It bounds the calls that are under way.
// A 429 halves that bound and pauses every caller, and served calls slowly bring the bound back.
type Gate struct {
	most int

	mu            sync.Mutex
	bound, open   int
	served        int // since the bound last changed
	pausedUntil   time.Time
	someCallEnded chan struct{}
}

// NewGate allows so many calls at once.
func NewGate(most int) *Gate {
	return &Gate{most: most, bound: most, someCallEnded: make(chan struct{})}
}

// Take implements [Limiter].
func (g *Gate) Take(ctx context.Context) error {
	for {
		g.mu.Lock()
		pause, ended := time.Until(g.pausedUntil), g.someCallEnded
		free := pause <= 0 && g.open < g.bound
		if free {
			g.open++
		}
		g.mu.Unlock()
		switch {
		case free:
			return nil
		case pause > 0 && !HasTime(ctx, pause+timeToAnswer):
			return fmt.Errorf("%w: the next call is allowed in %s", ErrRateLimited, pause.Round(time.Second))
		case pause > 0:
			plain.Sleep(ctx, pause)
		default:
			select {
			case <-ended:
			case <-ctx.Done():
			}
		}
		if ctx.Err() != nil {
			return fmt.Errorf("%w: %w", ErrRateLimited, ctx.Err())
		}
	}
}

// Done implements [Limiter].
func (g *Gate) Done(served bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if served && g.bound < g.most {
		if g.served++; g.served >= g.bound {
			g.bound, g.served = g.bound+1, 0
		}
	}
	g.endTurn()
}

func (g *Gate) endTurn() {
	g.open--
	close(g.someCallEnded)
	g.someCallEnded = make(chan struct{})
}

// Throttled implements [Limiter].
func (g *Gate) Throttled(n int, retryAfter time.Duration) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	if !g.pausedUntil.After(now) { // Calls that were made side by side count as one.
		g.bound, g.served = max(g.bound/2, 1), 0
	}
	g.pausedUntil = plain.Later(g.pausedUntil, now.Add(max(retryAfter, plain.Backoff(n, time.Second, longestPause))))
	g.endTurn()
	return true
}

// Allowance estimates how many calls can be made between now and until.
func (g *Gate) Allowance(until time.Time) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	if until = plain.Later(until, now); until.Before(g.pausedUntil) {
		return 0
	}
	return g.bound * (1 + int(until.Sub(plain.Later(g.pausedUntil, now))/usualCall))
}
