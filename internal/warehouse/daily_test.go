package warehouse

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestADayInAFilesNameMayTakeOtherForms(t *testing.T) {
	for pattern, name := range map[string]string{
		"out_{date:YYYYMMDD}.csv": "out_20251203.csv", "{date:dd.MM.yy}": "03.12.25", "{date:DD_MMM_YYYY}-*": "03_Dec_2025-pm",
		"{date:YYYY/MM}/{date:DD}.csv": "2025/12/03.csv",
	} {
		dir := t.TempDir()
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		path := save(t, dir, name, lines("Order,Carrier,Tracking", order1+",DPD,15509900000101"), evening)
		s, want := source(t, dir, fmt.Sprintf("file: %q", pattern), nil), gives("1 DPD 15509900000101 2025-12-03 23:59")
		want.from(t, s, day)
		if !strings.Contains(name, "/") {
			v, err := view(t, s, path)
			want.check(t, v.rows, err)
		}
	}
}

func TestAFilesDayNeverStandsForDatesUnderAnUnknownHeading(t *testing.T) {
	const (
		undated = order2 + ",DPD,15509900000102,"
		onDay   = "1 DPD 15509900000101 2025-12-03 23:59"
	)
	export := func(heading string, rows ...string) string {
		return lines(append([]string{"Order,Carrier,Tracking," + heading}, rows...)...)
	}
	checkFiles(t, map[string]fileCase{
		"the row that stayed comes first": {export("Left on", undated, row1), gives().andBad(`2: columns: {despatched_at: "Left on"}`, "3: holds dates")},
		"serial dates":                    {export("Out", order1+",DPD,15509900000101,45994"), gives().andBad("2: holds dates")},
		"words where none has left":       {export("Gone", undated+"not yet", row1), gives().andBad("2: holds dates", "3: holds dates")},
		"when the order left":             {export("Order shipped on", row1), gives().andBad("2: holds dates")},
		"when the order must leave":       {export("Order ship by", row1), gives(onDay)},
		"a shelf":                         {export("Bin", order1+",DPD,15509900000101,01-02-03"), gives(onDay)},
		"an order date":                   {export("OrderDate", row1), gives(onDay)},
		"a number":                        {export("Zip", order1+",DPD,15509900000101,60601"), gives(onDay)},
	})
	gives(parcel1).fromFile(t, export("Left on", undated, row1), "columns: {despatched_at: Left on}")
	gives(onDay).fromFile(t, export("Picked", row1), "ignore: picked")
}

func TestAServiceThatNamesItsCarrierOutranksAVendorThatIsNone(t *testing.T) {
	gives("1 DPD 15509900000101 2025-12-03 23:59").fromFile(t,
		lines("Order,Service,Service provider,Tracking,Ship date", order1+",DPD Next Day,Acme Fulfilment,15509900000101,03/12/2025"), "")
}

func TestKeepTakesListsAndPatternsAndNeverHidesAVoid(t *testing.T) {
	contents := lines(headings+",Shop,Status", row1+",Amazon UK,Shipped", row2+",Amazon UK,Voided", order3+",DPD,15509900000103,03/12/2025,Trade,Shipped")
	gives(parcel1).andVoid(number2).fromFile(t, contents, `keep: {Shop: [web, "amazon*"], Status: Shipped}`)
}

func TestACancelledItemVoidsItsLabelOnlyIfNothingElseIsUnderIt(t *testing.T) {
	const items = headings + ",SKU,Status"
	checkFiles(t, map[string]fileCase{
		"alone":                  {lines(items, row2+",LID,Cancelled"), gives().andVoid(number2)},
		"another has left":       {lines(items, row2+",LID,Cancelled", row2+",BIN-7,Shipped"), gives(parcel2 + " MUG*0")},
		"in another case":        {lines(items, row2+",LID,Shipped", row2+",lid,Cancelled"), gives().andVoid(number2)},
		"by a line's own status": {lines(headings+",SKU,Line status", row2+",LID,Backordered", row2+",MUG,Picked"), gives(parcel2 + " MUG*0")},
		"another is to come":     {lines(items, row2+",LID,Cancelled", row2+",MUG,Packed"), gives()},
	})
}

func TestALongPreviewShowsOrdersAsTheyAreCompleteAndStillJoinsDistantRows(t *testing.T) {
	const filler = 2*previewRows + 100
	rows := []string{headings + ",SKU,Qty,Void", row1 + ",MUG,1,", row2 + ",MUG,1,"}
	for i := range filler {
		rows = append(rows, fmt.Sprintf("204-0000000-%07d,DPD,1550%010[1]d,03/12/2025 16:00,MUG,1,", i+10))
	}
	dir := t.TempDir()
	v := must(view(t, source(t, dir, "file: other.csv", nil), save(t, dir, "long.csv", lines(append(rows, row1+",LID,2,", row2+",,,yes")...), evening)))
	parcels := describe(v.rows.Records)
	if at := slices.Index(parcels, parcel1+" MUG*1 LID*2"); len(parcels) != filler+1 || len(v.rows.Voids) != 1 || v.batches != 3 || at < 2*previewRows-2 {
		t.Errorf("%d parcels and %d voids in %d batches, the first order's at %d", len(parcels), len(v.rows.Voids), v.batches, at)
	}
}
