package amazonsim_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

func TestASecondMessageOverwritesOrSplitsAsAmazonsDoes(t *testing.T) {
	fatalAfterOne := func(int) amazonsim.Outcome { return amazonsim.Outcome{Status: amazonsim.Fatal, After: 1} }
	for name, c := range map[string]struct {
		settings amazonsim.Settings
		boxes    []box
		want     string
	}{
		"without items it overwrites": {boxes: []box{{"A", 0}, {"B", 0}}, want: "SHIPPED B"},
		"or is refused":               {amazonsim.Settings{RefuseRepeats: true}, []box{{"A", 0}, {"B", 0}}, "SHIPPED A"},
		"with items it splits":        {boxes: []box{{"A", 1}, {"B", 1}}, want: "SHIPPED A B"},
		"it takes the remainder":      {boxes: []box{{"A", 1}, {"B", 0}}, want: "SHIPPED A B"},
		"but no more than remains":    {boxes: []box{{"A", 1}, {"B", 2}}, want: "PARTIALLY_SHIPPED A"},
		"a fatal feed applies a part": {amazonsim.Settings{Outcome: fatalAfterOne}, []box{{"A", 1}, {"B", 1}}, "PARTIALLY_SHIPPED A"},
	} {
		t.Run(name, func(t *testing.T) {
			withMarketplace(t, c.settings, func(m *caller) {
				m.submit(envelope(c.boxes...))
				m.wantOrder(c.want)
			})
		})
	}
}

func TestRepeatingAReferenceEditsItsPackage(t *testing.T) {
	withMarketplace(t, amazonsim.Settings{}, func(m *caller) {
		for _, step := range []struct{ reference, tracking, want string }{
			{"1", "A", "PARTIALLY_SHIPPED A"}, {"1", "B", "PARTIALLY_SHIPPED B"}, {"2", "C", "SHIPPED B C"}, {"3", "D", "SHIPPED B C"},
		} {
			m.send(http.MethodPost, "/orders/v0/orders/"+order+"/shipmentConfirmation", "application/json", fmt.Sprintf(
				`{"marketplaceId": %q, "packageDetail": {"packageReferenceId": %q, "carrierCode": "DPD", "trackingNumber": %q,
				"shipDate": %q, "orderItems": [{"orderItemId": %q, "quantity": 1}]}}`,
				amazonsim.MarketplaceID, step.reference, step.tracking, time.Now().Format(time.RFC3339), mug))
			m.wantOrder(step.want)
		}
	})
}

func TestAFeedThatAmazonWouldRejectConfirmsNothing(t *testing.T) {
	for name, c := range map[string]struct {
		old, spoilt string
		violation   bool
	}{
		"a carrier in the wrong case": {">DPD<", ">dpd<", false},
		"Other without a name":        {">DPD<", ">Other<", false},
		"a date in the future":        {">2000-", ">2001-", false},
		"a date before the order":     {">2000-", ">1999-", false},
		"a date with no zone":         {"Z</Ful", "</Ful", true},
		"no carrier":                  {"<CarrierCode>DPD</CarrierCode>", "", true},
		"elements out of order":       {"</FulfillmentData>", "<CarrierName>X</CarrierName></FulfillmentData>", true},
		"a long tracking number":      {">A<", ">" + strings.Repeat("A", 51) + "<", true},
		"a short item id":             {mug, "21", true},
		"a repeated message id":       {"<MessageID>2", "<MessageID>1", true},
		"another seller":              {amazonsim.SellerID, "A2OTHER", true},
		"a document cut short":        {"</AmazonEnvelope>", "", true},
	} {
		t.Run(name, func(t *testing.T) {
			withMarketplace(t, amazonsim.Settings{}, func(m *caller) {
				m.submit(strings.ReplaceAll(envelope(box{"A", 1}, box{"A", 1}), c.old, c.spoilt))
				m.wantOrder("UNSHIPPED")
				if got := m.Violations(); (len(got) > 0) != c.violation {
					m.Errorf("got violations %q", got)
				}
			})
		})
	}
}

func TestFeedsTakeTheirTurnAndAreStampedWithWhenTheyLanded(t *testing.T) {
	withMarketplace(t, amazonsim.Settings{QueueTime: time.Minute, ProcessTime: 10 * time.Minute}, func(m *caller) {
		began := time.Now()
		m.submit(envelope(box{"A", 1}))
		m.submit(envelope(box{"B", 1}))
		time.Sleep(5 * time.Hour)
		if o, _ := m.Order(order); o.ShippedAt.Sub(began) != 21*time.Minute {
			m.Errorf("shipped after %s, want 21m", o.ShippedAt.Sub(began))
		}
	})
}

func TestAStuckFeedLandsNoSoonerThanItIsFreed(t *testing.T) {
	withMarketplace(t, amazonsim.Settings{Stuck: amazonsim.InProgress}, func(m *caller) {
		m.submit(envelope(box{"A", 0}))
		time.Sleep(5 * time.Hour)
		m.wantOrder("UNSHIPPED")
		m.Change(func(s *amazonsim.Settings) { s.Stuck = "" })
		if o, _ := m.Order(order); !o.ShippedAt.Equal(time.Now()) {
			m.Errorf("shipped at %s, want now", o.ShippedAt)
		}
	})
}

func TestTheAPILagsBehindTheTruth(t *testing.T) {
	withMarketplace(t, amazonsim.Settings{OrderLag: time.Minute, ListLag: time.Minute}, func(m *caller) {
		m.submit(envelope(box{"A", 0}))
		m.wantOrder("SHIPPED A")
		for listed, want := range []ordersim.Status{ordersim.Unshipped, ordersim.Shipped} {
			shown := m.get("/orders/2026-01-01/orders/" + order + "?includedData=FULFILLMENT").Order.Fulfillment.FulfillmentStatus
			feeds := m.get("/feeds/2021-06-30/feeds?feedTypes=POST_ORDER_FULFILLMENT_DATA").Feeds
			if shown != want || len(feeds) != listed {
				m.Errorf("got %s and %d feeds, want %s and %d", shown, len(feeds), want, listed)
			}
			time.Sleep(time.Minute)
		}
	})
}

func TestAnOrderCanForgetAConfirmationThatWasAccepted(t *testing.T) {
	withMarketplace(t, amazonsim.Settings{}, func(m *caller) {
		m.SetQuirks(order, ordersim.Quirks{Forget: 1})
		m.submit(envelope(box{"A", 0}))
		m.wantOrder("UNSHIPPED")
		m.submit(envelope(box{"A", 0}))
		m.wantOrder("SHIPPED A")
	})
}

func TestASignedURLHoldsToItsContentTypeAndItsFiveMinutes(t *testing.T) {
	withMarketplace(t, amazonsim.Settings{}, func(m *caller) {
		signed := m.newDocument().URL
		statuses := []int{
			m.send(http.MethodPut, signed, strings.ToLower(xml), "x").status,
			m.send(http.MethodPut, signed, xml, "x").status,
		}
		time.Sleep(5*time.Minute + time.Second)
		if got := fmt.Sprint(append(statuses, m.send(http.MethodPut, signed, xml, "x").status)); got != "[403 200 403]" {
			m.Errorf("got %s", got)
		}
	})
}

func TestCallsPastTheBurstAreThrottledAndTokensExpire(t *testing.T) {
	withMarketplace(t, amazonsim.Settings{}, func(m *caller) {
		const search = "/orders/2026-01-01/orders?createdAfter=1999-01-01T00:00:00Z"
		for range 25 {
			m.get(search)
		}
		if n := m.Throttled(); n != 5 {
			m.Errorf("%d calls were throttled, want 5", n)
		}
		time.Sleep(time.Hour)
		if status := m.get(search).status; status != http.StatusForbidden {
			m.Errorf("an expired token got %d", status)
		}
	})
}
