package amazon_test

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
	"github.com/despatchfeed/despatch/internal/market/amazon"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

const (
	order  = "203-1234567-1234567"
	itemID = "00000000000021"
)

// A bench is a client and a marketplace that holds one unshipped order.
type bench struct {
	*testing.T
	*amazon.Client
	sim  *amazonsim.Server
	logs *observer.ObservedLogs

	secret         string
	secretsErr     error
	wantViolations int
	// intercept answers in the marketplace's place, unless it returns neither a response nor an error.
	intercept func(*http.Request) (*http.Response, error)
}

// onBench runs a test on virtual time, and fails it if the client sent anything that Amazon would not take.
func onBench(t *testing.T, test func(*bench)) {
	t.Helper()
	onBenchWith(t, func(*amazon.Options) {}, test)
}

func onBenchWith(t *testing.T, configure func(*amazon.Options), test func(*bench)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		core, logs := observer.New(zap.DebugLevel)
		b := &bench{T: t, sim: amazonsim.New(amazonsim.Settings{}), logs: logs, secret: amazonsim.ClientSecret}
		b.sim.Place(ordersim.Order{Number: order, Items: []ordersim.Item{{ID: itemID}}})
		options := amazon.Options{
			SellerID: amazonsim.SellerID, MarketplaceID: amazonsim.MarketplaceID, ClientID: amazonsim.ClientID,
			Endpoint: "https://api.invalid", TokenURL: "https://token.invalid" + amazonsim.TokenPath,
			Secrets: func() (string, string, error) { return b.secret, amazonsim.RefreshToken, b.secretsErr },
			HTTP:    &http.Client{Transport: b}, Log: zap.New(core),
		}
		configure(&options)
		var err error
		b.Client, err = amazon.New(options)
		b.must(err)
		test(b)
		if violations := b.sim.Violations(); len(violations) != b.wantViolations {
			t.Errorf("the client broke the protocol %d times, want %d: %q", len(violations), b.wantViolations, violations)
		}
	})
}

func (b *bench) RoundTrip(r *http.Request) (*http.Response, error) {
	if b.intercept != nil {
		if response, err := b.intercept(r); response != nil || err != nil {
			return response, err
		}
	}
	return sandbox.Client(b.sim).Transport.RoundTrip(r)
}

// answer gives one reply to every request whose URL holds part.
func (b *bench) answer(part string, status int, body string) {
	b.intercept = func(r *http.Request) (*http.Response, error) {
		if !strings.Contains(r.URL.String(), part) {
			return nil, nil
		}
		return response(status, body), nil
	}
}

func response(status int, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, ContentLength: -1, Body: io.NopCloser(strings.NewReader(body))}
}

const always = 1 << 30

// spoil gives the next so many calls of an operation a fault.
func (b *bench) spoil(op string, times int, fault sandbox.Fault) {
	last := b.calls(op) + times
	b.sim.Faults.Inject(func(c sandbox.Call) sandbox.Fault {
		if c.Op == op && c.N <= last {
			return fault
		}
		return sandbox.Fault{}
	})
}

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

// wantError wants an error that holds text, and wraps kind if that is not nil.
func (b *bench) wantError(err, kind error, text string) {
	b.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		b.Errorf("got error %v, want %q and %v", err, text, kind)
	}
}

func (b *bench) readOrder() error {
	_, err := b.Order(b.Context(), order)
	return err
}

func parcel() feed.Parcel {
	return feed.Parcel{
		OrderNumber: order, TrackingNumber: "AB123456785GB", DespatchedAt: time.Now().Add(-time.Hour),
		Shipping: feed.Shipping{Code: "Other", Name: "Smith & Sons", Method: "Next Day"}, Items: []feed.Item{{ID: itemID, Quantity: 1}},
	}
}

func (b *bench) upload(parcels ...feed.Parcel) (documentID string) {
	b.Helper()
	documentID, _, err := b.Stage(b.Context(), parcels)
	b.must(err)
	return documentID
}

func (b *bench) sendFeed(parcels ...feed.Parcel) (feedID string) {
	b.Helper()
	feedID, err := b.CreateFeed(b.Context(), b.upload(parcels...))
	b.must(err)
	return feedID
}

func (b *bench) reportID(feedID string) string {
	b.Helper()
	f, err := b.Feed(b.Context(), feedID)
	b.must(err)
	return f.ReportID
}

func (b *bench) verdicts(reportID string, sent int) ([]feed.Verdict, error) {
	return b.Verdicts(b.Context(), market.Feed{ReportID: reportID}, sent)
}

func (b *bench) placeOrders(n int) {
	for i := range n {
		b.sim.Place(ordersim.Order{Number: fmt.Sprintf("204-0000000-%07d", i)})
	}
}
