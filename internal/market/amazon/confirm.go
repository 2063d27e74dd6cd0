package amazon

import (
	"context"
	"net/http"
	"net/url"

	"github.com/despatchfeed/despatch/internal/market"
)

type confirmation struct {
	MarketplaceID string        `json:"marketplaceId"`
	Package       packageDetail `json:"packageDetail"`
}

type packageDetail struct {
	Reference      string        `json:"packageReferenceId"`
	CarrierCode    string        `json:"carrierCode"`
	CarrierName    string        `json:"carrierName,omitempty"`
	ShippingMethod string        `json:"shippingMethod,omitempty"`
	TrackingNumber string        `json:"trackingNumber"`
	ShipDate       string        `json:"shipDate"`
	Items          []packageItem `json:"orderItems"`
}

// Confirm confirms one tracked parcel at once, outside the feed queue. Its items need their ids and quantities.
// The reference is a positive number: repeating one edits that package, and a new one adds a package.
// Unless the error wraps market.ErrNotApplied, the parcel may be confirmed.
func (c *Client) Confirm(ctx context.Context, s market.Shipment) error {
	p := s.Parcel
	switch {
	case !isID(p.OrderNumber):
		return refuse("%q is not an order number", p.OrderNumber)
	case p.TrackingNumber == "":
		return refuse("a direct confirmation needs a tracking number; untracked post goes by feed")
	case len(p.Items) == 0:
		return refuse("a direct confirmation needs the parcel's items")
	}
	detail := packageDetail{
		Reference: s.Reference, TrackingNumber: p.TrackingNumber, ShipDate: timestamp(p.DespatchedAt),
		CarrierCode: p.Shipping.Code, CarrierName: p.Shipping.Name, ShippingMethod: p.Shipping.Method,
	}
	for _, item := range p.Items {
		if item.ID == "" || item.Quantity < 1 {
			return refuse("a direct confirmation needs an id and a quantity for each item")
		}
		detail.Items = append(detail.Items, packageItem{item.ID, item.Quantity})
	}
	return c.call(ctx, market.Request{
		Call: market.ConfirmShipment, Method: http.MethodPost, Write: true,
		Path: "/orders/v0/orders/" + url.PathEscape(p.OrderNumber) + "/shipmentConfirmation",
		Body: confirmation{c.options.MarketplaceID, detail},
		Read: readNothing,
	})
}
