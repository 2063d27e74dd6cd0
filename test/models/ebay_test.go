//go:build models

package models

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/markettest"
)

func ebayVendor() vendor {
	return vendor{
		name: "eBay", subjects: markettest.EbaySubjects(), tour: tourEbay,
		load: func(t *testing.T) *checker {
			m := loadModel(t, "ebay/sell_fulfillment_v1_oas3.json", "/sell/fulfillment/v1", mendEbay)
			// The model describes an error, but does not say that failures carry a list of them.
			list := openapi3.NewArraySchema().WithItems(m.Components.Schemas["Error"].Value)
			return &checker{models: []model{m}, errorBody: openapi3.NewObjectSchema().WithProperty("errors", list).NewRef()}
		},
		plants: []plant{
			{"shippingCarrierCode", "carrierCode", "createShippingFulfillment request: unknown field .carrierCode"},
			{"shipmentTrackingNumber", "shippingTrackingNumber", "getShippingFulfillments reply 200: unknown field .fulfillments[].shippingTrackingNumber"},
			{"shipByDate", "shipBy", "unknown field .orders[].lineItems[].lineItemFulfillmentInstructions.shipBy"},
			{"orderIds", "orderIDs", "getOrders request: unknown parameter orderIDs"},
		},
	}
}

// mendEbay adds a field that real orders have.
func mendEbay(doc *openapi3.T) {
	doc.Components.Schemas["Order"].Value.WithProperty("legacyOrderId", openapi3.NewStringSchema())
}

func tourEbay(t *testing.T, watch markettest.Watch) {
	subject := markettest.Ebay("eBay", ebaysim.Settings{UnknownID: ebaysim.UnknownWarns, HideQuantities: true})
	markettest.Play(t, subject, watch, func(s *markettest.Scene) {
		refunded := s.Place(ordersim.Order{CancellationRequested: true, Quirks: ordersim.Quirks{Unsearchable: true}})
		s.Sim.Handler.(*ebaysim.Server).SetDetails(refunded.Number, ebaysim.Details{Payment: "FULLY_REFUNDED", Instructions: "DIGITAL"})
		found, err := s.Market.Orders(s.Context(), []string{refunded.Number, subject.Number(99)})
		if err != nil || len(found) != 2 || found[0].Status != feed.Cancelled || found[1].Status != feed.NotFound {
			s.Errorf("read %+v, %v", found, err)
		}
		readAndConfirm(s)
	})
	// The client asks getOrder only for an order that getOrders has left out.
	markettest.Play(t, subject, func(t *testing.T, simulator http.RoundTripper) http.RoundTripper {
		return watch(t, roundTripper(func(r *http.Request) (*http.Response, error) {
			r = r.Clone(r.Context())
			r.URL.RawQuery = strings.Replace(r.URL.RawQuery, subject.Number(1)+"%2C", "", 1)
			return simulator.RoundTrip(r)
		}))
	}, func(s *markettest.Scene) {
		found, err := s.Market.Orders(s.Context(), []string{s.Place(ordersim.Order{}).Number, s.Place(ordersim.Order{}).Number})
		if err != nil || len(found) != 2 || found[0].Status != feed.Unshipped {
			s.Errorf("read %+v, %v", found, err)
		}
	})
}

func TestEbaysRealOrdersAreRead(t *testing.T) {
	subject := markettest.EbaySubjects()[0]
	const fulfilled = "18-00000-00001 SHIPPED by 2021-06-21T21:59:59Z 10000000000001:SKU-1:0/1 10000000000002:SKU-2:0/1 []"
	page := readFile(t, "ebay/real-getOrders-fulfilled-untracked.json")
	replay(t, subject, []recording{{http.MethodGet, "/order", http.StatusOK, page}}, func(s *markettest.Scene) {
		wantRead(s, fulfilled)
		wantFound(s, fulfilled)
	})

	order := readFile(t, "ebay/real-getOrder-not-started.json")
	replay(t, subject, []recording{{http.MethodGet, "/03-00000-00002", http.StatusOK, order}}, func(s *markettest.Scene) {
		wantRead(s, "03-00000-00002 UNSHIPPED by 2026-06-23T04:59:59Z 10000000000003:SKU-3:1/1")
	})

	// No real list of fulfilments is known. This one was written from the model, for that order once it has left.
	replay(t, subject, []recording{
		{http.MethodGet, "/03-00000-00002", http.StatusOK, []byte(strings.ReplaceAll(string(order), "NOT_STARTED", "FULFILLED"))},
		{http.MethodGet, "/shipping_fulfillment", http.StatusOK, readFile(t, "ebay/synthetic-getShippingFulfillments.json")},
	}, func(s *markettest.Scene) {
		wantRead(s, "03-00000-00002 SHIPPED by 2026-06-23T04:59:59Z 10000000000003:SKU-3:0/1 [AB123456785GB]")
	})
}

// A quotedError is a failure as somebody has reported it.
type quotedError struct {
	Call   string
	Status int
	Body   json.RawMessage
}

func TestEbaysQuotedErrorsAreToldApart(t *testing.T) {
	bodies := map[int][]byte{}
	for _, quoted := range decode[[]quotedError](t, readFile(t, "ebay/quoted-errors.json")) {
		bodies[quoted.Status] = quoted.Body
	}
	const confirmation = "/shipping_fulfillment"
	for _, c := range []struct {
		recording
		kind error // nil if the outcome is unknown
		text string
	}{
		{recording{http.MethodPost, confirmation, 500, bodies[500]}, nil, "30500: System error"},
		{recording{http.MethodPost, confirmation, 401, bodies[401]}, market.ErrCredentials, "Invalid access token"},
		{recording{http.MethodPost, confirmation, 429, bodies[429]}, market.ErrRateLimited, "limit has been reached"},
		{recording{http.MethodPost, confirmation, 200, bodies[429]}, market.ErrRateLimited, "limit has been reached"},
		{recording{http.MethodPost, ebaysim.TokenPath, 400, bodies[400]}, market.ErrCredentials, "consent again"},
	} {
		replay(t, markettest.EbaySubjects()[0], []recording{c.recording}, func(s *markettest.Scene) {
			err := s.Market.Confirm(s.Context(), markettest.Shipment(s.Place(ordersim.Order{}), 1))
			if err == nil || !strings.Contains(err.Error(), c.text) || errors.Is(err, market.ErrNotApplied) != (c.kind != nil) || c.kind != nil && !errors.Is(err, c.kind) {
				s.Errorf("status %d gave %v, want %v and %q", c.status, err, c.kind, c.text)
			}
		})
	}
	replay(t, markettest.EbaySubjects()[0], []recording{{http.MethodGet, "/order", http.StatusOK, bodies[429]}}, func(s *markettest.Scene) {
		if page, err := s.Market.Search(s.Context(), market.Search{UpdatedAfter: time.Now().Add(-time.Hour)}); !errors.Is(err, market.ErrRateLimited) {
			s.Errorf("a spent quota with status 200 gave %+v, %v", page, err)
		}
	})
}
