package report

import (
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
)

// A Verdict is how an order stands against its deadline.
type Verdict string

// The verdicts. The first four make up the late rate.
const (
	OnTime        Verdict = "on_time"
	LeftLate      Verdict = "left_late"
	ConfirmedLate Verdict = "confirmed_late"
	Unconfirmed   Verdict = "unconfirmed"
	NotYetDue     Verdict = "not_yet_due"
	NoDeadline    Verdict = "no_deadline"
	NotCounted    Verdict = "not_counted"
	NotKnown      Verdict = "not_known"
)

var verdictTitles = map[Verdict]string{
	OnTime:        "Confirmed on time",
	LeftLate:      "Late: it did not leave by its deadline",
	ConfirmedLate: "Late: it left on time, and was confirmed after its deadline",
	Unconfirmed:   "Late: past its deadline, and not known to be confirmed",
	NotYetDue:     "Not confirmed yet, and its deadline has not passed",
	NoDeadline:    "Its deadline was never read, so it is not in the late rate",
	NotCounted:    "Not in the late rate: it is cancelled, unknown to {market} or another channel's",
	NotKnown:      "Not in the late rate: no parcel is recorded, and no reading shows whether it was shipped by its deadline",
}

// Late reports whether the verdict counts against the seller.
func (v Verdict) Late() bool { return v == LeftLate || v == ConfirmedLate || v == Unconfirmed }

// A shipment is one box under all the numbers that it has had. Its times are zero if they are not known to have come.
type shipment struct {
	left, confirmed time.Time
	warehouse       string
}

// judge also names the warehouse that answers for the order.
func judge(o ledger.Known, now time.Time) (v Verdict, warehouse string) {
	s, deadline := decidingShipment(o.Order), o.Seen.Deadline
	switch {
	case !o.Has(order.Confirmed) && !ours(o.Order):
		v = NotCounted
	case deadline.IsZero():
		v = NoDeadline
	case o.OnlyInBook:
		v = judgeCopy(o, now)
	case !s.confirmed.IsZero() && !s.confirmed.After(deadline) && (deadline.Before(now) || !isPartlyLeft(o.Order)):
		v = OnTime
	case !deadline.Before(now):
		v = NotYetDue
	case s.left.After(deadline):
		v = LeftLate
	case s.confirmed.IsZero():
		v = Unconfirmed
	case s.left.IsZero():
		v = LeftLate
	default:
		v = ConfirmedLate
	}
	return v, s.warehouse
}

func isPartlyLeft(o *order.Order) bool {
	a, _ := awaitedOf(o)
	return a.PartlyLeft
}

// judgeCopy goes by evidence alone, since a copy may be stale, and an order's last change may be long after its shipment.
func judgeCopy(o ledger.Known, now time.Time) Verdict {
	deadline, shipped := o.Seen.Deadline, o.Seen.Status == feed.Shipped
	openAfter := o.Copy.OpenAt.After(deadline)
	switch {
	case shipped && !earliest(shippedAt(o.Order), earliest(o.Copy.ShippedBy, o.Copy.ReportedAt)).After(deadline):
		return OnTime
	case !deadline.Before(now):
		return NotYetDue
	case shipped && (openAfter || slices.ContainsFunc(o.Seen.Packages, func(p feed.Package) bool { return p.Created.After(deadline) })):
		return LeftLate
	case openAfter:
		return Unconfirmed
	}
	return NotKnown
}

// ours reports whether the order is live, and the seller's to confirm.
func ours(o *order.Order) bool {
	gone := slices.Contains([]feed.OrderStatus{feed.Cancelled, feed.Unfulfillable, feed.NotFound}, o.Seen.Status)
	elsewhere := len(o.Parcels) > 0 && !slices.ContainsFunc(o.Parcels, func(p *order.Parcel) bool { return p.Closure != order.OtherChannel })
	return !gone && !elsewhere && !o.Seen.FulfilledByAmazon && !o.Seen.NeedsNoConfirmation
}

// decidingShipment is the one that completes the order: the last part of a split order, and otherwise all its boxes as one.
func decidingShipment(o *order.Order) shipment {
	boxes := slices.DeleteFunc(slices.Clone(o.Parcels), func(p *order.Parcel) bool {
		return p.PassedOver() || p.Closure == order.ExtraBox || p.Closure == order.Voided && p.ConfirmedAt.IsZero()
	})
	split := slices.ContainsFunc(boxes, func(p *order.Parcel) bool { return len(p.Items) > 0 })
	parts := map[string]shipment{}
	for _, p := range boxes {
		part := ""
		if split {
			part = o.Successor(p).Identity
		}
		s := parts[part]
		parts[part] = shipment{earliest(s.left, p.DespatchedAt), earliest(s.confirmed, p.ConfirmedAt), max(s.warehouse, p.Warehouse)}
	}

	var last shipment
	whole := len(parts) > 0 && (o.Trouble != order.NotDespatched || !o.Seen.AwaitsDespatch())
	for _, s := range parts {
		if s.left.After(last.left) || s.left.Equal(last.left) && s.warehouse > last.warehouse {
			last.left, last.warehouse = s.left, s.warehouse
		}
		if s.confirmed.After(last.confirmed) {
			last.confirmed = s.confirmed
		}
		whole = whole && !s.confirmed.IsZero()
	}
	if !whole {
		last.confirmed = shippedAt(o)
	}
	return last
}

// shippedAt dates a confirmation that someone else made, or is zero if the order was not last seen shipped.
func shippedAt(o *order.Order) time.Time {
	if o.Seen.Status != feed.Shipped {
		return time.Time{}
	}
	var last time.Time
	for _, p := range o.Seen.Packages {
		if p.Created.After(last) {
			last = p.Created
		}
	}
	return earliest(last, earliest(o.Seen.Updated, o.SeenAt))
}

// earliest passes over a zero time.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
