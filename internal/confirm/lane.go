// Package confirm gets one account's parcels confirmed. A [Lane] asks order.Next what each parcel needs, makes the call, and
// commits the result. It commits an intent before each confirmation is sent.
package confirm

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
)

// Settings are the same for all of one command's work.
type Settings struct {
	Wait, Poll, Settle time.Duration
	// CutOff is the next cut-off, and Stop is when the command must end.
	CutOff, Stop time.Time
	// DryRun reads, and sends and waits for nothing.
	DryRun bool
	// OnlyAsked keeps the lane to the orders that an operator asks for, and any that is urgent meanwhile.
	OnlyAsked bool

	Log      *zap.Logger
	Progress func(string)
	// Failing is told the causes when calls start to fail, and none when they stop.
	Failing func(causes []string) error
	// Fail is told of the ledger's failure or of a panic, after which the command must stop.
	Fail func(error)
}

// A Lane serves one account for one command, which holds the lock. It is safe for concurrent use.
type Lane struct {
	settings Settings
	ledger   *ledger.Ledger
	market   market.Market
	feeds    market.Batcher // nil if the marketplace takes none
	started  time.Time
	loop     loop
	// watches belongs to the one worker that follows attempts.
	watches map[string]*watch

	// mu guards the rest, and spans each commit, so that the lane sees changes in the order in which they were made.
	mu sync.Mutex
	// facts holds those that are the same for every parcel.
	facts  order.Facts
	orders map[string]*entry
	// attempts has each one that is open, and calling the orders for which a direct confirmation is under way.
	attempts map[string]order.Attempt
	calling  map[string]bool
	tries    map[order.Key]order.Tries
	// asked has the time of an operator's request for an order, and hurried the orders that should not wait for a feed.
	asked   map[string]time.Time
	hurried map[string]bool
	// pressed holds the due times, in Unix milliseconds, for which [order.Facts.Pressed] is true, and beyondLimits those that cannot all be met.
	pressed, beyondLimits map[int64]bool
	routes                routes
	searches              searches
	// audit is nil unless the command is a reconciliation.
	audit *audit
	tally Tally
	// flagged holds the ids of the problems that this command has met.
	flagged map[string]bool
}

// An entry is an order for which something may have to be done.
type entry struct {
	parcels []order.Progress
	// since is when the lane first had it.
	since    time.Time
	troubled bool
	// crowded is [order.Facts.Crowded], which holds until the order next changes.
	crowded bool
	// triedDirect is set once this command has sent any of its parcels directly.
	triedDirect bool
}

// A Tally is what a command has done.
type Tally struct {
	// Late counts those of the confirmed whose deadline had passed.
	Confirmed, Late int
	Feeds           []string
	// Problems lists the ids of those that it met.
	Problems []string
}

// New returns the lane of a command that starts now. It does nothing until [Lane.Start].
func New(l *ledger.Ledger, m market.Market, s Settings) *Lane {
	feeds, hasFeeds := m.(market.Batcher)
	if s.DryRun {
		m, feeds = readOnly(m, feeds)
	}
	started := time.Now().Truncate(time.Millisecond)
	return &Lane{
		settings: s, ledger: l, market: m, feeds: feeds, started: started, loop: loop{wake: make(chan struct{}, 1), held: !s.OnlyAsked, heldAt: started},
		facts:  order.Facts{CutOff: s.CutOff, Poll: s.Poll, Settle: s.Settle, FreshSince: started, HasFeeds: hasFeeds},
		orders: map[string]*entry{}, attempts: map[string]order.Attempt{}, calling: map[string]bool{}, tries: map[order.Key]order.Tries{},
		asked: map[string]time.Time{}, hurried: map[string]bool{}, flagged: map[string]bool{}, watches: map[string]*watch{},
		routes: routes{setbacks: map[string]int{}},
	}
}

// Start takes up what earlier commands left, giving each such order to refresh first, and works until ctx ends or [Lane.Stop].
// Until [Lane.Release] it acts only for what is urgent or asked for.
func (l *Lane) Start(ctx context.Context, refresh func(*order.Order)) error {
	if err := l.loadAttempts(); err != nil {
		return err
	}
	numbers, err := l.ledger.UnsettledOrders()
	if err == nil {
		err = l.Update(numbers, refresh)
	}
	if err != nil {
		return err
	}
	l.startLoop(ctx)
	return nil
}

// Tally returns what has been done so far.
func (l *Lane) Tally() Tally {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.tally
	t.Problems = slices.Sorted(maps.Keys(l.flagged))
	return t
}

// Update changes orders in the ledger. change runs with the lane's mutex held.
func (l *Lane) Update(numbers []string, change func(*order.Order)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ledger.Update(time.Now(), numbers, change, l.committed)
}

// Take applies an operator's request, and has the lane act on it at once.
func (l *Lane) Take(r *ledger.Request) error {
	defer l.loop.signal()
	l.mu.Lock()
	defer l.mu.Unlock()
	changed, err := l.ledger.Take(time.Now(), r)
	if err != nil {
		return err
	}
	if numbers := r.Orders(); r.Error == "" {
		for _, number := range numbers {
			l.asked[number], l.hurried[number] = r.TakenAt.Truncate(time.Millisecond), len(numbers) <= fewOrders
		}
	}
	for _, o := range changed {
		for _, p := range o.Parcels {
			delete(l.tries, p.Key())
		}
		l.committed(o)
	}
	return nil
}

// Follow has the lane act for orders whose request another command took, and then left.
func (l *Lane) Follow(numbers []string) error {
	return l.Update(numbers, func(o *order.Order) {
		if _, taken := l.asked[o.Number]; !taken {
			l.asked[o.Number], l.hurried[o.Number] = l.started, len(numbers) <= fewOrders
		}
	})
}

func (l *Lane) committed(o *order.Order) {
	changes := o.Changes()
	l.tally.Confirmed, l.tally.Late = l.tally.Confirmed+changes.Confirmed, l.tally.Late+changes.Late
	if changes.Raised != nil {
		l.flagged[o.Number] = true
	}
	if changes.Overflowed {
		l.flagged[ledger.TooManyParcelsID(o.Number)] = true
	}
	l.track(o)
}

// track keeps an order's entry in step with the ledger.
func (l *Lane) track(o *order.Order) {
	var parcels []order.Progress
	if l.facts.ReadBack || !o.Settled() {
		// A confirmation that this command has not read since is the audit's to check, with all the others.
		parcels = slices.DeleteFunc(o.Progress(), func(p order.Progress) bool {
			return p.State == order.Confirmed && (!l.facts.ReadBack || p.ReadAt.Before(l.started))
		})
	}
	if l.audit != nil {
		parcels = l.audit.track(o, parcels)
	}
	e := l.orders[o.Number]
	switch {
	case len(parcels) == 0:
		delete(l.orders, o.Number)
		return
	case e == nil:
		e = &entry{since: time.Now()}
		l.orders[o.Number] = e
	}
	e.parcels, e.troubled, e.crowded = parcels, o.Trouble != "", false
}

// next gives [order.Next] the facts about one parcel. The mutex is held.
func (l *Lane) next(number string, e *entry, p *order.Progress, now time.Time) order.Step {
	f := l.facts
	f.Now, f.Crowded, f.Pressed = now, e.crowded, l.pressed[p.Due(f.CutOff).UnixMilli()]
	f.Reads, f.Direct, f.Feeds = l.routes.all[byNumber].health, l.routes.all[direct].health, l.routes.all[byFeed].health
	if p.State != order.Sent || e.triedDirect { // Most parcels wait in a feed, and the look-up is most of a plan's cost.
		f.Tries = l.tries[order.Key{OrderNumber: number, Identity: p.Identity}]
	}
	f.PreferDirect = f.PreferDirect || l.hurried[number]
	if at, asked := l.asked[number]; asked {
		f.Asked, f.FreshSince, f.RescueBy = true, at, now.Add(time.Hour)
	}
	if p.State == order.Sent {
		if f.Attempt = l.attempts[p.AttemptID]; l.calling[number] {
			f.Attempt.Phase = order.InCall
		}
	}
	return order.Next(p, &f)
}

// pick lists those of an order's parcels whose step is the given one. It runs inside the update that records the intent.
func (l *Lane) pick(o *order.Order, do order.Action) (picked []order.Consignment) {
	e := l.orders[o.Number]
	if e == nil {
		return nil
	}
	var identities []string
	for i := range e.parcels {
		if l.next(o.Number, e, &e.parcels[i], time.Now()).Do != do {
			continue
		}
		if identities = append(identities, e.parcels[i].Identity); e.parcels[i].RowOnly {
			l.audit.recordRows(o)
			return o.Consignments(order.Owed)
		}
	}
	return slices.DeleteFunc(slices.Concat(o.Consignments(order.Owed), o.Consignments(order.Sent)), func(c order.Consignment) bool {
		return !slices.Contains(identities, c.Parcel.Identity)
	})
}

func (l *Lane) locked(do func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	do()
}
