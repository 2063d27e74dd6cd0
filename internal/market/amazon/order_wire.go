package amazon

import (
	"errors"
	"fmt"
	"time"

	"github.com/despatchfeed/despatch/feed"
)

// wireOrder is what we use of an order in the Orders API 2026-01-01.
type wireOrder struct {
	OrderID                      string
	CreatedTime, LastUpdatedTime time.Time
	Fulfillment                  struct {
		FulfillmentStatus feed.OrderStatus
		FulfilledBy       string
		ShipByWindow      struct{ LatestDateTime time.Time }
	}
	OrderItems []wireItem
	Packages   []struct {
		PackageReferenceID, TrackingNumber string
		CreatedTime                        time.Time
		PackageItems                       []packageItem
	}
}

type wireItem struct {
	OrderItemID     string
	QuantityOrdered int
	Product         struct{ SellerSKU string }
	Fulfillment     struct{ QuantityFulfilled, QuantityUnfulfilled *int }
	Cancellation    struct{ CancellationExecution struct{ CancelledBy string } }
}

type packageItem struct {
	OrderItemID string `json:"orderItemId"`
	Quantity    int    `json:"quantity"`
}

func (w wireOrder) order() (feed.Order, error) {
	if !isID(w.OrderID) {
		return feed.Order{}, errors.New("an order lacks its id")
	}
	if !isID(string(w.Fulfillment.FulfillmentStatus)) {
		return feed.Order{}, fmt.Errorf("order %s lacks its status", w.OrderID)
	}
	order := feed.Order{
		Number:            w.OrderID,
		Status:            w.Fulfillment.FulfillmentStatus,
		Created:           w.CreatedTime,
		Updated:           w.LastUpdatedTime,
		Deadline:          w.Fulfillment.ShipByWindow.LatestDateTime,
		FulfilledByAmazon: w.Fulfillment.FulfilledBy == "AMAZON",
	}
	for _, item := range w.OrderItems {
		order.Items = append(order.Items, feed.OrderItem{
			ID: printable(item.OrderItemID), SKU: printable(item.Product.SellerSKU),
			Ordered: item.QuantityOrdered, Remaining: max(0, w.remaining(item)),
		})
	}
	for _, p := range w.Packages {
		order.Packages = append(order.Packages, feed.Package{
			Reference: printable(p.PackageReferenceID), TrackingNumber: printable(p.TrackingNumber), Created: p.CreatedTime,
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
