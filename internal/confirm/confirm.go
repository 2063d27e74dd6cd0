// Package confirm gets owed parcels confirmed at the marketplace. It commits an intent before each
// confirmation is sent, and where an outcome is unknown it reads the order before it sends again.
package confirm

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
)

// Marketplace is where parcels are confirmed. Its methods keep to the rate limits, and retry briefly what is safe to repeat.
type Marketplace interface {
	Feeds
	Orders
	// Ping makes one real call.
	Ping(ctx context.Context) error
}

// Feeds is the marketplace's feed queue.
type Feeds interface {
	Upload(ctx context.Context, document []byte) (documentID string, err error)
	// CreateFeed may have had its effect unless its error wraps market.ErrNotApplied.
	CreateFeed(ctx context.Context, documentID string) (feedID string, err error)
	Feed(ctx context.Context, id string) (market.Feed, error)
	FeedsSince(ctx context.Context, since time.Time) ([]market.Feed, error)
	CancelFeed(ctx context.Context, id string) error
	Report(ctx context.Context, reportID string) (io.ReadCloser, error)
}

// Orders is the marketplace's orders.
type Orders interface {
	Search(ctx context.Context, s market.Search) (market.Page, error)
	// Order returns an unknown order with the status feed.NotFound.
	Order(ctx context.Context, number string) (feed.Order, error)
	// Confirm may have had its effect unless its error wraps market.ErrNotApplied.
	Confirm(ctx context.Context, p feed.Parcel, reference string) error
	// Allowance is how many calls the rate limits allow between now and until.
	Allowance(call market.Call, until time.Time) int
}

// Settings are the same for all of one command's work.
type Settings struct {
	SellerID           string
	Wait, Poll, Settle time.Duration
	// CutOff is the next cut-off, and Deadline is when the command must stop.
	CutOff, Deadline time.Time
	// DryRun reads, and sends and waits for nothing.
	DryRun   bool
	Log      *zap.Logger
	Progress func(string)
}

// maxSends is how often one command sends a parcel by one means. A second time mends bad luck; a third would not.
const maxSends = 2

// CredentialsProblem is the id of the problem that refused credentials open.
const CredentialsProblem = "credentials"

// A Confirmer serves one command, which holds the lock. It is safe for concurrent use, but only one goroutine may wait for feeds.
type Confirmer struct {
	Settings
	ledger  *ledger.Ledger
	market  Marketplace
	started time.Time
	watches map[string]*watch

	// mu also spans each ledger update, so that the sweep sees changes in the order of their commits.
	mu             sync.Mutex
	sweep          *Sweep
	active         map[string]bool // attempts that are being made, which watching must leave alone
	directAttempts map[string]bool
	hurried        map[string]bool // orders that should not wait for a feed
	feedSends      map[order.Key]int
	directSends    map[order.Key]int
	tally          Tally
	flagged        map[string]bool
}

// A Tally is what a command has done.
type Tally struct {
	Confirmed int
	Feeds     []string
	// Flagged lists the orders that it found to need a person.
	Flagged            []string
	CredentialsRefused bool
}

// New returns the Confirmer of a command that starts now.
func New(l *ledger.Ledger, m Marketplace, s Settings) *Confirmer {
	if s.DryRun {
		m = readOnly{m}
	}
	return &Confirmer{
		Settings: s, ledger: l, market: m, started: time.Now().Truncate(time.Millisecond),
		watches: map[string]*watch{}, active: map[string]bool{}, hurried: map[string]bool{}, flagged: map[string]bool{},
		directAttempts: map[string]bool{}, feedSends: map[order.Key]int{}, directSends: map[order.Key]int{},
	}
}

// Tally returns what has been done so far.
func (c *Confirmer) Tally() Tally {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.tally
	t.Flagged = slices.Sorted(maps.Keys(c.flagged))
	return t
}

// Update changes orders in the ledger. change runs with the Confirmer's mutex held.
func (c *Confirmer) Update(numbers []string, change func(*order.Order)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ledger.Update(time.Now(), numbers, change, c.committed)
}

// Take applies an operator's request.
func (c *Confirmer) Take(r *ledger.Request) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	changed, err := c.ledger.Take(time.Now(), r)
	if err != nil {
		return err
	}
	for _, o := range changed {
		for _, p := range o.Parcels {
			delete(c.feedSends, p.Key())
			delete(c.directSends, p.Key())
		}
		c.committed(o)
	}
	return nil
}

// view is Update for looking.
func (c *Confirmer) view(numbers []string, look func(*order.Order)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ledger.View(time.Now(), numbers, look)
}

func (c *Confirmer) committed(o *order.Order) {
	c.tally.Confirmed += o.NewlyConfirmed()
	if o.Flagged() {
		c.flagged[o.Number] = true
	} else if o.Trouble == "" {
		delete(c.flagged, o.Number)
	}
	if c.sweep != nil {
		c.sweep.track(o)
	}
}

func (c *Confirmer) locked(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

// begin saves a new attempt, and keeps watching away from it until end is called.
func (c *Confirmer) begin(direct bool) (a *ledger.Attempt, end func(), err error) {
	a = ledger.NewAttempt(time.Now(), direct)
	c.locked(func() { c.active[a.ID], c.directAttempts[a.ID] = true, direct })
	return a, func() { c.locked(func() { delete(c.active, a.ID) }) }, c.ledger.SaveAttempt(a)
}

// readSince reports whether this command has read the order since the parcel last changed.
func (c *Confirmer) readSince(o *order.Order, p *order.Parcel) bool {
	return c.hasRead(o) && !o.SeenAt.Before(p.ChangedAt)
}

func (c *Confirmer) hasRead(o *order.Order) bool { return !o.SeenAt.Before(c.started) }

// horizon is the time by which this command's sending must be done.
func (c *Confirmer) horizon() time.Time {
	if c.CutOff.After(time.Now()) && c.CutOff.Before(c.Deadline) {
		return c.CutOff
	}
	return c.Deadline
}

// failed logs a marketplace call that failed, and returns its error. Refused credentials are a problem at once.
func (c *Confirmer) failed(ctx context.Context, what string, err error) error {
	if ctx.Err() == nil {
		c.Log.Warn("could not "+what, zap.Error(err))
	}
	if errors.Is(err, market.ErrCredentials) {
		c.locked(func() { c.tally.CredentialsRefused = true })
		problem := ledger.Problem{ID: CredentialsProblem, Kind: ledger.Credentials, Detail: err.Error(), Deadline: c.CutOff}
		return errors.Join(err, c.ledger.Raise(time.Now(), problem))
	}
	return err
}

// onlyFatal drops a marketplace's error, which has been logged and will be met again, and keeps the ledger's.
func onlyFatal(err error) error {
	if ledger.IsFailure(err) {
		return err
	}
	return nil
}

// sleep reports whether ctx is still alive after d.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

// pause is the wait after so many failures in a row. It stays short, since the evening is.
func pause(failures int) time.Duration { return min(time.Second<<min(failures-1, 5), 30*time.Second) }
