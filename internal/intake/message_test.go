package intake_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/record"
)

var sentAt = time.Date(2025, 12, 3, 17, 0, 0, 0, time.UTC)

// spelt gives the short names of a case their full values.
var spelt = strings.NewReplacer("ORDER2", "203-7654321-7654321", "ORDER", "203-1234567-1234567", "#A", "15500000000001", "#B", "15500000000002", "#C", "15500000000003",
	"USUAL", `"order_number": "203-1234567-1234567", "carrier": "DPD", "tracking_number": "15500000000001"`)

func configured(t testing.TB, settings string) *config.Config {
	t.Helper()
	c, err := config.Parse([]byte("carriers: {Post: {name: Post, untracked: true}}\n"+settings), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// describe writes records as "#A 1 x MUG; #B void".
func describe(records []order.Record) string {
	var all []string
	for _, r := range records {
		words := []string{r.TrackingNumber, order.DescribeItems(r.Items)}
		for mark, is := range map[string]bool{"void": r.Void, "return": r.Return && !r.OtherChannel, "left out": r.OtherChannel,
			"with " + r.FirstBox: r.FirstBox != "", "for " + r.Replaces: r.Replaces != ""} {
			if is {
				words = append(words, mark)
			}
		}
		slices.Sort(words[2:])
		if r.Left() && r.Shipping.Code != "DPD" {
			words = append(words, "by "+r.Shipping.Code)
		}
		all = append(all, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return strings.Join(all, "; ")
}

// checkMessages wants each body's records, and after a "!" part of its errors.
func checkMessages(t *testing.T, settings string, cases map[string]string) {
	t.Helper()
	reader := configured(t, settings).Reader
	for body, want := range cases {
		reading := reader.Read(record.Message{Body: spelt.Replace(body), SentAt: sentAt})
		records, fault, _ := strings.Cut(spelt.Replace(want), "!")
		err := errors.Join(reading.Errors...)
		if got := describe(reading.Records); got != strings.TrimSpace(records) || (err == nil) != (fault == "") || err != nil && !strings.Contains(err.Error(), fault) {
			t.Errorf("%s\n got %s (%v)\nwant %s", body, got, err, spelt.Replace(want))
		}
	}
}

func TestWhatAMessageSaysOfLeavingIsUnderstoodOrGoesToAPerson(t *testing.T) {
	checkMessages(t, "", map[string]string{
		`{"order_id": "ORDER", "tracking": "#A", "voided": true}`:                            "#A void",
		`{USUAL, "void": {"reason": "damaged"}}`:                                             "#A void",
		`{USUAL, "status": {"code": "VOIDED"}}`:                                              "#A void",
		`{USUAL, "event": "label.voided", "items": 7}`:                                       "#A void",
		`{USUAL, "voided": false, "void": {}, "cancelled_at": null, "type": "Notification"}`: "#A",
		`{"order_id": "ORDER", "status": "cancelled"}`:                                       "!names no tracking number",
		`{USUAL, "status": "Cancellation requested"}`:                                        "!does not say whether",
		`{USUAL, "return_label": "https://example.com/r/1"}`:                                 "!message.ignore",
		`{USUAL, "status": "Packed"}`:                                                        "!message.keep",
		`{USUAL, "shipment_status": "S40", "status": "on_hold"}`:                             "!once it has left",
		`{USUAL, "is_shipped": "no"}`:                                                        "!once it has left",
		`{USUAL, "status": "S40"}`:                                                           "#A",
		`{USUAL, "status": "Already shipped"}`:                                               "#A",
		`{USUAL, "status": "Notified"}`:                                                      "#A",
		`{USUAL, "despatched_at": "2099-01-01"}`:                                             "#A",
		`{USUAL, "cancelled_at": {"Time": "0001-01-01T00:00:00Z", "Valid": false}}`:          "!message.ignore",
		`{USUAL, "void_label": "https://example.com/void/1"}`:                                "!message.ignore",
		`{USUAL, "void": {"at": null, "reason": ""}}`:                                        "#A",
		`{USUAL, "label": {"voided": true}}`:                                                 "#A void",
		`{USUAL, "label": {"status": "void"}}`:                                               "#A void",
		`{USUAL, "label": {"status": "created"}}`:                                            "#A",
		`{USUAL, "event": "order.packed"}`:                                                   "!message.keep",
		`{USUAL, "state": "pending"}`:                                                        "!message.keep",
		`{USUAL, "on_hold": true}`:                                                           "!once it has left",
		`{USUAL, "status": "Not manifested"}`:                                                "!once it has left",
		`{USUAL, "partial": true}`:                                                           "!no items are named",
	})
	checkMessages(t, "message: {keep: {event: order.packed}}", map[string]string{`{USUAL, "event": "order.packed"}`: "#A"})
	checkMessages(t, "message: {ignore: [status, Line Items, goods]}", map[string]string{
		`{USUAL, "status": "pending", "line_items": [{"title": "Mug"}], "goods": [{"sku": "A"}]}`: "#A",
	})
}

func TestWhatAMessageSaysOfItsContentsIsUnderstoodOrGoesToAPerson(t *testing.T) {
	checkMessages(t, "", map[string]string{
		`{USUAL, "lines": [{"sku": "MUG", "quantity": 3, "quantity_shipped": 1}]}`:                        "#A 1 x MUG",
		`{USUAL, "line_items": {"sku": "MUG", "qty": 1}}`:                                                 "#A 1 x MUG",
		`{USUAL, "shipment": {"items": [{"sku": "MUG", "qty": 1}]}}`:                                      "#A 1 x MUG",
		`{USUAL, "items": [{"sku": "MUG", "qty": 1}, {"sku": "JUG", "qty": 0}]}`:                          "#A 1 x MUG",
		`{USUAL, "items": [{"sku": "MUG", "qty": 1}, {"sku": "JUG", "qty": 1, "status": "backordered"}]}`: "#A 1 x MUG",
		`{USUAL, "lines": 3, "contents": "crockery", "parcels": 2, "quantity": 1}`:                        "#A",
		`{USUAL, "items": [{"sku": "MUG", "qty": 0}]}`:                                                    "!none of the items",
		`{USUAL, "items": [{"sku": "MUG", "qty_in_box": 1}]}`:                                             "!message.fields.quantity",
		`{USUAL, "items": [{"sku": "MUG", "ordered": 3, "shipped": 2}]}`:                                  "!message.fields.quantity",
		`{USUAL, "items": [{"sku": "MUG", "quantity": 3, "shipped": 1}]}`:                                 "!message.fields.quantity",
		`{USUAL, "items": [{"sku": "MUG", "quantity": 1, "shipped": 1}, {"sku": "JUG", "shipped": 0}]}`:   "#A 1 x MUG",
		`{USUAL, "items": [{"sku": "MUG", "count": 1}]}`:                                                  "!message.fields.quantity",
		`{USUAL, "items": [{"sku": "MUG", "status": "part shipped"}]}`:                                    "!has no quantity",
		`{USUAL, "items": [{"sku": "MUG", "qty": 1}, {"sku": "JUG", "qty": 1, "backordered": true}]}`:     "#A 1 x MUG",
		`{USUAL, "item": {"sku": "MUG", "qty": 1}}`:                                                       "#A 1 x MUG",
		`{USUAL, "goods": {"sku": "MUG", "qty": 1}}`:                                                      "!message.fields.items",
		`{USUAL, "goods": [{"code": "MUG", "qty": 1}]}`:                                                   "!message.fields.items",
		`{USUAL, "line_items": "MUG x 1"}`:                                                                "!is not a list",
		`{USUAL, "productCode": "P", "packaging": {"sku": "BOX"}, "line_items": "2"}`:                     "#A",
		`{USUAL, "goods": [{"sku": "MUG", "qty": 1}]}`:                                                    "!message.fields.items",
		`{USUAL, "line_items": [{"id": 7, "title": "Mug"}]}`:                                              "!message.ignore",
	})
	checkMessages(t, "message: {keep: {status: packed}, fields: {order_number: data.ref, tracking_number: data.barcode, quantity: shipped}}", map[string]string{
		`{USUAL, "status": "packed", "items": [{"sku": "MUG", "shipped": 2, "qty_short": 1, "status": "Packed"}]}`: "#A 2 x MUG",
		`{"carrier": "DPD", "data": {"ref": "ORDER", "barcode": "#A", "sku": "MUG", "quantity": 1}}`:               "#A 1 x MUG",
	})
}

func TestEachPackageIsAParcelWithTheFieldsAroundIt(t *testing.T) {
	const order = `"order_id": "ORDER", "carrier": "DPD"`
	checkMessages(t, "", map[string]string{
		`{` + order + `, "parcels": [{"tracking": "#A"}, {"tracking": "#B", "carrier": "UPS", "reference": "box 2"}]}`:         "#A; #B by UPS",
		`{` + order + `, "shipments": [{"packages": [{"tracking": "#A", "sku": "MUG"}, {"tracking": "#B", "void": true}]}]}`:   "#A MUG; #B void",
		`{` + order + `, "voided": true, "packages": [{"tracking": "#A"}, {"tracking": "#B"}]}`:                                "#A void; #B void",
		`{` + order + `, "items": [{"sku": "MUG", "qty": 1}], "packages": [{"tracking": "#A"}, {"tracking": "#B"}]}`:           "#A 1 x MUG; #B 1 x MUG with #A",
		`{` + order + `, "sku": "MUG", "tracking": ["#A", "#B"]}`:                                                              "#A MUG; #B MUG with #A",
		`{` + order + `, "replaces": "#C", "packages": [{"tracking": "#A"}, {"tracking": "#B"}]}`:                              "#A for #C; #B",
		`{` + order + `, "packages": [{"tracking": "#A"}, {"barcode": "#B"}]}`:                                                 "#A !has no tracking number",
		`{` + order + `, "parcel": {"kg": 2}, "shipment": {"tracking": "#A"}}`:                                                 "#A",
		`{USUAL, "packages": [{"kg": 2, "parcel_number": 1}, {"kg": 3, "type": "box", "parcel_number": 2}]}`:                   "#A",
		`{USUAL, "packages": [{"tracking": "#B"}, {"tracking": "#C"}]}`:                                                        "#A; #B; #C",
		`{USUAL, "packages": [{"tracking": "#B", "sku": "MUG"}]}`:                                                              "#B MUG",
		`{"carrier": "DPD", "shipments": [{"order_id": "ORDER", "tracking": "#A"}, {"order_id": "ORDER2", "tracking": "#B"}]}`: "#A; #B",
	})
}

func TestPackagesNeitherHideTheirParcelNorConfirmWhatStayed(t *testing.T) {
	const order, mug = `"order_id": "ORDER", "carrier": "DPD"`, `"items": [{"sku": "MUG", "qty": 1}]`
	checkMessages(t, "", map[string]string{
		`{USUAL, "shipments": [{"tracking": "#B", "voided": true, ` + mug + `}]}`:                                          "#A; #B 1 x MUG void",
		`{USUAL, "parcels": [{"parcel_number": "P000123456", ` + mug + `}, {"parcel_number": "P000123457", ` + mug + `}]}`: "#A 2 x MUG",
		`{` + order + `, "consignment": "#A", "parcels": [{"parcel_number": "#B", ` + mug + `}]}`:                          "#B 1 x MUG",
		`{` + order + `, "shipments": [{"tracking": "#A"}, {"tracking": "#B", "status": "pending"}]}`:                      "!give each package its own items",
		`{` + order + `, "shipments": [{"tracking": "#A", ` + mug + `}, {"status": "pending"}]}`:                           "#A 1 x MUG !once it has left",
		`{` + order + `, ` + mug + `, "fulfillment_status": "partial", "fulfillments": [{"tracking": "#A"}]}`:              "!nothing says which part left",
		`{` + order + `, ` + mug + `, "status": "partial", "packages": [{"tracking": "#A"}]}`:                              "#A 1 x MUG",
	})
	checkMessages(t, "message: {keep: {type: shipment, status: S40}, fields: {order_number: reference, item_id: id}}", map[string]string{
		`{USUAL, "type": "shipment", "parcel": {"type": "box"}}`:                                                                          "#A",
		`{USUAL, "status": "S40", "parcels": [{"status": "S10"}]}`:                                                                        "!message.keep",
		`{"reference": "ORDER", "carrier": "DPD", "parcels": [{"tracking": "#A", "status": "S40"}, {"tracking": "#B", "status": "S10"}]}`: "#B left out !its own items",
		`{USUAL, "parcels": [{"status": "S10"}]}`:                                                                                         "#A left out",
		`{"reference": "ORDER", "carrier": "DPD", "tracking": "#A", ` + mug + `, "parcels": [{"reference": "box 1", "id": 7}]}`:           "#A 1 x MUG",
	})
}

func TestOneEntryMakesOnlySoManyBoxesOfAnOrder(t *testing.T) {
	var packages []string
	for i := range 1500 {
		packages = append(packages, fmt.Sprintf(`{"tracking": "1550%010d"}`, i))
	}
	body := spelt.Replace(`{"order_id": "ORDER", "carrier": "DPD", "packages": [` + strings.Join(packages, ",") + `]}`)
	reading := configured(t, "").Reader.Read(record.Message{Body: body, SentAt: sentAt})
	if len(reading.Records) != 1000 || len(reading.Errors) != 1 || !strings.Contains(reading.Errors[0].Error(), "over 1000 boxes") {
		t.Errorf("%d records, and errors %v", len(reading.Records), reading.Errors)
	}
}

func TestTheFirstShapeWithAnOrderNumberReadsAMessage(t *testing.T) {
	const shipment = `{"shipment": {"ref": "ORDER", "courier": "DPD", `
	checkMessages(t, `message:
  keep: {channel: ["Amazon*", web]}
  fields: {tracking_number: barcodes.*}
  shapes:
    - fields: {order_number: shipment.ref, tracking_number: shipment.boxes.*.barcode, carrier: shipment.courier}
    - fields: {order_number: batch.*.ref, tracking_number: batch.*.labels.*.no, carrier: batch.*.labels.*.by, sku: batch.*.labels.*.has.*.code}
    - fields: {order_number: Ref, tracking_number: Label, carrier: Via}
      keep: {Status: [Packed, "GONE*"]}`, map[string]string{
		shipment + `"boxes": [{"barcode": "#A", "items": [{"sku": "MUG"}]}, {"barcode": "#B", "is_return": true}]}}`: "#A MUG; #B return",
		shipment + `"voided": true, "boxes": [{"barcode": "#A"}]}}`:                                                  "#A void",
		shipment + `"boxes": [{"barcode": "#A"}, {"kg": 2}]}}`:                                                       "#A !has no tracking number",
		shipment + `"boxes": []}}`: "!has no tracking number",
		`{"batch": [{"ref": "ORDER", "labels": [{"no": "#A", "by": "UPS", "has": [{"code": "MUG", "qty": 2}]}]}, {"ref": "ORDER2", "labels": [{"no": "#B", "by": "DPD"}]}]}`: "#A 2 x MUG by UPS; #B",

		`{"Ref": "ORDER", "Label": "#A", "Via": "DPD", "Status": "packed"}`:                         "#A",
		`{"Ref": "ORDER", "Label": "#A", "Via": "DPD", "Status": "Picking"}`:                        "#A left out",
		`{"Ref": "ORDER", "Label": "#A", "Via": "DPD", "Status": "Voided"}`:                         "#A void",
		`{"Ref": "ORDER", "Label": "#A", "Via": "DPD", "Status": "Gone out", "channel": "eBay"}`:    "#A left out",
		`{"order_id": "ORDER", "carrier": "DPD", "barcodes": ["#A", "#B"], "channel": "AMAZON UK"}`: "#A; #B",
		`{USUAL, "channel": ["prime", "Web"]}`:                                                      "#A",
		`{USUAL, "channel": "Not Amazon", "items": 3}`:                                              "#A left out",
	})
}

func TestALeftOutRecordCanBeSentLaterOnlyIfItIsSound(t *testing.T) {
	reader := configured(t, "message: {keep: {channel: amazon}}").Reader
	for extra, sound := range map[string]bool{`"sku": "MUG"`: true, `"items": [{}]`: false, `"status": "part shipped"`: false, `"status": "packed"`: false} {
		r := reader.Read(record.Message{Body: spelt.Replace(`{USUAL, "channel": "Amazon UK", ` + extra + `}`), SentAt: sentAt})
		if r.LeftOut != 1 || r.Kept != 0 || (r.Records[0].Shipping.Code != "") != sound {
			t.Errorf("%s: %+v", extra, r)
		}
	}
}

func TestOnlyATimeThatTheMessageStatesTellsUntrackedPostApart(t *testing.T) {
	reader := configured(t, "").Reader
	for extra, want := range map[string]string{`"x": 1`: "", `"ship_date": "2025-12-03"`: "2025-12-03", `"shipped_at": "2025-12-03T17:05:00+01:00"`: "2025-12-03 16:05:00"} {
		r := reader.Read(record.Message{Body: spelt.Replace(`{"order_id": "ORDER", "carrier": "Post", ` + extra + `}`), SentAt: sentAt})
		if len(r.Records) != 1 || r.Records[0].StatedTime != want {
			t.Errorf("%s: %+v", extra, r)
		}
	}
}

func FuzzMessage(f *testing.F) {
	for _, seed := range []string{`[{USUAL, "items": [{"sku": "A", "qty": 1}], "status": {"code": "x"}}]`, `{USUAL, "packages": [{"tracking": ["#B", "#C"], "void": {}}]}`,
		`{"shipment": {"ref": "ORDER", "boxes": [{"barcode": "#A", "carrier": "DPD", "shipped_at": "3/12/25 4pm"}]}, "channel": ["amazon"]}`} {
		f.Add(spelt.Replace(seed))
	}
	c := configured(f, "message: {keep: {channel: amazon}, shapes: [{fields: {order_number: shipment.ref, tracking_number: shipment.boxes.*.barcode, sku: a.*.b}}]}")
	f.Fuzz(func(t *testing.T, body string) {
		reading := c.Reader.Read(record.Message{Body: body, SentAt: sentAt, Explain: true})
		if len(reading.Records)+len(reading.Errors) == 0 {
			t.Error("the message gives neither a record nor an error")
		}
		for _, r := range reading.Records {
			again, _, err := c.Rules.Carriers.Resolve(r.Parcel)
			if r.Left() && (err != nil || again.TrackingNumber != r.TrackingNumber || !feed.IsOrderNumber(r.OrderNumber) || strings.ContainsAny(r.TrackingNumber, " ,;\n")) {
				t.Errorf("%+v is not fit to send: %v", r, err)
			}
		}
	})
}
