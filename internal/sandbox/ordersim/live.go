package ordersim

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A Live order is one in a [Store], whose lock guards it.
type Live struct {
	Order
	Updated time.Time
	// Invented is set if it was placed because a client named it.
	Invented bool
	// stale holds earlier views that the API still shows, oldest first.
	stale []View
	// history holds every earlier view, oldest first.
	history []View
}

// A View is the part of an order that lags. Packages are copied on write, so views can share them.
type View struct {
	Status   Status
	Packages []Package
	Updated  time.Time
	until    time.Time
}

// Lag has the API go on showing the order as it now is until a time. It is called before a change.
func (o *Live) Lag(until time.Time) {
	o.stale = append(o.stale, View{o.Status, o.Packages, o.Updated, until})
}

// Shown is what the API shows of the order.
func (o *Live) Shown(now time.Time) View {
	for len(o.stale) > 0 {
		if now.Before(o.stale[0].until) {
			return o.stale[0]
		}
		o.stale = o.stale[1:]
	}
	return o.view()
}

// AsOf is what the order truly was at a time. It returns false if the order had not been placed.
func (o *Live) AsOf(at time.Time) (View, bool) {
	if !o.Updated.After(at) {
		return o.view(), true
	}
	for _, earlier := range slices.Backward(o.history) {
		if !earlier.Updated.After(at) {
			return earlier, true
		}
	}
	return View{}, false
}

func (o *Live) view() View { return View{Status: o.Status, Packages: o.Packages, Updated: o.Updated} }

// remember is called before each change.
func (o *Live) remember() { o.history = append(o.history, o.view()) }

func (o *Live) snapshot() Order {
	copied := o.Order
	copied.Items, copied.Packages, copied.Confirmations = slices.Clone(o.Items), slices.Clone(o.Packages), slices.Clone(o.Confirmations)
	return copied
}

// Remainder lists what these packages leave unshipped.
func (o *Live) Remainder(packages []Package) []Item {
	var left []Item
	for _, item := range o.Items {
		for _, p := range packages {
			if !p.Cancelled {
				item.Quantity -= Quantity(p.Items, item.ID)
			}
		}
		if item.Quantity > 0 {
			left = append(left, item)
		}
	}
	return left
}

// Quantity counts the units of one line among some items.
func Quantity(items []Item, id string) (total int) {
	for _, item := range items {
		if item.ID == id {
			total += item.Quantity
		}
	}
	return total
}

// Overwrite changes how the ith package travels, but not what it holds. A blank number leaves the old one.
func (o *Live) Overwrite(i int, p Package, at time.Time) {
	old := o.Packages[i]
	p.Reference, p.Items, p.TrackingNumber = old.Reference, old.Items, cmp.Or(p.TrackingNumber, old.TrackingNumber)
	o.Put(i, p, at)
}

// Put sets the ith package, which may be a new last one.
func (o *Live) Put(i int, p Package, at time.Time) {
	o.remember()
	o.Packages = slices.Clone(o.Packages)
	if i == len(o.Packages) {
		o.Packages = append(o.Packages, Package{Created: at})
	}
	// A reference of the marketplace's own is not a number, so no direct call can edit its package.
	p.Reference, p.Created = cmp.Or(p.Reference, fmt.Sprint("PKG-", i+1)), o.Packages[i].Created
	o.Packages[i], o.Updated, o.Status = p, at, PartiallyShipped
	if len(o.Remainder(o.Packages)) == 0 {
		o.Status = Shipped
		if o.ShippedAt.IsZero() {
			o.ShippedAt = at
		}
	}
}
