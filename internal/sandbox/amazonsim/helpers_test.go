package amazonsim_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

const (
	order = "203-1234567-1234567"
	mug   = "00000000000021"
	xml   = "text/xml; charset=UTF-8"
)

// A caller speaks the wire protocol by hand, so that it can also speak it wrongly.
type caller struct {
	*testing.T
	*amazonsim.Server
	token string
}

// A reply has the fields of any answer that these tests read.
type reply struct {
	status                      int
	AccessToken                 string `json:"access_token"`
	FeedDocumentID, URL, FeedID string
	Feeds                       []struct{ FeedID string }
	Order                       struct {
		Fulfillment struct{ FulfillmentStatus ordersim.Status }
	}
}

// withMarketplace runs a test on virtual time, against a marketplace with one order for two mugs.
func withMarketplace(t *testing.T, settings amazonsim.Settings, test func(*caller)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		c := &caller{T: t, Server: amazonsim.New(settings)}
		c.Place(ordersim.Order{Number: order, Items: []ordersim.Item{{ID: mug, Quantity: 2}}})
		form := url.Values{
			"grant_type": {"refresh_token"}, "refresh_token": {amazonsim.RefreshToken},
			"client_id": {amazonsim.ClientID}, "client_secret": {amazonsim.ClientSecret},
		}
		c.token = c.send(http.MethodPost, amazonsim.TokenPath, "application/x-www-form-urlencoded", form.Encode()).AccessToken
		test(c)
	})
}

func (c *caller) send(method, target, contentType, body string) reply {
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	r.Header.Set("Content-Type", contentType)
	if contentType == "application/json" {
		r.Header.Set("X-Amz-Access-Token", c.token)
		r.Header.Set("X-Amz-Date", time.Now().UTC().Format("20060102T150405Z"))
		r.Header.Set("User-Agent", "test/1 (Language=Go)")
	}
	w := httptest.NewRecorder()
	c.ServeHTTP(w, r)
	got := reply{status: w.Code}
	text, _ := io.ReadAll(w.Body)
	_ = json.Unmarshal(text, &got) // not every answer is JSON
	return got
}

func (c *caller) get(target string) reply {
	return c.send(http.MethodGet, target, "application/json", "")
}

func (c *caller) newDocument() reply {
	return c.send(http.MethodPost, "/feeds/2021-06-30/documents", "application/json", `{"contentType": "`+xml+`"}`)
}

func (c *caller) submit(document string) {
	c.Helper()
	place := c.newDocument()
	c.send(http.MethodPut, place.URL, xml, document)
	created := c.send(http.MethodPost, "/feeds/2021-06-30/feeds", "application/json", fmt.Sprintf(
		`{"feedType": "POST_ORDER_FULFILLMENT_DATA", "marketplaceIds": [%q], "inputFeedDocumentId": %q}`, amazonsim.MarketplaceID, place.FeedDocumentID))
	if created.FeedID == "" {
		c.Fatalf("no feed was created: %q", c.Violations())
	}
}

// A box is one message of a feed. With no mugs it names no items.
type box struct {
	tracking string
	mugs     int
}

func envelope(boxes ...box) string {
	text := "<AmazonEnvelope><Header><DocumentVersion>1.01</DocumentVersion><MerchantIdentifier>" + amazonsim.SellerID +
		"</MerchantIdentifier></Header><MessageType>OrderFulfillment</MessageType>"
	for i, b := range boxes {
		text += fmt.Sprintf("<Message><MessageID>%d</MessageID><OrderFulfillment><AmazonOrderID>%s</AmazonOrderID><FulfillmentDate>%s</FulfillmentDate>"+
			"<FulfillmentData><CarrierCode>DPD</CarrierCode><ShipperTrackingNumber>%s</ShipperTrackingNumber></FulfillmentData>",
			i+1, order, time.Now().UTC().Format(time.RFC3339), b.tracking)
		if b.mugs > 0 {
			text += fmt.Sprintf("<Item><AmazonOrderItemCode>%s</AmazonOrderItemCode><Quantity>%d</Quantity></Item>", mug, b.mugs)
		}
		text += "</OrderFulfillment></Message>"
	}
	return text + "</AmazonEnvelope>"
}

// wantOrder checks the truth about the order, written as its status and its tracking numbers.
func (c *caller) wantOrder(want string) {
	c.Helper()
	o, _ := c.Order(order)
	got := string(o.Status)
	for _, p := range o.Packages {
		got += " " + p.TrackingNumber
	}
	if got != want {
		c.Errorf("the order is %q, want %q", got, want)
	}
}
