package amazon

import (
	"cmp"
	"slices"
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

// A RateLimit is a token bucket: Burst calls at once, and then Rate calls a second. A field that is zero has its published value.
type RateLimit struct {
	Rate  float64
	Burst int
}

var publishedLimits = map[market.Call]RateLimit{
	createFeedDocument:     {0.5, 15},
	createFeed:             {0.0083, 15},
	getFeed:                {2, 15},
	getFeeds:               {0.0222, 10},
	cancelFeed:             {2, 15},
	getFeedDocument:        {0.0222, 10},
	createReport:           {0.0167, 15},
	getReport:              {2, 15},
	getReportDocument:      {0.0167, 15},
	market.SearchOrders:    {0.0056, 20},
	market.GetOrder:        {0.5, 30},
	market.ConfirmShipment: {2, 10},
}

// LimitedCalls names the calls that have a rate limit, in order.
func LimitedCalls() (names []string) {
	for call := range publishedLimits {
		names = append(names, string(call))
	}
	slices.Sort(names)
	return names
}

func newBuckets(configured map[market.Call]RateLimit) map[market.Call]*bucket {
	buckets := map[market.Call]*bucket{}
	for call, published := range publishedLimits {
		given := configured[call]
		usual := intervalOf(cmp.Or(given.Rate, published.Rate))
		buckets[call] = &bucket{burst: cmp.Or(given.Burst, published.Burst), usual: usual, interval: usual, configured: given.Rate != 0}
	}
	return buckets
}

// Allowance returns how many calls the limit still allows from now to until.
// If until is not in the future, that is how many need no wait.
func (c *Client) Allowance(call market.Call, until time.Time) int {
	b, ok := c.buckets[call]
	if !ok {
		return 0
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	ahead := max(until.Sub(now), 0)
	if call == market.ConfirmShipment && b.interval < b.usual {
		// A rescue that counted on a wrong header would begin too late, so its plan counts only on the usual rate.
		ahead = scale(ahead, b.interval, b.usual)
	}
	emptyAt := plain.Later(b.fullAt, now).Add(-b.span(b.burst))
	return max(0, int(now.Add(ahead).Sub(emptyAt)/b.interval))
}

// Ration implements [market.Rationed].
func (c *Client) Ration() market.Ration {
	b := c.buckets[market.SearchOrders]
	b.mu.Lock()
	defer b.mu.Unlock()
	return market.Ration{Burst: b.burst, Interval: b.interval, FullAt: b.fullAt}
}

// Spent implements [market.Rationed].
func (c *Client) Spent(fullAt time.Time) {
	b := c.buckets[market.SearchOrders]
	b.mu.Lock()
	defer b.mu.Unlock()
	b.toldFullAt = b.noLaterThanEmpty(fullAt, b.interval)
	b.fullAt, b.usualFullAt = plain.Later(b.fullAt, b.toldFullAt), plain.Later(b.usualFullAt, b.toldFullAt)
}
