package proof

import (
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/test/world"
)

// drawOrder scripts one order's evening.
func (e *evening) drawOrder() {
	left := e.between("17:00", "23:37")
	if e.chance(0.4) {
		left = e.between("17:00", "17:30")
	}
	later := left.Add(e.upTo(e.At("23:58").Sub(left)))
	switch e.IntN(20) {
	case 0: // the first label is wrong
		old := e.Order()
		correction := e.Correction(old)
		e.leave(old, left)
		e.at(later, func() { e.Send(correction) })
		if e.chance(0.3) {
			e.at(later.Add(time.Second), func() { e.Send(old) })
		}
		e.guaranteed, e.standing = append(e.guaranteed, old), append(e.standing, correction)
	case 1: // an extra box
		first := e.Order()
		extra := e.Another(first)
		e.leave(first, left)
		e.at(later, func() { e.Send(extra) })
		e.guaranteed = append(e.guaranteed, first)
	case 2: // a split shipment
		first := e.Order(func(o *amazonsim.Order) { o.Items = []amazonsim.Item{{SKU: "MUG"}, {SKU: "JUG", Quantity: 2}} })
		first.Items = []feed.Item{{SKU: "MUG", Quantity: 1}}
		second := e.Another(first, feed.Item{SKU: "JUG", Quantity: 2})
		e.at(left, func() { e.Send(first) })
		e.at(later, func() { e.Send(second) })
		if e.standing = append(e.standing, first, second); later.Before(e.At("23:38")) {
			e.guaranteed = append(e.guaranteed, first)
		}
	case 3: // someone confirms it in Seller Central
		p := e.Order()
		number := []string{p.Tracking, "SELLERCENTRAL1"}[e.IntN(2)]
		e.at(e.between("17:00", "23:37"), func() {
			if e.Truth(p).Status == amazonsim.Unshipped {
				e.Market.ShipElsewhere(p.Order, number)
			}
		})
		e.leave(p, left)
		e.guaranteed = append(e.guaranteed, p)
	case 4: // Amazon will never take it
		e.leave(e.Order(func(o *amazonsim.Order) {
			if o.Refuse = "the tracking number is invalid"; e.chance(0.4) {
				o.Refuse, o.Status = "", amazonsim.Cancelled
			}
		}), left)
	case 5: // it never leaves, or nothing says so
		e.Order()
	case 6:
		p := e.Order().Untracked()
		e.leave(p, left)
		e.standing = append(e.standing, p)
	case 7: // its only record may come too late
		p := e.Order()
		e.at(e.between("23:41", "23:59"), func() { e.Send(p) })
		e.standing = append(e.standing, p)
	case 8: // its payment clears during the evening
		p := e.Order(func(o *amazonsim.Order) { o.Status = amazonsim.Pending })
		e.at(e.between("17:00", "23:37"), func() { e.Market.SetStatus(p.Order, amazonsim.Unshipped) })
		e.plainOrder(p, left)
	case 9: // it is accepted, and not applied
		e.plainOrder(e.Order(func(o *amazonsim.Order) { o.Forget = 1 }), left)
		e.guaranteed = e.guaranteed[:len(e.guaranteed)-1]
	case 10:
		quirks := []amazonsim.Quirks{{RefuseFeed: "internal error"}, {Unsearchable: true}, {HideTracking: true}, {HideCounts: true}}[e.IntN(4)]
		e.plainOrder(e.Order(func(o *amazonsim.Order) { o.Quirks = quirks }), left)
	case 11:
		e.at(left, func() { e.SendBody(`{"order_number": "cut off at ` + left.String()) })
	default:
		e.plainOrder(e.Order(), left)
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
