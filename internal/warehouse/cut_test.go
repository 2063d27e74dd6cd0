package warehouse

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/internal/intake"
	"github.com/despatchfeed/despatch/internal/order"
)

// readText reads contents as the day's own export, without touching the disk.
func readText(t testing.TB, s *Source, contents string) (intake.Rows, error) {
	e := &export{Source: s, tally: newTally(nil), name: "export", day: day, window: window{day, day, day.AddDate(0, 0, 1)}}
	err := e.readFile(t.Context(), io.NewSectionReader(strings.NewReader(contents), 0, int64(len(contents))))
	rows, _ := e.tally.take(everyOrder)
	return rows, err
}

func numberLast(carriersAndNumbers ...string) string {
	rows := []string{"Order,Despatch date,Carrier,Tracking"}
	for i, cells := range carriersAndNumbers {
		rows = append(rows, order1[:18]+string(rune('1'+i))+",03/12/2025 16:00,"+cells)
	}
	return lines(rows...)
}

func TestAnExportCutAtAnyByteNeverGivesHalfANumber(t *testing.T) {
	s := source(t, t.TempDir(), "file: export", nil)
	mixed := numberLast("DPD,15509900000101", "Royal Mail,ZZ990002015GB", "Royal Mail,32000000000000A1B2C3D", "Yodel,JJD0002299000000401",
		`Evri,"0099000000000502"`, "Dave's Vans,DV4031", "Dave's Vans,DV4032", `DPD,"15509900000108, 15509900000109"`)
	for name, whole := range map[string]string{
		"number last":      mixed,
		"long form first":  numberLast("Royal Mail,32000000000000A1B2C3D", "FedEx,123456789012345"),
		"number in middle": lines(headings, row1, row2),
		"gzip":             gzipped(mixed),
		"JSON":             "[" + object1 + ",\n" + object2 + "]",
		"JSON Lines":       lines(object1, object2),
	} {
		t.Run(name, func(t *testing.T) {
			all, err := readText(t, s, whole)
			if err != nil || len(all.Bad) > 0 || len(all.Records) < 2 {
				t.Fatalf("the whole file gives %+v, %v", all, err)
			}
			for size := range len(whole) {
				part, _ := readText(t, s, whole[:size])
				for _, p := range part.Records {
					if !slices.ContainsFunc(all.Records, func(q order.Record) bool { return keyOf(p) == keyOf(q) }) {
						t.Errorf("cut at byte %d, it gives %s", size, p.TrackingNumber)
					}
				}
			}
		})
	}
}

func TestALastRowWithNoLineEndIsBelievedOnlyIfItMustBeWhole(t *testing.T) {
	open := func(rows ...string) string { return strings.TrimSpace(numberLast(rows...)) }
	checkFiles(t, map[string]fileCase{
		"ends in a country":     {open("RM,ZZ990002015GB"), gives("1 Royal Mail ZZ990002015GB 2025-12-03 16:00")},
		"has the longest form":  {open("DPD,15509900000101"), gives(parcel1)},
		"as long as the others": {open("Van,DV1", "Van,DV2"), gives("1 Other DV1 2025-12-03 16:00", "2 Other DV2 2025-12-03 16:00")},
		"starts a longer form":  {open("DPD,1550990000"), gives().andBad("2: may be cut off")},
		"lacks fields":          {lines(headings, row1) + order2 + ",Evri,0099", gives(parcel1).andBad("3: cut short")},
		"cut in its order":      {lines(headings, row1) + "203-00", gives(parcel1).andBad("3: cut short")},
		"cut in its time":       {lines(headings, row1) + row2[:len(row2)-1], gives(parcel1).andBad("3: not a time")},
		"cut in its year":       {lines(headings, row1) + row2[:len(row2)-8], gives(parcel1).andBad("3: may be cut off")},
		"cut before its mark":   {lines(headings+",Void", row1+",no") + row2 + ",", gives(parcel1).andBad("3: may be cut off")},
	})
}

func TestAGzipFileThatIsCutOrDamagedSaysSo(t *testing.T) {
	whole := gzipped(lines(headings, row1, row2))
	gives(parcel1, parcel2).andError("cut off").fromFile(t, whole[:len(whole)-4], "")
	gives().andError("damaged").fromFile(t, whole[:len(whole)-8]+"checksum", "")
}
