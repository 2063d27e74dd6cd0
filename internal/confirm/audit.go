package confirm

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/book"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// A Night says what one reconciliation covers.
type Night struct {
	// Day to Until is the day being reconciled, and From is the start of its look back.
	From, Day, Until time.Time
	// SearchedAt is an earlier reconciliation's [Lane.CostlySearch], or zero.
	SearchedAt time.Time
}

// An audit is what a reconciliation adds to a lane: the orders that it must read and judge, whether or not a parcel needs that.
type audit struct {
	night    Night
	settings Settings
	shadow   bool
	// judgedBy has that day's cut-offs, by which an order is judged to be due, and next the coming ones.
	judgedBy, next cutOffs
	started        time.Time
	// rows are the warehouse's records of orders that the ledger does not know. They enter it when their
	// order is read, so that a day which another program confirmed does not become a day of owed parcels.
	rows  map[string][]order.Record
	scope map[string]bool
	// unread has each order in scope that is still to be read, with the earliest that it can have been shipped.
	unread map[string]time.Time
	// auditing is set once what is due has been sent, and calls can be spent on what is probably fine.
	auditing    bool
	updatesOnly bool
	// byBook is set if the book stands in for a search of all the unshipped orders. bookReads then has those of its orders that
	// are still to be read: true for one that is due, and false for one whose deadline is not known.
	byBook bool
	// judged has the orders that have been read since.
	bookReads, judged map[string]bool
	reports           reportWatch
}

// Reconcile makes the lane a reconciliation's. It is called before [Lane.Start].
func (l *Lane) Reconcile(night Night) {
	l.audit = &audit{night: night, settings: l.settings, shadow: l.facts.Shadow, started: l.started, next: l.cutOffs,
		judgedBy: eachCutOff(l.settings.Calendar, func(c *schedule.Calendar) time.Time { return c.CutOff(night.Day) }),
		scope:    map[string]bool{}, judged: map[string]bool{}, unread: map[string]time.Time{}}
	l.facts.PreferDirect, l.facts.ReadBack = true, true
}

// Include sets what is to be checked: the account's parcels among the warehouse's, the ledger's of the same days, and whatever is unsettled or in trouble.
func (l *Lane) Include(records, voids []order.Record) error {
	others := func(r order.Record) bool { return r.Account != l.account }
	records, voids = slices.DeleteFunc(slices.Clone(records), others), slices.DeleteFunc(slices.Clone(voids), others)
	// A void goes into the ledger whatever else is known of its order, since the label's message may still come.
	if err := l.update(order.IDs(voids), order.Recorder(voids, nil)); err != nil {
		return err
	}
	a := l.audit
	despatched, despatchedErr := l.ledger.OrdersDespatched(l.account, a.night.From, a.night.Until)
	troubled, troubledErr := l.ledger.OrdersInTrouble(l.account)
	if err := cmp.Or(despatchedErr, troubledErr); err != nil {
		return err
	}
	ids := slices.Concat(despatched, troubled, order.IDs(records))
	l.locked(func() {
		a.rows = map[string][]order.Record{}
		for i, r := range records {
			r.Sequence = int64(i)
			a.rows[r.OrderID()] = append(a.rows[r.OrderID()], r)
		}
		for _, id := range ids {
			a.scope[id] = true
		}
	})
	return l.update(ids, func(o *order.Order) {
		if o.HasRecordOfDespatch() || !o.DismissedAt.IsZero() || a.hasRead(o) {
			a.recordRows(o)
		}
	})
}

// SearchUnshipped has the lane list every unshipped order, and confirm those that have left as each page arrives.
// After that it reads all the other orders, and reads back what it sent.
func (l *Lane) SearchUnshipped() (err error) {
	a, open := l.audit, 0
	if l.booked.inUse && l.searchIsScarce() {
		if open, err = l.ledger.SizeOfBook(l.account, largeBook+1); err != nil {
			return err
		}
		l.locked(func() { a.byBook = open > largeBook })
	}
	if err := l.loadBookReads(); err != nil {
		return err
	}
	l.locked(func() {
		now := time.Now()
		l.considerReports(now)
		// What an earlier search found amiss is among the lane's orders, so if those are few, only the changes since need searching.
		switch a.updatesOnly = !a.byBook && !a.night.SearchedAt.IsZero() && len(l.orders) <= l.readableByNumber(now.Add(preReadLimit)); {
		case a.byBook:
			l.searches.main = listingOf(book.OpenChanges)
		case a.updatesOnly:
			l.searches.main = unshippedSince(a.night.SearchedAt.Add(-clockSkew))
		default:
			l.searches.main = unshippedSince(now.Add(-book.OpenAge))
		}
	})
	return nil
}

// Searched reports whether every unshipped order has been listed.
func (l *Lane) Searched() (searched bool) {
	l.locked(func() { searched = l.searches.main != nil && l.searches.main.finished })
	return searched
}

// CostlySearch is when the search of unshipped orders began, if it has finished and the night cannot afford to repeat it. Otherwise it is zero.
// It is called once the lane has stopped.
func (l *Lane) CostlySearch(retried bool) time.Time {
	cheapPages := 3
	if retried { // serve may retry every 3 minutes, and the search quota refills one call in that time.
		cheapPages = 1
	}
	if l.Searched() && l.searchIsScarce() && !l.audit.byBook && (l.audit.updatesOnly || l.searches.main.pages > cheapPages) {
		return l.started
	}
	return time.Time{}
}

func (a *audit) hasRead(o *order.Order) bool { return !o.SeenAt.Before(a.started) }

func (a *audit) recordRows(o *order.Order) {
	for _, r := range a.rows[o.ID()] {
		o.Record(r)
	}
	delete(a.rows, o.ID())
}

// observe takes in a reading, and draws at once the conclusions that a person should hear of.
func (a *audit) observe(o *order.Order, seen feed.Order, asked time.Time) {
	a.recordRows(o)
	delete(a.bookReads, o.ID())
	if a.byBook && a.rows != nil {
		a.judged[o.ID()] = true
	}
	o.Observe(seen, asked, a.settings.Settle)
	o.ReopenRefused(a.started)
	// Until the warehouse has been read, an order that lacks a parcel may only lack its row.
	if (o.Settled() || o.AwaitsRest()) && a.rows != nil {
		a.judge(o)
	}
}

// track brings the scope up to date with an order as just committed, and returns its progress with that of its rows.
func (a *audit) track(o *order.Order, parcels []order.Progress) []order.Progress {
	delete(a.unread, o.ID())
	if !o.DismissedAt.IsZero() || !a.scope[o.ID()] && len(parcels) == 0 && o.Trouble == "" && o.Changes().Confirmed == 0 {
		return parcels
	}
	a.scope[o.ID()] = true
	since := time.Now()
	if rows := a.rows[o.ID()]; len(rows) > 0 {
		// A row's time may be only a date.
		since = plain.Later(a.night.From, rows[0].DespatchedAt.Add(-24*time.Hour))
		return append(parcels, order.Progress{State: order.Owed, RowOnly: true, Old: rows[0].DespatchedAt.Before(a.night.Day),
			Awaited: o.Seen.AwaitsDespatch(), Tracked: rows[0].TrackingNumber != "", Deadline: o.Seen.Deadline, Marketplace: o.Seen.Marketplace, Since: since})
	}
	if !a.hasRead(o) && o.AuditedAt.IsZero() {
		for _, p := range o.Parcels {
			since = plain.Earlier(since, cmp.Or(p.SentAt, p.DespatchedAt, since))
		}
		a.unread[o.ID()] = since
	}
	return parcels
}

func (a *audit) addReads(p *plan, r *routes) {
	// undatedAtOnce is more than one plan reads by number.
	const undatedAtOnce = 50
	undated, awaited := 0, len(a.bookReads)
	for id, due := range a.bookReads {
		if due {
			p.reads = append(p.reads, task{id: id, rank: optional, setbacks: r.setbacks[id], after: a.started, since: a.night.From})
		} else if undated++; undated <= undatedAtOnce && a.auditing {
			p.reads = append(p.reads, task{id: id, rank: lastResort, due: math.MaxInt64, setbacks: r.setbacks[id]})
		}
	}
	if a.auditing {
		for id, since := range a.unread {
			t := task{id: id, rank: auditing, setbacks: r.setbacks[id], after: a.started, since: since, shipped: true}
			if since.Before(a.reports.covers) {
				t.rank = lastResort
			}
			p.reads = append(p.reads, t)
		}
		awaited += len(a.unread)
	}
	if !r.all[byNumber].health.Permanent && awaited > 0 {
		p.toAwait, p.waitingFor = p.toAwait+awaited, "the audit reads its order"
	}
}
