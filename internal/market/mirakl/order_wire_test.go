package mirakl

import (
	"testing"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

func FuzzReplies(f *testing.F) {
	const shipment = `{"id":"s","order_id":"1-A","status":"SHIPPED","shipment_lines":[{"order_line_id":"l","quantity":1}],"tracking":{"tracking_number":"N"}}`
	f.Add([]byte(`{"order_id":"1-A","order_state":"SHIPPING","shipping_deadline":"2025-01-21T22:59:59.999Z","shipping_tracking":null,
		"order_lines":[{"order_line_id":"l","quantity":4,"cancelations":[{"quantity":1}],"refunds":[{"quantity":1}]}]}`), []byte(shipment))
	f.Add([]byte(`{"order_id":"1-A","order_state":"CLOSED","fully_refunded":true}`), []byte(`{"shipment_errors":[{"message":"No"}]}`))
	f.Fuzz(func(t *testing.T, rawOrder, rawShipment []byte) {
		if readVerdict(func(wireShipment) bool { return false })(rawShipment) == nil {
			t.Error("a reply that is not about our shipment accepted it")
		}
		w, err := decodeOrder(rawOrder)
		if err != nil {
			return
		}
		var shipments []wireShipment
		if s, err := decodeShipment(rawShipment); err == nil {
			shipments = append(shipments, s, s)
		}
		o := w.order(shipments, false)
		if !market.IsID(o.Number) || o.Status == feed.NotFound || o.AwaitsDespatch() && w.State != "SHIPPING" ||
			o.Status == feed.Unshipped && len(o.Packages) > 0 {
			t.Errorf("state %q gave %+v", w.State, o)
		}
		for _, item := range o.Items {
			if item.Remaining < 0 || item.Remaining > item.Ordered || item.Remaining > 0 && o.Status == feed.Shipped {
				t.Errorf("%s order has %+v", o.Status, item)
			}
		}
	})
}
