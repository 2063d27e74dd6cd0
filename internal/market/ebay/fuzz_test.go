package ebay_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/test/adaptertest"
)

// FuzzReply holds that any reply with a status of 200 gives an error or sound orders, and never makes an order not found.
func FuzzReply(f *testing.F) {
	const part = `{"orderId":"` + order + `","orderFulfillmentStatus":"IN_PROGRESS","fulfillmentHrefs":["/999"],"lineItems":[{"lineItemId":"1","sku":"a\u001b","quantity":2}]}`
	f.Add(`{"total":1,"orders":[`+part+`]}`, part, `{"total":1,"fulfillments":[{"fulfillmentId":"999","lineItems":[{"lineItemId":"1","quantity":-4}]}]}`)
	f.Add(`{"total":0}`, part, `{"total":1,"fulfillments":[{"shipmentTrackingNumber":"A\nB","lineItems":[{"lineItemId":"1","quantity":9}]}]}`)
	f.Add(errorBody(2001), "null", "")
	f.Fuzz(func(t *testing.T, page, one, fulfilments string) {
		onBench(t, ebaysim.Settings{}, func(b *bench) {
			b.Intercept = func(r *http.Request) (*http.Response, error) {
				switch path := r.URL.Path; {
				case path == ebaysim.TokenPath:
					return nil, nil
				case strings.HasSuffix(path, "/order"):
					return adaptertest.Response(200, page), nil
				case strings.HasSuffix(path, "/shipping_fulfillment"):
					return adaptertest.Response(200, fulfilments), nil
				}
				return adaptertest.Response(200, one), nil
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

// FuzzConfirmReply holds that only a success accepts a parcel, only a 4xx with one of eBay's errors refuses it,
// and no reply that leaves the outcome open has it sent again.
func FuzzConfirmReply(f *testing.F) {
	f.Add(uint16(201), "")
	f.Add(uint16(200), "<html>")
	f.Add(uint16(400), errorBody(32300))
	f.Add(uint16(500), errorBody(30500))
	f.Fuzz(func(t *testing.T, code uint16, body string) {
		status := min(max(int(code), 200), 599)
		onBench(t, ebaysim.Settings{}, func(b *bench) {
			writes := 0
			b.Intercept = func(r *http.Request) (*http.Response, error) {
				if r.URL.Path == ebaysim.TokenPath {
					return nil, nil
				}
				writes++
				return adaptertest.Response(status, body), nil
			}
			err := b.send(parcel(order))
			if err == nil && status/100 != 2 || market.RefusedWith(err) != 0 && (status/100 != 4 || !strings.Contains(err.Error(), "eBay error")) {
				t.Errorf("HTTP %d gave %v", status, err)
			}
			if status/100 != 4 && !errors.Is(err, market.ErrRateLimited) && writes != 1 {
				t.Errorf("HTTP %d had the parcel sent %d times", status, writes)
			}
			if err != nil && market.Printable(err.Error()) != err.Error() {
				t.Errorf("the error %q is not plain text", err)
			}
		})
	})
}
