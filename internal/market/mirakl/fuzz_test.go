package mirakl_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/test/adaptertest"
)

// FuzzPages holds that any pages of orders and shipments give an error or exactly the order that was asked for, in plain text.
func FuzzPages(f *testing.F) {
	const open = `{"order_id":"` + order + `","order_state":"SHIPPING","order_lines":[{"order_line_id":"mug","offer_sku":"a\u001b","quantity":3}]}`
	const shipment = `{"id":"s","order_id":"` + order + `","status":"SHIPPED","tracking":{"tracking_number":"A\nB"}}`
	f.Add(`{"total_count":1,"orders":[`+open+`]}`, `{"data":[`+shipment+`]}`)
	f.Add(`{"total_count":2,"orders":[`+open+`,{}]}`, `{"data":[],"next_page_token":"again"}`)
	f.Add(`{"total_count":0,"orders":[]}`, "null")
	f.Fuzz(func(t *testing.T, orders, shipments string) {
		onBench(t, withShipments, func(b *bench) {
			b.Intercept = func(r *http.Request) (*http.Response, error) {
				switch r.URL.Path {
				case "/api/orders":
					return adaptertest.Response(http.StatusOK, orders), nil
				case "/api/shipments":
					return adaptertest.Response(http.StatusOK, shipments), nil
				}
				return nil, nil
			}
			found, err := b.Orders(b.Context(), []string{order})
			if err == nil && len(found) != 1 || len(found) > 0 && found[0].Number != order {
				t.Fatalf("got %+v and %v", found, err)
			}
			if len(found) > 0 && found[0].Status == feed.NotFound && !strings.Contains(strings.ToLower(orders), "total_count") {
				t.Error("a reply that is not a list of orders made the order not found")
			}
			searched, _ := b.Search(b.Context(), market.Search{})
			for _, o := range append(found, searched.Orders...) {
				text := o.Number + string(o.Status) + strings.Join(o.TrackingNumbers(), "")
				for _, item := range o.Items {
					text += item.ID + item.SKU
				}
				if market.Printable(text) != text {
					t.Errorf("%+v is not plain text", o)
				}
			}
		})
	})
}
