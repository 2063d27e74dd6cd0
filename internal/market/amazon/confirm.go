package amazon

import (
	"cmp"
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
	Reference      string          `json:"packageReferenceId"`
	CarrierCode    string          `json:"carrierCode"`
	CarrierName    string          `json:"carrierName,omitempty"`
	ShippingMethod string          `json:"shippingMethod,omitempty"`
	TrackingNumber string          `json:"trackingNumber"`
	ShipDate       string          `json:"shipDate"`
	SupplySourceID string          `json:"shipFromSupplySourceId,omitempty"`
	Items          []confirmedItem `json:"orderItems"`
}

type confirmedItem struct {
	packageItem
	TransparencyCodes []string `json:"transparencyCodes,omitempty"`
}

// Confirm confirms one tracked parcel at once, outside the feed queue. Its items need their ids and quantities.
// The reference is a positive number: repeating one edits that package, and a new one adds a package.
// Unless the error wraps market.ErrNotApplied, the parcel may be confirmed.
func (c *Client) Confirm(ctx context.Context, s market.Shipment) error {
	p := s.Parcel
	switch {
	case !market.IsID(p.OrderNumber):
		return market.Refuse("%q is not an order number", p.OrderNumber)
	case p.TrackingNumber == "":
		return market.Refuse("a direct confirmation needs a tracking number; untracked post goes by feed")
	case len(p.Items) == 0:
		return market.Refuse("a direct confirmation needs the parcel's items")
	}
	shipping := shippingOf(p, c.options.Carriers)
	detail := packageDetail{
		Reference: s.Reference, TrackingNumber: p.TrackingNumber, ShipDate: timestamp(p.DespatchedAt),
		CarrierCode: shipping.Code, CarrierName: shipping.Name, ShippingMethod: shipping.Method,
		SupplySourceID: c.warehouses.ShipFrom(p.Warehouse).SupplySourceID,
	}
	codes := p.CodesByItem()
	for i, item := range p.Items {
		if item.ID == "" || item.Quantity < 1 {
			return market.Refuse("a direct confirmation needs an id and a quantity for each item")
		}
		detail.Items = append(detail.Items, confirmedItem{packageItem{item.ID, item.Quantity}, codes[i]})
	}
	return c.call(ctx, market.Request{
		Call: market.ConfirmShipment, Method: http.MethodPost, Write: true,
		Path: "/orders/v0/orders/" + url.PathEscape(p.OrderNumber) + "/shipmentConfirmation",
		Body: confirmation{cmp.Or(s.Marketplace, c.options.MarketplaceID), detail},
		Read: readNothing,
	})
}
