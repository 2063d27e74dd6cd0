// Package record is the one reader behind messages and exports: named fields in, records out. It does no I/O.
//
// Whatever an entry says about whether its parcel left, or about what is in it, is either understood or an error.
// A new spelling is a row in one of this package's tables, and never a guess.
package record

import "time"

// Kind is what a record says of its parcel.
type Kind int

// The kinds of record.
const (
	Left    Kind = iota // it is on its way to the buyer
	Voided              // its label will never be used
	Inbound             // it is a return
	NotYet              // it is still in the warehouse
	Unclear             // it cannot be sent as it stands
)

// A Record is one box, in the warehouse's own words.
type Record struct {
	Kind Kind
	// LeftOut is set when keep excludes the record.
	LeftOut bool
	// ReturnLabel is set for an Inbound record whose label was made for the return, and so never went to the buyer.
	ReturnLabel bool

	// Account is empty unless both it and the order number are certain.
	Account string
	// Claimed is set if the channel or the order number fits any account, even where Account is empty.
	Claimed bool

	OrderNumber      string
	Carrier, Service string
	// TrackingNumber may be empty, or text for which [NoTrackingNumber] is true.
	TrackingNumber string
	Replaces       string
	Warehouse      string

	DespatchedAt time.Time
	// StatedTime is the despatch time of untracked post, as the record itself gives it. See [SameTime].
	StatedTime string

	// Items is empty when the record stands for the whole order, or for the rest of it.
	Items []Item
	// FirstBox is set when one list of items was given for several boxes. It is the first one's tracking number.
	FirstBox string
	Codes    []Code
}

// An Item is part of an order. Quantity 0 means all that remains of it.
type Item struct {
	ID, SKU  string
	Quantity int
}

// Terms is what reading needs to know of the marketplaces.
type Terms struct {
	Router   *Router
	Carriers Carriers
	// Books may be nil, and then places no order.
	Books Books
	// Account, unless empty, has the records that point to no other.
	Account string
}

// Carriers tells carriers apart, and knows the forms of their tracking numbers.
type Carriers interface {
	// Company is the same for all names of one carrier, and empty for one that is not known.
	Company(carrier string) string
	// Fits reports whether the carrier is known, and finds nothing odd in the number.
	Fits(carrier, service, trackingNumber string) bool
}
