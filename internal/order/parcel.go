package order

import (
	"cmp"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/plain"
)

// State is how far a parcel has come.
type State string

// The states of a parcel.
const (
	Owed      State = "owed"      // it left, and the marketplace lacks it
	Sent      State = "sent"      // in an attempt whose outcome is not known yet
	Confirmed State = "confirmed" // the marketplace accepted it
	Refused   State = "refused"   // it needs a person
	Closed    State = "closed"    // there is nothing to send; Closure says why
)

// Settled reports whether a parcel's message may be deleted.
func (s State) Settled() bool { return s == Confirmed || s == Closed }

// Closure is why there is nothing to send.
type Closure string

// The reasons for closing a parcel.
const (
	ExtraBox         Closure = "extra_box"
	Replaced         Closure = "replaced"
	ShippedElsewhere Closure = "shipped_elsewhere"
	OtherChannel     Closure = "other_channel"
	Dismissed        Closure = "dismissed"
	Voided           Closure = "voided"
	ReturnLabel      Closure = "return"
)

// Source is who said that a parcel left.
type Source string

// The sources of a parcel.
const (
	FromOperator  Source = "operator"
	FromMessage   Source = "message"
	FromWarehouse Source = "warehouse"
	// fromCorrection is a number known only because another replaces it, or because it is void.
	fromCorrection Source = "correction"
)

// rank is lower for the source that is believed over another.
func (s Source) rank() int {
	switch s {
	case FromOperator:
		return 0
	case FromMessage:
		return 1
	case FromWarehouse:
		return 2
	default:
		return 3
	}
}

// Route marks an owed parcel that does not simply go in the next feed.
type Route string

// The special routes.
const (
	// Rejected by a feed: its order is read, and then it gets one direct confirmation.
	Rejected Route = "rejected"
	// Again is sent even if the order shows its number, since that reading may be about to change.
	Again Route = "again"
)

// A Key names one parcel.
type Key struct {
	OrderID  string `json:"o"`
	Identity string `json:"i"`
}

// Details is what a record says beyond its [feed.Parcel].
type Details struct {
	// StatedTime tells one untracked parcel from another with the same items. It is empty if the record gave no time.
	StatedTime string `json:"stated_time,omitempty"`
	// FirstBox is the identity of an earlier box for which the same items were listed, once for both.
	FirstBox string `json:"first_box,omitempty"`
	// OtherFirstBoxes are those that further records of the parcel gave.
	OtherFirstBoxes []string `json:"other_first_boxes,omitempty"`
	// ItemsFrom is the source of the items, where the parcel's own source named none.
	ItemsFrom Source `json:"items_from,omitempty"`
	// SKUs is the part of the skus setting that bears on the items.
	SKUs SKUs `json:"skus,omitempty"`
	// WouldReplace is the number that a record which was left out corrects, should an operator send it.
	WouldReplace string `json:"would_replace,omitempty"`
	// CodesSent counts the Transparency codes in its last confirmation, and CodesChecked is set once that has been held against the order.
	CodesSent    int  `json:"codes_sent,omitempty"`
	CodesChecked bool `json:"codes_checked,omitempty"`
	// FeedID names the feed that accepted it when it was last sent, if one did.
	FeedID string `json:"feed_id,omitempty"`
	// Shadowed is set if a shadow has left it to the old job, which may have confirmed it at any time before the switch.
	Shadowed bool `json:"shadowed,omitempty"`
}

// A Parcel is a parcel's record and its progress. Only [Order]'s methods change it.
type Parcel struct {
	feed.Parcel
	Account  string
	Identity string
	Source   Source
	Sequence int64
	Details
	// Void is set once a record has said that the label is void, or is a return label.
	Void bool
	// RecordedAs is the first entry of its history, which keeps the values that it came with.
	RecordedAs string

	State      State
	Closure    Closure
	ReplacedBy string // an identity
	Reason     string
	Route      Route
	AttemptID  string

	// ShipDate and Lines are what was sent, so that a repeat says the same. No Lines means the whole order.
	ShipDate time.Time
	Lines    []feed.Item

	RecordedAt, ChangedAt, SentAt, ConfirmedAt time.Time

	// Revision lets the ledger refuse a write that rests on an old reading of the row.
	Revision int64 `json:"-"`
	dirty    bool
}

// Key names the parcel.
func (p *Parcel) Key() Key { return Key{ID(p.Account, p.OrderNumber), p.Identity} }

// ProvesDespatch reports whether the parcel is still a record that something of this order left.
func (p *Parcel) ProvesDespatch() bool { return !p.superseded() && !p.PassedOver() }

// PassedOver reports whether the record was never one of a parcel for this order's buyer.
func (p *Parcel) PassedOver() bool { return p.Closure == OtherChannel || p.Closure == ReturnLabel }

// superseded numbers are closed for good.
func (p *Parcel) superseded() bool { return p.Closure == Replaced || p.Closure == Voided }

// describe writes the values that the parcel has now, for its history.
func (p *Parcel) describe() string {
	text := "source: " + string(p.Source)
	if carrier := cmp.Or(p.Shipping.Name, p.Shipping.Code, p.Carrier); carrier != "" {
		text += "; carrier: " + carrier
	}
	if p.Shipping.Method != "" {
		text += "; service: " + p.Shipping.Method
	}
	if len(p.Items) > 0 {
		text += "; items: " + plain.Clip(DescribeItems(p.Items), maxReason/2)
	}
	return text
}

// live parcels share out the order's items.
func (p *Parcel) live() bool { return p.State != Refused && p.State != Closed }

// wentOut reports whether the marketplace has, or may have, this parcel's number.
func (p *Parcel) wentOut() bool {
	return p.State == Sent || !p.ConfirmedAt.IsZero() || p.superseded() && !p.SentAt.IsZero()
}

// compareParcels puts first the parcel with the best claim to stand for its order.
// It does not depend on the order in which messages were received.
func compareParcels(a, b *Parcel) int {
	return cmp.Or(
		trueFirst(a.wentOut(), b.wentOut()),
		cmp.Compare(a.Source.rank(), b.Source.rank()),
		a.DespatchedAt.Compare(b.DespatchedAt),
		trueFirst(len(a.Items) > 0, len(b.Items) > 0),
		cmp.Compare(a.Sequence, b.Sequence),
		cmp.Compare(a.Identity, b.Identity),
	)
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}

func (p *Parcel) isConfirmedBy(t time.Time) bool {
	return !p.ConfirmedAt.IsZero() && !p.ConfirmedAt.After(t)
}
