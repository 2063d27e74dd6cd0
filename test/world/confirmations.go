package world

import (
	"cmp"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

const (
	// A parcel is urgent within urgentWithin of its deadline, or after feedPatience if the rate limits leave no more to spare.
	urgentWithin, feedPatience = 10 * time.Minute, 5 * time.Minute
	// timePerOrder is the most that the published limits make one order take: a read by number and a direct confirmation.
	timePerOrder = 2500 * time.Millisecond
)

// A judge holds what one account has received to the third and fourth promises.
type judge struct {
	*World
	feeds     []amazonsim.Feed
	deadlines []time.Time // of all its orders, earliest first
}

func (j judge) confirmation(o sale, i int) (breach string) {
	c, parcels := o.Confirmations[i], j.parcels[o.id()]
	p := j.parcel(o.id(), c.TrackingNumber)
	switch {
	case p == nil || !happenedBy(p.recorded, c.Submitted):
		return Unrecorded
	case j.knewVoid(p, c.Submitted.Add(-callTime/2)):
		return VoidSent
	case o.account != order.FirstAccount && addsAgain(o, i):
		return ConfirmedTwice
	}
	for _, before := range o.Confirmations[:i] {
		newer := slices.ContainsFunc(parcels, func(q *Parcel) bool {
			return q.Replaces != "" && q.Replaces == p.Tracking && q.Tracking == before.TrackingNumber
		})
		if newer && before.Applied && before.At.Before(c.Submitted) {
			return Overwritten
		}
		if !c.Repeat || !before.Applied || before.TrackingNumber != p.Tracking || before.CarrierCode != c.CarrierCode {
			continue
		}
		// A feed that ends after a correction, as far as two clocks can tell, may have put the old number back.
		undone := p.Corrects() && slices.ContainsFunc(j.feeds, func(f amazonsim.Feed) bool {
			return f.ID != c.FeedID && f.ID != before.FeedID && slices.Contains(f.Orders, o.Number) && f.Ended.After(before.Submitted.Add(-5*time.Minute))
		})
		// A slow feed is processed after the call that repeats it.
		first, repeat := before, c
		if before.Submitted.After(c.Submitted) {
			first, repeat = c, before
		}
		// Only doubt excuses a repeat, and a deleted message shows that there was none.
		known := p.deleted.After(before.At) && p.deleted.Before(repeat.Submitted)
		if !undone && (known || !j.mayRepeat(o, first, repeat.Submitted)) {
			return SentAgain
		}
	}
	return ""
}

// addsAgain reports whether a confirmation is of a parcel, or of units, that an earlier one shipped.
// Nothing excuses that where a repeat may add a shipment, even if this marketplace happened to refuse it.
func addsAgain(o sale, i int) bool {
	c := o.Confirmations[i]
	units := slices.Clone(c.Items)
	for _, before := range o.Confirmations[:i] {
		if before.Applied && c.Repeat && before.TrackingNumber == c.TrackingNumber {
			return true
		}
		if before.Applied {
			units = append(units, before.Items...)
		}
	}
	return slices.ContainsFunc(c.Items, func(item ordersim.Item) bool {
		return ordersim.Quantity(units, item.ID) > ordersim.Quantity(o.Items, item.ID)
	})
}

func (j judge) parcel(id, trackingNumber string) *Parcel {
	for _, p := range j.parcels[id] {
		if p.Tracking == trackingNumber {
			return p
		}
	}
	return nil
}

// knewVoid counts a row as received once a reconciliation that started after it has finished.
func (j judge) knewVoid(p *Parcel, by time.Time) bool {
	for _, pass := range j.passes {
		if pass.Kind == reconcilePass && pass.Outcome.Done() && happenedBy(p.voidExported, pass.StartedAt.Add(-time.Second)) && pass.EndedAt.Before(by) {
			return true
		}
	}
	return happenedBy(p.voidReceived, by)
}

// mayRepeat lists the three reasons for which a parcel may be sent while its first sending has no known outcome.
func (j judge) mayRepeat(o sale, first ordersim.Confirmation, at time.Time) bool {
	calendar, due := j.calendar(o), o.Deadline
	if !anyBetween(j.reads[o.id()], time.Time{}, at) { // Only a reading shows the marketplace and the deadline.
		calendar, due = j.Config.Calendar.OfAccount(o.account), time.Time{}
	}
	cutOff := calendar.NextCutOff(at.Add(-callTime))
	due = cmp.Or(due, cutOff)
	left, waited := due.Sub(at), at.Sub(first.Submitted)+callTime

	margin := urgentWithin + callTime
	if waited >= feedPatience {
		margin += time.Duration(j.dueInDayUpTo(due)) * timePerOrder
	}
	urgent := left >= -callTime && left <= margin
	reconciled := j.reconcilingAt(at) && !due.After(cutOff)
	// A feed's wait begins with its upload, and the rate limit may hold its creation back for this long.
	const createDelay = 2 * time.Minute
	retried := anyBetween(j.retries[o.id()], at.Add(-job.DefaultTimeout), at) &&
		(first.FeedID != "" && waited+createDelay >= j.Config.Feed.Wait || left <= time.Hour)
	return urgent || reconciled || retried
}

// dueInDayUpTo bounds the number of orders that a rescue may have to put first.
func (j judge) dueInDayUpTo(due time.Time) int {
	from, _ := slices.BinarySearchFunc(j.deadlines, due.Add(-24*time.Hour+time.Second), time.Time.Compare)
	to, _ := slices.BinarySearchFunc(j.deadlines, due.Add(time.Second), time.Time.Compare)
	return to - from
}

// allRecorded reports whether every part of an order had left by a time. One number may then stand for them all.
func (j judge) allRecorded(id string, by time.Time) bool {
	return !slices.ContainsFunc(j.needed(id), func(p *Parcel) bool { return !happenedBy(p.recorded, by) })
}

// overstates reports whether a package at the marketplace holds more units than its parcel did.
func (j judge) overstates(o sale, shown ordersim.Package) bool {
	p := j.parcel(o.id(), shown.TrackingNumber)
	if p == nil || len(p.Items) == 0 || o.account == BQ.Account() && j.allRecorded(o.id(), shown.Created) {
		return false
	}
	surplus := 0
	for _, item := range shown.Items {
		surplus += item.Quantity
	}
	for _, item := range p.Items {
		if item.Quantity == 0 { // It stands for all that is left of its line.
			return false
		}
		surplus -= item.Quantity
	}
	return surplus > 0
}
