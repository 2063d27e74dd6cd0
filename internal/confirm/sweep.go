package confirm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// A Night says what one reconciliation covers.
type Night struct {
	// Day to Until is the day being reconciled, and From is the start of its look back.
	From, Day, Until time.Time
	// CutOff is that day's, by which an order is judged to be due.
	CutOff time.Time
	// Last is set when no other reconciliation comes before the next cut-off.
	Last bool
	// SearchedAt is an earlier reconciliation's [Sweep.CostlySearch], or zero.
	SearchedAt time.Time
}

// A Sweep is a reconciliation's work at the marketplace. Reading and direct confirmation go on side
// by side, each at its own rate limit. The fields from rows on are guarded by the Confirmer's mutex.
type Sweep struct {
	*Confirmer
	night           Night
	unshipped       *search
	shipped         *search
	searchedShipped bool
	updatesOnly     bool
	retryReads      time.Time
	wake            chan struct{}
	nextWatch       time.Time
	ahead           outlook
	feeding         feeding

	// rows are the warehouse's records of orders that the ledger does not know. They enter it when their
	// order is read, so that a day which another program confirmed does not become a day of owed parcels.
	rows  map[string][]order.Record
	scope map[string]bool
	// unread, again, backlog and needFeed hold the orders that need a first reading, another, a direct confirmation, or a feed.
	unread   map[string]unread
	again    map[string]time.Time
	backlog  map[string]queued
	needFeed map[string]bool
	// rescueFrom is when this sweep stops trusting each feed of its own.
	rescueFrom  map[string]time.Time
	setbacks    map[string]int // failed calls by order, which go to the back of their queues
	sending     bool
	inDoubt     bool // a direct confirmation has failed since the last watch
	noFeeds     bool
	searched    bool
	searchDown  outage
	readsDown   outage
	directsDown outage
}

// An outage is a run of failures with no success between.
type outage struct {
	since time.Time
	err   error
}

func (o *outage) note(err error) {
	if err == nil {
		*o = outage{}
	} else if o.err = err; o.since.IsZero() {
		o.since = time.Now()
	}
}

func (o *outage) longerThan(d time.Duration) bool { return o.err != nil && time.Since(o.since) >= d }

// Sweep starts following every change to an order on behalf of a reconciliation.
func (c *Confirmer) Sweep(night Night) *Sweep {
	s := &Sweep{
		Confirmer: c, night: night, unshipped: unshippedOrders(), wake: make(chan struct{}, 1),
		rows: map[string][]order.Record{}, scope: map[string]bool{},
		unread: map[string]unread{}, again: map[string]time.Time{}, backlog: map[string]queued{}, needFeed: map[string]bool{},
		rescueFrom: map[string]time.Time{}, setbacks: map[string]int{},
	}
	s.unshipped.toTheEnd = true
	c.sweep = s
	return s
}

// Include sets what is to be checked: the warehouse's parcels, the ledger's of the same days, and whatever is unsettled or in trouble.
func (s *Sweep) Include(records, voids []order.Record) error {
	// A void goes into the ledger whatever else is known of its order, since the label's message may still come.
	if err := s.Update(order.Numbers(voids), order.Recorder(voids, nil)); err != nil {
		return err
	}
	despatched, despatchedErr := s.ledger.OrdersDespatched(s.night.From, s.night.Until)
	unsettled, unsettledErr := s.ledger.UnsettledOrders()
	troubled, troubledErr := s.ledger.OrdersInTrouble()
	if err := cmp.Or(despatchedErr, unsettledErr, troubledErr); err != nil {
		return err
	}
	numbers := slices.Concat(despatched, unsettled, troubled)

	rows := map[string][]order.Record{}
	for i, r := range records {
		r.Sequence = int64(i)
		rows[r.OrderNumber], numbers = append(rows[r.OrderNumber], r), append(numbers, r.OrderNumber)
	}
	s.locked(func() {
		s.rows = rows
		for _, number := range numbers {
			s.scope[number] = true
		}
	})
	return s.Update(numbers, func(o *order.Order) {
		if o.HasRecordOfDespatch() || !o.DismissedAt.IsZero() {
			s.recordRows(o)
		}
	})
}

func (s *Sweep) recordRows(o *order.Order) {
	for _, r := range s.rows[o.Number] {
		o.Record(r)
	}
	delete(s.rows, o.Number)
}

// observe takes in a reading, and draws at once the conclusions that a person should hear of.
func (s *Sweep) observe(o *order.Order, seen feed.Order, asked time.Time) {
	s.recordRows(o)
	o.Observe(seen, asked, s.Settle)
	o.Revive(s.started)
	if o.Settled() {
		s.judge(o)
	}
}

// LookAndSend reads the unshipped orders and, as each page arrives, confirms those that have left.
func (s *Sweep) LookAndSend(ctx context.Context) error {
	// What an earlier search found amiss is among the suspects, so if those are few, only the changes since need searching.
	s.locked(func() {
		if s.updatesOnly = !s.night.SearchedAt.IsZero() && s.suspects() <= s.market.Allowance(market.GetOrder, time.Now().Add(lookLimit)); s.updatesOnly {
			s.unshipped.query.UpdatedAfter = s.night.SearchedAt.Add(-clockSkew)
		}
	})
	return s.work(ctx, false, func() bool {
		stalled := s.unshipped.err != nil && (s.suspects() == 0 || s.readsDown.err != nil)
		return (s.unshipped.over() || stalled) && s.sentAll()
	})
}

// Audit reads all the other orders, sends what they lack, and reads back what was sent.
func (s *Sweep) Audit(ctx context.Context) error {
	return s.work(ctx, true, func() bool {
		outOfPages := s.unshipped.over() || s.market.Allowance(market.SearchOrders, s.Deadline) == 0
		waiting := s.ahead.waiting && !s.DryRun || s.inDoubt || len(s.ahead.toRead) > 0
		return outOfPages && s.sentAll() && len(s.unread)+len(s.again) == 0 && !waiting
	})
}

func (s *Sweep) sentAll() bool { return !s.sending && len(s.backlog)+len(s.needFeed) == 0 }

// work goes round until done, which is called with the mutex held, or until ctx ends. Its error is the ledger's, or a panic.
func (s *Sweep) work(ctx context.Context, auditing bool, done func() bool) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	stop := make(chan struct{})
	var sender errgroup.Group
	sender.Go(func() error {
		err := plain.Recover(s.Log, func() error { return s.sendBacklog(ctx, stop) })
		if err != nil {
			fail(err)
		}
		return err
	})

	for finished := false; !finished && ctx.Err() == nil; {
		if err := s.round(ctx, auditing); err != nil {
			fail(err)
		}
		s.locked(func() { finished = done() })
		if !finished {
			sleep(ctx, min(s.Poll, time.Second)/4)
		}
	}
	close(stop)
	senderErr := sender.Wait()
	return cmp.Or(onlyFatal(context.Cause(ctx)), senderErr)
}

func (s *Sweep) round(ctx context.Context, auditing bool) (err error) {
	if !time.Now().Before(s.nextWatch) {
		s.locked(func() { s.inDoubt = false })
		limited, cancel := context.WithTimeout(ctx, resumeLimit)
		s.ahead, err = s.watch(limited)
		s.ahead.waiting = s.ahead.waiting || limited.Err() != nil
		cancel()
		if s.nextWatch = time.Now().Add(s.Poll); err != nil {
			return err
		}
	}
	if err := s.readSome(ctx, auditing); err != nil {
		return err
	}
	return s.feedTheRest(ctx)
}

// Searched reports whether every unshipped order has been listed.
func (s *Sweep) Searched() (searched bool) {
	s.locked(func() { searched = s.searched })
	return searched
}

// CostlySearch is when the search of unshipped orders began, if it has finished and the night cannot afford to repeat it. Otherwise it is zero.
func (s *Sweep) CostlySearch(retried bool) time.Time {
	cheapPages := 3
	if retried { // perhaps every three minutes, which is the time that one page takes to come back
		cheapPages = 1
	}
	if s.Searched() && (s.updatesOnly || s.unshipped.pages > cheapPages) {
		return s.started
	}
	return time.Time{}
}

// Failures says how the marketplace is failing the sweep, if it is.
func (s *Sweep) Failures() (causes []string) {
	s.locked(func() {
		for _, down := range []outage{s.searchDown, s.readsDown, s.directsDown} {
			if down.err != nil {
				causes = append(causes, fmt.Sprintf("the marketplace failed: %v", down.err))
			}
		}
	})
	return slices.Compact(causes)
}

// Failing reports whether the marketplace has been failing the sweep for longer than d.
func (s *Sweep) Failing(d time.Duration) (failing bool) {
	s.locked(func() {
		failing = s.searchDown.longerThan(d) || s.readsDown.longerThan(d) || s.directsDown.longerThan(d)
	})
	return failing
}
