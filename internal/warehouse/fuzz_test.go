package warehouse

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/feed"
)

func FuzzExport(f *testing.F) {
	for _, path := range must(filepath.Glob("testdata/*.[ct]??")) {
		f.Add(string(must(os.ReadFile(path))))
	}
	for _, seed := range []string{
		numberLast("DPD,15509900000101", `RM,"ZZ990002015GB; ZZ990002055GB"`), gzipped(lines(headings, row1)), lines(object1, object2),
		`{"data": [` + object1 + `, {"items": [{"sku": "A"}]}]}`, "[" + object2 + "]", workbook(sheetRows, nil),
	} {
		f.Add(seed)
	}
	s := source(f, f.TempDir(), "file: export", nil)
	f.Fuzz(func(t *testing.T, contents string) {
		records, _ := readText(t, s, contents)
		for _, p := range records.Records {
			again, _, err := s.rules.Carriers.Resolve(p.Parcel)
			if err != nil || again.TrackingNumber != p.TrackingNumber || !feed.IsOrderNumber(p.OrderNumber) || p.DespatchedAt.IsZero() ||
				strings.ContainsAny(p.TrackingNumber, " ,;+#\n") {
				t.Errorf("%+v is not fit to send: %v", p, err)
			}
		}
		for _, bad := range records.Bad {
			if bad.Line < 1 || bad.Reason == "" {
				t.Errorf("%+v names no line or no reason", bad)
			}
		}
	})
}

func BenchmarkExport(b *testing.B) {
	for _, rows := range []int{30000, 300000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			var text strings.Builder
			text.WriteString("Order number,Channel,Carrier,Service,Tracking number,Despatch date,SKU,Quantity,Status,Note\n")
			for i := range rows {
				fmt.Fprintf(&text, "203-1234567-%07d,Amazon,DPD,Next Day,1550990%07[1]d,03/12/2025 %02d:%02d:%02d,MUG-%d,1,Shipped,\"Side door, please\"\n",
					i, 8+i/3600%12, i/60%60, i%60, i%500)
			}
			dir := b.TempDir()
			save(b, dir, "export", text.String(), evening)
			s := source(b, dir, "file: export", nil)
			b.SetBytes(int64(text.Len()))
			b.ReportAllocs()
			text.Reset()
			for b.Loop() {
				if records, err := s.Read(b.Context(), day, 3, nil); err != nil || len(records.Records) != rows {
					b.Fatalf("%d parcels, %v", len(records.Records), err)
				}
			}
		})
	}
}
