// Package order is an order, its parcels, the rules by which their states change, and [Next], which says what each needs.
// It does no I/O, and reads no clock.
package order

import (
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/plain"
)

// maxReason bounds text that comes from outside.
const maxReason = 1000

// Trouble is the kind of an order's problem. Those that are also findings are spelt as the findings are.
type Trouble string

// The problems of one order.
const (
	ParcelRefused   Trouble = "refused"
	Missing         Trouble = "missing"
	TrackingDiffers Trouble = "tracking_differs"
	OrderCancelled  Trouble = "cancelled"
	UnknownOrder    Trouble = "unknown_order"
	NotDespatched   Trouble = "not_despatched"
	LabelVoided     Trouble = "voided"
)

// An Order is all that the ledger knows of one order. Its methods are the state rules;
// what they change is kept only inside the ledger's Update.
type Order struct {
	Account, Number string
	Parcels         []*Parcel

	// Seen is the marketplace's last word on it. Its Status is empty if it was never read.
	Seen   feed.Order
	SeenAt time.Time
	// AuditedAt is when a reconciliation read it as shipped. Any change to a parcel clears it.
	AuditedAt time.Time
	// Trouble is the kind of its open problem. An order has at most one, so that it is alerted once.
	Trouble     Trouble
	DismissedAt time.Time

	now            time.Time
	dirty          bool
	moved          bool
	accepted, late int
	overflowed     bool
	// adopted is one more than the number of parcels when the book's copy was adopted, or zero if it was not.
	adopted      int
	lackingCodes string
	// byIdentity indexes the parcels of an order that has many.
	byIdentity map[string]*Parcel
	events     []Event
	// raised is the detail of the problem that this update opened, if it did.
	raised  *string
	cleared bool
}

// ID names the order among those of all accounts.
func (o *Order) ID() string { return ID(o.Account, o.Number) }

// Parcel finds a parcel by its identity, or returns nil.
func (o *Order) Parcel(identity string) *Parcel {
	if len(o.Parcels) <= 8 {
		return o.find(func(p *Parcel) bool { return p.Identity == identity })
	}
	if len(o.byIdentity) != len(o.Parcels) {
		o.byIdentity = make(map[string]*Parcel, len(o.Parcels))
		for _, p := range o.Parcels {
			o.byIdentity[p.Identity] = p
		}
	}
	return o.byIdentity[identity]
}

// Has reports whether any parcel is in the state.
func (o *Order) Has(state State) bool {
	return o.find(func(p *Parcel) bool { return p.State == state }) != nil
}

// Settled reports whether nothing remains to be done for any parcel.
func (o *Order) Settled() bool {
	return o.find(func(p *Parcel) bool { return !p.State.Settled() }) == nil
}

// HasRecordOfDespatch reports whether any parcel is or was a record that something of this order left.
func (o *Order) HasRecordOfDespatch() bool {
	return o.find(func(p *Parcel) bool { return !p.PassedOver() && p.Source != fromCorrection }) != nil
}

func (o *Order) find(match func(*Parcel) bool) *Parcel {
	if i := slices.IndexFunc(o.Parcels, match); i >= 0 {
		return o.Parcels[i]
	}
	return nil
}

// move is the one place where a parcel's state changes, so each change is in the order's history.
func (o *Order) move(p *Parcel, to State, reason string) {
	p.State, p.Reason, p.ChangedAt, p.dirty = to, plain.Clip(plain.Text(reason), maxReason), o.now, true
	p.Closure, p.ReplacedBy, p.Route, p.AttemptID = "", "", "", ""
	o.moved = true
	if !o.AuditedAt.IsZero() {
		o.AuditedAt, o.dirty = time.Time{}, true
	}
	o.note(p.Identity, string(to), reason)
}

func (o *Order) note(identity, what, detail string) {
	o.events = append(o.events, Event{
		OrderNumber: o.ID(), At: o.now, Identity: identity, What: what, Detail: plain.Clip(plain.Text(detail), maxReason),
	})
}

func (o *Order) confirm(p *Parcel, at time.Time, how string) {
	o.move(p, Confirmed, how)
	o.accepted++
	if p.ConfirmedAt.IsZero() {
		p.ConfirmedAt = at
		if deadline := o.Seen.Deadline; !deadline.IsZero() && at.After(deadline) && !o.origin(p).isConfirmedBy(deadline) {
			o.late++
		}
	}
}

func (o *Order) close(p *Parcel, why Closure, reason string) {
	o.move(p, Closed, reason)
	p.Closure = why
}

func (o *Order) closeAsShippedElsewhere(p *Parcel) {
	reason := "the marketplace shows " + strings.Join(o.Seen.TrackingNumbers(), ", ") + ", and the warehouse gave " + p.TrackingNumber
	o.close(p, ShippedElsewhere, reason)
	o.Flag(TrackingDiffers, reason)
}

// Flag opens the order's problem, or brings it up to date. A dismissed order has none.
func (o *Order) Flag(kind Trouble, detail string) {
	if !o.DismissedAt.IsZero() {
		return
	}
	if o.Trouble != kind {
		o.note("", "needs a person", string(kind)+": "+detail)
	}
	o.Trouble, o.dirty, o.cleared = kind, true, false
	o.raised = &detail
}

// Clear closes the order's problem.
func (o *Order) Clear() {
	if o.Trouble != "" {
		o.note("", "problem closed", string(o.Trouble))
		o.Trouble, o.dirty, o.cleared, o.raised = "", true, true, nil
	}
}

// MarkAudited lets later reconciliations skip the order, if it was read as shipped and nothing is left to do.
func (o *Order) MarkAudited() {
	if o.Seen.Status == feed.Shipped && o.Settled() && o.Trouble == "" && o.AuditedAt.IsZero() {
		o.AuditedAt, o.dirty = o.now, true
	}
}

// Conclude draws the conclusions that follow from any change.
func (o *Order) Conclude() {
	o.applyAdopted()
	if !o.DismissedAt.IsZero() {
		o.closeUnsent()
	}
	o.correctVoids()
	o.reopenMatched()
	if len(o.Parcels) > 1 || len(o.Seen.Items) > 0 {
		for o.resolveShares() {
		}
	}
	o.checkTransparency()
	if !o.flagVoids() && o.moved && o.raised == nil && o.Settled() && o.Has(Confirmed) {
		o.Clear()
	}
}

// resolveShares deals with the owed parcels that can never be sent. It reports whether it stopped at one that changes the others' shares.
func (o *Order) resolveShares() bool {
	var carrier *Parcel // a confirmed parcel that stands for the order
	waiting := false
	for _, s := range o.shares() {
		switch {
		case s.State == Owed && s.mismatch != "":
			o.refuse(s.Parcel, ParcelRefused, s.mismatch)
			return true
		case s.State == Confirmed:
			carrier = s.Parcel
		case s.State != Owed || !s.spare:
			waiting = true
		case waiting: // it takes the place of an earlier parcel if that is refused
		case carrier != nil:
			o.close(s.Parcel, ExtraBox, "an extra box; the order is confirmed with "+carrier.label())
		case len(o.Seen.TrackingNumbers()) > 0 && s.TrackingNumber != "":
			o.closeAsShippedElsewhere(s.Parcel)
		default:
			o.confirm(s.Parcel, o.shownSince(s.Parcel), "the marketplace shows its items as shipped")
			return true
		}
	}
	return false
}

func (p *Parcel) label() string {
	if p.TrackingNumber == "" {
		return "an untracked parcel"
	}
	return p.TrackingNumber
}
