// Package ordersim holds the orders behind a simulated marketplace, whatever its wire protocol,
// so that tests can place and judge the orders of every marketplace alike.
package ordersim

import "time"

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
	Marketplace           string    // at Amazon, its id; the home marketplace if empty
	Status                Status    // Unshipped if empty
	Created               time.Time // a day ago if zero
	Deadline              time.Time // none is shown if zero
	Items                 []Item    // one of one item if empty
	FulfilledByAmazon     bool
	ShipPlus              bool // confirmShipment is refused
	CancellationRequested bool // by the buyer, for every item
	NeedsShipFrom         bool // a confirmation that names no origin is refused, as with Invoice by Amazon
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
	RefuseOnlyCarrier  string // if set, Refuse holds only for the carrier with this code at Amazon
	RefuseFeed         string // the same, for feed messages only
	Forget             int    // how many more confirmations are accepted and not applied
	HideTracking       bool   // its packages show no tracking number
	Unsearchable       bool   // searches miss it
	HideMarketplace    bool   // it shows no marketplace id
	HideCounts         bool   // its items lack their fulfilment block
	UnreadableInSearch bool   // searches show it without its fulfilment block
}

// An Item is a line of an order, or the part of one in a package.
type Item struct {
	ID       string // made up if empty
	SKU      string
	Quantity int // 1 if zero
	// Transparency enrols a line in Amazon's programme, under which each unit has a code.
	Transparency bool
}

// A Package is a confirmation that stands.
type Package struct {
	Reference                        string
	Carrier, Service, TrackingNumber string
	ShipDate, Created                time.Time
	Items                            []Item
	Cancelled                        bool // it is still listed, but ships nothing
}

// A Confirmation is one feed message or direct call, as it reached an order.
type Confirmation struct {
	At        time.Time // when it was processed
	Submitted time.Time // when its feed was created; At for a direct call
	FeedID    string    // empty for a direct call
	Reference string    // empty for a feed message

	CarrierCode, CarrierName, Service, TrackingNumber string
	ShipDate                                          time.Time
	Items                                             []Item

	// Marketplace is the id that the call, or the feed, was sent with. It and the next two are only Amazon's.
	Marketplace       string
	ShipFrom          ShipFrom
	TransparencyCodes []TransparencyCode

	Applied bool
	// Repeat is set if a package already had this tracking number.
	Repeat bool
	// Refusal is empty if it was accepted, even if it was then forgotten.
	Refusal string
}

// ShipFrom is a confirmation's origin, by supply source or by address. It is zero if the account's default stands.
type ShipFrom struct {
	SupplySourceID                       string
	Name, Line1, City, Postcode, Country string
}

// A TransparencyCode is the code of one unit of a line.
type TransparencyCode struct{ ItemID, Code string }
