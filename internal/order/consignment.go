package order

import (
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
)

// A Consignment is a parcel as it would be sent now.
type Consignment struct {
	Parcel *Parcel
	// ByFeed has the ship date as its DespatchedAt, and the order's lines as its Items.
	ByFeed feed.Parcel
	// Direct and Reference are for direct confirmation. Reference is empty if no direct confirmation could do what the parcel needs.
	Direct    feed.Parcel
	Reference string
	// Edit is set if the reference is that of a package which the order shows with a number that this one corrects.
	Edit bool
	// Marketplace is the order's own, if it has been read.
	Marketplace string
}

// Consignments lists the parcels in a state, Owed or Sent, that could be sent now.
func (o *Order) Consignments(state State) []Consignment {
	if !o.Has(state) {
		return nil
	}
	var all []Consignment
	for _, s := range o.shares() {
		if s.State == state && !s.spare && !s.unread && !s.awaitsRest && s.mismatch == "" {
			all = append(all, o.consign(s))
		}
	}
	return all
}

// Pending reports whether the order was last seen waiting for payment or stock, when it cannot be confirmed.
func (o *Order) Pending() bool {
	return o.Seen.Status == feed.Pending || o.Seen.Status == feed.PendingAvailability
}

func (o *Order) consign(s share) Consignment {
	left := o.leftAt(s.Parcel, s.olds)
	for _, p := range []*Parcel{s.Parcel, s.origin} {
		if !p.ShipDate.IsZero() {
			left = p.ShipDate
		}
	}
	c := Consignment{Parcel: s.Parcel, ByFeed: s.Parcel.Parcel, Marketplace: o.Seen.Marketplace}
	c.ByFeed.DespatchedAt, c.ByFeed.Items = feed.ShipDate(left, o.Seen.Created, o.now), s.lines

	c.Direct = c.ByFeed
	if len(s.lines) == 0 {
		for _, line := range o.Seen.Items {
			n := line.Remaining
			if !o.Seen.AwaitsDespatch() {
				n = line.Ordered
			}
			if n > 0 {
				c.Direct.Items = append(c.Direct.Items, feed.Item{ID: line.ID, Quantity: n})
			}
		}
	}
	if len(c.Direct.Items) > 0 {
		c.Reference, c.Edit = o.reference(s)
	}
	// Codes go with items, but a feed that repeats or corrects a whole order must name none.
	c.Direct.TransparencyCodes, c.ByFeed.TransparencyCodes = o.placeCodes(s, c.Direct.Items), nil
	if codes := c.Direct.TransparencyCodes; len(codes) > 0 && (len(s.lines) > 0 || !s.sent() && o.Seen.AwaitsDespatch()) {
		c.ByFeed.Items, c.ByFeed.TransparencyCodes = c.Direct.Items, codes
	}
	return c
}

// reference numbers the package. The same box always gets the same number, which makes a repeat an edit.
func (o *Order) reference(s share) (reference string, edit bool) {
	for _, shown := range o.Seen.Packages {
		old := slices.ContainsFunc(s.olds, func(p *Parcel) bool { return p.Identity == feed.TrackingKey(shown.TrackingNumber) })
		if old && shown.Editable {
			return shown.Reference, true
		}
	}
	// Any other correction needs a feed, since a new reference would add a package.
	correction := s.Route == Again || o.showsAny(s.olds) || s.origin != s.Parcel && !s.origin.ConfirmedAt.IsZero()
	if correction && s.Route != Rejected || !o.Seen.AwaitsDespatch() {
		return "", false
	}
	return strconv.Itoa(1 + int(crc32.ChecksumIEEE([]byte(s.origin.Identity))%1_000_000_000)), false
}

// Intend records that a consignment is about to be sent. A parcel that is rescued from a feed
// stays that feed's, so that no run sends it again while the feed is open.
func (o *Order) Intend(c Consignment, attemptID string, direct bool) {
	p, how := c.Parcel, "by feed"
	if p.CodesSent = len(c.ByFeed.TransparencyCodes); direct {
		how, p.CodesSent = "directly", len(c.Direct.TransparencyCodes)
		if p.State == Sent {
			attemptID, how = p.AttemptID, "again, directly"
		}
	}
	route, reason := p.Route, p.Reason
	o.move(p, Sent, how)
	if route != "" { // kept in case the attempt is withdrawn
		p.Route, p.Reason = route, reason
	}
	p.AttemptID, p.SentAt, p.ShipDate, p.Lines = attemptID, o.now, c.ByFeed.DespatchedAt, c.ByFeed.Items
	p.FeedID = ""
}

// Accept records that the marketplace took a parcel at a given time.
func (o *Order) Accept(identity string, at time.Time, how string) {
	switch p := o.Parcel(identity); {
	case p == nil || p.State == Confirmed:
	case p.State != Closed || p.Closure == ShippedElsewhere:
		o.confirm(p, at, how)
	case p.Closure == Voided && p.ConfirmedAt.IsZero():
		p.ConfirmedAt, p.dirty = at, true
		o.note(identity, "accepted though void", how)
	}
}

// AcceptInFeed is [Order.Accept] for a feed, whose id the parcel keeps as evidence. The warning may be empty.
func (o *Order) AcceptInFeed(identity string, at time.Time, feedID, warning string) {
	how := "accepted in feed " + feedID
	if warning != "" {
		how += " with a warning: " + warning
	}
	o.Accept(identity, at, how)
	if p := o.Parcel(identity); p != nil && p.FeedID == "" {
		p.FeedID, p.dirty = feedID, true
	}
}

// Reject records a feed's error about a parcel. No code tells a lasting error from a passing one, so it is not yet refused.
func (o *Order) Reject(identity, attemptID, reason string) {
	if p := o.Parcel(identity); p != nil && p.AttemptID == attemptID {
		o.move(p, Owed, reason)
		p.Route = Rejected
	}
}

// Refuse records that a parcel, sent in the attempt or rejected before, needs a person.
func (o *Order) Refuse(identity, attemptID, reason string) {
	p := o.Parcel(identity)
	switch {
	case p == nil || p.State.Settled():
	case p.AttemptID != attemptID: // the feed that it was to be rescued from may yet carry it, or may just have
		o.note(identity, "not rescued", reason)
	case p.Route == Rejected && !strings.HasSuffix(p.Reason, reason[strings.LastIndex(reason, ":")+1:]): // unless both say the same
		o.refuse(p, ParcelRefused, reason+" (the feed said: "+p.Reason+")")
	default:
		o.refuse(p, ParcelRefused, reason)
	}
}

// Withdraw makes a parcel owed again, because its attempt is known not to have been applied.
func (o *Order) Withdraw(identity, attemptID, why string) {
	if p := o.Parcel(identity); p != nil && p.AttemptID == attemptID {
		route, reason := p.Route, p.Reason
		o.move(p, Owed, why)
		if route != "" {
			p.Route, p.Reason = route, reason
		}
	}
}

// FeedEnded records that a feed with this parcel in it ended, no later than a given time. If the parcel
// was corrected before that, the feed may have put the old number back, and the correction goes again.
func (o *Order) FeedEnded(identity string, ended time.Time) {
	old := o.Parcel(identity)
	if old == nil || old.ReplacedBy == "" {
		return
	}
	if p := o.Successor(old); p.State == Confirmed && !ended.Before(p.SentAt) {
		o.move(p, Owed, "a feed with the old number "+old.label()+" ended after it")
		p.Route = Again
	}
}
