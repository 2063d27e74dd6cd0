package ordersim

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"
)

// A Store is one account's orders. A simulator embeds it, and guards its own state with the same lock. The zero value is empty.
type Store struct {
	// Advance, unless nil, carries out whatever has fallen due each time that the lock is taken.
	Advance func(now time.Time)

	mu         sync.Mutex
	orders     []*Live // as placed
	byNumber   map[string]*Live
	violations []string
}

// Lock takes the lock and brings the marketplace up to the time that it returns.
func (s *Store) Lock() time.Time {
	s.mu.Lock()
	now := time.Now()
	if s.Advance != nil {
		s.Advance(now)
	}
	return now
}

// Unlock releases the lock.
func (s *Store) Unlock() { s.mu.Unlock() }

// Find returns an order, or nil. The caller holds the lock.
func (s *Store) Find(number string) *Live { return s.byNumber[number] }

// All lists the orders as placed. The caller holds the lock.
func (s *Store) All() []*Live { return s.orders }

// Violate notes something that no correct client would send. The caller holds the lock.
func (s *Store) Violate(format string, args ...any) {
	if len(s.violations) < 1000 {
		s.violations = append(s.violations, fmt.Sprintf(format, args...))
	}
}

// Violations lists the first thousand of those.
func (s *Store) Violations() []string {
	s.Lock()
	defer s.Unlock()
	return slices.Clone(s.violations)
}

// Place adds orders. It panics if a number is taken.
func (s *Store) Place(orders ...Order) {
	now := s.Lock()
	defer s.Unlock()
	for _, o := range orders {
		s.Add(o, now)
	}
}

// Add is Place for a caller that holds the lock.
func (s *Store) Add(given Order, now time.Time) *Live {
	if s.byNumber[given.Number] != nil {
		panic("ordersim: order " + given.Number + " is already placed")
	}
	o := &Live{Order: given}
	o.Status = cmp.Or(o.Status, Unshipped)
	if o.Created.IsZero() {
		o.Created = now.Add(-24 * time.Hour)
	}
	o.Created = o.Created.Truncate(time.Second)
	o.Updated = o.Created
	o.Items = make([]Item, max(1, len(given.Items)))
	copy(o.Items, given.Items)
	for i, item := range o.Items {
		id := cmp.Or(item.ID, fmt.Sprintf("%011d%03d", len(s.orders)+1, i+1))
		item.ID, item.SKU, item.Quantity = id, cmp.Or(item.SKU, fmt.Sprint("SKU-", i+1)), cmp.Or(item.Quantity, 1)
		o.Items[i] = item
	}
	if o.Status == Shipped && len(o.Packages) == 0 {
		o.Put(0, Package{ShipDate: o.Created, Items: o.Items}, o.Created)
	}
	if o.Created.Equal(now.Truncate(time.Second)) {
		o.Updated, o.history = now, nil // Otherwise it would have changed before a search that was made earlier in this second.
	}
	if s.byNumber == nil {
		s.byNumber = map[string]*Live{}
	}
	s.orders, s.byNumber[o.Number] = append(s.orders, o), o
	return o
}

// Order returns the truth about an order, which the API may not show yet.
func (s *Store) Order(number string) (Order, bool) {
	s.Lock()
	defer s.Unlock()
	if o := s.byNumber[number]; o != nil {
		return o.snapshot(), true
	}
	return Order{}, false
}

// Orders returns the truth about every order, as placed.
func (s *Store) Orders() []Order {
	s.Lock()
	defer s.Unlock()
	orders := make([]Order, len(s.orders))
	for i, o := range s.orders {
		orders[i] = o.snapshot()
	}
	return orders
}

// SetQuirks replaces an order's quirks.
func (s *Store) SetQuirks(number string, quirks Quirks) {
	s.amend(number, func(o *Live, _ time.Time) { o.Quirks = quirks })
}

// SetStatus cancels an order, clears its payment and so on, at once. Unshipped also makes it forget its packages.
func (s *Store) SetStatus(number string, status Status) {
	s.amend(number, func(o *Live, now time.Time) {
		o.remember()
		o.Status, o.Updated, o.stale = status, now, nil
		if status == Unshipped {
			o.Packages = nil
		}
	})
}

// ShipElsewhere confirms the rest of an order, or overwrites its tracking number, as a person at the marketplace might.
// It shows at once, and is not among the order's Confirmations.
func (s *Store) ShipElsewhere(number, trackingNumber string) {
	s.amend(number, func(o *Live, now time.Time) {
		p := Package{Carrier: "Royal Mail", TrackingNumber: trackingNumber, ShipDate: now, Items: o.Remainder(o.Packages)}
		if len(p.Items) > 0 {
			o.Put(len(o.Packages), p, now)
		} else {
			o.Overwrite(len(o.Packages)-1, p, now)
		}
		o.stale = nil
	})
}

// ReplaceLabel cancels the label of an order's last package, and ships the same items under a new one.
// It shows at once, and is not among the order's Confirmations.
func (s *Store) ReplaceLabel(number, trackingNumber string) {
	s.amend(number, func(o *Live, now time.Time) {
		last := len(o.Packages) - 1
		old := o.Packages[last]
		old.Cancelled = true
		o.Put(last, old, now)
		o.Put(last+1, Package{Carrier: old.Carrier, TrackingNumber: trackingNumber, ShipDate: now, Items: old.Items}, now)
		o.stale = nil
	})
}

func (s *Store) amend(number string, change func(*Live, time.Time)) {
	now := s.Lock()
	defer s.Unlock()
	o := s.byNumber[number]
	if o == nil {
		panic("ordersim: no order " + number)
	}
	change(o, now)
}
