package ebaysim

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"net/url"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

const (
	notStarted = "NOT_STARTED"
	inProgress = "IN_PROGRESS"
	fulfilled  = "FULFILLED"
)

// A view is an order as the API shows it at one moment.
type view struct {
	ordersim.View
	order    *ordersim.Live
	details  Details
	settings *Settings
}

func (s *Server) view(o *ordersim.Live, now time.Time) view {
	return view{o.Shown(now), o, s.details[o.Number], &s.settings}
}

// standing leaves out cancelled labels, which eBay does not list.
func (v view) standing() []ordersim.Package {
	return slices.DeleteFunc(slices.Clone(v.Packages), func(p ordersim.Package) bool { return p.Cancelled })
}

func (v view) lineStatus(line ordersim.Item) string {
	switch left := ordersim.Quantity(v.order.Remainder(v.Packages), line.ID); {
	case left == 0, v.Status == ordersim.Shipped:
		return fulfilled
	case left == line.Quantity:
		return notStarted
	}
	return [...]string{SplitInProgress: inProgress, SplitNotStarted: notStarted, SplitFulfilled: fulfilled}[v.settings.Split]
}

func (v view) status() string {
	switch {
	case !slices.ContainsFunc(v.order.Items, func(line ordersim.Item) bool { return v.lineStatus(line) != fulfilled }):
		return fulfilled
	case len(v.standing()) > 0:
		return inProgress
	}
	return notStarted
}

func (v view) cancelAndPayment() (cancel, payment string) {
	cancel, payment = "NONE_REQUESTED", "PAID"
	if v.order.CancellationRequested {
		cancel = "IN_PROGRESS"
	}
	switch v.Status {
	case ordersim.Cancelled, ordersim.Unfulfillable:
		cancel, payment = "CANCELED", "FULLY_REFUNDED"
	case ordersim.Pending, ordersim.PendingAvailability:
		payment = "PENDING"
	}
	return cancel, cmp.Or(v.details.Payment, payment)
}

func (v view) trackingNumber(p ordersim.Package) string {
	if v.order.HideTracking {
		return ""
	}
	return p.TrackingNumber
}

func (v view) fulfilmentID(p ordersim.Package) string {
	if v.settings.OpaqueIDs {
		return fmt.Sprintf("77%012d", crc32.ChecksumIEEE([]byte(v.order.Number+p.Reference)))
	}
	return cmp.Or(v.trackingNumber(p), "999")
}

func (v view) href(c call, p ordersim.Package) string {
	return c.url(ordersPath + "/" + url.PathEscape(v.order.Number) + "/shipping_fulfillment/" + url.PathEscape(v.fulfilmentID(p)))
}

func (v view) render(c call) object {
	o, lines, hrefs := v.order, []object{}, []string{}
	for _, item := range o.Items {
		instructions := object{"guaranteedDelivery": false}
		if by := cmp.Or(v.details.ShipBy[item.ID], o.Deadline); !by.IsZero() {
			instructions["shipByDate"] = stamp(by)
		}
		lines = append(lines, object{
			"lineItemId": item.ID, "sku": item.SKU, "title": "Item " + item.SKU, "quantity": item.Quantity, "listingMarketplaceId": "EBAY_GB",
			"lineItemFulfillmentStatus": v.lineStatus(item), "lineItemFulfillmentInstructions": instructions,
		})
	}
	for _, p := range v.standing() {
		hrefs = append(hrefs, v.href(c, p))
	}
	cancel, payment := v.cancelAndPayment()
	contact := object{"fullName": Buyer, "contactAddress": object{"addressLine1": "1 " + Buyer + " Row", "city": "Leeds", "countryCode": "GB"}}
	rendered := object{
		"orderId": o.Number, "creationDate": stamp(o.Created), "lastModifiedDate": stamp(v.Updated), "sellerId": "example-seller",
		"orderFulfillmentStatus": v.status(), "orderPaymentStatus": payment,
		"cancelStatus": object{"cancelState": cancel, "cancelRequests": []object{}},
		"buyer":        object{"username": "example-buyer", "buyerRegistrationAddress": contact},
		"fulfillmentStartInstructions": []object{{
			"fulfillmentInstructionsType": cmp.Or(v.details.Instructions, "SHIP_TO"), "shippingStep": object{"shipTo": contact},
		}},
		"fulfillmentHrefs": hrefs, "lineItems": lines,
	}
	if o.FulfilledByAmazon { // Here it stands for the marketplace's own fulfilment.
		rendered["program"] = object{"fulfillmentProgram": object{"fulfilledBy": "EBAY"}}
	}
	return rendered
}

func (v view) renderFulfilments() []object {
	all := []object{}
	for _, p := range v.standing() {
		lines := []object{}
		for _, item := range p.Items {
			line := object{"lineItemId": item.ID}
			if !v.settings.HideQuantities {
				line["quantity"] = item.Quantity
			}
			lines = append(lines, line)
		}
		f := object{"fulfillmentId": v.fulfilmentID(p), "shippedDate": stamp(p.ShipDate), "lineItems": lines}
		if number := v.trackingNumber(p); number != "" {
			f["shipmentTrackingNumber"], f["shippingCarrierCode"] = number, p.Carrier
		}
		all = append(all, f)
	}
	return all
}
