package warehouse

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyARowThatHasLeftForABuyerGivesAParcel(t *testing.T) {
	marked := func(heading, left, heldBack string) fileCase {
		return fileCase{lines(headings+","+heading, row1+","+left, row2+","+heldBack), gives(parcel1)}
	}
	voided := func(heading, left, void string) fileCase {
		c := marked(heading, left, void)
		return fileCase{c.contents, c.want.andVoid(number2)}
	}
	checkFiles(t, map[string]fileCase{
		"void flag":          voided("Void", "FALSE", "TRUE"),
		"void date":          voided("Voided at", "0000-00-00 00:00:00", "03/12/2025"),
		"flag and date":      voided("Void,Cancelled at", "no,", "no,03/12/2025"),
		"return flag":        voided("Is return", "0", "1"),
		"return service":     voided("Service", "Next Day", "Tracked Returns"),
		"a link to a return": marked("Return label", "", "https://example.com/r/1"),
		"come back":          marked("Status", "Shipped", "Returned"),
		"cancelled":          voided("Status", "Shipped", "Cancelled"),
		"waiting":            marked("Status", "Despatched", "Awaiting collection"),
		"not shipped":        marked("Status", "Complete", "Not shipped"),
		"on hold":            marked("Status", "Processed", "Processed - on hold"),
		"two statuses":       voided("Shipment status,Label status", "Shipped,Active", "Shipped,Voided"),
		"a shipped flag":     marked("Shipped", "Yes", "No"),
		"no date":            {lines(headings, row1, order2+",DPD,15509900000102,", order3+",DPD,,NULL"), gives(parcel1)},
		"voided further on":  {lines(headings+",Status", row1+",Shipped", row2+",Shipped", row2+",Void"), gives(parcel1).andVoid(number2)},
		"a known channel":    {lines(headings+",Channel", row1+",Amazon", "12-34567-89012,DPD,15509900000102,03/12/2025,eBay UK"), gives(parcel1)},
		"an unknown channel": {lines(headings+",Channel", "1001,DPD,15509900000102,03/12/2025,AZ"), gives().andBad("2: keep:")},
		"an unclear status":  {lines(headings+",Status", row1+",Sent to warehouse", row2+",7"), gives().andBad("2: does not say", "3: does not say")},
		"paid, with no date": {lines("Order,Carrier,Tracking,Status", order1+",DPD,15509900000101,Paid"), gives().andBad("2: does not say")},
	})
	gives(parcel1).fromFile(t, lines(headings+",Status", row1+",7", row2+",6"), `keep: {Status: "7"}`)
	gives(parcel1).fromFile(t, lines(headings+",Shop", row1+", AMAZON", row2+",Amazon FBA"), "keep: {shop: Amazon}")
}

func TestAHeadingWithAnotherMeaningIsNeverTaken(t *testing.T) {
	for _, heading := range []string{"Order date", "Order - Date", "Date (ordered)", "Ship by date", "Ship date (latest)", "Label printed"} {
		dir := t.TempDir()
		save(t, dir, "export", lines("Order,Carrier,Tracking,"+heading, row1), evening)
		t.Run(heading, func(t *testing.T) {
			gives().andError("no heading is known as despatched_at").from(t, source(t, dir, "file: export", nil), day)
		})
	}
	checkFiles(t, map[string]fileCase{
		"a return's number": {lines(headings+",Tracking (return)", row1+",15509900000999"), gives(parcel1)},
		"two that differ":   {lines(headings+",Tracking", row1+",15509900000999"), gives().andBad("2: they differ")},
		"the shop's own id": {lines("Order id,"+headings, "1001,"+row1), gives(parcel1)},
	})
}

func TestItemRowsAreJoinedIntoTheirParcel(t *testing.T) {
	const items = headings + ",SKU,Qty,Void"
	checkFiles(t, map[string]fileCase{
		"two items":        {lines(items, row1+",MUG,1,", row2+",PAN,2.0,", row1+",LID,3E+00,"), gives(parcel1+" MUG*1 LID*3", parcel2+" PAN*2")},
		"one item twice":   {lines(items, row1+",MUG,1,", row1+",MUG,2,"), gives(parcel1 + " MUG*3")},
		"a repeated row":   {lines(items, row1+",MUG,1,", row1+",MUG,1,"), gives(parcel1 + " MUG*1")},
		"one item void":    {lines(items, row1+",MUG,1,", row1+",LID,1,", row1+",LID,1,yes"), gives(parcel1 + " MUG*1")},
		"none of an item":  {lines(items, row1+",MUG,1,", row1+",LID,0,"), gives(parcel1 + " MUG*1")},
		"unclear quantity": {lines(items, row1+",MUG,1.5,", row2+`,MUG,"1,000",`), gives().andBad("2: quantity", "3: quantity")},
	})
}

func TestAPreviewSaysHowTheFileWasUnderstood(t *testing.T) {
	dir := t.TempDir()
	path := save(t, dir, "any.csv", lines(headings+",Void", row1+",", row2+",yes", order3+",Van,DV1,01/01/2024 10:00,"), evening)
	p, err := view(t, source(t, dir, "file: other.csv", nil), path)
	gives(parcel1, "3 Other DV1 2024-01-01 10:00").andVoid(number2).check(t, p.rows, err)
	if !slices.Contains(p.headings, Heading{"tracking_number", "Tracking"}) || !slices.Equal(p.skipped, []string{"3: marked void"}) ||
		len(p.warnings) != 1 || !strings.HasPrefix(p.warnings[0], `line 4: carrier "Van"`) {
		t.Errorf("the preview is %+v", p)
	}
}

func TestExportsShapedLikeThoseOfRealSystemsAreRead(t *testing.T) {
	var samples []struct {
		File    string
		Source  json.RawMessage
		Parcels [][4]string
		Lines   []int `json:"problem_lines"`
	}
	must(0, json.Unmarshal(must(os.ReadFile("testdata/expected.json")), &samples))
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(day.AddDate(2, 0, 0)))
		for _, sample := range samples {
			s := source(t, ".", "file: export, "+string(sample.Source[1:len(sample.Source)-1]), nil)
			p := must(view(t, s, "testdata/"+sample.File)).rows
			var parcels [][4]string
			for i, parcel := range p.Records {
				at := parcel.DespatchedAt.UTC().Format(time.RFC3339)
				if i < len(sample.Parcels) {
					at = at[:len(sample.Parcels[i][3])]
				}
				parcels = append(parcels, [4]string{parcel.OrderNumber, strings.TrimSuffix(parcel.Shipping.Code, " Local"), parcel.TrackingNumber, at})
			}
			var badLines []int
			for _, bad := range p.Bad {
				badLines = append(badLines, bad.Line)
			}
			if got, want := fmt.Sprint(parcels, badLines), fmt.Sprint(sample.Parcels, sample.Lines); got != want {
				t.Errorf("%s gives\n%s, want\n%s", sample.File, got, want)
			}
		}
	})
}
