package feed_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
)

func TestEveryFieldOfAMessageIsRead(t *testing.T) {
	reading := newReader(t, nil, nil).Read(`{`+usual+`, "service": "Tracked 24", "warehouse": "Leeds", "replaces": "RB123456785GB",
		"despatched_at": "2026-07-03T15:30:00Z", "buyer": {"name": "passed over"},
		"items": [{"sku": "MUG-1", "quantity": 2}, {"item_id": 12345678901234, "qty": "3.0"}, {"sku": "PEN"}]}`, nil, sentAt)
	want := feed.Parcel{
		OrderNumber: order, Carrier: "Royal Mail", Service: "Tracked 24", TrackingNumber: tracking,
		DespatchedAt: sentAt.Add(-time.Hour), Warehouse: "Leeds", Replaces: "RB123456785GB",
		Items:    []feed.Item{{SKU: "MUG-1", Quantity: 2}, {ID: "12345678901234", Quantity: 3}, {SKU: "PEN"}},
		Shipping: feed.Shipping{Code: "Royal Mail", Method: "Tracked 24"},
	}
	if got := onlyParcel(t, reading); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	wantWarning(t, reading.Warnings, "")
}

func TestUsualShapesNeedNoConfiguration(t *testing.T) {
	for name, body := range map[string]string{
		"synonyms":                    `{"order_id": "203-1234567-1234567", "courier": "Royal Mail", "tracking": "AB123456785GB"}`,
		"any case, _ or -":            `{"AmazonOrderId": "203-1234567-1234567", "CARRIER": "royal mail", "Tracking-Number": "AB123456785GB"}`,
		"a list of one":               `[{` + usual + `}]`,
		"a byte order mark":           "\uFEFF\r\n{" + usual + "}\r\n",
		"escapes":                     `{"order\u005fnumber": "203-1234567-1234567", "note": "\"}]\\", "carrier": "Royal\u0020Mail", "tracking": "AB123456785GB"}`,
		"pasted text":                 `{"order_id": " 203–1234567–1234567\u200b", "carrier": "Royal\u00a0Mail", "tracking": "ab 1234-5678 5 gb"}`,
		"the shop's own number too":   `{"order_number": 1001, "channel_reference": "203-1234567-1234567", "carrier": "RM", "tracking": "AB123456785GB"}`,
		"a carrier's name and code":   `{` + usual + `, "carrier_code": "RM"}`,
		"Other beside a name":         `{"order_id": "203-1234567-1234567", "carrier": "Other", "carrier_name": "Royal Mail", "tracking": "AB123456785GB"}`,
		"a link beside the number":    `{` + usual + `, "tracking": "https://example.com/AB123456785GB"}`,
		"the number again, in a list": `{` + usual + `, "tracking_numbers": ["AB 1234 5678 5GB"]}`,
		"nulls and empty values":      `{` + usual + `, "items": [], "order_items": null, "service": "", "replaces": "N/A", "shipped_at": false}`,
		"a flag that it left":         `{` + usual + `, "dispatched": true}`,
	} {
		t.Run(name, func(t *testing.T) {
			reading := newReader(t, nil, nil).Read(body, nil, sentAt)
			p := onlyParcel(t, reading)
			if p.OrderNumber != order || p.Shipping.Code != "Royal Mail" || p.TrackingNumber != tracking ||
				!p.DespatchedAt.Equal(sentAt) || p.Replaces != "" || len(p.Items) != 0 {
				t.Errorf("got %+v", p)
			}
			wantWarning(t, reading.Warnings, "")
		})
	}
}

func TestATrackingNumberSentAsANumberKeepsEveryDigit(t *testing.T) {
	for _, digits := range []string{"9007199254740993", "9400111899223197428490123456789"} {
		body := `{"order_id": "` + order + `", "carrier": "USPS", "tracking":` + digits + `}`
		if got := onlyParcel(t, newReader(t, nil, nil).Read(body, nil, sentAt)).TrackingNumber; got != digits {
			t.Errorf("got %s, want %s", got, digits)
		}
	}
}

func TestAnUnreadableMessageSaysWhyAndConfirmsNothing(t *testing.T) {
	const untracked = `"order_id": "` + order + `", "carrier": "DPD"`
	for body, want := range map[string]string{
		" ":                      "is empty",
		"[]":                     "empty list",
		"<parcel/>":              "not JSON",
		"{" + usual:              "not JSON",
		"{" + usual + "}{}":      "not JSON",
		`"{\"order_id\": 1}"`:    "encoded only once",
		"null":                   "must be a JSON object",
		"{}":                     "no order number",
		`{"order_id": "#1001"}`:  `"#1001" is not an Amazon order number`,
		`{"order": {"id": "1"}}`: "message.fields.order_number",

		`{"order_id": "` + order + `", "tracking": "1"}`:         "has no carrier",
		`{` + untracked + `}`:                                    "has no tracking number",
		`{` + untracked + `, "tracking": 1.5501e13}`:             "may have lost digits",
		`{` + untracked + `, "tracking": ["1", "2"]}`:            "one tracking number or several",
		`{` + usual + `, "order_number": "203-7654321-7654321"}`: "send one",
		`{` + usual + `, "tracking": "RB123456785GB"}`:           "send one",
		`{` + usual + `, "courier": "DPD"}`:                      "send one",
		`{` + usual + `, "despatched": false}`:                   "once it has left",
		`{` + usual + `, "items": 2}`:                            "not a list",
		`{` + usual + `, "items": [{"title": "Mug"}]}`:           "has neither",
		`{` + usual + `, "items": [{"sku": "A", "qty": 0}]}`:     "none of the items",
		`{` + usual + `, "items": [{"sku": "A", "qty": 1.5}]}`:   "not a whole number",
		`{` + usual + `, "items": [{"sku": "A", "qty": "NaN"}]}`: "not a whole number",

		`{` + usual + `, "items": [{"sku": "A"}], "order_items": [{"sku": "B"}]}`: "given twice",
	} {
		reading := newReader(t, nil, nil).Read(body, nil, sentAt)
		if len(reading.Parcels) != 0 || len(reading.Errors) != 1 {
			t.Errorf("%s: got %+v, want one error", body, reading)
		}
		wantError(t, errors.Join(reading.Errors...), want)
	}
}

func TestAListsGoodEntriesSurviveItsBadOnes(t *testing.T) {
	reading := newReader(t, nil, nil).Read(`[{`+usual+`}, 7, {"order_id": "203-0000000-0000003", "carrier": "DPD"},
		{"order_id": "203-0000000-0000004", "carrier": "RM 2nd"}]`, nil, sentAt)
	if len(reading.Parcels) != 2 || reading.Parcels[1].OrderNumber != "203-0000000-0000004" || len(reading.Errors) != 2 {
		t.Fatalf("got %+v", reading)
	}
	wantError(t, reading.Errors[0], "entry 2: ")
	wantError(t, reading.Errors[1], "entry 3: order 203-0000000-0000003 has no tracking number")
}

func TestAMessageHasLimits(t *testing.T) {
	reader := newReader(t, nil, nil)
	nested := func(levels int) string {
		return `{` + usual + `, "x": ` + strings.Repeat("[", levels-1) + strings.Repeat("]", levels-1) + `}`
	}
	items := func(n int) string {
		return `{` + usual + `, "items": [` + strings.Repeat(`{"sku": "A"},`, n-1) + `{"sku": "A"}]}`
	}
	onlyParcel(t, reader.Read(nested(32), nil, sentAt))
	onlyParcel(t, reader.Read(items(1000), nil, sentAt))
	wantError(t, errors.Join(reader.Read(nested(33), nil, sentAt).Errors...), "more than 32 levels")
	wantError(t, errors.Join(reader.Read(strings.Repeat("[", 1<<20), nil, sentAt).Errors...), "more than 32 levels")
	wantError(t, errors.Join(reader.Read(items(1001), nil, sentAt).Errors...), "over 1000 lines")

	reading := reader.Read("["+strings.Repeat("0,", 1500)+"{"+usual+"}]", nil, sentAt)
	if len(reading.Parcels) != 1 || len(reading.Errors) != 1001 {
		t.Fatalf("got %d parcels and %d errors, want 1 and 1001", len(reading.Parcels), len(reading.Errors))
	}
	wantError(t, reading.Errors[1000], "500 more entries")
}

func TestFieldsMapAnyOtherShape(t *testing.T) {
	reader := newReader(t, map[string]string{
		"order_number": "order.reference", "carrier": "attribute:Courier", "TrackingNumber": "labels.0.bar_code",
		"warehouse": "service", "items": "order.lines", "sku": "product.code", "quantity": "packed",
	}, nil)
	p := onlyParcel(t, reader.Read(`{"order_id": "203-0000000-0000009", "service": "Leeds", "labels": [{"BarCode": "AB123456785GB"}],
		"Order": {"Reference": "203-1234567-1234567", "lines": [{"product": {"code": "MUG"}, "packed": 2, "qty": 5}]}}`,
		map[string]string{"courier": "RM"}, sentAt))
	if p.OrderNumber != order || p.Shipping.Code != "Royal Mail" || p.TrackingNumber != tracking || p.Warehouse != "Leeds" ||
		p.Service != "" || !reflect.DeepEqual(p.Items, []feed.Item{{SKU: "MUG", Quantity: 2}}) {
		t.Errorf("got %+v", p)
	}
	// Someone can still send a message by hand, under the fields' own names.
	if p := onlyParcel(t, reader.Read("{"+usual+"}", nil, sentAt)); p.TrackingNumber != tracking {
		t.Errorf("got %+v", p)
	}
}

func TestKeepSetsOtherChannelsAside(t *testing.T) {
	reader := newReader(t, nil, map[string]string{"sale.channel": "amazon"})
	for _, c := range []struct {
		body                 string
		ours, others, errors int
		warning              string
	}{
		{body: `{` + usual + `, "sale": {"channel": " AMAZON "}}`, ours: 1},
		{body: `{` + usual + `, "sale": {"channel": "eBay"}}`, others: 1},
		{body: `{"order_id": "#1001", "items": 3, "sale.channel": "Shop"}`, others: 1},
		{body: `{` + usual + `}`, ours: 1, warning: "check message.keep"},
		{body: `{"order_id": "#1001"}`, errors: 1},
		{body: `{` + usual + `, "sale": {"channel": "eBay", "Channel": "Amazon"}}`, errors: 1},
	} {
		r := reader.Read(c.body, nil, sentAt)
		if len(r.Parcels) != c.ours || len(r.OtherChannel) != c.others || len(r.Errors) != c.errors {
			t.Errorf("%s: got %+v", c.body, r)
		}
		wantWarning(t, r.Warnings, c.warning)
	}
}

func TestAWrongMappingIsRefusedBeforeAnyMessage(t *testing.T) {
	for want, c := range map[string]struct{ fields, keep map[string]string }{
		"is not a field":         {fields: map[string]string{"ordre": "id"}},
		"names no place":         {fields: map[string]string{"carrier": "a..b"}},
		"mapped twice":           {fields: map[string]string{"carrier": "a", "Carrier": "b"}},
		"cannot come from an at": {fields: map[string]string{"items": "attribute:Items"}},
		"no value to keep":       {keep: map[string]string{"channel": " "}},
	} {
		_, err := feed.NewReader(newCarriers(t, nil), c.fields, c.keep, nil)
		wantError(t, err, want)
	}
}

func TestAParcelIsKnownByItsNumberOrElseItsItems(t *testing.T) {
	a, b := feed.Item{SKU: "A", Quantity: 1}, feed.Item{SKU: "B", Quantity: 1}
	groups := [][]feed.Parcel{
		{{TrackingNumber: tracking}, {TrackingNumber: "ab 1234-5678 5gb", Items: []feed.Item{a}}},
		{{Items: []feed.Item{a, b}}, {Items: []feed.Item{b, a}}},
		{{Items: []feed.Item{a}}},
		{{}},
		{{TrackingNumber: "untracked:"}},
	}
	seen := map[string]bool{}
	for _, same := range groups {
		identity := same[0].Identity()
		if seen[identity] || identity != same[len(same)-1].Identity() {
			t.Errorf("%+v do not have one identity of their own", same)
		}
		seen[identity] = true
	}
}

func TestVoidsAndReturnsAreNotParcels(t *testing.T) {
	r := newReader(t, nil, nil).Read(`[{`+usual+`, "voided": true}, {`+usual+`, "is_return_label": true}, {"order_id": "`+order+`", "voided": true}]`, nil, sentAt)
	if len(r.Parcels) != 0 || len(r.Voided) != 1 || r.Voided[0].TrackingNumber != tracking || len(r.Returns) != 1 || len(r.Errors) != 1 {
		t.Errorf("got %+v", r)
	}
}

func BenchmarkMessages(b *testing.B) {
	reader, bodies := newReader(b, nil, nil), make([]string, 10_000)
	for i := range bodies {
		bodies[i] = fmt.Sprintf(`{"order_number": "203-1234567-%07d", "carrier": "DPD", "service": "Next Day", "tracking_number": "1550990%07[1]d", `+
			`"despatched_at": "2026-07-03T15:30:00Z", "warehouse": "Leeds", "weight": 2, "items": [{"sku": "MUG-%[1]d", "quantity": 1}]}`, i)
	}
	b.ReportAllocs()
	for b.Loop() {
		for _, body := range bodies {
			if r := reader.Read(body, nil, sentAt); len(r.Parcels) != 1 {
				b.Fatal(r.Errors)
			}
		}
	}
}
