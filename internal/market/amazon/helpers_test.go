package amazon_test

import (
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/amazon"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/adaptertest"
)

const (
	order  = "203-1234567-1234567"
	itemID = "00000000000021"
)

// A bench is a client and a marketplace that holds one unshipped order.
type bench struct {
	*adaptertest.Fixture
	*amazon.Client
	sim *amazonsim.Server

	secret         string
	secretsErr     error
	wantViolations int
}

// onBench runs a test on virtual time, and fails it if the client sent anything that Amazon would not take.
func onBench(t *testing.T, test func(*bench)) {
	t.Helper()
	onBenchWith(t, func(*amazon.Options) {}, test)
}

func onBenchWith(t *testing.T, configure func(*amazon.Options), test func(*bench)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		b := &bench{sim: amazonsim.New(amazonsim.Settings{}), secret: amazonsim.ClientSecret}
		b.Fixture = adaptertest.New(t, b.sim, &b.sim.Faults, amazonsim.ClientSecret, amazonsim.RefreshToken)
		b.sim.Place(ordersim.Order{Number: order, Items: []ordersim.Item{{ID: itemID}}})
		options := amazon.Options{
			SellerID: amazonsim.SellerID, MarketplaceID: amazonsim.MarketplaceID, ClientID: amazonsim.ClientID,
			Endpoint: "https://api.invalid", TokenURL: "https://token.invalid" + amazonsim.TokenPath,
			Secrets: func() (string, string, error) { return b.secret, amazonsim.RefreshToken, b.secretsErr },
			HTTP:    &http.Client{Transport: b}, Log: b.Logger,
		}
		configure(&options)
		var err error
		b.Client, err = amazon.New(options)
		b.Must(err)
		test(b)
		if violations := b.sim.Violations(); len(violations) != b.wantViolations {
			t.Errorf("the client broke the protocol %d times, want %d: %q", len(violations), b.wantViolations, violations)
		}
	})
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
	b.Must(err)
	return documentID
}

func (b *bench) sendFeed(parcels ...feed.Parcel) (feedID string) {
	b.Helper()
	feedID, err := b.CreateFeed(b.Context(), b.upload(parcels...))
	b.Must(err)
	return feedID
}

func (b *bench) reportID(feedID string) string {
	b.Helper()
	f, err := b.Feed(b.Context(), feedID)
	b.Must(err)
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
