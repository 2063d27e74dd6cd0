package order

import "time"

// An Event is one line of an order's history.
type Event struct {
	OrderNumber string // the order's [ID]
	At          time.Time
	Identity    string // empty if it is about the whole order
	What        string
	Detail      string
}

// Begin gives the rules the time at which their changes happen.
func (o *Order) Begin(now time.Time) { o.now = now.Truncate(time.Millisecond).UTC() } // as it is stored

// Now is the time given to Begin.
func (o *Order) Now() time.Time { return o.now }

// Changes is what the rules have done to an order since it was loaded, for the ledger to store.
type Changes struct {
	// Order is set if a field of the order itself has changed.
	Order   bool
	Parcels []*Parcel
	Events  []Event
	// Raised is the detail of a problem that was opened or brought up to date, and Cleared says that one was closed.
	Raised  *string
	Cleared bool
	// Confirmed counts the parcels that were confirmed, and Late those of them whose order's deadline had passed.
	Confirmed, Late int
	// Overflowed is set if a record was not taken, because the order has [MaxParcels] already.
	Overflowed bool
	// LackingCodes is the detail of a problem to open: a parcel was confirmed without all its Transparency codes.
	LackingCodes string
}

// Changes lists them.
func (o *Order) Changes() Changes {
	c := Changes{Order: o.dirty, Events: o.events, Raised: o.raised, Cleared: o.cleared, Confirmed: o.accepted, Late: o.late,
		Overflowed: o.overflowed, LackingCodes: o.lackingCodes}
	for _, p := range o.Parcels {
		if p.dirty {
			c.Parcels = append(c.Parcels, p)
		}
	}
	return c
}
