package amazonsim

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

func (s *Server) getOrder(c call) answer {
	o := s.mentioned(c.PathValue("id"), c.now)
	if o == nil {
		return apiError(http.StatusNotFound, "NotFound", "The order was not found.")
	}
	return answer{http.StatusOK, object{"order": s.render(o, o.Shown(c.now), s.included(c))}}
}

func (s *Server) included(c call) []string {
	included := c.list("includedData")
	if slices.Contains(included, "BUYER") || slices.Contains(included, "RECIPIENT") {
		s.Violate("%s: asked for personal data", c.op)
	}
	return included
}

// searchOrders pages by position among all orders, so an order that changes between pages moves no other.
func (s *Server) searchOrders(c call) answer {
	matches, err := s.searchFilter(c)
	if err != nil {
		return s.malformed(c, "%v", err)
	}
	size, ok := c.pageSize("maxResultsPerPage", 100)
	if !ok {
		return s.malformed(c, "maxResultsPerPage must be from 1 to 100")
	}
	position, began, err := searchPosition(c)
	if err != nil {
		return s.malformed(c, "%v", err)
	}
	body, orders, included := object{}, []object{}, s.included(c)
	if c.query.Has("lastUpdatedAfter") {
		// Every page gives the first one's time, since a later change to an order that was passed is not listed.
		body["lastUpdatedBefore"] = cmp.Or(c.query.Get("lastUpdatedBefore"), stamp(began.Add(-s.settings.SearchLag)))
	}
	for ; position < len(s.All()); position++ {
		o := s.All()[position]
		shown := o.Shown(c.now)
		if o.Unsearchable || !matches(o, shown) {
			continue
		}
		if len(orders) == size {
			token := fmt.Append(nil, position, began.UnixMilli(), searchDigest(c))
			body["pagination"] = object{"nextToken": "+/" + base64.StdEncoding.EncodeToString(token)} // it needs escaping
			break
		}
		rendered := s.render(o, shown, included)
		if o.UnreadableInSearch {
			delete(rendered, "fulfillment")
		}
		orders = append(orders, rendered)
	}
	body["orders"] = orders
	return answer{http.StatusOK, body}
}

func (s *Server) searchFilter(c call) (func(*ordersim.Live, ordersim.View) bool, error) {
	family, other := "lastUpdated", "created"
	if c.query.Has("createdAfter") {
		family, other = other, family
	}
	from, to, err := c.period(family+"After", family+"Before")
	markets, channels, statuses := c.list("marketplaceIds"), c.list("fulfilledBy"), c.list("fulfillmentStatuses")
	switch {
	case err != nil:
		return nil, err
	case !c.query.Has(family+"After") || c.query.Has(other+"After") || c.query.Has(other+"Before"):
		return nil, errors.New("give exactly one of createdAfter and lastUpdatedAfter, and do not mix the two")
	case c.query.Has(family+"Before") && c.now.Sub(to) < 2*time.Minute:
		return nil, errors.New(family + "Before must be at least two minutes ago")
	case len(markets) > 50 || slices.ContainsFunc(markets, func(id string) bool { return !marketplaceID.MatchString(id) }):
		return nil, fmt.Errorf("%q are not up to 50 marketplace ids", markets)
	}
	for _, status := range statuses {
		if !slices.Contains([]ordersim.Status{ordersim.PendingAvailability, ordersim.Pending, ordersim.Unshipped, ordersim.PartiallyShipped, ordersim.Shipped, ordersim.Cancelled, ordersim.Unfulfillable}, ordersim.Status(status)) {
			return nil, fmt.Errorf("%q is not a fulfilment status", status)
		}
	}
	if newest := c.now.Add(-s.settings.SearchLag); to.After(newest) {
		to = newest
	}
	findsNothing := len(markets) > 1 && s.settings.EmptySearchOfSeveral
	return func(o *ordersim.Live, shown ordersim.View) bool {
		at := shown.Updated
		if family == "created" {
			at = o.Created
		}
		return !findsNothing && !at.Before(from) && !at.After(to) &&
			allows(statuses, string(shown.Status)) && allows(channels, channel(o)) && allows(markets, s.marketplaceOf(o))
	}, nil
}

func allows(filter []string, value string) bool {
	return len(filter) == 0 || slices.Contains(filter, value)
}

// searchPosition returns where a page starts, and when the first page was asked for.
func searchPosition(c call) (int, time.Time, error) {
	if !c.query.Has("paginationToken") {
		return 0, c.now, nil
	}
	var position, digest uint32
	var issued int64
	encoded, intact := strings.CutPrefix(c.query.Get("paginationToken"), "+/")
	token, _ := base64.StdEncoding.DecodeString(encoded)
	_, err := fmt.Sscan(string(token), &position, &issued, &digest)
	switch {
	case err != nil || !intact || c.now.Sub(time.UnixMilli(issued)) > 24*time.Hour:
		return 0, c.now, errors.New("the paginationToken is damaged or expired")
	case digest != searchDigest(c):
		return 0, c.now, errors.New("the parameters differ from the first page's")
	}
	return int(position), time.UnixMilli(issued), nil
}

// searchDigest covers the parameters that must not change between pages.
func searchDigest(c call) uint32 {
	fixed := c.URL.Query()
	fixed.Del("paginationToken")
	fixed.Del("maxResultsPerPage")
	fixed.Del("includedData")
	return crc32.ChecksumIEEE([]byte(fixed.Encode()))
}

func channel(o *ordersim.Live) string {
	if o.FulfilledByAmazon {
		return "AMAZON"
	}
	return "MERCHANT"
}

func (s *Server) render(o *ordersim.Live, shown ordersim.View, included []string) object {
	salesChannel := object{"channelName": "AMAZON"}
	if !o.HideMarketplace {
		salesChannel["marketplaceId"] = s.marketplaceOf(o)
	}
	body := object{
		"orderId": o.Number, "createdTime": stamp(o.Created), "lastUpdatedTime": stamp(shown.Updated),
		"salesChannel": salesChannel,
	}
	if o.ShipPlus {
		body["programs"] = []string{"FBM_SHIP_PLUS"}
	}
	withFulfilment := slices.Contains(included, "FULFILLMENT")
	if withFulfilment {
		fulfilment := object{"fulfillmentStatus": shown.Status, "fulfilledBy": channel(o)}
		if !o.Deadline.IsZero() {
			fulfilment["shipByWindow"] = object{"latestDateTime": stamp(o.Deadline)}
		}
		body["fulfillment"] = fulfilment
	}
	items, left := make([]object, len(o.Items)), o.Remainder(shown.Packages)
	for i, item := range o.Items {
		items[i] = object{"orderItemId": item.ID, "quantityOrdered": item.Quantity, "product": object{"sellerSku": item.SKU}}
		if item.Transparency {
			items[i]["programs"] = []string{"TRANSPARENCY"}
		}
		if unshipped := ordersim.Quantity(left, item.ID); withFulfilment && !o.HideCounts {
			items[i]["fulfillment"] = object{"quantityFulfilled": item.Quantity - unshipped, "quantityUnfulfilled": unshipped}
		}
		if o.CancellationRequested && slices.Contains(included, "CANCELLATION") {
			items[i]["cancellation"] = object{"cancellationRequest": object{"requester": "BUYER", "cancelReason": "Ordered by mistake"}}
		}
	}
	body["orderItems"] = items
	if slices.Contains(included, "PACKAGES") && len(shown.Packages) > 0 {
		packages := make([]object, len(shown.Packages))
		for i, p := range shown.Packages {
			packages[i] = renderPackage(p, o.HideTracking)
		}
		body["packages"] = packages
	}
	return body
}

func renderPackage(p ordersim.Package, hideTracking bool) object {
	if hideTracking {
		p.TrackingNumber = ""
	}
	items := make([]object, len(p.Items))
	for i, item := range p.Items {
		items[i] = object{"orderItemId": item.ID, "quantity": item.Quantity}
	}
	status := "SHIPPED"
	if p.Cancelled {
		status = "CANCELLED"
	}
	return withoutBlanks(object{
		"packageReferenceId": p.Reference, "createdTime": stamp(p.Created), "shipTime": stamp(p.ShipDate),
		"carrier": p.Carrier, "shippingService": p.Service, "trackingNumber": p.TrackingNumber, "packageItems": items,
		"packageStatus": object{"status": status},
	})
}

var (
	positiveNumber = regexp.MustCompile(`^[1-9]\d{0,19}$`)
	marketplaceID  = regexp.MustCompile(`^A[0-9A-Z]{8,19}$`)
)

func (s *Server) confirmShipment(c call) answer {
	var request struct {
		MarketplaceID string
		PackageDetail struct {
			PackageReferenceID, CarrierCode, CarrierName, ShippingMethod, TrackingNumber string
			ShipFromSupplySourceID                                                       string
			ShipDate                                                                     time.Time
			OrderItems                                                                   []struct {
				OrderItemID       string
				Quantity          int
				TransparencyCodes []string
			}
		}
	}
	err := c.decode(&request)
	detail := request.PackageDetail
	switch {
	case err != nil:
		return s.malformed(c, "%v", err)
	case !marketplaceID.MatchString(request.MarketplaceID):
		return s.malformed(c, "marketplaceId %q is not a marketplace's id", request.MarketplaceID)
	case !positiveNumber.MatchString(detail.PackageReferenceID):
		return s.malformed(c, "packageReferenceId %q is not a positive number", detail.PackageReferenceID)
	case detail.CarrierCode == "" || detail.TrackingNumber == "" || detail.ShipDate.IsZero() || len(detail.OrderItems) == 0:
		return s.malformed(c, "carrierCode, trackingNumber, shipDate and orderItems are all required")
	}
	confirmation := ordersim.Confirmation{
		At: c.now, Submitted: c.now, Reference: detail.PackageReferenceID, CarrierCode: detail.CarrierCode, CarrierName: detail.CarrierName,
		Service: detail.ShippingMethod, TrackingNumber: detail.TrackingNumber, ShipDate: detail.ShipDate,
		Marketplace: request.MarketplaceID, ShipFrom: ordersim.ShipFrom{SupplySourceID: detail.ShipFromSupplySourceID},
	}
	for _, item := range detail.OrderItems {
		if item.Quantity < 1 {
			return s.malformed(c, "item %q has no quantity", item.OrderItemID)
		}
		confirmation.Items = append(confirmation.Items, ordersim.Item{ID: item.OrderItemID, Quantity: item.Quantity})
		for _, code := range item.TransparencyCodes {
			confirmation.TransparencyCodes = append(confirmation.TransparencyCodes, ordersim.TransparencyCode{ItemID: item.OrderItemID, Code: code})
		}
	}
	if refused := s.confirm(c.PathValue("id"), confirmation); refused != nil {
		return apiError(http.StatusBadRequest, "InvalidInput", refused.reason)
	}
	return answer{status: http.StatusNoContent}
}
