package warehouse

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

var (
	sheetHeadings = []any{"Order", "Carrier", "Tracking", "Despatch date"}
	sheetRow1     = []any{order1, "DPD", 15509900000101, time.Date(2025, 12, 3, 16, 0, 0, 0, time.UTC)}
	sheetRow2     = []any{order2, "Evri", "0099000000000502", "03/12/2025 17:30"}
	sheetRows     = [][]any{sheetHeadings, sheetRow1, sheetRow2}
)

// rewritten replaces text in a workbook's parts, as another program might have saved them.
func rewritten(book, old, replacement string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, part := range must(zip.NewReader(strings.NewReader(book), int64(len(book)))).File {
		text := string(must(io.ReadAll(must(part.Open()))))
		must(io.WriteString(must(w.Create(part.Name)), strings.ReplaceAll(text, old, replacement)))
	}
	w.Close()
	return out.String()
}

func secondSheet(book *excelize.File) error {
	must(book.NewSheet("Returns"))
	return errors.Join(book.SetSheetRow("Returns", "A1", &sheetHeadings), book.SetSheetRow("Returns", "A2", &sheetRow2))
}

func TestAWorkbookGivesWhatItsCellsHoldAndNotWhatTheyShow(t *testing.T) {
	both, plain := gives(parcel1, parcel2), workbook(sheetRows, nil)
	tracked := func(value any) [][]any { return [][]any{sheetHeadings, {order2, "Evri", value, "03/12/2025 17:30"}} }
	checkFiles(t, map[string]fileCase{
		"plain": {plain, both},
		"titles, gaps and totals": {workbook([][]any{{"Despatches"}, {}, sheetHeadings, sheetRow1, {}, {}, {order3, "DPD", "#N/A", 45994}, sheetRow2, {"Total", nil, 3}}, nil),
			both.andBad("7: ruined")},
		"stored with an exponent": {rewritten(plain, "15509900000101", "1.5509900000101E+13"), both},
		"16 digits as text":       {workbook(tracked("9900000000000906"), nil), gives("2 Hermes 9900000000000906 2025-12-03 17:30")},
		"16 digits as a number":   {workbook(tracked(9900000000000900), nil), gives().andBad("2: only 15 digits")},
		"zeros shown by a format": {workbook(tracked(99000000000502), func(book *excelize.File) error {
			return book.SetCellStyle("Sheet1", "C2", "C2", must(book.NewStyle(&excelize.Style{CustomNumFmt: new("0000000000000000")})))
		}), gives(parcel2)},
		"dates from 1904": {workbook([][]any{sheetHeadings, {order1, "DPD", "15509900000101", 44532 + 16.0/24}}, func(book *excelize.File) error {
			return book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)})
		}), gives(parcel1)},
		"a true cell":   {workbook([][]any{append(sheetHeadings[:4:4], "Void"), append(sheetRow1[:4:4], false), append(sheetRow2[:4:4], true)}, nil), gives(parcel1)},
		"two sheets":    {workbook(sheetRows, secondSheet), gives().andError("set sheet")},
		"cut off":       {plain[:len(plain)-40], gives().andError("cut off")},
		"unsound XML":   {rewritten(plain, `<row r="3"`, "\x01"+`<row r="3"`), gives().andError("damaged")},
		"no such table": {workbook([][]any{{"Stock", "Count"}}, nil), gives().andError("no heading row")},
	})
	gives(parcel2).fromFile(t, workbook(sheetRows, secondSheet), "sheet: returns")
	gives().andError(`no sheet "Today"`).fromFile(t, plain, "sheet: Today")
}
