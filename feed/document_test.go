package feed_test

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/despatchfeed/despatch/feed"
)

type sentMessage struct {
	ID       int    `xml:"MessageID"`
	Order    string `xml:"OrderFulfillment>AmazonOrderID"`
	Code     string `xml:"OrderFulfillment>FulfillmentData>CarrierCode"`
	Name     string `xml:"OrderFulfillment>FulfillmentData>CarrierName"`
	Method   string `xml:"OrderFulfillment>FulfillmentData>ShippingMethod"`
	Tracking string `xml:"OrderFulfillment>FulfillmentData>ShipperTrackingNumber"`
}

// checkSurvivesXML writes a parcel and reads it back.
func checkSurvivesXML(t *testing.T, p feed.Parcel) {
	t.Helper()
	p.Items = nil
	document, _, err := feed.Document("SELLER", []feed.Parcel{p})
	var envelope struct{ Message []sentMessage }
	if err := errors.Join(err, xml.Unmarshal(document, &envelope)); err != nil {
		t.Fatal(err)
	}
	want := sentMessage{1, p.OrderNumber, p.Shipping.Code, p.Shipping.Name, p.Shipping.Method, p.TrackingNumber}
	if !slices.Equal(envelope.Message, []sentMessage{want}) {
		t.Errorf("got %+v, want %+v", envelope.Message, want)
	}
	for _, text := range []string{want.Code, want.Name, want.Method, want.Tracking} {
		if utf8.RuneCountInString(text) > 50 {
			t.Errorf("%q is too long for Amazon's schema", text)
		}
	}
	if want.Method == "" || (want.Code == "Other") != (want.Name != "") {
		t.Errorf("%+v needs a method, and a name only with Other", want)
	}
}

func checkPrintable(t *testing.T, text string) {
	t.Helper()
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf) }) {
		t.Errorf("%q is not safe to show", text)
	}
}

func TestADocumentFollowsAmazonsOrderOfElements(t *testing.T) {
	document, taken, err := feed.Document("SELLER", []feed.Parcel{
		{OrderNumber: order, DespatchedAt: sentAt.In(time.FixedZone("", 3600)), Shipping: feed.Shipping{Code: "Royal Mail", Method: "2nd Class"}},
		{
			OrderNumber: order, DespatchedAt: sentAt, TrackingNumber: "007", Shipping: feed.Shipping{Code: "Other", Name: "A & B", Method: "Van"},
			Items: []feed.Item{{ID: "00000000000021", SKU: "MUG", Quantity: 2}, {ID: "00000000000022"}},
		},
	})
	const want = `<?xml version="1.0" encoding="UTF-8"?>
<AmazonEnvelope xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="amzn-envelope.xsd">
<Header><DocumentVersion>1.01</DocumentVersion><MerchantIdentifier>SELLER</MerchantIdentifier></Header>
<MessageType>OrderFulfillment</MessageType>
<Message><MessageID>1</MessageID><OrderFulfillment><AmazonOrderID>203-1234567-1234567</AmazonOrderID>
	<FulfillmentDate>2026-07-03T16:30:00Z</FulfillmentDate>
	<FulfillmentData><CarrierCode>Royal Mail</CarrierCode><ShippingMethod>2nd Class</ShippingMethod></FulfillmentData>
	</OrderFulfillment></Message>
<Message><MessageID>2</MessageID><OrderFulfillment><AmazonOrderID>203-1234567-1234567</AmazonOrderID>
	<FulfillmentDate>2026-07-03T16:30:00Z</FulfillmentDate>
	<FulfillmentData><CarrierCode>Other</CarrierCode><CarrierName>A &amp; B</CarrierName><ShippingMethod>Van</ShippingMethod>
	<ShipperTrackingNumber>007</ShipperTrackingNumber></FulfillmentData>
	<Item><AmazonOrderItemCode>00000000000021</AmazonOrderItemCode><Quantity>2</Quantity></Item>
	<Item><AmazonOrderItemCode>00000000000022</AmazonOrderItemCode></Item>
	</OrderFulfillment></Message>
</AmazonEnvelope>
`
	if err != nil || taken != 2 || string(document) != strings.ReplaceAll(want, "\n\t", "") {
		t.Errorf("got %d, %v and\n%s", taken, err, document)
	}
}

func TestHostileTextStaysText(t *testing.T) {
	for _, text := range []string{
		`</CarrierName><Item>`, `]]><!--`, `&amp;&#0;`, `'; DROP TABLE parcel; --`,
		"a\x1b[2J\x00\r\nb", "a\u202eb\uffff", strings.Repeat("&", 50),
	} {
		body, _ := json.Marshal(map[string]string{"order_id": order, "carrier": text, "service": text, "tracking": tracking})
		reading := newReader(t, nil, nil).Read(string(body), nil, sentAt)
		// No reader takes such a number, but a program may put it in a parcel itself.
		p := onlyParcel(t, reading)
		p.TrackingNumber = "1" + text[1:]
		p, _, err := newCarriers(t, nil).Resolve(p)
		if err != nil {
			t.Fatal(err)
		}
		checkSurvivesXML(t, p)
		checkPrintable(t, p.Carrier+p.Service+p.TrackingNumber+strings.Join(reading.Warnings, ""))
	}
}

func TestOnlyPastTenMillionBytesIsThereASecondDocument(t *testing.T) {
	parcels := make([]feed.Parcel, 30_000)
	for i := range parcels {
		parcels[i] = feed.Parcel{
			OrderNumber: fmt.Sprintf("203-0000000-%07d", i), TrackingNumber: tracking, DespatchedAt: sentAt,
			Shipping: feed.Shipping{Code: "Royal Mail", Method: "Royal Mail Tracked 48"},
		}
	}
	first, taken, err := feed.Document("SELLER", parcels)
	if room := 10_000_000 - len(first); err != nil || room < 0 || room > 500 {
		t.Fatalf("got %d bytes, %v; want just under 10,000,000", len(first), err)
	}
	text := string(first)
	if strings.Count(text, "<Message>") != taken || !strings.Contains(text, parcels[taken-1].OrderNumber) || !strings.HasSuffix(text, "</AmazonEnvelope>\n") {
		t.Errorf("the document does not hold the first %d parcels", taken)
	}
	second, rest, err := feed.Document("SELLER", parcels[taken:])
	var envelope struct{ Message []sentMessage }
	if err := errors.Join(err, xml.Unmarshal(second, &envelope)); err != nil {
		t.Fatal(err)
	}
	if m := envelope.Message[0]; taken+rest != len(parcels) || m.ID != 1 || m.Order != parcels[taken].OrderNumber {
		t.Errorf("the second document has %d parcels after %d, and begins %+v", rest, taken, m)
	}
}

func TestAParcelThatIsNotReadyIsNotWritten(t *testing.T) {
	ready := feed.Parcel{OrderNumber: order, DespatchedAt: sentAt, Shipping: feed.Shipping{Code: "DPD"}}
	for want, spoil := range map[string]func(*feed.Parcel){
		"not an Amazon order number": func(p *feed.Parcel) { p.OrderNumber = "1001" },
		"not been resolved":          func(p *feed.Parcel) { p.Shipping = feed.Shipping{} },
		"no despatch time":           func(p *feed.Parcel) { p.DespatchedAt = time.Time{} },
		"no order item id":           func(p *feed.Parcel) { p.Items = []feed.Item{{SKU: "MUG"}} },
	} {
		p := ready
		spoil(&p)
		_, _, err := feed.Document("SELLER", []feed.Parcel{ready, p})
		wantError(t, err, want)
	}
	_, _, err := feed.Document("SELLER", nil)
	wantError(t, err, "at least one parcel")
	_, _, err = feed.Document(" ", []feed.Parcel{ready})
	wantError(t, err, "seller id")
}

// FuzzMessage holds that any body gets an answer, and that any parcel read from one can be sent as it is.
func FuzzMessage(f *testing.F) {
	f.Add(`{` + usual + `, "despatched_at": "03/07/2026 16:05", "items": [{"sku": "A", "qty": 2}], "replaces": 1}`)
	f.Add(`[{"order": {"ref": "` + order + `"}, "courier": "RM 2nd", "channel": "amazon"}, {"channel": "ebay"}, "\"]", null]`)
	f.Add(`{"order_number": "` + order + `", "carrier": "A & B (DPD)", "service": "é", "tracking_numbers": [12345678901234567890]}`)
	f.Add(`{"order_number": "` + order + `", "carrier": "Van", "tracking": "a-1 <b>"}`)
	reader := newReader(f, map[string]string{"order_number": "order.ref"}, map[string]string{"channel": "amazon"})
	carriers := newCarriers(f, map[string]feed.CarrierRule{"RM 2nd": {Untracked: true}})
	f.Fuzz(func(t *testing.T, body string) {
		r := reader.Read(body, nil, sentAt)
		if len(r.Parcels)+len(r.OtherChannel)+len(r.Errors) == 0 {
			t.Error("the message vanished")
		}
		checkPrintable(t, fmt.Sprint(r.Parcels, r.OtherChannel, r.Warnings, r.Errors))
		for _, p := range r.Parcels {
			checkSurvivesXML(t, p)
			if again, _, err := carriers.Resolve(p); err != nil || !reflect.DeepEqual(again, p) {
				t.Errorf("resolving %+v again gave %+v, %v", p, again, err)
			}
		}
	})
}
