package order

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/feed"
)

// An Operator is the person who asks for an action, with what they wrote about it.
type Operator struct {
	Name string `json:"name"`
	Note string `json:"note,omitempty"`
}

// NoteAction writes in the history who did something. The detail may be empty.
func (o *Order) NoteAction(what string, by Operator, detail string) {
	text := "by " + cmp.Or(by.Name, "an operator")
	if detail != "" {
		text += "; " + detail
	}
	if by.Note != "" {
		text += "; note: " + by.Note
	}
	o.note("", what, text)
}

// An Amendment is what an operator wants changed about an order. Empty fields change nothing.
type Amendment struct {
	Carrier        string `json:"carrier,omitempty"`
	Service        string `json:"service,omitempty"`
	TrackingNumber string `json:"tracking_number,omitempty"`
	// Replaces picks the parcel, where the order has several.
	Replaces string `json:"replaces,omitempty"`
	// Items take the place of the parcel's own. WholeOrder drops those, so that it stands for all that is left of the order.
	Items      []feed.Item `json:"items,omitempty"`
	WholeOrder bool        `json:"whole_order,omitempty"`
	// EachRefused gives the carrier and the service to every refused parcel, where the order has any.
	EachRefused bool `json:"each_refused,omitempty"`
}

// String lists the new values, for the history.
func (a Amendment) String() string {
	var parts []string
	for _, field := range [][2]string{{"carrier", a.Carrier}, {"service", a.Service}, {"tracking number", a.TrackingNumber}, {"parcel", a.Replaces}, {"items", DescribeItems(a.Items)}} {
		if field[1] != "" {
			parts = append(parts, field[0]+": "+field[1])
		}
	}
	if a.WholeOrder {
		parts = append(parts, "as the whole order")
	}
	return strings.Join(parts, "; ")
}

// ErrSeveralParcels means that an amendment must say which parcel it is about.
var ErrSeveralParcels = errors.New("the order went in several parcels")

// ErrNoParcel means that a retry must bring a carrier and a tracking number, since no record has.
var ErrNoParcel = errors.New("nothing says that it left")

// A noParcelError is [ErrNoParcel] in the words of the command line.
type noParcelError string

func (e noParcelError) Error() string { return string(e) }

func (noParcelError) Unwrap() error { return ErrNoParcel }

// Outgoing describes each parcel that is still to be confirmed, by all the values that an operator agrees to.
func (o *Order) Outgoing() []string {
	all := []string{}
	for _, p := range o.Parcels {
		if p.State == Owed || p.State == Sent {
			all = append(all, fmt.Sprintf("%q %q %q %q %q %t", p.TrackingNumber, p.Shipping.Code, p.Shipping.Name, p.Shipping.Method, DescribeItems(p.Items), p.Route == Again))
		}
	}
	slices.Sort(all)
	return all
}

// IsZero reports whether nothing is to be changed.
func (a Amendment) IsZero() bool {
	return a.Carrier+a.Service+a.TrackingNumber+a.Replaces == "" && !a.changesItems()
}

func (a Amendment) changesItems() bool { return len(a.Items) > 0 || a.WholeOrder }

// Retry makes the order's refused and dismissed parcels owed again, amended if asked. After an error the order must not be kept.
func (o *Order) Retry(a Amendment, carriers *feed.Carriers, skus SKUs) error {
	if !a.IsZero() {
		if err := o.amend(a, carriers); err != nil {
			return err
		}
	} else if leftOut := o.sendableLeftOut(); len(leftOut) > 0 {
		for _, p := range leftOut {
			o.move(p, Owed, "message.keep left it out, and an operator sends it")
		}
		for _, p := range leftOut {
			o.applyReplaces(p, p.WouldReplace, false)
		}
	} else if o.find((*Parcel).ProvesDespatch) == nil {
		return noParcelError(fmt.Sprintf("nothing says that order %s left. If it did, say how: despatch retry %[1]s --carrier NAME --tracking NUMBER", o.ID()))
	}
	o.undismiss()
	for _, p := range o.Parcels {
		if p.State == Refused || p.Closure == Dismissed {
			o.move(p, Owed, "retried by an operator")
		}
	}
	o.Reroute(carriers, skus)
	return nil
}

// sendableLeftOut lists the sound records that keep left out, if the order still lacks a parcel.
func (o *Order) sendableLeftOut() (parcels []*Parcel) {
	if o.notOurs() || o.find((*Parcel).ProvesDespatch) != nil && o.Trouble != NotDespatched {
		return nil
	}
	for _, p := range o.Parcels {
		if p.Closure == OtherChannel && p.Shipping.Code != "" {
			parcels = append(parcels, p)
		}
	}
	return parcels
}

func (o *Order) amend(a Amendment, carriers *feed.Carriers) error {
	parcels := slices.DeleteFunc(slices.Clone(o.Parcels), func(p *Parcel) bool { return p.State != Refused })
	if !a.EachRefused || len(parcels) == 0 {
		old, err := o.amendable(a)
		if err != nil {
			return err
		}
		parcels = []*Parcel{old}
	}
	for _, old := range parcels {
		if err := o.amendParcel(old, a, carriers); err != nil {
			return err
		}
	}
	return nil
}

// amendParcel adds a parcel if old is nil.
func (o *Order) amendParcel(old *Parcel, a Amendment, carriers *feed.Carriers) (err error) {
	values, details := feed.Parcel{OrderNumber: o.Number, DespatchedAt: o.now}, Details{}
	if old != nil {
		values, details = old.Parcel, old.Details
		values.DespatchedAt = o.leftAt(old, o.corrected(old))
	} else if a.Carrier == "" {
		return noParcelError(fmt.Sprintf("the ledger has no parcel for order %s, so give --carrier as well as --tracking", o.ID()))
	}
	if a.Carrier != "" {
		values.Carrier, values.Service = a.Carrier, ""
	}
	values.Service, values.TrackingNumber = cmp.Or(a.Service, values.Service), cmp.Or(a.TrackingNumber, values.TrackingNumber)
	if a.changesItems() {
		if old != nil && (old.wentOut() || o.origin(old).wentOut()) {
			return fmt.Errorf("%s has already been sent, so its items cannot be changed; confirm any others %s", old.label(), ByHand(o.Account))
		}
		values.Items, details.ItemsFrom, details.FirstBox, details.OtherFirstBoxes = a.Items, "", "", nil
	}
	if values, _, err = carriers.ResolveShipping(values); err != nil {
		return err
	}

	r := Record{Parcel: values, Source: FromOperator, Sequence: SequenceOf(o.now, 0), Details: details}
	p := o.Parcel(r.Identity())
	if old != nil && old.TrackingNumber+values.TrackingNumber == "" {
		p = old
	}
	switch {
	case p == nil:
		p = o.add(r)
	case p == old && p.Shipping == values.Shipping && !a.changesItems() && p.live() && !o.shippedWithout(p):
		return nil // the marketplace has these values, or is about to
	default:
		// An operator alone may bring back a number that was replaced.
		edit := p == old && p.wentOut() && p.Shipping != values.Shipping
		if a.changesItems() {
			p.Items, p.FirstBox = nil, ""
		}
		p.take(p.keepItems(r))
		o.move(p, Owed, "amended by an operator; "+p.describe())
		if edit {
			p.Route = Again
		}
	}
	if old != nil && old != p {
		o.replace(old, p)
	}
	if a.WholeOrder { // It would otherwise keep the items of a number that it replaces, or of a void one.
		for _, other := range o.Parcels {
			if last := o.Successor(other); other != p && last == p || last.Closure == Voided && !other.wentOut() {
				other.Items, other.dirty = nil, true
			}
		}
	}
	if a.TrackingNumber != "" { // the operator has been shown these, and has chosen
		for _, shown := range o.Seen.TrackingNumbers() {
			if o.Seen.Status == feed.Shipped && o.Parcel(feed.TrackingKey(shown)) == nil {
				o.replace(o.known(shown, p), p)
			}
		}
	}
	return nil
}

// shippedWithout reports whether the order was last seen shipped with other numbers than p's, since p changed.
func (o *Order) shippedWithout(p *Parcel) bool {
	return len(o.Seen.TrackingNumbers()) > 0 && !o.Seen.Shows(p.TrackingNumber) && !o.SeenAt.Before(p.ChangedAt)
}

// amendable picks the parcel that an amendment is about: nil if there is none, or if it adds the rest of a partly shipped order.
func (o *Order) amendable(a Amendment) (*Parcel, error) {
	if a.Replaces != "" {
		if p := o.Parcel(feed.TrackingKey(a.Replaces)); p != nil {
			return o.Successor(p), nil
		}
		return nil, fmt.Errorf("order %s has no parcel %s; see despatch order %[1]s", o.ID(), a.Replaces)
	}
	var standing, troubled []*Parcel
	for _, s := range o.shares() {
		if !s.spare {
			standing = append(standing, s.Parcel)
		}
	}
	for _, p := range o.Parcels {
		if p.State == Refused || p.Closure == ShippedElsewhere || p.Closure == Dismissed {
			troubled = append(troubled, p)
		}
	}
	troubled = append(troubled, o.sendableLeftOut()...)
	same, voids := o.Parcel(feed.TrackingKey(a.TrackingNumber)), o.uncorrectedVoids(o.isAtMarketplace)
	switch {
	case slices.Contains(slices.Concat(standing, troubled, voids), same):
		return same, nil
	case len(voids) > 0:
		return voids[0], nil
	case len(troubled) > 0 && len(standing) == 0:
		return slices.MinFunc(troubled, compareParcels), nil
	case len(troubled) == 1 && o.Seen.Status != feed.Shipped:
		return troubled[0], nil
	case len(standing) == 0, o.Trouble == NotDespatched && a.Carrier != "" && a.TrackingNumber != "":
		return nil, nil
	case len(standing) == 1:
		return standing[0], nil
	}
	var numbers []string
	for _, p := range standing {
		numbers = append(numbers, p.label())
	}
	return nil, fmt.Errorf("%w (%s); say which with --replaces", ErrSeveralParcels, strings.Join(numbers, ", "))
}

// Dismiss closes the order's problem and whatever of it is not yet sent. A new parcel or a retry opens it again.
// A parcel that has been sent cannot be recalled, so it is closed only if it turns out not to have been accepted.
func (o *Order) Dismiss() {
	o.closeUnsent()
	o.Clear()
	o.DismissedAt, o.dirty = o.now, true
}

func (o *Order) closeUnsent() {
	for _, p := range o.Parcels {
		if p.State == Owed || p.State == Refused {
			o.close(p, Dismissed, "dismissed by an operator")
		}
	}
}
