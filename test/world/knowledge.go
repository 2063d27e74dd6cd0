package world

import (
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// workingTime is what a pass is given to drain the queue, read the orders and raise an alert.
const workingTime = 5 * time.Minute

// needed lists the parcels without which an order is not shipped.
func (w *World) needed(id string) []*Parcel {
	return slices.DeleteFunc(slices.Clone(w.parcels[id]), func(p *Parcel) bool { return p.extra || !p.voided.IsZero() })
}

// never is later than any story.
var never = time.Date(3000, 1, 1, 0, 0, 0, 0, time.UTC)

// slotAfter is the first scheduled pass of the kinds after an event, which may not have happened.
func (w *World) slotAfter(event time.Time, kinds ...schedule.Kind) time.Time {
	first := never
	if event.IsZero() {
		return first
	}
	for _, kind := range kinds {
		if at := w.Config.Calendar.Next(kind, event); !at.IsZero() {
			first = plain.Earlier(first, at)
		}
	}
	return first
}

// recordSlot is the first scheduled pass that could see a record of all of an order. Any pass reads messages; only a reconciliation reads rows.
func (w *World) recordSlot(id string) (slot time.Time) {
	needed := w.needed(id)
	if len(needed) == 0 {
		return never
	}
	for _, p := range needed {
		slot = plain.Later(slot, plain.Earlier(w.slotAfter(p.messaged, schedule.Run, schedule.Reconcile), w.slotAfter(p.exported, schedule.Reconcile)))
	}
	return slot
}

// troubleSlot is the first scheduled pass that could see that an order is at risk. A reconciliation sees even one with no record.
func (w *World) troubleSlot(o sale) time.Time {
	slot := plain.Earlier(w.recordSlot(o.id()), w.slotAfter(w.placed[o.id()], schedule.Reconcile))
	if at := forgottenAt(o.Order); !at.IsZero() { // Only a reconciliation reads back what was accepted.
		slot = plain.Later(w.slotAfter(at.Add(-workingTime), schedule.Reconcile), at.Add(w.Config.Feed.Settle))
	}
	return slot
}

// forgottenAt is when the marketplace last accepted a confirmation in time and did not apply it.
func forgottenAt(o ordersim.Order) (at time.Time) {
	for _, c := range o.Confirmations {
		if c.Refusal == "" && !c.Applied && !c.At.After(o.Deadline) {
			at = c.At
		}
	}
	return at
}

// recordHadAt is when despatch had a record of all of an order.
func (w *World) recordHadAt(id string) (at time.Time) {
	needed := w.needed(id)
	if len(needed) == 0 {
		return never
	}
	for _, p := range needed {
		had := w.slotAfter(p.exported, schedule.Reconcile)
		if w.failedBetween(theExport, had, had.Add(workingTime)) {
			had = never
		}
		if !p.received.IsZero() {
			had = plain.Earlier(had, p.received)
		}
		at = plain.Later(at, had)
	}
	return at
}

// CouldKnow reports whether despatch could have had a parcel's record and its order's deadline by a time.
// That is so if a scheduled pass could see the record, and either it got both or no fault stood in its way. Another account's fault is no hindrance.
func (w *World) CouldKnow(p *Parcel, by time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	slot := w.recordSlot(p.ID())
	if slot.Add(workingTime).After(by) {
		return false
	}
	hindered := w.deadBetween(slot, by) || slices.ContainsFunc([]service{theQueue, theExport, marketplaceOf(p.Channel.Account())}, func(s service) bool {
		return w.failedBetween(s, slot, by)
	})
	return !hindered || anyBetween(w.reads[p.ID()], w.recordHadAt(p.ID()), by)
}
