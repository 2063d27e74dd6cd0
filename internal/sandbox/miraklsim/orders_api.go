package miraklsim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

var orderStates = []string{
	"STAGING", "WAITING_ACCEPTANCE", "WAITING_DEBIT", "WAITING_DEBIT_PAYMENT", "SHIPPING",
	"SHIPPED", "TO_COLLECT", "RECEIVED", "CLOSED", "REFUSED", "CANCELED",
}

var usualState = map[ordersim.Status]string{
	ordersim.PendingAvailability: "WAITING_ACCEPTANCE", ordersim.Pending: "WAITING_DEBIT_PAYMENT",
	ordersim.Unshipped: "SHIPPING", ordersim.PartiallyShipped: "SHIPPING", ordersim.Shipped: "SHIPPED",
	ordersim.Cancelled: "CANCELED", ordersim.Unfulfillable: "REFUSED",
}

func (s *Server) state(o *ordersim.Live, status ordersim.Status) string {
	return cmp.Or(s.detailsOf(o).state, usualState[status], string(status))
}

func (s *Server) listOrders(c call) answer {
	list := func(name string) []string {
		return strings.FieldsFunc(c.query.Get(name), func(r rune) bool { return r == ',' })
	}
	ids, states := list("order_ids"), list("order_state_codes")
	size, sizeOK := c.pageSize("max")
	offset, badOffset := strconv.Atoi(cmp.Or(c.query.Get("offset"), "0"))
	since, badDate := time.Parse(time.RFC3339, cmp.Or(c.query.Get("start_update_date"), "0001-01-01T00:00:00Z"))
	switch wait := s.lastRead.Add(s.settings.ReadInterval).Sub(c.now); {
	case len(ids) > maxPage:
		return s.malformed(c, "The limit of %d is exceeded for the parameter : order_ids", maxPage)
	case !sizeOK || badOffset != nil || offset < 0 || badDate != nil:
		return s.malformed(c, "max, offset or start_update_date is invalid")
	case slices.ContainsFunc(states, func(state string) bool { return !slices.Contains(orderStates, state) }):
		return s.malformed(c, "order_state_codes %q is invalid", states)
	case wait > 0:
		return throttled(wait)
	}
	s.lastRead = c.now

	searching := len(ids) == 0
	found := slices.DeleteFunc(s.named(ids, c.now), func(o *ordersim.Live) bool {
		view := o.Shown(c.now)
		return searching && o.Unsearchable || view.Updated.Before(since) || len(states) > 0 && !slices.Contains(states, s.state(o, view.Status))
	})
	slices.SortFunc(found, func(a, b *ordersim.Live) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Number, b.Number))
	})
	found, total := found[min(offset, len(found)):], len(found)
	orders := []object{}
	for _, o := range found[:min(size, len(found))] {
		shown := s.showOrder(o, o.Shown(c.now))
		if searching && o.UnreadableInSearch {
			delete(shown, "order_state")
		}
		orders = append(orders, shown)
	}
	a := success(object{"orders": orders, "total_count": total})
	if len(found) > size {
		c.query.Set("offset", strconv.Itoa(offset+size))
		a.header = http.Header{"Link": {fmt.Sprintf(`<https://elsewhere.invalid/api/orders?%s>; rel="next"`, c.query.Encode())}}
	}
	return a
}

// named lists the orders that have these numbers, or all of them if there are no numbers.
func (s *Server) named(numbers []string, now time.Time) (found []*ordersim.Live) {
	if len(numbers) == 0 {
		return slices.Clone(s.All())
	}
	for _, number := range numbers {
		if o := s.mentioned(number, now); o != nil && !slices.Contains(found, o) {
			found = append(found, o)
		}
	}
	return found
}

func (s *Server) showOrder(o *ordersim.Live, view ordersim.View) object {
	d, state := s.detailsOf(o), s.state(o, view.Status)
	label := packageOf(d.label)
	for _, p := range view.Packages {
		if !p.Cancelled && (!s.isShipment(p) || !s.settings.NoNumberForShipments) {
			label = p
		}
	}
	if o.HideTracking {
		label.TrackingNumber = ""
	}
	var lines []object
	for i := range o.Items {
		lines = append(lines, s.showLine(o, view, i))
	}
	code, name := s.shownCarrier(label)
	address := object{"lastname": Buyer, "street_1": "1 Invented Street", "city": "Leeds", "country": "UK", "country_iso_code": "GBR"}
	return withFalse(object{
		"order_id": o.Number, "commercial_id": strings.TrimSuffix(o.Number, "-A"), "order_state": state, "order_lines": lines,
		"created_date": timeOrNull(o.Created), "last_updated_date": timeOrNull(view.Updated), "shipping_deadline": timeOrNull(o.Deadline),
		"shipping_tracking": textOrNull(label.TrackingNumber), "shipping_carrier_code": code, "shipping_company": name,
		"can_shop_ship": state == "SHIPPING", "fully_refunded": s.fullyRefunded(o),
		"customer": object{"customer_id": "1", "firstname": Buyer, "lastname": Buyer, "billing_address": address, "shipping_address": address},

		"currency_iso_code": "GBP", "fulfillment": object{"center": object{"code": "DEFAULT"}}, "leadtime_to_ship": 1,
		"order_tax_mode": "TAX_INCLUDED", "paymentType": "CARD", "price": 10, "shipping_price": 0, "total_commission": 0, "total_price": 10,
		"shipping_type_code": "STD", "shipping_type_label": "Standard", "shipping_zone_code": "UK", "shipping_zone_label": "UK",
	}, "can_cancel", "has_customer_message", "has_incident", "has_invoice")
}

func (s *Server) fullyRefunded(o *ordersim.Live) bool {
	return len(s.detailsOf(o).refunded) > 0 && len(o.Remainder(nil)) == 0
}

func (s *Server) showLine(o *ordersim.Live, view ordersim.View, i int) object {
	d, item, state := s.detailsOf(o), o.Items[i], s.state(o, view.Status)
	cancelled, refunded := d.cancelled[item.ID], d.refunded[item.ID]
	var shipped time.Time
	switch {
	case item.Quantity == 0 && refunded > 0:
		state = "REFUNDED"
	case item.Quantity == 0:
		state = "CANCELED"
	case ordersim.Quantity(o.Remainder(view.Packages), item.ID) == 0:
		shipped = view.Packages[len(view.Packages)-1].Created
		if state == "SHIPPING" {
			state = "SHIPPED"
		}
	}
	quantity := item.Quantity + refunded
	if !s.settings.NetQuantities {
		quantity += cancelled
	}
	withdrawal := func(units int) object {
		return object{
			"id": item.ID, "quantity": units, "created_date": timeOrNull(view.Updated), "reason_code": "15",
			"commission_amount": 0, "commission_total_amount": 0, "commission_taxes": []object{},
		}
	}
	cancelations, refunds := []object{}, []object{}
	if cancelled > 0 {
		cancelations = append(cancelations, withdrawal(cancelled))
	}
	if refunded > 0 {
		refund := withdrawal(refunded)
		refund["state"], refund["refund_state"], refund["order_refund_id"], refund["commission_tax_amount"] = "REFUNDED", "REFUNDED", item.ID, 0
		refunds = append(refunds, refund)
	}
	return object{
		"order_line_id": item.ID, "order_line_index": i + 1, "order_line_state": state, "offer_sku": item.SKU, "quantity": quantity,
		"shipped_date": timeOrNull(shipped), "cancelations": cancelations, "refunds": refunds,

		"created_date": timeOrNull(o.Created), "last_updated_date": timeOrNull(view.Updated), "can_refund": true,
		"category_code": "1", "category_label": "Goods", "description": "Goods", "offer_id": i + 1, "offer_state_code": "11",
		"product_sku": "P-" + item.SKU, "product_title": "Goods", "product_medias": []object{}, "order_line_additional_fields": []object{},
		"commission_fee": 0, "commission_rate_vat": 20, "commission_vat": 0, "total_commission": 0,
		"price": 10, "price_unit": 10, "shipping_price": 0, "total_price": 10,
	}
}
