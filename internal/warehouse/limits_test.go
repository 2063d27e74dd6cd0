package warehouse

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/internal/warehouse/table"
)

func TestARowOverTheLimitStopsTheFileAtItsLine(t *testing.T) {
	long, refused := strings.Repeat("x", table.MaxRow+10), gives(parcel1).andError("line 3: the row is over the limit of 1 MiB")
	start := lines(headings+",Note", row1+",")
	checkFiles(t, map[string]fileCase{
		"just under":    {start + lines(row2+","+long[:table.MaxRow-100]), gives(parcel1, parcel2)},
		"one line":      {start + lines(row2+","+long), refused},
		"many lines":    {start + lines(row2+`,"`+strings.Repeat(long[:99]+"\n", 11000)+`"`), refused},
		"JSON Lines":    {lines(object1, "", `{"note": "`+long+`"}`), refused},
		"JSON":          {lines("[", object1+",", `{"note": "`+long+long+`"}]`), refused},
		"no table":      {strings.Repeat(strings.Repeat(",", 100000)+"\n", 3), gives().andError("no heading row")},
		"2,000 columns": {lines(headings+strings.Repeat(",", 2000-strings.Count(headings, ",")-1), row1), gives(parcel1)},
		"2,001 columns": {lines("Despatches", headings+strings.Repeat(",", 2000-strings.Count(headings, ",")-1)+",Note", row1), gives().andError("over the limit of 2,000 columns")},
	})
}

func TestAParcelHasALimitOfRows(t *testing.T) {
	rows := []string{headings + ",Note"}
	for i := range maxParcelRows + 1 {
		rows = append(rows, fmt.Sprint(row1, ",", i))
	}
	gives(parcel1).andBad("1002: over 1000 rows").fromFile(t, lines(rows...), "")
}

func TestAFileOverTheLimitIsRefusedBeforeAnyRowIsRead(t *testing.T) {
	refused, start := gives().andError("over the limit of 512 MiB"), lines(headings, row1)
	t.Run("plain", func(t *testing.T) {
		dir := t.TempDir()
		path := save(t, dir, "export", start, evening)
		must(0, os.Truncate(path, table.MaxFile+1))
		must(0, os.Chtimes(path, evening, evening))
		refused.from(t, source(t, dir, "file: export", nil), day)
	})
	t.Run("gzip", func(t *testing.T) {
		refused.fromFile(t, gzipped(start)+strings.Repeat(gzipped(strings.Repeat("\n", 1<<20)), 512), "")
	})
	t.Run("workbook", func(t *testing.T) {
		var book bytes.Buffer
		w := zip.NewWriter(&book)
		must(w.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", Method: zip.Deflate, UncompressedSize64: table.MaxFile + 1}))
		w.Close()
		refused.fromFile(t, book.String(), "")
	})
}

func TestAReadingThatIsStoppedSaysSo(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, "export", lines(object1), evening)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	records, err := source(t, dir, "file: export", nil).Read(ctx, day, 0, nil)
	gives().andError("stopped before its end").check(t, records, err)
}
