// Package market is what despatch needs of a marketplace, and the plumbing that its adapters share.
package market

import (
	"context"
	"errors"
	"time"

	"github.com/despatchfeed/despatch/feed"
)

// A Market is one seller's account at one marketplace. Its methods keep to the rate limits, and retry briefly what is safe to repeat.
type Market interface {
	Terms() Terms
	// Orders reads up to [Terms.ReadsPerCall] orders, and gives an unknown one the status feed.NotFound.
	// If any cannot be read it returns an error, beside those that could.
	Orders(ctx context.Context, numbers []string) ([]feed.Order, error)
	// Search reads one page. Confirming orders between two pages does not make it skip others.
	Search(ctx context.Context, s Search) (Page, error)
	// Confirm sends one parcel directly. It may have had its effect unless its error wraps ErrNotApplied.
	// A *Refusal is the marketplace's own word on this parcel.
	Confirm(ctx context.Context, s Shipment) error
	// Allowance is how many calls the rate limits allow between now and until. It makes no call.
	Allowance(call Call, until time.Time) int
}

// Terms are the ways in which marketplaces differ that bear on what is sent, and when.
type Terms struct {
	// ReadsPerCall is the most orders that one call of Orders takes.
	ReadsPerCall int
	// ConfirmsAtOnce is how many direct confirmations may be under way together.
	ConfirmsAtOnce int
	// DirectUntracked is set if Confirm takes a parcel that has no tracking number.
	DirectUntracked bool
	// RepeatIsSafe is set if a repeated Confirm changes nothing. Elsewhere it may add a second shipment.
	RepeatIsSafe bool
	// SyncGap is the least time between two searches that only keep the order book current.
	SyncGap time.Duration
	// SearchScope names what a search covers, where the configuration can change that.
	SearchScope string
}

// A Shipment is a parcel as it is confirmed directly.
type Shipment struct {
	// Parcel has an id and a quantity for each item. Its Shipping is in the feed package's terms, which an adapter turns into its own.
	Parcel feed.Parcel
	// Reference is a positive number that is the same for each repeat of one box.
	// With Edit set it is instead that of an editable package which the order shows, and whose number this one corrects.
	Reference string
	Edit      bool
	// Marketplace is the order's own, as it was last read. It is empty if the reading gave none.
	Marketplace string
}

// A Batcher is a Market that also takes feeds.
type Batcher interface {
	// Share is how much of one feed the parcels fill, which is over 1 if they do not fit. It makes no call.
	Share(parcels []feed.Parcel) float64
	// Stage uploads as many leading parcels as fit in one feed, which has no effect until CreateFeed.
	Stage(ctx context.Context, parcels []feed.Parcel) (documentID string, taken int, err error)
	// CreateFeed may have had its effect unless its error wraps ErrNotApplied.
	CreateFeed(ctx context.Context, documentID string) (feedID string, err error)
	Feed(ctx context.Context, id string) (Feed, error)
	FeedsSince(ctx context.Context, since time.Time) ([]Feed, error)
	CancelFeed(ctx context.Context, id string) error
	// Verdicts returns one for each of the parcels that were sent. Its error wraps ErrUnsoundReport if asking again cannot help.
	Verdicts(ctx context.Context, f Feed, sent int) ([]feed.Verdict, error)
}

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
	// UpdatedBefore, unless zero, is at least five minutes ago. A marketplace whose searches are not rationed may ignore it.
	UpdatedBefore time.Time
	Statuses      []feed.OrderStatus // empty for all
	Token         string             // from the page before, whose other fields must be repeated
}

// A Page is some orders. Next is empty on the last page.
type Page struct {
	Orders []feed.Order
	// Unreadable lists the orders on the page that could not be understood, which may still be read by number.
	Unreadable []string
	// Through is the time up to which the marketplace says that this search lists changes. It is zero if it does not say.
	Through time.Time
	Next    string
}

// PageSize is how many orders a search call is reckoned to return.
const PageSize = 100

// A Call is a kind of call whose rate limit is worth planning for.
type Call string

// The calls that bound a night's work. They have Amazon's names, and stand for any marketplace's search, read and confirmation.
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
	// ErrUnclear marks the marketplace's own answer to a write, when that may mean either that it has the parcel or that it will not take it.
	ErrUnclear = errors.New("the marketplace may already have this parcel")
	// ErrUnsoundReport marks a report, of a feed or of orders, that proves nothing and never will.
	ErrUnsoundReport = errors.New("its report cannot be trusted")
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
