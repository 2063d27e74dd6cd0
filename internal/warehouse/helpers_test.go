package warehouse

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/intake"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/test/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

const (
	headings = "Order,Carrier,Tracking,Despatch date"
	order1   = "203-0000000-0000001"
	order2   = "203-0000000-0000002"
	order3   = "203-0000000-0000003"
	row1     = order1 + ",DPD,15509900000101,03/12/2025 16:00"
	row2     = order2 + ",Evri,0099000000000502,03/12/2025 17:30"
	number2  = "0099000000000502"
	// A parcel is described by the end of its order number, its carrier, its number and its time in UTC.
	parcel1 = "1 DPD 15509900000101 2025-12-03 16:00"
	parcel2 = "2 Hermes 0099000000000502 2025-12-03 17:30"
)

var (
	london = must(time.LoadLocation("Europe/London"))
	// day is the one that most tests reconcile, a Wednesday.
	day     = time.Date(2025, 12, 3, 0, 0, 0, 0, london)
	evening = day.Add(22 * time.Hour)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func lines(rows ...string) string { return strings.Join(rows, "\n") + "\n" }

// source makes a Source of the keys of one entry, written as YAML on one line.
func source(t testing.TB, dir, keys string, objects Objects) *Source {
	t.Helper()
	c, err := config.Parse([]byte("warehouse: [{"+keys+"}]"), dir)
	if err != nil {
		t.Fatal(err)
	}
	return New(c.Warehouse[0], intake.Rules{Router: c.Rules.Router, SKUs: order.SKUs{"bin-7": "MUG"}, Carriers: must(feed.NewCarriers(map[string]feed.CarrierRule{
		"Royal Mail 2nd Class": {Code: "Royal Mail", Untracked: true},
	}))}, objects)
}

func save(t testing.TB, dir, name, contents string, changed time.Time) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(path, changed, changed); err != nil {
		t.Fatal(err)
	}
	return path
}

// An outcome is what a reading should give.
type outcome struct {
	parcels []string
	// bad holds "LINE: part of the reason".
	bad []string
	// voids holds the void tracking numbers.
	voids []string
	// err is part of the error.
	err string
}

func gives(parcels ...string) outcome { return outcome{parcels: parcels} }

func (o outcome) andBad(rows ...string) outcome {
	o.bad = rows
	return o
}

func (o outcome) andVoid(numbers ...string) outcome {
	o.voids = numbers
	return o
}

func (o outcome) andError(part string) outcome {
	o.err = part
	return o
}

func describe(parcels []order.Record) (described []string) {
	for _, p := range parcels {
		text := fmt.Sprintf("%s %s %s %s", strings.TrimLeft(p.OrderNumber[12:], "0"), p.Shipping.Code, p.TrackingNumber, p.DespatchedAt.UTC().Format("2006-01-02 15:04"))
		for _, item := range p.SKUs.Apply(p.Items) {
			text += fmt.Sprintf(" %s%s*%d", item.ID, item.SKU, item.Quantity)
		}
		described = append(described, text)
	}
	return described
}

func (o outcome) check(t testing.TB, records intake.Rows, err error) {
	t.Helper()
	if (err == nil) != (o.err == "") || err != nil && !strings.Contains(err.Error(), o.err) {
		t.Errorf("error is %v, want %q", err, o.err)
	}
	if got := describe(records.Records); !slices.Equal(got, o.parcels) {
		t.Errorf("parcels are %q, want %q", got, o.parcels)
	}
	if !slices.EqualFunc(records.Voids, o.voids, func(got order.Record, want string) bool {
		return (got.Void || got.ReturnLabel) && got.TrackingNumber == want
	}) {
		t.Errorf("voids are %+v, want %q", records.Voids, o.voids)
	}
	if !slices.EqualFunc(records.Bad, o.bad, func(got intake.BadRow, want string) bool {
		line, reason, _ := strings.Cut(want, ": ")
		return strconv.Itoa(got.Line) == line && strings.Contains(got.Reason, reason)
	}) {
		t.Errorf("bad rows are %+v, want %q", records.Bad, o.bad)
	}
}

// from reconciles a day against a source, with three days of look-back.
func (o outcome) from(t testing.TB, s *Source, day time.Time) {
	t.Helper()
	records, err := s.Read(t.Context(), day, 3, nil)
	o.check(t, records, err)
}

// fromFile reads contents as the day's own export.
func (o outcome) fromFile(t testing.TB, contents, keys string) {
	t.Helper()
	dir := t.TempDir()
	save(t, dir, "2025-12-03", contents, evening)
	o.from(t, source(t, dir, `file: "{date}", `+keys, nil), day)
}

type fileCase struct {
	contents string
	want     outcome
}

// checkFiles reads each file both plain and gzipped.
func checkFiles(t *testing.T, cases map[string]fileCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { c.want.fromFile(t, c.contents, "") })
		t.Run(name+", gzipped", func(t *testing.T) { c.want.fromFile(t, gzipped(c.contents), "") })
	}
}

func gzipped(contents string) string {
	var out bytes.Buffer
	w := must(gzip.NewWriterLevel(&out, gzip.BestSpeed))
	must(w.Write([]byte(contents)))
	w.Close()
	return out.String()
}

// workbook saves rows on the first sheet, and then lets edit change the book.
func workbook(rows [][]any, edit func(*excelize.File) error) string {
	book := excelize.NewFile()
	defer book.Close()
	for i := range rows {
		must(0, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &rows[i]))
	}
	if edit != nil {
		must(0, edit(book))
	}
	return must(book.WriteToBuffer()).String()
}

// A viewed is all that a preview showed.
type viewed struct {
	rows     intake.Rows
	batches  int
	skipped  []string
	warnings []string
	headings []Heading
}

func (v *viewed) Rows(rows intake.Rows) {
	v.rows.Records, v.rows.Voids = append(v.rows.Records, rows.Records...), append(v.rows.Voids, rows.Voids...)
	v.rows.Bad, v.batches = append(v.rows.Bad, rows.Bad...), v.batches+1
}

func (v *viewed) PassedOver(line int, reason string) {
	v.skipped = append(v.skipped, fmt.Sprint(line, ": ", reason))
}

func (v *viewed) Warning(text string) { v.warnings = append(v.warnings, text) }

func view(t testing.TB, s *Source, path string) (v viewed, err error) {
	v.headings, err = s.Preview(t.Context(), path, nil, &v)
	return v, err
}
