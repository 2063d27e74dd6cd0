package ebay

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

// The fulfilment statuses of an order, and of a line.
const (
	notStarted = "NOT_STARTED"
	inProgress = "IN_PROGRESS"
	fulfilled  = "FULFILLED"
)

// wireOrder is what we use of an order. Every reply also holds the buyer's name and address, which have no field here.
type wireOrder struct {
	OrderID                                    string
	CreationDate, LastModifiedDate             time.Time
	OrderFulfillmentStatus, OrderPaymentStatus string
	CancelStatus                               struct{ CancelState string }
	FulfillmentStartInstructions               []wireInstruction
	Program                                    struct{ FulfillmentProgram struct{ FulfilledBy string } }
	FulfillmentHrefs                           []string
	LineItems                                  []wireLine
}

type wireInstruction struct{ FulfillmentInstructionsType string }

type wireLine struct {
	LineItemID, SKU                 string
	Quantity                        int
	LineItemFulfillmentStatus       string
	LineItemFulfillmentInstructions struct{ ShipByDate time.Time }
}

// wirePage is a reply of getOrders. Its links are never followed, so they have no field.
type wirePage struct {
	Total  *int
	Orders []json.RawMessage // each is decoded alone, so that one bad order does not spoil its page
}

// decodeOrder decodes one order. With an error, it still gives the order's id if there is one.
func decodeOrder(raw []byte) (wireOrder, error) {
	var w wireOrder
	switch err := json.Unmarshal(raw, &w); {
	case err != nil:
		var id struct{ OrderID string }
		_ = json.Unmarshal(raw, &id) // The first decoding may have stopped before the id.
		return wireOrder{OrderID: id.OrderID}, err
	case !canBeID(w.OrderID):
		return w, errors.New("an order lacks its id")
	case !slices.Contains([]string{notStarted, inProgress, fulfilled}, w.OrderFulfillmentStatus):
		return w, fmt.Errorf("order %s lacks a known fulfilment status", w.OrderID)
	case len(w.LineItems) == 0 || slices.ContainsFunc(w.LineItems, func(l wireLine) bool { return !canBeID(l.LineItemID) || l.Quantity < 1 }):
		return w, fmt.Errorf("order %s lacks its lines, or a line's id or quantity", w.OrderID)
	}
	return w, nil
}

// status is as far as the order itself tells. No fulfilment status means cancelled, so two other fields are needed.
func (w wireOrder) status() feed.OrderStatus {
	switch payment := w.OrderPaymentStatus; {
	case w.CancelStatus.CancelState == "CANCELED":
		return feed.Cancelled
	case w.OrderFulfillmentStatus == fulfilled:
		return feed.Shipped
	case payment == "FULLY_REFUNDED":
		return feed.Cancelled
	case w.OrderFulfillmentStatus == inProgress, len(w.FulfillmentHrefs) > 0:
		return feed.PartiallyShipped
	case payment == "PENDING", payment == "FAILED": // The buyer may yet pay.
		return feed.Pending
	}
	return feed.Unshipped
}

func (w wireOrder) needsNoDespatch() bool {
	needsDespatch := func(i wireInstruction) bool {
		return !slices.Contains([]string{"DIGITAL", "PREPARE_FOR_PICKUP", "FULFILLED_BY_EBAY"}, i.FulfillmentInstructionsType)
	}
	return w.Program.FulfillmentProgram.FulfilledBy == "EBAY" ||
		len(w.FulfillmentStartInstructions) > 0 && !slices.ContainsFunc(w.FulfillmentStartInstructions, needsDespatch)
}

// order puts the order and its fulfilments in the feed package's terms.
func (w wireOrder) order(fulfilments []wireFulfilment) feed.Order {
	o := feed.Order{
		Number: w.OrderID, Status: w.status(), Created: w.CreationDate, Updated: w.LastModifiedDate,
		NeedsNoConfirmation: w.needsNoDespatch(), CancellationRequested: w.CancelStatus.CancelState == inProgress,
	}
	sent := map[string]int{}
	for _, f := range fulfilments {
		// Created stays empty: a fulfilment's date is the seller's word, and not when eBay was told.
		o.Packages = append(o.Packages, feed.Package{Reference: market.Printable(f.FulfillmentID), TrackingNumber: f.trackingNumber()})
		for _, line := range f.LineItems {
			sent[line.LineItemID] += max(line.Quantity, 1)
		}
	}
	var open []wireLine
	for _, line := range w.LineItems {
		item := feed.OrderItem{ID: line.LineItemID, SKU: market.Printable(line.SKU), Ordered: line.Quantity}
		// eBay's FULFILLED outranks the count. The quantity of a fulfilment defaults to one, so a line that another program
		// confirmed whole can look short, and would be confirmed twice.
		if o.Status != feed.Shipped && o.Status != feed.Cancelled && line.LineItemFulfillmentStatus != fulfilled {
			item.Remaining = line.Quantity - min(max(sent[line.LineItemID], 0), line.Quantity)
		}
		if item.Remaining > 0 {
			open = append(open, line)
		}
		o.Items = append(o.Items, item)
	}
	if len(open) == 0 {
		open = w.LineItems // The deadline that it had is still needed, to judge whether it was late.
		if o.AwaitsDespatch() {
			o.Status = feed.Shipped // The last fulfilment arrived between the two reads.
		}
	}
	o.Deadline = earliestShipBy(open)
	return o
}

func earliestShipBy(lines []wireLine) (earliest time.Time) {
	for _, line := range lines {
		if by := line.LineItemFulfillmentInstructions.ShipByDate; !by.IsZero() && (earliest.IsZero() || by.Before(earliest)) {
			earliest = by
		}
	}
	return earliest
}
