package mirakl_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/mirakl"
	"github.com/despatchfeed/despatch/internal/sandbox/miraklsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/adaptertest"
)

const order, number, otherNumber = "1001-A", "15501234567890", "15501234567891"

var (
	known, _      = feed.NewCarriers(nil)
	mug, mugs     = feed.Item{ID: "mug", Quantity: 1}, feed.Item{ID: "mug", Quantity: 3}
	jug           = feed.Item{ID: "jug", Quantity: 1}
	withShipments = miraklsim.Settings{Shipments: true}
)

// A bench is a client and an operator that holds one unshipped order, of three mugs and a jug.
type bench struct {
	*adaptertest.Fixture
	*mirakl.Client
	sim *miraklsim.Server
}

// onBench runs a test on virtual time, and fails it if the client broke the protocol or logged a buyer or the key.
func onBench(t *testing.T, settings miraklsim.Settings, test func(*bench)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		b := &bench{sim: miraklsim.New(settings)}
		b.Fixture = adaptertest.New(t, b.sim, &b.sim.Faults, miraklsim.Buyer, miraklsim.APIKey)
		b.sim.Place(ordersim.Order{Number: order, Items: []ordersim.Item{{ID: "mug", Quantity: 3}, {ID: "jug"}}})
		var err error
		b.Client, err = mirakl.New(mirakl.Options{
			Name: "bq", Endpoint: "https://operator.invalid/api/", ShopID: miraklsim.ShopID,
			APIKey:   func() (string, error) { return miraklsim.APIKey, nil },
			Carriers: market.NewCarrierCodes(map[string]string{"Our Van": "0004"}, known), Known: known,
			HTTP: &http.Client{Transport: b}, Log: b.Logger,
		})
		b.Must(err)
		test(b)
		if violations := b.sim.Violations(); len(violations) > 0 {
			t.Errorf("the client broke the protocol: %q", violations)
		}
	})
}

// onBoth runs a test at an operator that has shipments, and at one that has none.
func onBoth(t *testing.T, settings miraklsim.Settings, test func(*bench)) {
	t.Helper()
	for _, settings.Shipments = range []bool{false, true} {
		t.Run(fmt.Sprint("shipments=", settings.Shipments), func(t *testing.T) { onBench(t, settings, test) })
	}
}

func (b *bench) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host != "operator.invalid" || r.URL.Query().Get("shop_id") != "2001" {
		b.Errorf("a call went to another host or shop: %s", r.URL)
	}
	return b.Fixture.RoundTrip(r)
}

// The ways in which a call can fail.
const refused, notApplied, unknown = "refused", "not applied", "unknown"

func (b *bench) wantFailure(err error, want, text string) {
	b.Helper()
	got := unknown
	if _, isRefusal := errors.AsType[*market.Refusal](err); isRefusal {
		got = refused
	} else if errors.Is(err, market.ErrNotApplied) {
		got = notApplied
	}
	if err == nil || got != want || !strings.Contains(err.Error(), text) {
		b.Fatalf("got %v (%s), want %q (%s)", err, got, text, want)
	}
	b.WantNoLeak(err.Error())
}

// parcel holds the whole order unless it is given items.
func parcel(carrier, trackingNumber string, items ...feed.Item) market.Shipment {
	p, _, _ := known.ResolveShipping(feed.Parcel{OrderNumber: order, Carrier: carrier, TrackingNumber: number, Items: items})
	if p.TrackingNumber = trackingNumber; len(items) == 0 {
		p.Items = []feed.Item{mugs, jug}
	}
	return market.Shipment{Parcel: p, Reference: "1"}
}

func (b *bench) send(trackingNumber string, items ...feed.Item) error {
	return b.Confirm(b.Context(), parcel("DPD", trackingNumber, items...))
}

func (b *bench) read() feed.Order {
	b.Helper()
	orders, err := b.Orders(b.Context(), []string{order})
	b.Must(err)
	b.WantNoLeak(fmt.Sprint(orders))
	return orders[0]
}

// wantOrder compares the order's status, the mugs and jugs that remain, and its numbers.
func (b *bench) wantOrder(status feed.OrderStatus, mugs, jugs int, numbers ...string) {
	b.Helper()
	o := b.read()
	got := fmt.Sprint(o.Status, o.Items[0].Remaining, o.Items[1].Remaining, o.TrackingNumbers())
	if want := fmt.Sprint(status, mugs, jugs, numbers); got != want {
		b.Errorf("the order shows %s, want %s", got, want)
	}
}

func (b *bench) truth() ordersim.Order {
	o, _ := b.sim.Order(order)
	return o
}
