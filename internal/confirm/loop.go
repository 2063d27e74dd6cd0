package confirm

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// tick bounds the time between two plans, since a parcel's step can change with the time alone. It is longer with thousands of orders.
	tick, longestTick = 5 * time.Second, 20 * time.Second
	// A plan looks at every parcel, so after planBurst of them each waits planGap for every order, up to longestGap.
	// The work then stays in proportion to the time, and the routes lose nothing, since their allowances build up meanwhile.
	planBurst, planGap, longestGap = 40, 250 * time.Microsecond, 4 * time.Second
	// preReadLimit bounds how long a feed waits for its orders to be read.
	preReadLimit = 2 * time.Minute
)

// A Goal is how much of the work a caller waits for.
type Goal int

// The goals. Each of the first three includes those before it.
const (
	// AllSent is reached when nothing needs reading or sending now, though parcels may await an outcome.
	AllSent Goal = iota
	// AllSearched also needs a reconciliation's search of the unshipped orders to have ended, or to be failing.
	AllSearched
	// AllDone is reached when all that is left can be left to a later command.
	AllDone
	// SentOrFailing is AllSent, for a caller that cannot keep other accounts waiting for one whose calls fail or hang.
	SentOrFailing
	// tried is reached once the marketplace has answered a call or failed to, and answeredOrRefused once it has answered or refused the credentials.
	tried
	answeredOrRefused
)

// A loop plans, and starts a worker for each route that has work. Each route has its own rate limit, so they work side by side.
// The lane's mutex guards the fields from held on.
type loop struct {
	wake    chan struct{}
	quit    context.CancelFunc
	workers sync.WaitGroup

	// held is set while the queue is being read, so that its parcels share one feed.
	held   bool
	heldAt time.Time
	// recordedAt is when the queue last gave a record, to any lane.
	recordedAt time.Time
	// preReadUntil is when a feed stops waiting for orders to be read.
	preReadUntil time.Time
	// watched is set once the open attempts have been looked at, and nextWatch is when they are again.
	watched   bool
	nextWatch time.Time
	goal      Goal
	reached   chan<- *Lane // nil unless a caller waits
}

func (p *loop) signal() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (l *Lane) startLoop(ctx context.Context) {
	// Stop ends the reading at once. A confirmation that is under way is left to get its answer.
	reading, quit := context.WithCancel(ctx)
	l.loop.quit = quit
	l.spawn(func() error {
		for pace := rate.NewLimiter(1, planBurst); reading.Err() == nil; {
			l.locked(func() { pace.SetLimit(rate.Every(min(time.Duration(len(l.orders)+1)*planGap, longestGap))) })
			if !plain.Sleep(reading, pace.Reserve().Delay()) {
				break
			}
			next, err := l.turn(ctx, reading)
			if err != nil {
				return err
			}
			select {
			case <-reading.Done():
			case <-l.loop.wake:
			case <-time.After(time.Until(next)):
			}
		}
		return nil
	})
}

// spawn runs work whose only errors are the ledger's, or a panic. A marketplace's failure is a fact about its route.
func (l *Lane) spawn(work func() error) {
	l.loop.workers.Go(func() {
		if err := plain.Recover(l.settings.Log, work); err != nil {
			l.settings.Fail(err)
		}
	})
}

// turn makes one plan and starts its work. It returns when to plan again, if no worker ends before then.
func (l *Lane) turn(sending, reading context.Context) (time.Time, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	l.routes.forgetIdle(now)
	if err := l.countExpected(now); err != nil {
		return now, err
	}
	p := l.plan(now)
	if a := l.audit; a != nil && !a.auditing && l.searches.main != nil && !l.loop.held && l.mayAudit(p, now) {
		a.auditing = true
		p = l.plan(now)
	}
	if err := l.askPeople(p); err != nil {
		return now, err
	}
	// A plan of thousands of orders is worth up to half a minute of calls.
	scale := min(1+len(l.orders)/1000, 5)
	if l.mustReach() && l.routes.free(reaching, now) {
		l.start(reaching, now, func() error { return l.reach(reading) })
	}
	if s := p.search; s != nil {
		l.start(bySearch, now, func() error { return l.readPage(reading, s) })
	}
	if len(p.reads) > 0 && !l.searchComesFirst(p, now) && l.routes.free(byNumber, now) {
		reads := first(p.reads, readBatch*min(scale, 3)*l.terms.ReadsPerCall)
		l.start(byNumber, now, func() error { return l.readOrders(reading, reads) })
	}
	if len(p.direct) > 0 && l.routes.free(direct, now) {
		sends := first(p.direct, directRounds*l.terms.ConfirmsAtOnce*scale)
		l.start(direct, now, func() error { return l.sendDirect(sending, sends) })
	}
	if len(p.feed) > 0 && !l.feedMustWait(p, now) && l.routes.free(byFeed, now) {
		l.start(byFeed, now, func() error { return l.sendFeed(sending, p.feed) })
	}
	if !now.Before(l.loop.nextWatch) && !l.routes.all[watching].busy && (!l.loop.watched || len(l.attempts) > 0) {
		l.loop.nextWatch = now.Add(l.settings.Poll)
		l.start(watching, now, func() error { return l.watch(reading) })
	}
	if a := l.audit; a != nil && a.reports.wanted && !l.routes.all[reporting].busy {
		if p.wakeAt(a.reports.nextAt, now); !now.Before(a.reports.nextAt) {
			l.start(reporting, now, func() error { return l.followReports(reading) })
		}
	}
	if l.loop.reached != nil && l.hasReached(l.loop.goal, p) {
		l.loop.reached <- l
		l.loop.reached = nil
	}
	l.showProgress(p)

	for _, at := range append(l.routes.wakeTimes(), l.loop.nextWatch, l.loop.preReadUntil, l.loop.recordedAt.Add(voidGrace)) {
		p.wakeAt(at, now)
	}
	return p.next, l.reportFailures(p)
}

func (l *Lane) start(id routeID, now time.Time, work func() error) {
	r := &l.routes.all[id]
	r.busy, r.busySince = true, now
	l.spawn(func() error {
		defer l.loop.signal()
		defer l.locked(func() { r.busy = false })
		return work()
	})
}

// feedMustWait gathers into one feed the parcels that are about to need it too.
func (l *Lane) feedMustWait(p *plan, now time.Time) bool {
	if l.routes.all[direct].busy && l.routes.all[direct].health.Failures > 0 {
		return true
	}
	return !p.urgentFeed && (!l.loop.watched || p.owedUnread > 0 && now.Before(l.loop.preReadUntil) || p.nearlyOwed && l.routes.all[byNumber].health.Failures == 0)
}

// mayAudit reports whether reads can be spared for what is probably fine: all is sent, and the search has ended or is waiting for its allowance.
func (l *Lane) mayAudit(p *plan, now time.Time) bool {
	return l.hasReached(AllSearched, p) || l.hasReached(AllSent, p) && !l.routes.all[bySearch].busy && l.market.Allowance(market.SearchOrders, now) == 0
}

func (l *Lane) hasReached(goal Goal, p *plan) bool {
	all := &l.routes.all
	untried := l.mustReach() && all[reaching].health.Failures == 0
	switch goal {
	case SentOrFailing:
		return l.hasReached(AllSent, p) || l.routes.inTrouble(time.Now())
	case tried:
		return !untried
	case answeredOrRefused:
		return !l.mustReach()
	}
	if untried || p.toSend > 0 || all[direct].busy || all[byFeed].busy || !l.loop.watched {
		return false
	}
	switch searching := l.searches.main != nil && !l.searches.main.over() && !all[bySearch].health.Permanent; goal {
	case AllSearched:
		return !searching || all[bySearch].health.Failures > 0
	case AllDone:
		return p.toAwait == 0 && (!searching || l.searchesLeft() == 0)
	}
	return true
}

func (l *Lane) showProgress(p *plan) {
	switch {
	case l.mustReach() && l.routes.all[reaching].health.Failures > 0:
		l.settings.Progress(l.Of("waiting for the marketplace to answer"))
	case l.loop.held:
	case len(p.direct) > 0:
		l.settings.Progress(l.Of("confirming directly: " + plain.Count(len(p.direct), "order") + " to go"))
	case len(p.reads) > 0:
		l.settings.Progress(l.Of("reading orders: " + plain.Count(len(p.reads), "order") + " to go"))
	case p.toAwait > 0:
		l.settings.Progress(l.Of("waiting for " + plain.Count(p.toAwait, "parcel") + ": " + p.waitingFor))
	}
}
