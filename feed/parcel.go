// Package feed turns despatch messages into parcels, parcels into Amazon's XML
// fulfilment feed, and the feed's processing report into verdicts. It does no I/O.
package feed

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/record"
)

// A Parcel is a record that something left a warehouse.
type Parcel struct {
	OrderNumber string
	// Carrier and Service are as the warehouse wrote them.
	Carrier, Service string
	// TrackingNumber is empty only for untracked post.
	TrackingNumber string
	DespatchedAt   time.Time
	Warehouse      string
	// Items is empty when the parcel stands for the whole order, or for the rest of it.
	Items []Item
	// Replaces is the tracking number that this one corrects.
	Replaces string
	// Shipping is set by [Carriers.Resolve].
	Shipping Shipping
	// TransparencyCodes has one for each unit that is enrolled in Amazon's Transparency programme.
	TransparencyCodes []TransparencyCode `json:",omitempty"`
}

// A TransparencyCode is the code on one unit. A record may name its item by id, by SKU or not at all.
// In a parcel that is ready to send, ItemID is that of one of the parcel's Items.
type TransparencyCode struct {
	ItemID string `json:"item_id,omitempty"`
	SKU    string `json:"sku,omitempty"`
	Code   string `json:"code"`
}

// Shipping is a carrier and service in Amazon's terms.
type Shipping struct {
	Code string
	// Name is set only when Code is "Other".
	Name   string
	Method string
}

// An Item is part of an order, named by Amazon's order item id or by the seller's SKU.
type Item struct {
	ID  string `json:"item_id,omitempty"`
	SKU string `json:"sku,omitempty"`
	// Quantity 0 means all that remains of the item.
	Quantity int `json:"quantity,omitempty"`
}

// Identity tells a parcel from the others of its order: by its tracking number, or by its items where it has none.
func (p Parcel) Identity() string {
	if p.TrackingNumber != "" {
		return TrackingKey(p.TrackingNumber)
	}
	items := make([]string, len(p.Items))
	for i, item := range p.Items {
		items[i] = item.ID + "/" + item.SKU + "*" + strconv.Itoa(item.Quantity)
	}
	slices.Sort(items)
	// Lower case, so that no tracking key can equal it.
	return "untracked:" + strings.Join(items, ",")
}

// TrackingKey is a tracking number as it is compared: without case, spaces and hyphens.
func TrackingKey(number string) string { return record.TrackingKey(number) }
