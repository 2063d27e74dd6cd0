// Package confirm gets one account's parcels confirmed. A [Lane] asks order.Next what each parcel needs, makes the call, and
// commits the result. It commits an intent before each confirmation is sent.
package confirm

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/book"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// An Account is one seller at one company.
type Account struct {
	Name   string
	Market market.Market
	// ConsentEnds is when its refresh token stops working. It is zero if that is not known.
	ConsentEnds time.Time
	// Shadow is set while another program confirms its orders. The lane then only reads them.
	Shadow bool
}

// Settings are the same for all of one command's work.
type Settings struct {
	Wait, Poll, Settle time.Duration
	Calendar           *schedule.Calendar
	// Stop is when the command must end.
	Stop time.Time
	// DryRun reads, and sends and waits for nothing.
	DryRun bool
	// OnlyAsked keeps the lane to the orders that an operator asks for, and any that is urgent meanwhile.
	OnlyAsked bool

	Log      *zap.Logger
	Progress func(string)
	// Failing is told the causes when an account's calls start to fail, and none when they stop.
	Failing func(account string, causes []string) error
	// Fail is told of the ledger's failure or of a panic, after which the command must stop.
	Fail func(error)
}

// A Lane serves one account for one command, which holds the lock. It is safe for concurrent use.
type Lane struct {
	account  string
	settings Settings
	terms    market.Terms
	cutOffs  cutOffs
	ledger   *ledger.Ledger
	market   market.Market
	feeds    market.Batcher // nil if the marketplace takes none
	book     *book.Keeper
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
	// asked has the time of an operator's request for an order, and skipFeed the orders that should not wait for a feed.
	asked    map[string]time.Time
	skipFeed map[string]bool
	// shortOfTime holds the due times, in Unix milliseconds, for which [order.Facts.ShortOfTime] is true, and beyondLimits those that cannot all be met.
	shortOfTime, beyondLimits map[int64]bool
	routes                    routes
	searches                  searches
	booked                    bookUse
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
	// overLimit is [order.Facts.OverLimit], which holds until the order next changes.
	overLimit bool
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

// newLane returns the lane of a command that starts now. It does nothing until [Lane.Start].
func newLane(l *ledger.Ledger, a Account, s Settings) *Lane {
	m, terms := a.Market, a.Market.Terms()
	feeds, hasFeeds := m.(market.Batcher)
	if s.DryRun {
		m, feeds = readOnly(m, feeds)
	}
	started := time.Now().Truncate(time.Millisecond)
	keeper := &book.Keeper{Ledger: l, Account: a.Name, Market: a.Market, Calendar: s.Calendar, Log: s.Log}
	s.Calendar, s.Log = s.Calendar.OfAccount(a.Name), s.Log.With(zap.String("account", a.Name))
	next := eachCutOff(s.Calendar, func(c *schedule.Calendar) time.Time { return c.NextCutOff(started) })
	return &Lane{
		account: a.Name, settings: s, terms: terms, cutOffs: next, ledger: l, market: m, feeds: feeds, book: keeper, started: started,
		loop: loop{wake: make(chan struct{}, 1), held: !s.OnlyAsked, heldAt: started},
		facts: order.Facts{CutOff: next.unknown, Poll: s.Poll, Settle: s.Settle, FreshSince: started, Shadow: a.Shadow,
			HasFeeds: hasFeeds, DirectUntracked: terms.DirectUntracked, RepeatAdds: !terms.RepeatIsSafe},
		orders: map[string]*entry{}, attempts: map[string]order.Attempt{}, calling: map[string]bool{}, tries: map[order.Key]order.Tries{},
		asked: map[string]time.Time{}, skipFeed: map[string]bool{}, flagged: map[string]bool{}, watches: map[string]*watch{},
		routes: routes{setbacks: map[string]int{}},
	}
}

// Account is the name of the lane's account.
func (l *Lane) Account() string { return l.account }

// CutOff is the account's first since the command started.
func (l *Lane) CutOff() time.Time { return l.cutOffs.unknown }

// Start takes up what earlier commands left, giving each such order to refresh first, and works until ctx ends or [Lanes.Stop].
// Until [Lanes.Release] it acts only for what is urgent or asked for.
func (l *Lane) Start(ctx context.Context, refresh func(*order.Order)) error {
	if err := cmp.Or(l.loadAttempts(), l.resolveConfigured(), l.openBook()); err != nil {
		return err
	}
	ids, err := l.ledger.UnsettledOrders(l.account)
	if err == nil {
		err = l.update(ids, refresh)
	}
	if err != nil {
		return err
	}
	l.startLoop(ctx)
	return nil
}

// update changes the account's orders in the ledger. change runs with the lane's mutex held.
func (l *Lane) update(ids []string, change func(*order.Order)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ledger.Update(time.Now(), ids, func(o *order.Order) {
		if change(o); l.facts.Shadow {
			o.MarkShadowed()
		}
	}, l.committed)
}

// ask has the lane act for those of some orders that are its own, as an operator asked at a time. The mutex is held.
func (l *Lane) ask(ids []string, at time.Time) {
	ids = l.own(ids)
	for _, id := range ids {
		l.asked[id], l.skipFeed[id] = at.Truncate(time.Millisecond), len(ids) <= fewOrders
	}
}

// own picks the account's orders.
func (l *Lane) own(ids []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		account, _ := order.SplitID(id)
		return account != l.account
	})
}

// Of names the account before a text, unless it is the first, whose texts are those of a shop with no other.
func (l *Lane) Of(text string) string {
	if l.account == order.FirstAccount {
		return text
	}
	return l.account + ": " + text
}

// problem gives one of the account's problems its full id.
func (l *Lane) problem(p ledger.Problem) ledger.Problem {
	p.ID, p.Account = order.ID(l.account, p.ID), l.account
	return p
}

func (l *Lane) committed(o *order.Order) {
	changes := o.Changes()
	l.tally.Confirmed, l.tally.Late = l.tally.Confirmed+changes.Confirmed, l.tally.Late+changes.Late
	if changes.Raised != nil {
		l.flagged[o.ID()] = true
	}
	if changes.Overflowed {
		l.flagged[ledger.TooManyParcelsID(o.ID())] = true
	}
	if changes.LackingCodes != "" {
		l.flagged[ledger.LackingCodesID(o.ID())] = true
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
	e := l.orders[o.ID()]
	switch {
	case len(parcels) == 0:
		delete(l.orders, o.ID())
		return
	case e == nil:
		e = &entry{since: time.Now()}
		l.orders[o.ID()] = e
	}
	e.parcels, e.troubled, e.overLimit = parcels, o.Trouble != "", false
}

// next gives [order.Next] the facts about one parcel. The mutex is held.
func (l *Lane) next(id string, e *entry, p *order.Progress, now time.Time) order.Step {
	f := l.facts
	if f.CutOff = l.cutOffs.of(p.Marketplace); l.audit != nil {
		f.RescueBy = f.CutOff
	}
	f.Now, f.OverLimit, f.ShortOfTime = now, e.overLimit, l.shortOfTime[p.Due(f.CutOff).UnixMilli()]
	f.Reads, f.Direct, f.Feeds = l.routes.all[byNumber].health, l.routes.all[direct].health, l.routes.all[byFeed].health
	f.SendFailedAt = l.routes.sendFailedAt
	if p.State != order.Sent || e.triedDirect { // Most parcels wait in a feed, and the look-up is most of a plan's cost.
		f.Tries = l.tries[order.Key{OrderID: id, Identity: p.Identity}]
	}
	f.PreferDirect = f.PreferDirect || l.skipFeed[id]
	if at, asked := l.asked[id]; asked {
		f.Asked, f.FreshSince, f.RescueBy = true, at, now.Add(time.Hour)
	}
	if p.State == order.Sent {
		if f.Attempt = l.attempts[p.AttemptID]; l.calling[id] {
			f.Attempt.Phase = order.InCall
		}
	}
	return order.Next(p, &f)
}

// pick lists those of an order's parcels whose step is the given one. It runs inside the update that records the intent.
func (l *Lane) pick(o *order.Order, do order.Action) (picked []order.Consignment) {
	e := l.orders[o.ID()]
	if e == nil {
		return nil
	}
	var identities []string
	for i := range e.parcels {
		if l.next(o.ID(), e, &e.parcels[i], time.Now()).Do != do {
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
