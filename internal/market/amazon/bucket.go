package amazon

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/plain"
)

// A bucket is a [market.Limiter] that mirrors one of Amazon's token buckets.
// Unlike a rate.Limiter, it can take a spent token back and be emptied.
type bucket struct {
	burst int
	// usual is the interval that is published, or else configured. A configured one is never changed by a header.
	usual      time.Duration
	configured bool

	mu        sync.Mutex
	interval  time.Duration // between tokens
	fullAt    time.Time     // when every token taken or promised will have been replaced
	forfeited int           // tokens given up on the evidence of 429s
	// toldFullAt is another command's fullAt. usualFullAt is what fullAt would be if no header had been believed.
	toldFullAt, usualFullAt time.Time
	// A header's higher rate is ignored until one time, and its lower rate is believed until the other.
	ignoreHigherUntil, believeLowerUntil time.Time
}

func intervalOf(perSecond float64) time.Duration {
	const margin = 10 * time.Millisecond // so that uneven latency does not bring calls in early
	return time.Duration(float64(time.Second)/perSecond) + margin
}

func (b *bucket) span(tokens int) time.Duration { return time.Duration(tokens) * b.interval }

// noLaterThanEmpty cuts a time at which the bucket will be full to the time that it would have if it were empty now.
func (b *bucket) noLaterThanEmpty(fullAt time.Time, interval time.Duration) time.Time {
	if ifEmpty := time.Now().Add(time.Duration(b.burst) * interval); fullAt.After(ifEmpty) {
		return ifEmpty
	}
	return fullAt
}

// Take waits for a token, unless the wait would pass ctx's deadline.
func (b *bucket) Take(ctx context.Context) error {
	b.mu.Lock()
	now := time.Now()
	fullAt := plain.Later(b.fullAt, now).Add(b.interval)
	wait := fullAt.Sub(now) - b.span(b.burst)
	if wait > 0 && !market.HasTime(ctx, wait) {
		b.mu.Unlock()
		return fmt.Errorf("%w: the next call is allowed in %s", market.ErrRateLimited, wait.Round(time.Second))
	}
	b.fullAt = fullAt
	b.mu.Unlock()

	if wait > 0 && !plain.Sleep(ctx, wait) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.fullAt = b.fullAt.Add(-b.interval) // The call was never made.
		return fmt.Errorf("%w: %w", market.ErrRateLimited, ctx.Err())
	}
	return nil
}

// Done returns the token of a call that failed, so that an outage does not use up the night's searches.
// If Amazon counted the call after all, a 429 will say so. A quick bucket keeps the token, which paces its callers.
//
// A call that was served wins back two forfeited tokens, where a refill takes minutes:
// a short run of 429s looks just like an empty bucket, and must not cost an hour of searching.
func (b *bucket) Done(served bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if served {
		b.usualFullAt = b.noLaterThanEmpty(plain.Later(b.usualFullAt, time.Now()).Add(b.usual), b.usual)
	}
	switch {
	case !served && b.interval > time.Second:
		b.fullAt = b.fullAt.Add(-b.interval)
	case served && b.span(b.burst) > 5*time.Minute:
		tokens := min(b.forfeited, 2)
		b.fullAt, b.forfeited = b.fullAt.Add(-b.span(tokens)), b.forfeited-tokens
	}
}

// Throttled empties the bucket at a call's third 429. Amazon sends stray ones, so one or two say nothing about its own bucket.
func (b *bucket) Throttled(n int, _ time.Duration) bool {
	b.Done(false)
	b.mu.Lock()
	defer b.mu.Unlock()
	empty := n >= 3
	if b.doubtRate(empty); !empty {
		return false
	}
	now := time.Now()
	fullAt := now.Add(b.span(b.burst))
	if lost := fullAt.Sub(plain.Later(b.fullAt, now)); lost > 0 {
		b.fullAt, b.forfeited = fullAt, min(b.forfeited+int(lost/b.interval), b.burst)
	}
	return b.interval > time.Second
}
