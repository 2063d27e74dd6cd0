package order

import (
	"cmp"
	"time"

	"github.com/despatchfeed/despatch/feed"
)

// Observe takes in a reading of the order that was asked for at a given time.
// settle is how long the marketplace may take to show a confirmation.
func (o *Order) Observe(seen feed.Order, at time.Time, settle time.Duration) {
	if at = at.Truncate(time.Millisecond); at.Before(o.SeenAt) {
		return
	}
	if seen.Status == feed.NotFound {
		seen.Deadline = o.Seen.Deadline
	}
	if o.Seen.Status != seen.Status && seen.Status != feed.Unshipped {
		o.note("", "read", "the marketplace shows "+string(seen.Status))
	}
	o.Seen, o.SeenAt, o.dirty = seen, at, true
	if seen.Status != feed.Shipped {
		o.AuditedAt = time.Time{}
	}

	switch {
	case seen.FulfilledByAmazon:
		o.eachUnsettled(func(p *Parcel) { o.close(p, OtherChannel, "Amazon fulfils this order itself") })
	case seen.NeedsNoConfirmation:
		o.eachUnsettled(func(p *Parcel) {
			o.close(p, OtherChannel, MarketName(o.Account)+" needs no confirmation of this kind of order")
		})
	case seen.Status == feed.NotFound:
		o.refuseAll(UnknownOrder, "the marketplace has no such order")
	case seen.Status == feed.Cancelled, seen.Status == feed.Unfulfillable:
		o.refuseAll(OrderCancelled, "the parcel left, but the order is "+string(seen.Status))
	case o.Pending():
		o.eachUnsettled(func(p *Parcel) {
			if p.State == Owed && p.Route == Rejected {
				o.move(p, Owed, "the order is still pending")
			}
		})
	case seen.Status == feed.Shipped || seen.AwaitsDespatch():
		o.correctVoids()
		o.confirmShown()
		o.reopenUnshown(settle)
	}
}

func (o *Order) eachUnsettled(do func(*Parcel)) {
	for _, p := range o.Parcels {
		if !p.State.Settled() {
			do(p)
		}
	}
}

func (o *Order) refuseAll(kind Trouble, reason string) {
	o.eachUnsettled(func(p *Parcel) {
		switch {
		case p.State == Refused:
		case p.Route == Rejected:
			o.refuse(p, kind, reason+" (the feed said: "+p.Reason+")")
		default:
			o.refuse(p, kind, reason)
		}
	})
}

// confirmShown settles the parcels for which the reading leaves nothing to send.
func (o *Order) confirmShown() {
	for _, p := range o.Parcels {
		// A reading can show that a number is back, but not that its carrier has changed.
		open := !p.State.Settled() && (p.Route != Again || p.State == Sent && len(o.corrected(p)) > 0) || p.Closure == ShippedElsewhere
		if open && o.Seen.Status != feed.Unshipped && o.Seen.Shows(p.TrackingNumber) {
			short := p.State == Sent && len(p.Lines) == 0 && o.Seen.Status == feed.PartiallyShipped
			if o.confirm(p, o.shownSince(p), "the marketplace shows its number"); short {
				o.Flag(Missing, p.label()+" was confirmed as all of the order, but the marketplace shows some of it as unshipped; if that left too, confirm it "+ByHand(o.Account))
			}
		}
	}
	numbered := len(o.Seen.TrackingNumbers()) > 0
	for _, s := range o.shares() {
		switch {
		case s.State == Confirmed || s.spare || s.Route == Again || o.correcting(s.olds):
		case o.Seen.Status == feed.Shipped:
			o.settleShipped(s.Parcel)
		case s.State == Sent && s.covered && len(s.lines) > 0 && o.Seen.Status != feed.Unshipped && (!numbered || s.TrackingNumber == ""):
			o.confirm(s.Parcel, o.shownSince(s.Parcel), "the marketplace shows its items as shipped")
		}
	}
	for _, p := range o.Parcels {
		if p.State == Refused && o.Seen.Status == feed.Shipped && p.ChangedAt.Before(o.now) && !o.correcting(o.corrected(p)) {
			o.settleShipped(p)
		}
	}
}

// correcting reports whether a parcel that corrects olds is there to replace what the order shows.
func (o *Order) correcting(olds []*Parcel) bool {
	return o.showsAny(olds) || len(olds) > 0 && o.Seen.Status == feed.Shipped && len(o.Seen.TrackingNumbers()) == 0
}

// settleShipped decides a parcel whose order is shipped without its number.
func (o *Order) settleShipped(p *Parcel) {
	sibling := o.find(func(other *Parcel) bool { return other.ProvesDespatch() && o.Seen.Shows(other.TrackingNumber) })
	switch {
	case sibling != nil && p.TrackingNumber != "":
		o.close(p, ExtraBox, "an extra box; the order is confirmed with "+sibling.label())
	case p.TrackingNumber == "" || len(o.Seen.TrackingNumbers()) == 0:
		o.confirm(p, o.shownSince(p), "the marketplace shows the order as shipped")
	case p.Route == Rejected:
		o.refuse(p, TrackingDiffers, p.Reason+"; the order is shipped with "+o.Seen.TrackingNumbers()[0])
	default:
		o.closeAsShippedElsewhere(p)
	}
}

// shownSince estimates when the marketplace received a confirmation that we learned of by reading.
func (o *Order) shownSince(p *Parcel) time.Time {
	var created time.Time
	for _, shown := range o.Seen.Packages {
		if created.IsZero() || feed.TrackingKey(shown.TrackingNumber) == p.Identity {
			created = shown.Created
		}
	}
	if at := cmp.Or(created, o.Seen.Updated); !at.IsZero() && at.Before(o.now) {
		return at
	}
	return o.now
}

// reopenUnshown believes the marketplace over the ledger, once it has had time to show what it accepted.
func (o *Order) reopenUnshown(settle time.Duration) {
	for _, p := range o.Unshown() {
		if !o.SeenAt.Before(p.ChangedAt.Add(settle)) && o.DismissedAt.IsZero() {
			if o.Seen.AwaitsDespatch() {
				p.ConfirmedAt = time.Time{}
			}
			o.move(p, Owed, "it was accepted, but the marketplace does not show it")
		}
	}
}

// Unshown lists the confirmed parcels that the last reading lacks.
func (o *Order) Unshown() []*Parcel {
	var lacking []*Parcel
	for _, s := range o.shares() {
		if s.State != Confirmed || o.Seen.Status != feed.Unshipped && o.Seen.Shows(s.TrackingNumber) {
			continue
		}
		partly := o.Seen.Status == feed.PartiallyShipped && !s.spare && !s.covered
		if o.Seen.Status == feed.Unshipped || partly || o.showsAny(s.olds) {
			lacking = append(lacking, s.Parcel)
		}
	}
	return lacking
}

// ReopenRefused gives parcels refused before a given time another try, if the order still awaits despatch.
func (o *Order) ReopenRefused(before time.Time) {
	if !o.Seen.AwaitsDespatch() {
		return
	}
	for _, p := range o.Parcels {
		if p.State == Refused && p.ChangedAt.Before(before) {
			o.move(p, Owed, "the order is still unshipped")
		}
	}
}

// notOurs reports whether the marketplace confirms the order itself.
func (o *Order) notOurs() bool { return o.Seen.FulfilledByAmazon || o.Seen.NeedsNoConfirmation }
