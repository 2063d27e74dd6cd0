package proof

import (
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/internal/schedule"
	"github.com/despatchfeed/despatch/test/world"
)

// drawOrder scripts one order's evening.
func (e *evening) drawOrder(c world.Channel) {
	if c == world.Shop {
		e.drawForwardedOrder()
		return
	}
	deadline, orders := e.drawDeadline(c), e.Store(c)
	place := func(adjust ...func(*ordersim.Order)) *world.Parcel {
		return e.OrderAt(c, append([]func(*ordersim.Order){func(o *ordersim.Order) { o.Deadline = deadline }}, adjust...)...)
	}
	left := e.inTime(c)
	if e.chance(0.4) || deadline.Before(left) && e.chance(0.8) {
		left = e.between("17:00", "17:30")
	}
	later := left.Add(e.upTo(e.At("23:58").Sub(left)))
	switch e.IntN(24) {
	case 0: // the first label is wrong
		old := place()
		correction := e.Correction(old)
		e.leave(old, left)
		e.at(later, func() { e.Send(correction) })
		if e.chance(0.3) {
			e.at(later.Add(time.Second), func() { e.Send(old) })
		}
		e.guaranteed, e.standing = append(e.guaranteed, old), append(e.standing, correction)
	case 1: // an extra box
		first := place()
		extra := e.Another(first)
		e.leave(first, left)
		e.at(later, func() { e.Send(extra) })
		e.guaranteed = append(e.guaranteed, first)
	case 2: // a split shipment
		e.splitOrder(place(twoLines), left, later)
	case 3: // someone confirms it at the marketplace
		p := place()
		number := []string{p.Tracking, "SELLERCENTRAL1"}[e.IntN(2)]
		e.at(e.inTime(c), func() {
			if e.Truth(p).Status == ordersim.Unshipped {
				orders.ShipElsewhere(p.Order, number)
			}
		})
		e.leave(p, left)
		e.guaranteed = append(e.guaranteed, p)
	case 4: // the marketplace will never take it
		e.leave(place(func(o *ordersim.Order) {
			if o.Refuse = "the tracking number is invalid"; e.chance(0.4) {
				o.Refuse, o.Status = "", ordersim.Cancelled
			}
		}), left)
	case 5: // it never leaves, or nothing says so
		place()
	case 6:
		p := place().Untracked()
		e.leave(p, left)
		e.standing = append(e.standing, p)
	case 7: // its only record may come too late
		p := place()
		e.at(e.local(c, "23:41").Add(e.upTo(18*time.Minute)), func() { e.Send(p) })
		e.standing = append(e.standing, p)
	case 8: // its payment clears during the evening
		p := place(func(o *ordersim.Order) { o.Status = ordersim.Pending })
		cleared := e.inTime(c)
		if deadline.Before(e.lastSecond[c]) { // It clears before its healthy minutes, and before a reconciliation could pass over it.
			by := plain.Earlier(deadline.Add(-healthyTime), e.Config.Calendar.Next(schedule.Reconcile, time.Now()))
			cleared = time.Now().Add(e.upTo(time.Until(by)))
		}
		e.at(cleared, func() { orders.SetStatus(p.Order, ordersim.Unshipped) })
		e.plainOrder(p, left)
	case 9: // it is accepted, and not applied
		e.plainOrder(place(func(o *ordersim.Order) { o.Forget = 1 }), left)
		e.guaranteed = e.guaranteed[:len(e.guaranteed)-1]
	case 10:
		quirks := []ordersim.Quirks{{RefuseFeed: "internal error"}, {Unsearchable: true}, {HideTracking: true}, {HideCounts: true}}[e.IntN(4)]
		if quirks.Unsearchable && deadline.Before(e.lastSecond[c]) { // A run need not learn a deadline that its search does not show.
			deadline = e.lastSecond[c]
		}
		e.plainOrder(place(func(o *ordersim.Order) { o.Quirks = quirks }), left)
	case 11:
		e.at(left, func() { e.SendBody(`{"order_number": "cut off at ` + left.String()) })
	case 12, 13:
		e.voidLabel(place(), left)
	case 14: // its number is mistyped
		p := e.NoSuchOrder(c)
		e.at(left, func() { e.Send(p) })
		e.unknown = append(e.unknown, p)
	case 15: // it has several units, of which Mirakl cancels one
		p := place(func(o *ordersim.Order) { o.Items = []ordersim.Item{{Quantity: 3}} })
		if operator := e.operator(c); operator != nil {
			operator.Cancel(p.Order, e.Truth(p).Items[0].ID, 1)
		}
		// Nothing shows whether a line's quantity is net of its cancellations. If it is, a shipment is a unit short, and only an alert is promised.
		if e.plainOrder(p, left); c == world.Decathlon && e.setup.Mirakl.NetQuantities {
			e.guaranteed = e.guaranteed[:len(e.guaranteed)-1]
		}
	default:
		p := place()
		e.plainOrder(p, left)
		e.untouched = append(e.untouched, p)
	}
}

// inTime is a time that is soon enough for the last reconciliation of a channel's day.
func (e *evening) inTime(c world.Channel) time.Time {
	return e.At("17:00").Add(e.upTo(e.local(c, "23:37").Sub(e.At("17:00"))))
}

// drawMarketplace picks a channel whose orders despatch confirms itself.
func (e *evening) drawMarketplace() world.Channel {
	return pick(e, slices.DeleteFunc(slices.Clone(e.channels), func(c world.Channel) bool { return c == world.Shop })...)
}

// drawForwardedOrder scripts a few boxes for another program. The last may share its message with a marketplace's parcel.
func (e *evening) drawForwardedOrder() {
	p, left := e.OrderAt(world.Shop), pick(e, e.between("17:00", "17:30"), e.between("17:00", "22:37"))
	for range e.IntN(3) {
		box := p
		e.at(left, func() { e.Despatch(box) })
		e.guaranteed, e.standing = append(e.guaranteed, box), append(e.standing, box)
		p = e.Another(box)
	}
	together := []*world.Parcel{p}
	if e.chance(0.4) {
		together = append(together, e.OrderAt(e.drawMarketplace()))
	}
	e.at(left, func() { e.SendTogether(together...) })
	e.guaranteed, e.standing = append(e.guaranteed, together...), append(e.standing, together...)
}

// splitOrder scripts an order of twoLines that leaves in two parcels.
func (e *evening) splitOrder(whole *world.Parcel, left, later time.Time) {
	c := whole.Channel
	first, second := split(e.World, whole)
	// An eBay that calls a line fulfilled after its first unit is taken at its word, and is not sent the second.
	if e.chance(0.5) && (c != world.Ebay || e.setup.Ebay.Split != ebaysim.SplitFulfilled) {
		second.Items[0].Quantity = 1
		first.Items = append(first.Items, second.Items...)
	}
	e.at(left, func() { e.Send(first) })
	e.at(later, func() { e.Send(second) })
	if e.standing = append(e.standing, first); c != world.BQ { // A whole order has only its earliest number.
		e.standing = append(e.standing, second)
	}
	if later.Before(e.local(c, "23:38")) {
		e.guaranteed = append(e.guaranteed, first)
	}
}

func twoLines(o *ordersim.Order) { o.Items = []ordersim.Item{{SKU: "MUG"}, {SKU: "JUG", Quantity: 2}} }

// split sends an order of twoLines in two parcels.
func split(w *world.World, whole *world.Parcel) (first, second *world.Parcel) {
	whole.Items = []feed.Item{{SKU: "MUG", Quantity: 1}}
	return whole, w.Another(whole, feed.Item{SKU: "JUG", Quantity: 2})
}

// voidLabel scripts a label that is voided by message or by export, before or after its own record. Most are followed by a live one.
func (e *evening) voidLabel(dead *world.Parcel, left time.Time) {
	soonOrLater := func() time.Time {
		if e.chance(0.5) {
			return left.Add(e.upTo(2*time.Minute) - min(time.Minute, left.Sub(e.At("17:00"))))
		}
		return left.Add(e.upTo(e.local(dead.Channel, "23:38").Sub(left)))
	}
	e.leave(dead, left)
	void := []func(*world.Parcel){e.SendVoid, e.ExportVoid}[e.IntN(2)]
	e.at(soonOrLater(), func() { void(dead) })
	if e.chance(0.75) {
		e.plainOrder(e.Relabel(dead), soonOrLater())
	}
}

func (e *evening) plainOrder(p *world.Parcel, left time.Time) {
	e.leave(p, left)
	e.guaranteed, e.standing = append(e.guaranteed, p), append(e.standing, p)
}

// leave scripts a parcel's records. It gets a message or a row at once; the other may be lost, late or repeated.
func (e *evening) leave(p *world.Parcel, left time.Time) {
	message, row := func() { e.Send(p) }, func() { e.Export(p) }
	late := left.Add(e.upTo(e.At("23:59").Sub(left)))
	switch e.IntN(8) {
	case 0:
		e.at(left, row)
	case 1:
		e.at(left, message)
	case 2:
		e.at(left, row)
		e.at(late, message)
	case 3:
		e.at(late, message)
		fallthrough
	default:
		e.at(left, message)
		e.at(left, row)
	}
}
