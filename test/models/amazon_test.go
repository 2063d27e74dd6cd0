//go:build models

package models

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/amazon"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/markettest"
)

const amazonOrders, amazonFeeds = "amazon/openapi/orders_2026-01-01.json", "amazon/openapi/feeds_2021-06-30.json"

func amazonVendor() vendor {
	return vendor{
		name: "Amazon", subjects: []markettest.Subject{markettest.Amazon(nil)}, tour: tourAmazon,
		load: func(t *testing.T) *checker {
			c := &checker{}
			for _, name := range []string{amazonOrders, amazonFeeds, "amazon/openapi/ordersV0.json", "amazon/openapi/reports_2021-06-30.json"} {
				c.models = append(c.models, loadModel(t, name, "", enforceProseEnums))
			}
			return c
		},
		plants: []plant{
			{"shippingMethod", "shipingMethod", "confirmShipment request: unknown field .packageDetail.shipingMethod"},
			{"latestDateTime", "latestDatetime", "getOrder reply 200: unknown field .order.fulfillment.shipByWindow.latestDatetime"},
			{"includedData", "includeData", "getOrder request: unknown parameter includeData"},
			{`"packageReferenceId":"1"`, `"packageReferenceId":1`, "packageReferenceId: value must be a string"},
			{"UNSHIPPED", "UNSENT", "fulfillmentStatus: value is not one of the allowed values"},
			{"shipmentConfirmation", "shippingConfirmation", "is in no model"},
		},
	}
}

func tourAmazon(t *testing.T, watch markettest.Watch) {
	const germany = "A1PA6795UKMFR9"
	subject := markettest.Amazon(func(o *amazon.Options) {
		o.OtherMarketplaces, o.ShipFrom = []string{germany}, map[string]feed.ShipFrom{"Lille": {SupplySourceID: "source-1"}}
	})
	markettest.Play(t, subject, watch, func(s *markettest.Scene) {
		o := s.Place(ordersim.Order{Marketplace: germany, CancellationRequested: true, Items: []ordersim.Item{{Transparency: true}}})
		box := markettest.Shipment(o, 1)
		box.Marketplace, box.Parcel.Warehouse = germany, "Lille"
		box.Parcel.TransparencyCodes = []feed.TransparencyCode{{ItemID: o.Items[0].ID, Code: "SN1234567"}}
		s.Must(s.Market.Confirm(s.Context(), box))
		s.Sim.ReplaceLabel(o.Number, "15509999999999")
		s.Place(ordersim.Order{ShipPlus: true, Quirks: ordersim.Quirks{HideCounts: true, HideMarketplace: true}})
		s.Read(s.Place(ordersim.Order{FulfilledByAmazon: true}))
		if page, err := s.Market.Search(s.Context(), market.Search{UpdatedAfter: o.Created}); err != nil || len(page.Orders) != 2 {
			s.Errorf("found %+v, %v", page, err)
		}
	})
	markettest.Play(t, subject, watch, func(s *markettest.Scene) {
		query := market.Search{UpdatedAfter: time.Now()}
		for range 2 { // An empty search is repeated with no list of marketplaces.
			page, err := s.Market.Search(s.Context(), query)
			s.Must(err)
			query.Token = page.Next
		}
		reporter, sim := s.Market.(market.Reporter), s.Sim.Handler.(*amazonsim.Server)
		for _, status := range []amazonsim.FeedStatus{amazonsim.InQueue, amazonsim.InProgress, amazonsim.Done, amazonsim.Fatal, amazonsim.FeedCancelled} {
			sim.Change(func(settings *amazonsim.Settings) {
				settings.ReportOutcome = func(int) amazonsim.ReportOutcome { return amazonsim.ReportOutcome{Status: status} }
			})
			id, err := reporter.AskReport(s.Context(), query.UpdatedAfter)
			s.Must(err)
			if ready, err := reporter.ReadReport(s.Context(), id, func(feed.Order) error { return nil }); ready != (status == amazonsim.Done) {
				s.Errorf("a report that is %s: ready is %t, with %v", status, ready, err)
			}
		}
	})
	markettest.Play(t, subject, watch, func(s *markettest.Scene) {
		batcher, sim := s.Market.(market.Batcher), s.Sim.Handler.(*amazonsim.Server)
		done, err := batcher.Feed(s.Context(), sendFeed(s))
		s.Must(err)
		_, err = batcher.Verdicts(s.Context(), done, 1)
		s.Must(err)
		if err := batcher.CancelFeed(s.Context(), done.ID); err == nil {
			s.Error("a feed that had ended was cancelled")
		}
		sim.Change(func(settings *amazonsim.Settings) { settings.Stuck = amazonsim.InQueue })
		for range 100 { // With the first, they fill more than a page.
			s.Must(batcher.CancelFeed(s.Context(), sendFeed(s)))
		}
		if feeds, err := batcher.FeedsSince(s.Context(), done.Created); err != nil || len(feeds) != 101 {
			s.Errorf("listed %d feeds, %v", len(feeds), err)
		}
	})
}

func sendFeed(s *markettest.Scene) (feedID string) {
	batcher := s.Market.(market.Batcher)
	documentID, _, err := batcher.Stage(s.Context(), []feed.Parcel{markettest.Shipment(s.Place(ordersim.Order{}), 1).Parcel})
	s.Must(err)
	feedID, err = batcher.CreateFeed(s.Context(), documentID)
	s.Must(err)
	return feedID
}

// sandboxReplies returns the canned replies that a model holds for a GET with status 200.
func sandboxReplies(t *testing.T, file, path string) (replies []json.RawMessage) {
	type reply struct {
		Sandbox struct {
			Static []struct{ Response json.RawMessage }
		} `json:"x-amzn-api-sandbox"`
	}
	type item struct {
		Get struct{ Responses map[string]reply }
	}
	for _, canned := range decode[struct{ Paths map[string]item }](t, readFile(t, file)).Paths[path].Get.Responses["200"].Sandbox.Static {
		replies = append(replies, canned.Response)
	}
	return replies
}

func TestAmazonsOwnExamplesAreRead(t *testing.T) {
	searches, reads := sandboxReplies(t, amazonOrders, "/orders/2026-01-01/orders"), sandboxReplies(t, amazonOrders, "/orders/2026-01-01/orders/{orderId}")
	if len(searches) < 3 || len(reads) < 3 {
		t.Fatalf("the model has %d searches and %d reads, want three of each", len(searches), len(reads))
	}
	for i, want := range []string{
		"250-1234567-8901234 SHIPPED A1VC38T7YXB528 by 2024-12-25T23:59:59Z by Amazon " +
			"25012345678901:ECHO-DOT-4-JP-CHARCOAL:0/1 Transparency 25012345678902:FIRE-TV-4K-MAX-JP:0/2",
		"202-7654321-1098765 SHIPPED A1F83G8C2ARO7P by 2024-12-25T23:59:59Z 20276543210987:ECHO-DOT-4-UK-CHARCOAL-SINGLE:0/1 [15501234567890123456]",
		"171-2345678-9012345 UNSHIPPED A2Q3Y263D00KWC by 2024-12-24T23:59:59Z 17123456789012:DELL-I15-BR-001:1/1",
	} {
		replay(t, markettest.Amazon(nil), []recording{{http.MethodGet, "/orders", http.StatusOK, searches[i]}}, func(s *markettest.Scene) { wantFound(s, want) })
	}
	for i, want := range []string{
		"171-9876543-2109876 UNSHIPPED A2Q3Y263D00KWC by 2024-12-27T23:59:59Z 17198765432109:ECHO-DOT-4-BR-PRETO:1/1",
		"028-1234567-8901234 SHIPPED A33AVAJ2PDY3EV by 2025-03-17T23:59:59Z 02812345678901:FIRE-HD10-TR-BLK:0/2",
		"114-9876543-1234567 UNSHIPPED ATVPDKIKX0DER 11498765431234:ECHO-POP-US-BLK:1/1",
	} {
		replay(t, markettest.Amazon(nil), []recording{{http.MethodGet, "", http.StatusOK, reads[i]}}, func(s *markettest.Scene) { wantRead(s, want) })
	}
	cancelled := sandboxReplies(t, amazonFeeds, "/feeds/2021-06-30/feeds/{feedId}")[0]
	replay(t, markettest.Amazon(nil), []recording{{http.MethodGet, "/FeedId1", http.StatusOK, cancelled}}, func(s *markettest.Scene) {
		got, err := s.Market.(market.Batcher).Feed(s.Context(), "FeedId1")
		if at := time.Date(2024, 3, 11, 13, 16, 24, 630e6, time.UTC); err != nil || got.Status != market.Cancelled || !got.Created.Equal(at) || !got.Ended.Equal(at) {
			s.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestTheOrderReportIsReadByAmazonsOwnColumns(t *testing.T) {
	first, _, _ := strings.Cut(string(readFile(t, "amazon/order-report-columns.tsv")), "\n")
	columns := strings.Fields(first)[1:] // The report's type comes first.
	values := map[string]string{
		"amazon-order-id": "203-1234567-1234567", "purchase-date": "2026-01-02T03:04:05+00:00", "last-updated-date": "2026-01-02T03:04:05+00:00",
		"order-status": "Pending", "item-status": "Unshipped", "fulfillment-channel": "Merchant", "sales-channel": "Amazon.co.uk",
		"order-item-id": "21", "sku": "MUG", "quantity": "2", "ship-city": amazonsim.BuyerTown,
	}
	var row []string
	for _, name := range columns {
		row = append(row, values[name])
	}
	replay(t, markettest.Amazon(nil), []recording{
		{http.MethodGet, "/reports/1", http.StatusOK, []byte(`{"reportId": "1", "processingStatus": "DONE", "reportDocumentId": "2"}`)},
		{http.MethodGet, "/documents/2", http.StatusOK, []byte(`{"reportDocumentId": "2", "url": "` + markettest.Endpoint + `/report"}`)},
		{http.MethodGet, "/report", http.StatusOK, []byte(strings.Join(columns, "\t") + "\r\n" + strings.Join(row, "\t") + "\r\n")},
	}, func(s *markettest.Scene) {
		var found []feed.Order
		_, err := s.Market.(market.Reporter).ReadReport(s.Context(), "1", func(o feed.Order) error { found = append(found, o); return nil })
		if got := describe(found); got != "203-1234567-1234567 UNSHIPPED A1F83G8C2ARO7P 21:MUG:2/2" {
			s.Errorf("got %q, %v", got, err)
		}
	})
}

func TestAmazonsProcessingReportsAreJudged(t *testing.T) {
	// Each message has a letter: accepted, warned, refused, or unknown because the report proves nothing.
	for name, want := range map[string]string{
		"real-success.xml":                            "a",
		"real-5000-warning-listing-feed.xml":          "w",
		"real-18021-quantity.xml":                     "r",
		"real-18028-order-not-found.xml":              "r",
		"real-18028-partial-3-of-4.xml":               "rrar",
		"real-6024-listing-feed.xml":                  "rrrrarr",
		"rebuilt-25-invalid-item.xml":                 "r",
		"rebuilt-50001-envelope-maxint-id.xml":        "u",
		"rebuilt-flatfile-90012.txt":                  "u",
		"rebuilt-json-listings-4002001.json":          "u",
		"synthetic-5001-message-id-0.xml":             "u",
		"synthetic-errors-counted-but-not-listed.xml": "uuu",
	} {
		replay(t, markettest.Amazon(nil), []recording{
			{http.MethodGet, "/documents/1", http.StatusOK, []byte(`{"feedDocumentId": "1", "url": "` + markettest.Endpoint + `/report"}`)},
			{http.MethodGet, "/report", http.StatusOK, readFile(t, "amazon/reports/"+name)},
		}, func(s *markettest.Scene) {
			verdicts, err := s.Market.(market.Batcher).Verdicts(s.Context(), market.Feed{ReportID: "1"}, len(want))
			got := ""
			if errors.Is(err, market.ErrUnsoundReport) {
				got = strings.Repeat("u", len(want))
			}
			for _, v := range verdicts {
				switch {
				case !v.Accepted:
					got += "r"
				case v.Reason != "":
					got += "w"
				default:
					got += "a"
				}
			}
			if got != want {
				s.Errorf("%s: got %q and %v, want %q", name, got, err, want)
			}
		})
	}
}
