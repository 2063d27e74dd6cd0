package intake_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/internal/record"
)

const (
	accounts = `amazon: {seller_id: A1, client_id: x}
accounts:
  ebay: {kind: ebay, channels: ["eBay *"], client_id: x}
  bq: {kind: mirakl, channels: ["B&Q", "*Mirakl"], endpoint: "https://bq.example.com"}
  tesco: {kind: mirakl, channels: ["Mirakl*"], endpoint: "https://tesco.example.com"}
  shop: {kind: forward, channels: [Shopify], queue_url: "https://sqs.eu-west-2.amazonaws.com/123456789012/shop"}
`
	secondAmazon = "  amazon-us: {kind: amazon, seller_id: A2, marketplace_id: US, client_id: x}\n"
)

var routed = strings.NewReplacer("EBAY", "03-12345-67890", "BOX", `"carrier": "DPD", "tracking_number": "#A"`)

func spell(text string) string { return spelt.Replace(routed.Replace(text)) }

// checkRouting wants each body's records as "account number", its forward accounts after ">", and after a "!" part of its errors.
func checkRouting(t *testing.T, settings string, cases map[string]string) {
	t.Helper()
	checkRoutingBy(t, nil, settings, cases)
}

func checkRoutingBy(t *testing.T, books record.Books, settings string, cases map[string]string) {
	t.Helper()
	reader := configured(t, settings).Reader
	for body, want := range cases {
		reading := reader.Read(record.Message{Body: spell(body), SentAt: sentAt, Books: books})
		var got []string
		for _, r := range reading.Records {
			got = append(got, r.Account+" "+r.OrderNumber)
		}
		for _, name := range reading.Forward {
			got = append(got, ">"+name)
		}
		records, fault, _ := strings.Cut(spell(want), "!")
		err := errors.Join(reading.Errors...)
		if strings.Join(got, "; ") != strings.TrimSpace(records) || (err == nil) != (fault == "") || err != nil && !strings.Contains(err.Error(), fault) {
			t.Errorf("%s\n got %q (%v)\nwant %s", body, got, err, want)
		}
	}
}

func TestTheChannelPicksTheAccountAndFailingThatTheShape(t *testing.T) {
	checkRouting(t, accounts, map[string]string{
		`{BOX, "order": "1001-a", "channel": "b&q"}`:                                         "bq 1001-a",
		`{BOX, "order": 1001, "sales_channel": {"name": "TESCO"}}`:                           "tesco 1001",
		`{BOX, "order": "1001", "store": "Leeds", "marketplace": "eBay UK"}`:                 "ebay 1001",
		`{BOX, "order": "1001-A", "channel": "Mirakl", "store": "Tesco"}`:                    "tesco 1001-A",
		`{BOX, "order": "EBAY", "channel": "bq"}`:                                            "bq EBAY",
		`{BOX, "order": "# EBAY"}`:                                                           "ebay EBAY",
		`{BOX, "order": "1001", "ebay_order_id": "EBAY"}`:                                    "ebay EBAY",
		`{BOX, "order": "1001", "reference": "ORDER", "channel": "Amazon UK"}`:               "amazon ORDER",
		`{"order": "7-A", "channel": "bq", "packages": [{BOX, "store": "Leeds"}]}`:           "bq 7-A",
		`{"order": "7-A", "shipments": [{BOX, "channel": "bq"}, {BOX, "channel": "tesco"}]}`: "bq 7-A; tesco 7-A",
	})
	checkRouting(t, accounts+secondAmazon, map[string]string{
		`{USUAL, "channel": "AMAZON-US"}`: "amazon-us ORDER",
		`{USUAL, "channel": "Amazon"}`:    "amazon ORDER",
	})
	checkRouting(t, accounts+"message: {fields: {channel: sale.at, order_number: sale.id}}", map[string]string{
		`{BOX, "sale": {"at": "bq", "id": "7-A"}, "store": "tesco", "reference": "9"}`: "bq 7-A",
	})
	checkRouting(t, `accounts: {bq: {kind: mirakl, channels: "*", endpoint: "https://bq.example.com"}}`, map[string]string{`{BOX, "order": "7-A"}`: "bq 7-A"})
}

func TestAnAccountIsNeverGuessed(t *testing.T) {
	checkRouting(t, accounts, map[string]string{
		`{BOX, "order": "1001-A"}`:                                   "!message.fields.channel",
		`{BOX, "order": "1001-A", "channel": "Kingfisher"}`:          "!account's channels",
		`{BOX, "order": "1001-A", "channel": "Mirakl"}`:              "!accounts bq and tesco; change their channels",
		`{BOX, "order": "1001-A", "channel": "bq", "store": "eBay"}`: "!message.fields.channel",
		`{BOX, "order": "1001-A", "channel": "amazon"}`:              "!looks like 203-",
		`{BOX, "order": "EBAY", "channel": "amazon"}`:                "!form of the orders of the account ebay",
		`{USUAL, "channel": "eBay"}`:                                 "!form of the orders of the account amazon",
		`{USUAL, "source": "Shopify"}`:                               "!message.fields.channel",
		`{USUAL, "ebay_order_id": "EBAY"}`:                           "!they differ",
	})
	checkRouting(t, accounts+secondAmazon+"message: {keep: {event: shipped}}", map[string]string{
		`{USUAL}`:                          "!accounts amazon and amazon-us",
		`{USUAL, "event": "label.voided"}`: "!accounts amazon and amazon-us",
	})
}

func TestANumberWithNoShapeIsTakenOnlyIfNothingElseCouldBeIt(t *testing.T) {
	checkRouting(t, accounts, map[string]string{
		`{BOX, "channel": "bq", "order": "7-A", "reference": "Ann Smith"}`:               `!"order" and "reference" differ`,
		`{BOX, "channel": "bq", "order": "#7-A", "reference": "7-A"}`:                    "bq 7-A",
		`{BOX, "channel": "bq", "order": "7", "mirakl_order_id": "8-A"}`:                 "bq 8-A",
		`{BOX, "channel": "bq", "order": "7-A", "customer_id": 5, "ebay_order_id": "6"}`: "bq 7-A",
		`{BOX, "channel": "bq", "customer_id": 5}`:                                       "!no order number",
		`{BOX, "channel": "bq", "order": "7-A,8-A"}`:                                     "!comma",
		`{BOX, "channel": "bq", "order": "1.55E+13"}`:                                    "!ruined",
		`{BOX, "channel": "bq", "order": ".."}`:                                          "!not an order number",
		`{BOX, "channel": "bq", "order": "` + strings.Repeat("7", 101) + `"}`:            "!over 100 characters",
	})
}

func TestAForwardedEntryNeedsOnlyItsChannel(t *testing.T) {
	checkRouting(t, accounts+"message: {keep: {channel: amazon}}", map[string]string{
		`{"order_number": "#1001", "channel": "Shopify", "anything": [1, 2]}`:     ">shop",
		`{"channel": "shop", "order": {}, "status": "packed", "items": 3}`:        ">shop",
		`{USUAL, "channel": "Shopify"}`:                                           ">shop",
		`[{"store": "Shopify"}, {USUAL, "channel": "Amazon"}, {"store": "shop"}]`: "amazon ORDER; >shop",
	})
	reader := configured(t, accounts+`message: {fields: {channel: "attribute:Channel"}}`).Reader
	if r := reader.Read(record.Message{Body: "<order/>", Attributes: map[string]string{"Channel": "Shopify"}}); len(r.Errors) > 0 || !slices.Equal(r.Forward, []string{"shop"}) {
		t.Errorf("a body that is not JSON: %+v", r)
	}
	if r := reader.Read(record.Message{Body: spell(`{BOX, "order": "7-A"}`), Attributes: map[string]string{"Channel": "B&Q"}}); len(r.Records) != 1 || r.Records[0].Account != "bq" {
		t.Errorf("our own channel in the attribute: %+v", r)
	}
}

func TestKeepThatLeavesOutAnAccountsChannelIsCountedAndWarnedOf(t *testing.T) {
	r := configured(t, accounts+"message: {keep: {channel: amazon}}").Reader.Read(record.Message{SentAt: sentAt,
		Body: spell(`[{BOX, "order": "7-A", "channel": "B&Q"}, {BOX, "order": "9", "channel": "Etsy"}]`)})
	if len(r.Errors) > 0 || len(r.Records) != 2 || r.LeftOut != 1 || r.Records[0].Account != "bq" || r.Records[1].Account != "amazon" || r.Records[0].Left() || r.Records[1].Left() {
		t.Errorf("%+v", r)
	}
	if len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], "account bq is not sent") {
		t.Errorf("warnings: %q", r.Warnings)
	}
}

func TestAnotherMarketplacesErrorsAndWarningsDoNotSpeakOfAmazon(t *testing.T) {
	r := configured(t, accounts).Reader.Read(record.Message{SentAt: sentAt, Body: spell(`[{"order": "EBAY", "carrier": "Royal Mail Tracked 24"},
		{"order": "EBAY", "carrier": "Vans", "tracking": "` + strings.Repeat("1", 51) + `"}, {"order": "EBAY", "carrier": "Vans", "tracking": "#A"}]`)})
	if len(r.Errors) != 2 || len(r.Records) != 1 || strings.Contains(errors.Join(r.Errors...).Error()+strings.Join(r.Warnings, ""), "Amazon") {
		t.Errorf("%+v", r)
	}
}

func TestAmazonAloneReadsNoChannel(t *testing.T) {
	checkRouting(t, "", map[string]string{
		`{USUAL, "channel": "eBay", "store": "amazon"}`: "amazon ORDER",
		`{BOX, "ebay_order_id": "EBAY"}`:                "!there is no order number; give Amazon's",
	})
}

func TestATypedNumberIsTidiedAndCheckedForItsAccount(t *testing.T) {
	router := configured(t, accounts+secondAmazon).Rules.Router
	for typed, want := range map[string]string{"# ORDER": "amazon amazon-us", "EBAY": "ebay", "7-A": ""} {
		if got := strings.Join(router.ByShape(spell(typed)), " "); got != want {
			t.Errorf("%q fits %q", typed, got)
		}
	}
	for _, c := range [][3]string{{"amazon", "#ORDER ", "ORDER"}, {"bq", " 7-a\x1b", "7-a"}, {"bq", "7\n8", ""}, {"amazon", "7-A", ""}, {"shop", "7", ""}, {"none", "7", ""}} {
		if got, err := router.CheckNumber(c[0], spell(c[1])); got != spell(c[2]) || (err == nil) != (got != "") {
			t.Errorf("%q: %q, %v", c, got, err)
		}
	}
}

func TestTheReadingDigestFollowsTheAccounts(t *testing.T) {
	seen := map[string]bool{}
	for _, settings := range []string{"", accounts, accounts + secondAmazon, strings.Replace(accounts, "B&Q", "DIY", 1), strings.Replace(accounts, "tesco:", "asda:", 1)} {
		seen[configured(t, settings).ReadingDigest()] = true
	}
	if len(seen) != 5 || !seen[configured(t, "amazon: {seller_id: A1, client_id: x}").ReadingDigest()] {
		t.Errorf("digests: %v", seen)
	}
}

func TestTransparencyCodesAreReadWithTheirItems(t *testing.T) {
	tooMany := make([]string, record.MaxCodes+1)
	for i := range tooMany {
		tooMany[i] = "AZ:" + strconv.Itoa(i)
	}
	const mapped = "message: {fields: {sku: rows.*.code, transparency_codes: rows.*.serials}}"
	for _, c := range []struct{ settings, body, want string }{
		{"", `{USUAL, "transparency_code": "AZ:1"}`, "=AZ:1"},
		{"", `{USUAL, "sku": "MUG", "TransparencyCodes": "AZ:1, AZ:2;AZ:1"}`, "MUG=AZ:1 MUG=AZ:2"},
		{"", `{USUAL, "transparency_codes": ["AZ:1", "AZ:3"], "items": [{"sku": "MUG", "transparency_codes": ["AZ:1"]}, {"item_id": "7", "transparency_code": "AZ:2"},
			{"sku": "JUG", "quantity": 0, "transparency_code": "AZ:4"}]}`, "MUG=AZ:1 7=AZ:2 =AZ:3"},
		{"", `{USUAL, "cartons": [{"sku": "MUG", "transparency_code": "AZ:1"}, {"sku": "JUG", "transparency_code": "AZ:2"}]}`, "MUG=AZ:1 JUG=AZ:2"},
		{mapped, `{USUAL, "rows": [{"code": "MUG", "serials": ["AZ:1"]}, {"code": "JUG", "serials": "AZ:2"}]}`, "MUG=AZ:1 JUG=AZ:2"},
		{accounts, `{BOX, "order": "EBAY", "transparency_code": "AZ:1"}`, ""},
		{"", `{"order": "ORDER", "transparency_code": "AZ:1", "boxes": [{BOX, "sku": "MUG"}, {"carrier": "DPD", "tracking": "#B", "sku": "JUG"}]}`, "!which package"},
		{"", `{USUAL, "transparency_codes": [{"code": "AZ:1"}]}`, "!not text"},
		{"", `{USUAL, "transparency_code": 1.5e37}`, "!ruined"},
		{"", `{USUAL, "transparency_code": "` + strings.Repeat("A", 101) + `"}`, "!over 100 characters"},
		{"", `{USUAL, "transparency_codes": "` + strings.Join(tooMany, " ") + `"}`, "!over 1000"},
	} {
		reading := configured(t, c.settings).Reader.Read(record.Message{Body: spell(c.body), SentAt: sentAt})
		var got []string
		for _, r := range reading.Records {
			for _, code := range r.TransparencyCodes {
				got = append(got, code.ItemID+code.SKU+"="+code.Code)
			}
		}
		codes, fault, _ := strings.Cut(c.want, "!")
		if err := errors.Join(reading.Errors...); strings.Join(got, " ") != codes || (err == nil) != (fault == "") || err != nil && !strings.Contains(err.Error(), fault) {
			t.Errorf("%.200s\n got %q (%v)\nwant %s", c.body, got, err, c.want)
		}
	}
}
