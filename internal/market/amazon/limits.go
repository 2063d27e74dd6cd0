package amazon

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
)

// An operation is a call as the API names it.
type operation string

const (
	createFeedDocument operation = "createFeedDocument"
	createFeed         operation = "createFeed"
	getFeed            operation = "getFeed"
	getFeeds           operation = "getFeeds"
	cancelFeed         operation = "cancelFeed"
	getFeedDocument    operation = "getFeedDocument"
	searchOrders                 = operation(market.SearchOrders)
	getOrder                     = operation(market.GetOrder)
	confirmShipment              = operation(market.ConfirmShipment)
)

func publishedLimits() map[operation]*bucket {
	return map[operation]*bucket{
		createFeedDocument: newBucket(0.5, 15),
		createFeed:         newBucket(0.0083, 15),
		getFeed:            newBucket(2, 15),
		getFeeds:           newBucket(0.0222, 10),
		cancelFeed:         newBucket(2, 15),
		getFeedDocument:    newBucket(0.0222, 10),
		searchOrders:       newBucket(0.0056, 20),
		getOrder:           newBucket(0.5, 30),
		confirmShipment:    newBucket(2, 10),
	}
}

// Allowance returns how many calls the published limit still allows from now to until.
// If until is not in the future, that is how many need no wait.
func (c *Client) Allowance(call market.Call, until time.Time) int {
	b, ok := c.buckets[operation(call)]
	if !ok {
		return 0
	}
	return b.allowance(until)
}

// A bucket mirrors one of Amazon's token buckets. Unlike a rate.Limiter, it can take a spent token back and be emptied.
type bucket struct {
	interval time.Duration
	burst    int

	mu        sync.Mutex
	fullAt    time.Time // when every token taken or promised will have been replaced
	forfeited int       // tokens given up on the evidence of 429s
}

func newBucket(perSecond float64, burst int) *bucket {
	const margin = 10 * time.Millisecond // so that uneven latency does not bring calls in early
	return &bucket{interval: time.Duration(float64(time.Second)/perSecond) + margin, burst: burst}
}

func (b *bucket) span(tokens int) time.Duration { return time.Duration(tokens) * b.interval }

// take waits for a token, unless the wait would pass ctx's deadline.
func (b *bucket) take(ctx context.Context) error {
	b.mu.Lock()
	now := time.Now()
	fullAt := later(b.fullAt, now).Add(b.interval)
	wait := fullAt.Sub(now) - b.span(b.burst)
	if wait > 0 && !hasTime(ctx, wait) {
		b.mu.Unlock()
		return fmt.Errorf("%w: the next call is allowed in %s", market.ErrRateLimited, wait.Round(time.Second))
	}
	b.fullAt = fullAt
	b.mu.Unlock()

	err := sleep(ctx, wait)
	if err != nil {
		b.giveBack()
	}
	return err
}

// giveBack returns the token of a call that was never made.
func (b *bucket) giveBack() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.fullAt = b.fullAt.Add(-b.interval)
}

// unserved returns the token of a call that failed, so that an outage does not use up the night's searches.
// If Amazon counted the call after all, a 429 will say so. A quick bucket keeps the token, which paces its callers.
func (b *bucket) unserved() {
	if b.interval > time.Second {
		b.giveBack()
	}
}

// empty records that Amazon's bucket has nothing left, whatever ours says.
func (b *bucket) empty() {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	fullAt := now.Add(b.span(b.burst))
	if lost := fullAt.Sub(later(b.fullAt, now)); lost > 0 {
		b.fullAt, b.forfeited = fullAt, min(b.forfeited+int(lost/b.interval), b.burst)
	}
}

// served wins back forfeited tokens, two for each success, where a refill takes minutes:
// a passing storm of 429s looks just like an empty bucket, and must not cost an hour of searching.
func (b *bucket) served() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.span(b.burst) > 5*time.Minute {
		tokens := min(b.forfeited, 2)
		b.fullAt, b.forfeited = b.fullAt.Add(-b.span(tokens)), b.forfeited-tokens
	}
}

func (b *bucket) allowance(until time.Time) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	emptyAt := later(b.fullAt, now).Add(-b.span(b.burst))
	return max(0, int(later(until, now).Sub(emptyAt)/b.interval))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// hasTime reports whether ctx's deadline leaves something after a wait.
func hasTime(ctx context.Context, wait time.Duration) bool {
	deadline, ok := ctx.Deadline()
	return !ok || time.Until(deadline) > wait
}

func sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err()
}
