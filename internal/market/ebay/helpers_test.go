package ebay_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/ebay"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

const (
	order    = "03-12345-67890"
	line     = "10000000000001"
	tracking = "AB123456785GB"

	list, getOne, getFulfilments, create = "getOrders", "getOrder", "getShippingFulfillments", "createShippingFulfillment"
)

// A bench is a client and a marketplace that holds one unshipped order.
type bench struct {
	*testing.T
	*ebay.Client
	sim  *ebaysim.Server
	logs *observer.ObservedLogs
	// intercept answers in the marketplace's place, unless it returns nil.
	intercept func(*http.Request) *http.Response
}

// onBench runs a test on virtual time. It fails it if the client sent what eBay would not take, or logged a secret or the buyer.
func onBench(t *testing.T, settings ebaysim.Settings, test func(*bench)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		core, logs := observer.New(zap.DebugLevel)
		b := &bench{T: t, sim: ebaysim.New(settings), logs: logs}
		b.sim.Place(ordersim.Order{Number: order, Items: []ordersim.Item{{ID: line}}})
		known, err := feed.NewCarriers(nil)
		b.must(err)
		o := options(b)
		o.Log, o.Carriers = zap.New(core), market.NewCarrierCodes(map[string]string{"InPost": "InPostUK", "Yodel": "YodelDirect"}, known)
		b.Client, err = ebay.New(o)
		b.must(err)
		test(b)
		if violations := b.sim.Violations(); len(violations) > 0 {
			t.Errorf("the client broke the protocol: %q", violations)
		}
		for _, entry := range logs.All() {
			b.wantNoLeak(fmt.Sprint(entry.Message, entry.ContextMap()))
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
	if b.intercept != nil {
		if response := b.intercept(r); response != nil {
			return response, nil
		}
	}
	return sandbox.Client(b.sim).Transport.RoundTrip(r)
}

// answer gives one reply to every request whose URL holds part.
func (b *bench) answer(part string, status int, body string) {
	b.intercept = func(r *http.Request) *http.Response {
		if !strings.Contains(r.URL.String(), part) {
			return nil
		}
		return response(status, body)
	}
}

func response(status int, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, ContentLength: -1, Body: io.NopCloser(strings.NewReader(body))}
}

func errorBody(id int) string { return fmt.Sprintf(`{"errors":[{"errorId":%d,"message":"No."}]}`, id) }

func (b *bench) calls(op string) int { return b.sim.Faults.Calls()[op] }

func (b *bench) wantCalls(op string, want int) {
	b.Helper()
	if got := b.calls(op); got != want {
		b.Errorf("%s was called %d times, want %d", op, got, want)
	}
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) wantNoLeak(text string) {
	b.Helper()
	for _, private := range []string{ebaysim.Buyer, ebaysim.ClientSecret, "v^1.1"} {
		if strings.Contains(text, private) {
			b.Errorf("%q shows in %q", private, text)
		}
	}
}

// wantError wants an error that holds text, and wraps kind if that is not nil.
func (b *bench) wantError(err, kind error, text string) {
	b.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		b.Fatalf("got error %v, want %q and %v", err, text, kind)
	}
	b.wantNoLeak(err.Error())
}

func (b *bench) read(number string) feed.Order {
	b.Helper()
	found, err := b.Orders(b.Context(), []string{number})
	if err != nil || len(found) != 1 {
		b.Fatalf("reading %s gave %+v and %v", number, found, err)
	}
	b.wantNoLeak(fmt.Sprint(found))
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
