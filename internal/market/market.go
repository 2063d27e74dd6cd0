// Package market holds the words that the marketplace's client and its callers share.
package market

import (
	"errors"
	"time"

	"github.com/despatchfeed/despatch/feed"
)

// FeedStatus is where a feed is in the marketplace's queue.
type FeedStatus string

// The statuses of a feed.
const (
	InQueue    FeedStatus = "IN_QUEUE"
	InProgress FeedStatus = "IN_PROGRESS"
	Done       FeedStatus = "DONE" // says nothing of success
	Cancelled  FeedStatus = "CANCELLED"
	Fatal      FeedStatus = "FATAL" // any number of its messages may have been applied
)

// Ended reports whether the feed will change nothing more.
func (s FeedStatus) Ended() bool { return s == Done || s == Cancelled || s == Fatal }

// A Feed is a fulfilment feed as the marketplace shows it.
type Feed struct {
	ID       string
	Status   FeedStatus
	Created  time.Time
	Ended    time.Time // zero if not given
	ReportID string    // empty if there is no report
}

// A Search asks for one page of merchant-fulfilled orders.
type Search struct {
	UpdatedAfter time.Time
	Statuses     []feed.OrderStatus // empty for all
	Token        string             // from the page before, whose other fields must be repeated
}

// A Page is up to PageSize orders. Next is empty on the last page.
type Page struct {
	Orders []feed.Order
	Next   string
}

// PageSize is the most orders that one search call returns.
const PageSize = 100

// A Call is a kind of call whose rate limit is worth planning for.
type Call string

// The calls that bound a night's work.
const (
	SearchOrders    Call = "searchOrders"
	GetOrder        Call = "getOrder"
	ConfirmShipment Call = "confirmShipment"
)

var (
	// ErrCredentials marks a refusal that waiting will not mend: the secret, the token or the app's roles are wrong.
	ErrCredentials = errors.New("the marketplace refused the credentials")
	// ErrNotApplied marks a write that certainly had no effect. A write that fails without it may have had one.
	ErrNotApplied = errors.New("not applied")
	// ErrRateLimited marks a call that the rate limits do not allow before the context's deadline.
	ErrRateLimited = errors.New("rate limit reached")
)

// A Refusal is the marketplace's answer that a request is wrong, so that repeating it will not help.
// It wraps ErrNotApplied.
type Refusal struct {
	Status int
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

func (r *Refusal) Unwrap() error { return ErrNotApplied }
