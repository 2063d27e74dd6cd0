package confirm

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/book"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// worthAReport is the fewest orders for which a report is asked for. Fewer are read by number before one could come.
	worthAReport = 500
	// askAgainAfter is the least time between two askings.
	askAgainAfter = 15 * time.Minute
)

// A reportWatch is a reconciliation's use of the marketplace's order reports.
type reportWatch struct {
	// wanted is set if there are more orders than can be read at once. Otherwise reading is better, since it compares tracking numbers.
	wanted bool
	nextAt time.Time
	// applied is when the last report that was applied had been asked for.
	applied time.Time
	// covers is the time before which a confirmation should show in the report that is being made. It is zero if none is relied on.
	covers time.Time
}

// considerReports is called once the audit knows its orders. The mutex is held.
func (l *Lane) considerReports(now time.Time) {
	a := l.audit
	a.reports.wanted = l.book.HasReports() && len(a.unread)+len(a.bookReads)+len(l.orders) > max(l.readable(now), worthAReport)
}

// followReports applies any new report, and asks for another while many orders are unchecked. A report's failure is no route's: reads go on meanwhile.
func (l *Lane) followReports(ctx context.Context) error {
	a := l.audit
	state, err := l.book.FollowReport(ctx)
	if err == nil && state.Through.After(a.reports.applied) {
		err = l.applyReports()
	}
	var unchecked int
	l.locked(func() { a.reports.applied, unchecked = state.Through, len(a.unread)+len(a.rows) })
	if err == nil && state.ID == "" && unchecked > worthAReport && time.Since(state.AskedAt) >= askAgainAfter {
		if err = l.book.AskReport(ctx, a.night.From); err == nil {
			now, stateErr := l.book.State()
			state, err = now.Report, stateErr
		}
	}
	l.locked(func() {
		a.reports.covers, a.reports.nextAt = time.Time{}, time.Now().Add(l.settings.Poll)
		// The report may never come, so searches are saved for it only if they could not finish the audit anyway.
		if state.ID != "" && unchecked > l.readable(plain.Later(l.settings.Stop, l.CutOff())) {
			a.reports.covers = state.AskedAt.Add(-book.ReportLag)
		}
	})
	return err
}

// applyReports checks off the orders that any report has shown as shipped.
func (l *Lane) applyReports() error {
	a := l.audit
	var ids []string
	l.locked(func() {
		ids = slices.AppendSeq(slices.AppendSeq(slices.Collect(maps.Keys(a.unread)), maps.Keys(a.rows)), maps.Keys(l.orders))
	})
	slices.Sort(ids)
	// Each step frees the mutex, so that a large report delays no confirmation.
	for step := range slices.Chunk(slices.Compact(ids), worthAReport) {
		shipped, err := l.ledger.ReportedShipped(step)
		if err == nil {
			err = l.update(slices.Sorted(maps.Keys(shipped)), func(o *order.Order) {
				if a.hasRead(o) && o.Seen.Status == feed.Shipped || !o.MayBeAuditedByReport() {
					return
				}
				// A report gives the time of an order's last change, which may be its delivery. Only a reading can say whether someone else confirmed it late.
				if len(a.rows[o.ID()]) > 0 && !o.Seen.Deadline.IsZero() && shipped[o.ID()].After(o.Seen.Deadline) {
					return
				}
				a.recordRows(o)
				if o.ShownByReport(shipped[o.ID()]); o.MayBeAuditedByReport() {
					o.MarkAudited()
				}
			})
		}
		if err != nil {
			return err
		}
	}
	return l.loadBookReads()
}
