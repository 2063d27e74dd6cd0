package amazonsim

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A Confirmation is one feed message or direct call, as it reached an order.
type Confirmation struct {
	At        time.Time // when it was processed
	Submitted time.Time // when its feed was created; At for a direct call
	FeedID    string    // empty for a direct call
	Reference string    // empty for a feed message

	CarrierCode, CarrierName, Service, TrackingNumber string
	ShipDate                                          time.Time
	Items                                             []Item

	Applied bool
	// Repeat is set if a package already had this tracking number.
	Repeat bool
	// Refusal is empty if it was accepted, even if it was then forgotten.
	Refusal string
}

// A problem is why a confirmation is refused, with its code in a processing report.
type problem struct {
	code   int
	reason string
}

const (
	codeInvalid     = 25
	codeUnparseable = 5001
	codeQuantity    = 18021
	codeCatchAll    = 18028
)

// confirm judges a confirmation, applies it if it may, and logs it either way.
func (s *Server) confirm(number string, c Confirmation) *problem {
	o := s.mentioned(number, c.At)
	if o == nil {
		return &problem{codeCatchAll, "Order " + number + " was not found."}
	}
	c.Repeat = slices.ContainsFunc(o.Packages, func(p Package) bool { return p.TrackingNumber == c.TrackingNumber })
	refused := cmp.Or(o.objection(c), s.checkCarrier(c))
	if refused == nil {
		c.Applied, refused = s.apply(o, c)
	}
	if refused != nil {
		c.Refusal = refused.reason
	}
	o.Confirmations = append(o.Confirmations, c)
	return refused
}

func (o *order) objection(c Confirmation) *problem {
	switch {
	case o.Refuse != "":
		return &problem{codeCatchAll, o.Refuse}
	case o.RefuseFeed != "" && c.FeedID != "":
		return &problem{codeCatchAll, o.RefuseFeed}
	case o.FulfilledByAmazon:
		return &problem{codeCatchAll, "The order is fulfilled by Amazon."}
	case o.ShipPlus && c.FeedID == "":
		return &problem{codeCatchAll, "A Ship+ order needs no shipment confirmation."}
	case o.Status != Unshipped && o.Status != PartiallyShipped && o.Status != Shipped:
		return &problem{codeCatchAll, fmt.Sprintf("The order is %s and cannot be confirmed.", o.Status)}
	case c.ShipDate.Before(o.Created) || c.ShipDate.After(c.Submitted):
		return &problem{codeCatchAll, "The ship date must lie between the order's date and now."}
	}
	return nil
}

func (s *Server) apply(o *order, c Confirmation) (applied bool, refused *problem) {
	p := Package{
		Reference: c.Reference, Carrier: cmp.Or(c.CarrierName, c.CarrierCode), Service: c.Service,
		TrackingNumber: c.TrackingNumber, ShipDate: c.ShipDate,
	}
	i := o.edited(c)
	overwrites := i < len(o.Packages) && len(c.Items) == 0
	if overwrites && s.settings.RefuseRepeats {
		return false, &problem{codeCatchAll, "The data submitted is incomplete or invalid."}
	}
	if !overwrites {
		if p.Items, refused = o.pack(c.Items, i); refused != nil {
			return false, refused
		}
	}
	if o.Forget > 0 {
		o.Forget--
		return false, nil
	}
	if lag := s.settings.OrderLag; lag > 0 {
		o.stale = append(o.stale, view{o.Status, o.Packages, o.updated, c.At.Add(lag)})
	}
	if overwrites {
		o.overwrite(i, p, c.At)
	} else {
		o.put(i, p, c.At)
	}
	return true, nil
}

// edited returns the index of the package that c edits, or the next index if c adds one.
func (o *order) edited(c Confirmation) int {
	i := slices.IndexFunc(o.Packages, func(p Package) bool {
		if c.FeedID == "" {
			return p.Reference == c.Reference
		}
		return len(c.Items) == 0 && c.TrackingNumber != "" && p.TrackingNumber == c.TrackingNumber
	})
	switch {
	case i >= 0:
		return i
	case len(c.Items) == 0 && len(o.remainder(o.Packages)) == 0:
		return len(o.Packages) - 1
	}
	return len(o.Packages)
}

// pack checks the items asked for against what the packages other than the ith leave. None means all of that.
func (o *order) pack(asked []Item, i int) ([]Item, *problem) {
	left := o.remainder(slices.Concat(o.Packages[:i], o.Packages[min(i+1, len(o.Packages)):]))
	if len(asked) == 0 {
		return left, nil
	}
	var packed []Item
	for _, item := range asked {
		if quantity(o.Items, item.ID) == 0 {
			if o.invented { // whoever made the order up is right about what is in it
				return o.pack(nil, i)
			}
			return nil, &problem{codeCatchAll, "Item " + item.ID + " is not in the order."}
		}
		remaining := quantity(left, item.ID) - quantity(packed, item.ID)
		item.Quantity = cmp.Or(item.Quantity, remaining)
		if remaining == 0 || item.Quantity > remaining {
			return nil, &problem{codeQuantity, "The quantities for order " + o.Number + " are more than remain, counting items already fulfilled or cancelled."}
		}
		packed = append(packed, item)
	}
	return packed, nil
}

// remainder lists what these packages leave unshipped.
func (o *order) remainder(packages []Package) []Item {
	var left []Item
	for _, item := range o.Items {
		for _, p := range packages {
			if !p.Cancelled {
				item.Quantity -= quantity(p.Items, item.ID)
			}
		}
		if item.Quantity > 0 {
			left = append(left, item)
		}
	}
	return left
}

func quantity(items []Item, id string) (total int) {
	for _, item := range items {
		if item.ID == id {
			total += item.Quantity
		}
	}
	return total
}

// overwrite changes how the ith package travels, but not what it holds. A blank number leaves the old one.
func (o *order) overwrite(i int, p Package, at time.Time) {
	old := o.Packages[i]
	p.Reference, p.Items, p.TrackingNumber = old.Reference, old.Items, cmp.Or(p.TrackingNumber, old.TrackingNumber)
	o.put(i, p, at)
}

// put sets the ith package, which may be a new last one.
func (o *order) put(i int, p Package, at time.Time) {
	o.Packages = slices.Clone(o.Packages)
	if i == len(o.Packages) {
		o.Packages = append(o.Packages, Package{Created: at})
	}
	// A reference of the marketplace's own is not a number, so no direct call can edit its package.
	p.Reference, p.Created = cmp.Or(p.Reference, fmt.Sprint("PKG-", i+1)), o.Packages[i].Created
	o.Packages[i], o.updated, o.Status = p, at, PartiallyShipped
	if len(o.remainder(o.Packages)) == 0 {
		o.Status = Shipped
		if o.ShippedAt.IsZero() {
			o.ShippedAt = at
		}
	}
}
