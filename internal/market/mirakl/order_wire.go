package mirakl

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

// states lists Mirakl's order states under the status that each usually means.
var states = map[feed.OrderStatus][]string{
	feed.Pending:   {"STAGING", "WAITING_ACCEPTANCE", "WAITING_DEBIT", "WAITING_DEBIT_PAYMENT"},
	feed.Unshipped: {"SHIPPING"},
	feed.Shipped:   {"SHIPPED", "TO_COLLECT", "RECEIVED", "CLOSED"},
	feed.Cancelled: {"REFUSED", "CANCELED"},
}

// statusOf takes the state of an order, a line or a shipment. One that is not known cannot be mistaken for one of our statuses.
func statusOf(state string) feed.OrderStatus {
	for status, names := range states {
		if slices.Contains(names, state) {
			return status
		}
	}
	return feed.OrderStatus("MIRAKL_" + state)
}

// A package's reference is wholeOrder for the order's own number, or else shipmentPrefix and a shipment's id.
const wholeOrder, shipmentPrefix = "order", "shipment:"

// wireOrder is what we use of an order in OR11. The buyer's details are never decoded.
type wireOrder struct {
	ID            string     `json:"order_id"`
	State         string     `json:"order_state"`
	Created       time.Time  `json:"created_date"`
	Updated       time.Time  `json:"last_updated_date"`
	Deadline      time.Time  `json:"shipping_deadline"`
	Number        string     `json:"shipping_tracking"`
	FullyRefunded bool       `json:"fully_refunded"`
	Lines         []wireLine `json:"order_lines"`
}

type wireLine struct {
	ID           string      `json:"order_line_id"`
	SKU          string      `json:"offer_sku"`
	State        string      `json:"order_line_state"`
	Quantity     int32       `json:"quantity"`
	Shipped      time.Time   `json:"shipped_date"`
	Cancelations withdrawals `json:"cancelations"`
	Refunds      withdrawals `json:"refunds"`
}

// withdrawals are a line's cancellations or its refunds. One that is only of money has no quantity.
type withdrawals []struct{ Quantity int32 }

func (ws withdrawals) units() (total int) {
	for _, w := range ws {
		total += max(0, int(w.Quantity))
	}
	return total
}

// decodeOrder still gives the order's id with an error, if there is one.
func decodeOrder(raw json.RawMessage) (wireOrder, error) {
	var id struct {
		ID string `json:"order_id"`
	}
	if json.Unmarshal(raw, &id) != nil || !market.IsID(id.ID) {
		return wireOrder{}, errors.New("an order lacks its id")
	}
	w := wireOrder{ID: id.ID}
	switch err := json.Unmarshal(raw, &w); {
	case err != nil:
		return w, fmt.Errorf("order %s: %w", w.ID, err)
	case !market.IsID(w.State):
		return w, fmt.Errorf("order %s lacks its state", w.ID)
	case statusOf(w.State) == feed.Unshipped && len(w.Lines) == 0,
		slices.ContainsFunc(w.Lines, func(l wireLine) bool { return !market.IsID(l.ID) || l.Quantity < 0 }):
		return w, fmt.Errorf("order %s lacks its lines, or their ids or quantities", w.ID)
	}
	return w, nil
}

func (w wireOrder) mayHaveShipments() bool {
	return statusOf(w.State) == feed.Unshipped || statusOf(w.State) == feed.Shipped
}

// order joins an order to its shipments. One that is prepared and has not left counts for nothing.
func (w wireOrder) order(shipments []wireShipment, wholeOnly bool) feed.Order {
	shipments = slices.DeleteFunc(slices.Clone(shipments), func(s wireShipment) bool { return !s.hasLeft() })
	o := feed.Order{Number: w.ID, Status: w.status(shipments), Created: w.Created, Updated: w.Updated, Deadline: w.Deadline, WholeOnly: wholeOnly}
	for _, s := range shipments {
		o.Packages = append(o.Packages, feed.Package{
			Reference: shipmentPrefix + s.ID, TrackingNumber: market.Printable(s.Tracking.Number), Created: s.Created, Editable: true,
		})
	}
	if o.Status == feed.Shipped && len(shipments) == 0 { // Before it is shipped, the order's own number proves nothing.
		o.Packages = []feed.Package{{Reference: wholeOrder, TrackingNumber: market.Printable(w.Number), Created: w.shippedAt(), Editable: true}}
	}
	// Mirakl calls a refund's quantity informative. If refunds would leave nothing of an order that is still open, they are of goods that left.
	heedRefunds := slices.ContainsFunc(w.Lines, func(l wireLine) bool { return l.unshipped(shipments) > l.Refunds.units() })
	for _, l := range w.Lines {
		item := feed.OrderItem{ID: l.ID, SKU: market.Printable(l.SKU), Ordered: int(l.Quantity)}
		if o.Status != feed.Shipped && o.Status != feed.Cancelled {
			item.Remaining = l.unshipped(shipments)
		}
		if heedRefunds {
			item.Remaining = max(0, item.Remaining-l.Refunds.units())
		}
		if item.Remaining > 0 { // Whatever was ordered and does not remain is taken for shipped, so withdrawn units must not count.
			item.Ordered = item.Remaining + l.shipped(shipments)
		}
		o.Items = append(o.Items, item)
	}
	return o
}

func (w wireOrder) status(shipments []wireShipment) feed.OrderStatus {
	status := statusOf(w.State)
	someLeft := len(shipments) > 0 || !w.shippedAt().IsZero()
	withdrawn := w.FullyRefunded || slices.ContainsFunc(w.Lines, func(l wireLine) bool { return len(l.Refunds)+len(l.Cancelations) > 0 })
	switch {
	case !someLeft && (w.State == "CLOSED" && withdrawn || status == feed.Unshipped && w.FullyRefunded):
		return feed.Cancelled
	case !someLeft || status != feed.Unshipped:
		return status
	case w.FullyRefunded || !slices.ContainsFunc(w.Lines, func(l wireLine) bool { return l.unshipped(shipments) > 0 }):
		return feed.Shipped // The shipments are read after the order, so they may be ahead of its state.
	}
	return feed.PartiallyShipped
}

func (w wireOrder) shippedAt() (last time.Time) {
	for _, l := range w.Lines {
		if l.Shipped.After(last) {
			last = l.Shipped
		}
	}
	return last
}

func (l wireLine) shipped(shipments []wireShipment) (units int) {
	for _, s := range shipments {
		units += s.units(l.ID)
	}
	return units
}

// unshipped counts the units that are neither shipped nor cancelled.
func (l wireLine) unshipped(shipments []wireShipment) int {
	if status := statusOf(l.State); status == feed.Shipped || status == feed.Cancelled || l.State == "REFUNDED" {
		return 0
	}
	units := int(l.Quantity) - l.shipped(shipments)
	// If cancellations would leave nothing of a line that is still open, its quantity already allows for them.
	if cancelled := l.Cancelations.units(); cancelled < units {
		units -= cancelled
	}
	return max(0, units)
}

// wireShipment is what we use of a shipment in ST11 and ST01.
type wireShipment struct {
	ID       string         `json:"id"`
	OrderID  string         `json:"order_id"`
	State    string         `json:"status"`
	Created  time.Time      `json:"created_date"`
	Lines    []shipmentLine `json:"shipment_lines"`
	Tracking tracking       `json:"tracking"`
}

type shipmentLine struct {
	ID       string `json:"order_line_id"`
	Quantity int32  `json:"quantity"`
}

// decodeShipment still gives the order's id with an error, if there is one.
func decodeShipment(raw json.RawMessage) (wireShipment, error) {
	var id struct {
		OrderID string `json:"order_id"`
	}
	if json.Unmarshal(raw, &id) != nil || !market.IsID(id.OrderID) {
		return wireShipment{}, errors.New("a shipment lacks its order's id")
	}
	s := wireShipment{OrderID: id.OrderID}
	switch err := json.Unmarshal(raw, &s); {
	case err != nil:
		return s, fmt.Errorf("a shipment of order %s: %w", s.OrderID, err)
	case !market.IsID(s.ID), slices.ContainsFunc(s.Lines, func(l shipmentLine) bool { return l.ID == "" || l.Quantity < 0 }):
		return s, fmt.Errorf("a shipment of order %s lacks its id, or its lines' ids or quantities", s.OrderID)
	case !s.hasLeft() && !s.isPrepared() && s.State != "CANCELED": // To guess might send its goods twice, or never.
		return s, fmt.Errorf("a shipment of order %s has the unknown status %.40q", s.OrderID, s.State)
	}
	return s, nil
}

func (s wireShipment) hasLeft() bool { return statusOf(s.State) == feed.Shipped }

func (s wireShipment) isPrepared() bool {
	return s.State == "SHIPPING" || s.State == "SHIPMENT_PREPARED" || s.State == "READY_FOR_PICK_UP"
}

func (s wireShipment) units(lineID string) (total int) {
	for _, l := range s.Lines {
		if l.ID == lineID {
			total += int(l.Quantity)
		}
	}
	return total
}
