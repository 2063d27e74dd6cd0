package demo

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/schedule"
	"github.com/despatchfeed/despatch/reconcile"
)

const (
	historyDays = 30
	// On one day a collection was missed, and on another Amazon was down from the last run until morning.
	missedVanDaysAgo, outageDaysAgo = 6, 17
)

// A history is the sample's parcels, by where they have got to.
type history struct {
	*Evening
	ledger   *ledger.Ledger
	waiting  []parcel // for a pass to confirm them
	deadline map[string]time.Time
	// confirmed counts the day's parcels so far.
	confirmed int
}

// WriteHistory invents every scheduled pass of the month before this evening's run, and puts its parcels through the ledger's rules.
func (e *Evening) WriteHistory(ctx context.Context, l *ledger.Ledger) error {
	now, calendar := time.Now(), e.Config.Calendar
	_, release, err := l.Lock(ctx, "demo", now)
	if err != nil {
		return err
	}
	defer release()
	h := history{Evening: e, ledger: l, deadline: map[string]time.Time{}}
	today := calendar.Day(now)
	for ago := historyDays; ago >= 0; ago-- {
		day := today.AddDate(0, 0, -ago)
		h.despatch(day, ago)
		until := day.AddDate(0, 0, 1)
		if ago == 0 {
			until = today.Add(runTime - time.Minute)
		}
		for _, kind := range []schedule.Kind{schedule.Run, schedule.Reconcile} {
			for _, at := range calendar.Slots(kind, day, until) {
				down := ago == outageDaysAgo && at.Sub(day) >= runTime
				if err := errors.Join(ctx.Err(), h.pass(kind, at, down)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// despatch makes a day's parcels. A few leave a day late, and a few after the first run, unless the evening is the scripted one.
func (h *history) despatch(day time.Time, ago int) {
	leave := func(n int, first, last time.Duration) {
		for _, p := range h.packer.pack(n, usualMix, day.Add(first), day.Add(last)) {
			h.waiting, h.deadline[p.orderID()] = append(h.waiting, p), h.Config.Calendar.CutOff(day).Add(-time.Second)
		}
	}
	const nextMorning = 33 * time.Hour
	leave(90+h.packer.random.IntN(60), 9*time.Hour, 17*time.Hour)
	if h.confirmed = 0; ago == 0 {
		return
	}
	leave(12+h.packer.random.IntN(8), 18*time.Hour, 21*time.Hour)
	late := h.packer.random.IntN(3)
	if ago == missedVanDaysAgo {
		late = 9
	}
	leave(late, nextMorning, nextMorning+time.Hour)
}

// pass records one slot, and confirms what had left by then.
func (h *history) pass(kind schedule.Kind, at time.Time, amazonDown bool) error {
	record := ledger.Pass{Kind: string(kind), StartedAt: at, EndedAt: at.Add(time.Minute), Outcome: ledger.Finished}
	if kind == schedule.Reconcile {
		record.Day = at.In(h.Config.Calendar.Zone()).Format(time.DateOnly)
	}

	due := func(p parcel) bool { return p.DespatchedAt.Before(at) && (p.account != Amazon || !amazonDown) }
	var confirmed int
	for _, account := range Accounts {
		batch := slices.DeleteFunc(slices.Clone(h.waiting), func(p parcel) bool { return p.account != account || !due(p) })
		if len(batch) == 0 {
			continue
		}
		accepted := at.Add(time.Minute)
		if account == Amazon { // A feed takes some minutes.
			accepted = at.Add(time.Duration(4+h.packer.random.IntN(8)) * time.Minute)
			record.EndedAt = accepted
		}
		if err := h.confirm(account, batch, at.Add(50*time.Second), accepted); err != nil {
			return err
		}
		confirmed += len(batch)
	}
	h.waiting, h.confirmed = slices.DeleteFunc(h.waiting, due), h.confirmed+confirmed
	record.Summary = ledger.Summary{Received: confirmed, Deleted: confirmed, Confirmed: confirmed, Drained: true}
	if amazonDown {
		record.Outcome, record.Summary.Causes = ledger.Unfinished, []string{"amazon: the marketplace does not answer"}
	} else if kind == schedule.Reconcile {
		record.Summary.Findings = map[string]int{string(reconcile.Matched): h.confirmed}
	}
	return h.ledger.SavePass(&record)
}

// confirm takes one account's parcels through the states that a feed, or direct calls, would.
func (h *history) confirm(account string, batch []parcel, sent, accepted time.Time) error {
	records, byOrder := make([]order.Record, len(batch)), map[string]parcel{}
	for i, p := range batch {
		var err error
		if p.Parcel, _, err = h.Config.Rules.Carriers.ResolveShipping(p.Parcel); err != nil {
			return err
		}
		records[i], byOrder[p.orderID()] = order.Record{Parcel: p.Parcel, Account: account, Source: order.FromMessage, Sequence: order.SequenceOf(p.DespatchedAt, 0)}, p
	}
	ids, record, attempt := order.IDs(records), order.Recorder(records, nil), ledger.NewAttempt(sent, account, account != Amazon)
	shown := func(o *order.Order) feed.Order {
		return feed.Order{Number: o.Number, Status: feed.Unshipped, Created: orderOf(byOrder[o.ID()], time.Time{}).Created, Deadline: h.deadline[o.ID()]}
	}
	return errors.Join(
		h.ledger.SaveAttempt(attempt),
		h.ledger.Update(sent, ids, func(o *order.Order) {
			record(o)
			o.Observe(shown(o), sent, h.Config.Feed.Settle)
			for _, c := range o.Consignments(order.Owed) {
				o.Intend(c, attempt.ID, attempt.Direct)
			}
		}, nil),
		h.ledger.Update(accepted, ids, func(o *order.Order) {
			p, seen := byOrder[o.ID()], shown(o)
			o.Accept(p.Identity(), accepted, "accepted in the sample history")
			seen.Status, seen.Packages = feed.Shipped, []feed.Package{{Reference: "1", TrackingNumber: p.TrackingNumber, Created: accepted}}
			o.Observe(seen, accepted, h.Config.Feed.Settle)
			o.MarkAudited()
		}, nil),
		h.ledger.CloseAttempt(accepted, attempt))
}
