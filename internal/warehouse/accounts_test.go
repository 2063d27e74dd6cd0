package warehouse

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/internal/config"
)

const accounts = `amazon: {seller_id: A1, client_id: x}
accounts:
  ebay: {kind: ebay, client_id: x}
  bq: {kind: mirakl, channels: ["B&Q"], endpoint: "https://bq.example.com"}
  tesco: {kind: mirakl, endpoint: "https://tesco.example.com"}
  shop: {kind: forward, channels: [Shopify], queue_url: "https://sqs.eu-west-2.amazonaws.com/123456789012/shop"}
`

// checkAccounts reads a day's file. It wants the start of a line for each parcel, then each void, then each bad row.
func checkAccounts(t *testing.T, keys, contents string, want ...string) {
	t.Helper()
	dir := t.TempDir()
	save(t, dir, "2025-12-03.csv", contents, evening)
	c := must(config.Parse([]byte(accounts+`warehouse: [{file: "{date}.csv", `+keys+"}]"), dir))
	rows, err := New(c.Warehouse[0], c.Rules, nil).Read(t.Context(), day, 0, nil)
	var got []string
	for _, p := range rows.Records {
		got = append(got, fmt.Sprintf("%s %s %v %v", p.Account, p.OrderNumber, p.Items, p.TransparencyCodes))
	}
	for _, void := range rows.Voids {
		got = append(got, "void "+void.Account+" "+void.OrderNumber)
	}
	for _, bad := range rows.Bad {
		got = append(got, fmt.Sprintf("line %d %s:%s %s", bad.Line, bad.Account, bad.OrderNumber, bad.Reason))
	}
	if err != nil || !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("got (%v)\n%s\nwant\n%s", err, lines(got...), lines(want...))
	}
}

func TestRowsAreGroupedByAccountAndNumber(t *testing.T) {
	checkAccounts(t, "", lines("Channel,Order,Carrier,Tracking,SKU,Qty,Void",
		"Amazon,"+order1+",DPD,15509900000101,,,",
		",03-12345-67890,DPD,15509900000101,,,",
		"B&Q,7-A,DPD,15509900000101,MUG,1,",
		"Tesco,7-A,DPD,15509900000101,MUG,2,",
		"Shopify,,,",
		"Etsy,99,DPD,15509900000101,,,",
		"Channel,Order,Carrier,Tracking,SKU,Qty,Void",
		"bq,7-A,DPD,15509900000101,JUG,1,",
		"bq,8-A,DPD,15509900000102,,,",
		"tesco,8-A,DPD,15509900000102,,,yes",
		"Total,9,,,,,"),
		"amazon "+order1, "ebay 03-12345-67890", "bq 7-A [{ MUG 1} { JUG 1}]", "tesco 7-A [{ MUG 2}]", "bq 8-A", "void tesco 8-A")
}

func TestABadRowNamesItsAccountWhereThatIsKnown(t *testing.T) {
	checkAccounts(t, "", lines("Channel,Carrier,Tracking,Void,Order",
		"bq,DPD,,,7-A",
		"bq,DPD,15509900000101,,",
		",DPD,15509900000101,,7-A",
		"eBay UK,DPD,15509900000101,,1234",
		",DPD,15509900000101,yes,7-A",
		`,"DPD,15509900000101,,03-12345-67890`,
		"bq,DPD,15509900000101,,9-A",
		`bq,DPD",15509900000101,,10-A`)+"bq,DPD,15509900000101,,1",
		"bq 9-A", "bq 10-A", "line 2 bq:7-A", "line 3 bq: there is no order number", `line 4 : "7-A" has the form of no`, `line 5 : "1234" has the form of no`,
		"line 6 : the row is marked void", "line 7 ebay:03-12345-67890 a quote is opened", "line 10 bq:1 the file ends")
}

func TestEachAccountMayHaveItsOwnColumnButANumberWithNoShapeIsNotGuessed(t *testing.T) {
	export := lines("Sold on,Amazon order ID,eBay order ID,Order,Reference,Carrier,Tracking",
		"amazon,"+order1+",,1,"+order2+",DPD,15509900000101",
		"ebay,,03-12345-67890,2,,DPD,15509900000101",
		"bq,,,3,7-A,DPD,15509900000101")
	checkAccounts(t, "columns: {channel: Sold on}", export, "amazon "+order1, "ebay 03-12345-67890", `line 4 bq: "Order" and "Reference" differ`)
	checkAccounts(t, "columns: {channel: Sold on}, ignore: [Order]", export, "amazon "+order1, "ebay 03-12345-67890", "bq 7-A")
}

func TestTheTransparencyCodesOfAParcelsRowsAreJoined(t *testing.T) {
	box := order1 + ",DPD,15509900000101,"
	checkAccounts(t, "", lines("Order,Carrier,Tracking,SKU,Qty,Transparency codes,Cancelled",
		box+"MUG,2,AZ:1; AZ:2,", box+"JUG,1,AZ:3,", box+"CUP,1,AZ:4,", box+"CUP,1,,yes"),
		"amazon "+order1+" [{ MUG 2} { JUG 1}] [{ MUG AZ:1} { MUG AZ:2} { JUG AZ:3}]")
}

func TestASourcesAccountHasTheRowsThatPointToNoOther(t *testing.T) {
	checkAccounts(t, "account: BQ", lines("Order,Carrier,Tracking,Channel",
		"Morning collection,,,",
		"7-A,DPD,15509900000101,",
		"7-A,DPD,15509900000102,Tesco",
		order1+",DPD,15509900000103,",
		"99,DPD,15509900000104,Etsy",
		"8-A,DPD,15509900000105,Asda",
		"Total,5,,"),
		"bq 7-A", "tesco 7-A", "amazon "+order1, `line 7 : "8-A" has the form of no`)
	for _, name := range []string{"shop", "asda"} {
		if _, err := config.Parse([]byte(accounts+"warehouse: [{file: a.csv, account: "+name+"}]"), ""); err == nil || !strings.Contains(err.Error(), "amazon, bq, ebay, tesco") {
			t.Errorf("account: %s gave %v", name, err)
		}
	}
}
