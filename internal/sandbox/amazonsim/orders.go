package amazonsim

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"
)

// Status is an order's fulfilment status.
type Status string

// The statuses of an order.
const (
	PendingAvailability Status = "PENDING_AVAILABILITY"
	Pending             Status = "PENDING"
	Unshipped           Status = "UNSHIPPED"
	PartiallyShipped    Status = "PARTIALLY_SHIPPED"
	Shipped             Status = "SHIPPED"
	Cancelled           Status = "CANCELLED"
	Unfulfillable       Status = "UNFULFILLABLE"
)

// An Order is what to place, and what became of it. Only Number is needed.
type Order struct {
	Number                string
	Status                Status    // Unshipped if empty
	Created               time.Time // a day ago if zero
	Deadline              time.Time // none is shown if zero
	Items                 []Item    // one of one item if empty
	FulfilledByAmazon     bool
	ShipPlus              bool // confirmShipment is refused
	CancellationRequested bool // by the buyer, for every item
	Quirks

	// The rest is the marketplace's to set.
	Packages []Package
	// Confirmations is every one received, oldest first.
	Confirmations []Confirmation
	// ShippedAt is when the order first became fully shipped, which is what lateness is judged by.
	ShippedAt time.Time
}

// Quirks are the ways in which one order misbehaves.
type Quirks struct {
	Refuse             string // the reason with which every confirmation is refused
	RefuseFeed         string // the same, for feed messages only
	Forget             int    // how many more confirmations are accepted and not applied
	HideTracking       bool   // its packages show no tracking number
	Unsearchable       bool   // searches miss it
	HideCounts         bool   // its items lack their fulfilment block
	UnreadableInSearch bool   // searches show it without its fulfilment block
}

// An Item is a line of an order, or the part of one in a package.
type Item struct {
	ID       string // 14 digits; made up if empty
	SKU      string
	Quantity int // 1 if zero
}

// A Package is a confirmation that stands.
type Package struct {
	Reference                        string
	Carrier, Service, TrackingNumber string
	ShipDate, Created                time.Time
	Items                            []Item
	Cancelled                        bool // it is still listed, but ships nothing
}

type order struct {
	Order
	updated  time.Time
	invented bool
	// stale holds earlier views that the API still shows, oldest first.
	stale []view
}

// A view is the part of an order that lags. Packages are copied on write, so views can share them.
type view struct {
	status   Status
	packages []Package
	updated  time.Time
	until    time.Time
}

var orderNumber = regexp.MustCompile(`^\w{3}-\w{7}-\w{7}$`)

// Place adds orders. It panics if a number is taken.
func (s *Server) Place(orders ...Order) {
	now := s.lock()
	defer s.mu.Unlock()
	for _, o := range orders {
		s.place(o, now)
	}
}

func (s *Server) place(given Order, now time.Time) *order {
	if s.byNumber[given.Number] != nil {
		panic("amazonsim: order " + given.Number + " is already placed")
	}
	o := &order{Order: given}
	o.Status = cmp.Or(o.Status, Unshipped)
	if o.Created.IsZero() {
		o.Created = now.Add(-24 * time.Hour)
	}
	o.Created = o.Created.Truncate(time.Second)
	o.updated = o.Created
	o.Items = make([]Item, max(1, len(given.Items)))
	copy(o.Items, given.Items)
	for i, item := range o.Items {
		id := cmp.Or(item.ID, fmt.Sprintf("%011d%03d", len(s.orders)+1, i+1))
		o.Items[i] = Item{id, cmp.Or(item.SKU, fmt.Sprint("SKU-", i+1)), cmp.Or(item.Quantity, 1)}
	}
	if o.Status == Shipped && len(o.Packages) == 0 {
		o.put(0, Package{ShipDate: o.Created, Items: o.Items}, o.Created)
	}
	s.orders, s.byNumber[o.Number] = append(s.orders, o), o
	return o
}

// mentioned finds the order that a client names, inventing it if the settings say so.
func (s *Server) mentioned(number string, now time.Time) *order {
	o := s.byNumber[number]
	if o == nil && s.settings.InventOrders && orderNumber.MatchString(number) {
		// It is old enough for any likely despatch date.
		o = s.place(Order{Number: number, Created: now.AddDate(0, 0, -30), Deadline: now.Add(24 * time.Hour)}, now)
		o.updated, o.invented = now, true
	}
	return o
}

// Order returns the truth about an order, which the API may not show yet.
func (s *Server) Order(number string) (Order, bool) {
	s.lock()
	defer s.mu.Unlock()
	if o := s.byNumber[number]; o != nil {
		return o.snapshot(), true
	}
	return Order{}, false
}

// Orders returns the truth about every order, as placed.
func (s *Server) Orders() []Order {
	s.lock()
	defer s.mu.Unlock()
	orders := make([]Order, len(s.orders))
	for i, o := range s.orders {
		orders[i] = o.snapshot()
	}
	return orders
}

// SetQuirks replaces an order's quirks.
func (s *Server) SetQuirks(number string, quirks Quirks) {
	s.amend(number, func(o *order, _ time.Time) { o.Quirks = quirks })
}

// SetStatus cancels an order, clears its payment and so on, at once. Unshipped also makes it forget its packages.
func (s *Server) SetStatus(number string, status Status) {
	s.amend(number, func(o *order, now time.Time) {
		o.Status, o.updated, o.stale = status, now, nil
		if status == Unshipped {
			o.Packages = nil
		}
	})
}

// ShipElsewhere confirms the rest of an order, or overwrites its tracking number, as a person in Seller Central might.
// It shows at once, and is not among the order's Confirmations.
func (s *Server) ShipElsewhere(number, trackingNumber string) {
	s.amend(number, func(o *order, now time.Time) {
		p := Package{Carrier: "Royal Mail", TrackingNumber: trackingNumber, ShipDate: now, Items: o.remainder(o.Packages)}
		if len(p.Items) > 0 {
			o.put(len(o.Packages), p, now)
		} else {
			o.overwrite(len(o.Packages)-1, p, now)
		}
		o.stale = nil
	})
}

// ReplaceLabel cancels the label of an order's last package, and ships the same items under a new one.
// It shows at once, and is not among the order's Confirmations.
func (s *Server) ReplaceLabel(number, trackingNumber string) {
	s.amend(number, func(o *order, now time.Time) {
		last := len(o.Packages) - 1
		old := o.Packages[last]
		old.Cancelled = true
		o.put(last, old, now)
		o.put(last+1, Package{Carrier: old.Carrier, TrackingNumber: trackingNumber, ShipDate: now, Items: old.Items}, now)
		o.stale = nil
	})
}

func (s *Server) amend(number string, change func(*order, time.Time)) {
	now := s.lock()
	defer s.mu.Unlock()
	o := s.byNumber[number]
	if o == nil {
		panic("amazonsim: no order " + number)
	}
	change(o, now)
}

func (o *order) snapshot() Order {
	copied := o.Order
	copied.Items, copied.Packages, copied.Confirmations = slices.Clone(o.Items), slices.Clone(o.Packages), slices.Clone(o.Confirmations)
	return copied
}

func (o *order) shown(now time.Time) view {
	for len(o.stale) > 0 {
		if now.Before(o.stale[0].until) {
			return o.stale[0]
		}
		o.stale = o.stale[1:]
	}
	return view{status: o.Status, packages: o.Packages, updated: o.updated}
}
