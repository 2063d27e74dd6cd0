package market

import (
	"context"
	"time"

	"github.com/despatchfeed/despatch/feed"
)

// A Reporter is a Market that can list the status of very many orders in one report, which takes some time to make.
type Reporter interface {
	// AskReport asks for the orders that have changed since a time. It changes no order, so it is safe to repeat.
	AskReport(ctx context.Context, since time.Time) (id string, err error)
	// ReadReport returns false while the report is being made. Once it has read all of it, it gives each merchant-fulfilled order to use.
	// Such an order is Shipped only if all of it is, Cancelled, or else Unshipped. It has no deadline and no packages,
	// and has Items only if none of it is shipped. The error is use's own, or wraps ErrUnsoundReport if asking again cannot help.
	ReadReport(ctx context.Context, id string, use func(feed.Order) error) (ready bool, err error)
}

// A Rationed Market has a search allowance that takes so long to refill that commands must pass on what they have spent.
type Rationed interface {
	// Ration is the allowance as this client knows it. It makes no call.
	Ration() Ration
	// Spent tells the client that the allowance is not full before a time, by what another command has spent.
	Spent(fullAt time.Time)
}

// A Ration is a token bucket.
type Ration struct {
	// Burst calls can be made at once when it is full, and one more is earned each Interval.
	Burst    int
	Interval time.Duration
	// FullAt is when it will be full if no more is spent. That may be in the past.
	FullAt time.Time
}
