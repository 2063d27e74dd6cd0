package ebay_test

import (
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/ebay"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/adaptertest"
)

const (
	order    = "03-12345-67890"
	line     = "10000000000001"
	tracking = "AB123456785GB"

	list, getOne, getFulfilments, create = "getOrders", "getOrder", "getShippingFulfillments", "createShippingFulfillment"
)

// A bench is a client and a marketplace that holds one unshipped order.
type bench struct {
	*adaptertest.Fixture
	*ebay.Client
	sim *ebaysim.Server
}

// onBench runs a test on virtual time. It fails it if the client sent what eBay would not take, or logged a secret or the buyer.
func onBench(t *testing.T, settings ebaysim.Settings, test func(*bench)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		b := &bench{sim: ebaysim.New(settings)}
		b.Fixture = adaptertest.New(t, b.sim, &b.sim.Faults, ebaysim.Buyer, ebaysim.ClientSecret, "v^1.1")
		b.sim.Place(ordersim.Order{Number: order, Items: []ordersim.Item{{ID: line}}})
		known, err := feed.NewCarriers(nil)
		b.Must(err)
		o := options(b)
		o.Log, o.Carriers = b.Logger, market.NewCarrierCodes(map[string]string{"InPost": "InPostUK", "Yodel": "YodelDirect"}, known)
		b.Client, err = ebay.New(o)
		b.Must(err)
		test(b)
		if violations := b.sim.Violations(); len(violations) > 0 {
			t.Errorf("the client broke the protocol: %q", violations)
		}
	})
}

func options(transport http.RoundTripper) ebay.Options {
	return ebay.Options{
		Name: "outlet", ClientID: ebaysim.ClientID, Endpoint: "https://ebay.invalid", HTTP: &http.Client{Transport: transport},
		Secrets: func() (string, string, error) { return ebaysim.ClientSecret, ebaysim.RefreshToken, nil },
	}
}

func (b *bench) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host != "ebay.invalid" {
		b.Errorf("a request went to %s", r.URL.Host)
	}
	return b.Fixture.RoundTrip(r)
}

func errorBody(id int) string { return fmt.Sprintf(`{"errors":[{"errorId":%d,"message":"No."}]}`, id) }

func (b *bench) read(number string) feed.Order {
	b.Helper()
	found, err := b.Orders(b.Context(), []string{number})
	if err != nil || len(found) != 1 {
		b.Fatalf("reading %s gave %+v and %v", number, found, err)
	}
	b.WantNoLeak(fmt.Sprint(found))
	return found[0]
}

// place adds orders of one unit of one line.
func (b *bench) place(n int) (numbers []string) {
	for i := range n {
		numbers = append(numbers, fmt.Sprintf("12-00000-%05d", i))
		b.sim.Place(ordersim.Order{Number: numbers[i], Items: []ordersim.Item{{ID: line}}})
	}
	return numbers
}

func parcel(number string) feed.Parcel {
	return feed.Parcel{
		OrderNumber: number, TrackingNumber: tracking, DespatchedAt: time.Now().Add(-time.Hour),
		Shipping: feed.Shipping{Code: "Royal Mail"}, Items: []feed.Item{{ID: line, Quantity: 1}},
	}
}

func (b *bench) send(p feed.Parcel) error { return b.Confirm(b.Context(), market.Shipment{Parcel: p}) }

func (b *bench) received(number string) []ordersim.Confirmation {
	o, _ := b.sim.Order(number)
	return o.Confirmations
}
