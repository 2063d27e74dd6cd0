package ebay_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
)

// FuzzReply holds that any reply with a status of 200 gives an error or sound orders, and never makes an order not found.
func FuzzReply(f *testing.F) {
	const part = `{"orderId":"` + order + `","orderFulfillmentStatus":"IN_PROGRESS","fulfillmentHrefs":["/999"],"lineItems":[{"lineItemId":"1","sku":"a\u001b","quantity":2}]}`
	f.Add(`{"total":1,"orders":[`+part+`]}`, part, `{"total":1,"fulfillments":[{"fulfillmentId":"999","lineItems":[{"lineItemId":"1","quantity":-4}]}]}`)
	f.Add(`{"total":0}`, part, `{"total":1,"fulfillments":[{"shipmentTrackingNumber":"A\nB","lineItems":[{"lineItemId":"1","quantity":9}]}]}`)
	f.Add(errorBody(2001), "null", "")
	f.Fuzz(func(t *testing.T, page, one, fulfilments string) {
		onBench(t, ebaysim.Settings{}, func(b *bench) {
			b.intercept = func(r *http.Request) *http.Response {
				switch path := r.URL.Path; {
				case path == ebaysim.TokenPath:
					return nil
				case strings.HasSuffix(path, "/order"):
					return response(200, page)
				case strings.HasSuffix(path, "/shipping_fulfillment"):
					return response(200, fulfilments)
				}
				return response(200, one)
			}
			found, err := b.Orders(b.Context(), []string{order})
			if (err == nil) != (len(found) == 1) || err == nil && found[0].Number != order {
				t.Fatalf("got %+v and %v", found, err)
			}
			searched, _ := b.Search(b.Context(), market.Search{})
			for _, o := range append(found, searched.Orders...) {
				text, remaining := o.Number+strings.Join(o.TrackingNumbers(), ""), false
				for _, item := range o.Items {
					text, remaining = text+item.ID+item.SKU, remaining || item.Remaining > 0
					if item.Remaining < 0 || item.Remaining > item.Ordered {
						t.Errorf("impossible counts in %+v", o)
					}
				}
				if o.Status == feed.NotFound || market.Printable(text) != text || o.AwaitsDespatch() && !remaining {
					t.Errorf("got %+v", o)
				}
			}
		})
	})
}
