package amazon

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/plain"
)

// The calls of the Feeds and Reports APIs, as they name them.
const (
	createFeedDocument market.Call = "createFeedDocument"
	createFeed         market.Call = "createFeed"
	getFeed            market.Call = "getFeed"
	getFeeds           market.Call = "getFeeds"
	cancelFeed         market.Call = "cancelFeed"
	getFeedDocument    market.Call = "getFeedDocument"
	createReport       market.Call = "createReport"
	getReport          market.Call = "getReport"
	getReportDocument  market.Call = "getReportDocument"
)

func publishedLimits() map[market.Call]*bucket {
	return map[market.Call]*bucket{
		createFeedDocument:     newBucket(0.5, 15),
		createFeed:             newBucket(0.0083, 15),
		getFeed:                newBucket(2, 15),
		getFeeds:               newBucket(0.0222, 10),
		cancelFeed:             newBucket(2, 15),
		getFeedDocument:        newBucket(0.0222, 10),
		createReport:           newBucket(0.0167, 15),
		getReport:              newBucket(2, 15),
		getReportDocument:      newBucket(0.0167, 15),
		market.SearchOrders:    newBucket(0.0056, 20),
		market.GetOrder:        newBucket(0.5, 30),
		market.ConfirmShipment: newBucket(2, 10),
	}
}

// Allowance returns how many calls the published limit still allows from now to until.
// If until is not in the future, that is how many need no wait.
func (c *Client) Allowance(call market.Call, until time.Time) int {
	b, ok := c.buckets[call]
	if !ok {
		return 0
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	emptyAt := plain.Later(b.fullAt, now).Add(-b.span(b.burst))
	return max(0, int(plain.Later(until, now).Sub(emptyAt)/b.interval))
}

// Ration implements [market.Rationed].
func (c *Client) Ration() market.Ration {
	b := c.buckets[market.SearchOrders]
	b.mu.Lock()
	defer b.mu.Unlock()
	return market.Ration{Burst: b.burst, Interval: b.interval, FullAt: b.fullAt}
}

// Spent implements [market.Rationed]. A bucket cannot be emptier than empty, whatever the other command's clock said.
func (c *Client) Spent(fullAt time.Time) {
	b := c.buckets[market.SearchOrders]
	b.mu.Lock()
	defer b.mu.Unlock()
	if ifEmpty := time.Now().Add(b.span(b.burst)); fullAt.After(ifEmpty) {
		fullAt = ifEmpty
	}
	b.fullAt = plain.Later(b.fullAt, fullAt)
}

// A bucket is a [market.Limiter] that mirrors one of Amazon's token buckets.
// Unlike a rate.Limiter, it can take a spent token back and be emptied.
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
	if n < 3 {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	fullAt := now.Add(b.span(b.burst))
	if lost := fullAt.Sub(plain.Later(b.fullAt, now)); lost > 0 {
		b.fullAt, b.forfeited = fullAt, min(b.forfeited+int(lost/b.interval), b.burst)
	}
	return b.interval > time.Second
}
