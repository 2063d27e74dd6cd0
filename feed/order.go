package feed

import "time"

// OrderStatus is an order's fulfilment status, as the Orders API spells it.
type OrderStatus string

// The statuses of an order. NotFound is ours: the marketplace has no such order.
const (
	PendingAvailability OrderStatus = "PENDING_AVAILABILITY"
	Pending             OrderStatus = "PENDING"
	Unshipped           OrderStatus = "UNSHIPPED"
	PartiallyShipped    OrderStatus = "PARTIALLY_SHIPPED"
	Shipped             OrderStatus = "SHIPPED"
	Cancelled           OrderStatus = "CANCELLED"
	Unfulfillable       OrderStatus = "UNFULFILLABLE"
	NotFound            OrderStatus = "NOT_FOUND"
)

// An Order is what the marketplace shows of one order. It holds nothing about the buyer.
type Order struct {
	Number string      `json:"number"`
	Status OrderStatus `json:"status"`
	// Marketplace is the id of the Amazon marketplace at which it was placed. It is empty if that is not known.
	Marketplace string    `json:"marketplace,omitempty"`
	Created     time.Time `json:"created,omitzero"`
	Updated     time.Time `json:"updated,omitzero"`
	// Deadline is the last moment at which a confirmation is on time; zero if the marketplace gives none.
	Deadline          time.Time `json:"deadline,omitzero"`
	FulfilledByAmazon bool      `json:"fulfilled_by_amazon,omitempty"`
	// NeedsNoConfirmation is set for a programme, such as Ship+, whose parcels the marketplace confirms itself.
	NeedsNoConfirmation bool `json:"needs_no_confirmation,omitempty"`
	// FromReport is set if the status is a report's word. A report gives no packages.
	FromReport bool `json:"from_report,omitempty"`
	// WholeOnly is set where the marketplace takes one confirmation for all of the order, and none for a part.
	WholeOnly bool `json:"whole_only,omitempty"`
	// CancellationRequested is set when the buyer has asked to cancel some or all of the order.
	CancellationRequested bool        `json:"cancellation_requested,omitempty"`
	Items                 []OrderItem `json:"items,omitempty"`
	Packages              []Package   `json:"packages,omitempty"`
}

// An OrderItem is one line of an order.
type OrderItem struct {
	ID      string `json:"id"`
	SKU     string `json:"sku,omitempty"`
	Ordered int    `json:"ordered"`
	// Remaining is how many are neither shipped nor cancelled.
	Remaining int `json:"remaining"`
	// Transparency is set if each unit needs a Transparency code.
	Transparency bool `json:"transparency,omitempty"`
}

// A Package is one confirmation as the marketplace shows it. Only Reference is always there.
type Package struct {
	Reference      string    `json:"reference"`
	TrackingNumber string    `json:"tracking_number,omitempty"`
	Created        time.Time `json:"created,omitzero"`
	// Editable is set if a direct confirmation that gives Reference changes this package's number.
	Editable bool `json:"editable,omitempty"`
}

// AwaitsDespatch reports whether some or all of the order can be confirmed now.
func (o Order) AwaitsDespatch() bool {
	return o.Status == Unshipped || o.Status == PartiallyShipped
}

// TrackingNumbers lists the numbers that the order shows.
func (o Order) TrackingNumbers() []string {
	var numbers []string
	for _, p := range o.Packages {
		if p.TrackingNumber != "" {
			numbers = append(numbers, p.TrackingNumber)
		}
	}
	return numbers
}

// Shows reports whether one of the order's packages has this tracking number.
func (o Order) Shows(trackingNumber string) bool {
	key := TrackingKey(trackingNumber)
	for _, p := range o.Packages {
		if key != "" && TrackingKey(p.TrackingNumber) == key {
			return true
		}
	}
	return false
}
