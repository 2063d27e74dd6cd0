package amazon

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

// wireOrder is what we use of an order in the Orders API 2026-01-01.
type wireOrder struct {
	OrderID                      string
	CreatedTime, LastUpdatedTime time.Time
	SalesChannel                 struct{ MarketplaceID string }
	Fulfillment                  struct {
		FulfillmentStatus feed.OrderStatus
		FulfilledBy       string
		ShipByWindow      struct{ LatestDateTime time.Time }
	}
	Programs   []string
	OrderItems []wireItem
	Packages   []wirePackage
}

type wirePackage struct {
	PackageReferenceID, TrackingNumber string
	CreatedTime                        time.Time
	PackageStatus                      struct{ Status string }
	PackageItems                       []packageItem
}

type wireItem struct {
	OrderItemID     string
	QuantityOrdered int
	Programs        []string
	Product         struct{ SellerSKU string }
	Fulfillment     struct{ QuantityFulfilled, QuantityUnfulfilled *int }
	Cancellation    struct {
		CancellationRequest   struct{ Requester string }
		CancellationExecution struct{ CancelledBy string }
	}
}

type packageItem struct {
	OrderItemID string `json:"orderItemId"`
	Quantity    int    `json:"quantity"`
}

// readOrder decodes one order. With an error, it still gives the order's number if there is one.
func readOrder(raw json.RawMessage) (feed.Order, error) {
	var w wireOrder
	switch err := json.Unmarshal(raw, &w); {
	case err != nil:
		var id struct{ OrderID string }
		_ = json.Unmarshal(raw, &id) // The first decoding may have stopped before the id.
		return feed.Order{Number: id.OrderID}, err
	case !market.IsID(w.OrderID):
		return feed.Order{}, errors.New("an order lacks its id")
	case !market.IsID(string(w.Fulfillment.FulfillmentStatus)):
		return feed.Order{Number: w.OrderID}, fmt.Errorf("order %s lacks its status", w.OrderID)
	}
	// A cancelled label is still listed, but nothing travels under it.
	w.Packages = slices.DeleteFunc(w.Packages, func(p wirePackage) bool { return p.PackageStatus.Status == "CANCELLED" })
	order := feed.Order{
		Number:              w.OrderID,
		Status:              w.Fulfillment.FulfillmentStatus,
		Marketplace:         market.Printable(w.SalesChannel.MarketplaceID),
		Created:             w.CreatedTime,
		Updated:             w.LastUpdatedTime,
		Deadline:            w.Fulfillment.ShipByWindow.LatestDateTime,
		FulfilledByAmazon:   w.Fulfillment.FulfilledBy == "AMAZON",
		NeedsNoConfirmation: slices.Contains(w.Programs, "FBM_SHIP_PLUS"),
	}
	for _, item := range w.OrderItems {
		if c := item.Cancellation; c.CancellationRequest.Requester == "BUYER" && c.CancellationExecution.CancelledBy == "" {
			order.CancellationRequested = true
		}
		order.Items = append(order.Items, feed.OrderItem{
			ID: market.Printable(item.OrderItemID), SKU: market.Printable(item.Product.SellerSKU),
			Ordered: item.QuantityOrdered, Remaining: max(0, w.remaining(item)),
			Transparency: slices.Contains(item.Programs, "TRANSPARENCY"),
		})
	}
	for _, p := range w.Packages {
		_, notNumeric := strconv.ParseUint(p.PackageReferenceID, 10, 64) // confirmShipment takes no other reference.
		order.Packages = append(order.Packages, feed.Package{
			Editable:  notNumeric == nil,
			Reference: market.Printable(p.PackageReferenceID), TrackingNumber: market.Printable(p.TrackingNumber), Created: p.CreatedTime,
		})
	}
	return order, nil
}

// remaining uses the best evidence that there is, since an item's fulfilment counts are optional.
func (w wireOrder) remaining(item wireItem) int {
	switch status := w.Fulfillment.FulfillmentStatus; {
	case status == feed.Shipped, status == feed.Cancelled:
		return 0
	case item.Fulfillment.QuantityUnfulfilled != nil:
		return *item.Fulfillment.QuantityUnfulfilled
	case item.Cancellation.CancellationExecution.CancelledBy != "":
		return 0
	case item.Fulfillment.QuantityFulfilled != nil:
		return item.QuantityOrdered - *item.Fulfillment.QuantityFulfilled
	case status != feed.PartiallyShipped:
		return item.QuantityOrdered
	}
	remaining := item.QuantityOrdered
	for _, p := range w.Packages {
		for _, packed := range p.PackageItems {
			if packed.OrderItemID == item.OrderItemID {
				remaining -= packed.Quantity
			}
		}
	}
	return remaining
}
