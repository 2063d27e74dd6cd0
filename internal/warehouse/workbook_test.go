package warehouse

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"os"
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
		"a true cell":   {workbook([][]any{append(sheetHeadings[:4:4], "Void"), append(sheetRow1[:4:4], false), append(sheetRow2[:4:4], true)}, nil), gives(parcel1).andVoid(number2)},
		"two sheets":    {workbook(sheetRows, secondSheet), gives().andError("set sheet")},
		"cut off":       {plain[:len(plain)-40], gives().andError("cut off")},
		"unsound XML":   {rewritten(plain, `<row r="3"`, "\x01"+`<row r="3"`), gives().andError("damaged")},
		"no such table": {workbook([][]any{{"Stock", "Count"}}, nil), gives().andError("no heading row")},
	})
	gives(parcel2).fromFile(t, workbook(sheetRows, secondSheet), "sheet: returns")
	gives().andError(`no sheet "Today"`).fromFile(t, plain, "sheet: Today")
}

func TestAFormulaWithNoStoredResultIsABadRecordIfItsColumnIsUsed(t *testing.T) {
	titles := []any{"Order", "Carrier", "Tracking", "Despatch date", "Void", "Note"}
	marked := workbook([][]any{titles, append(sheetRow1[:4:4], 777), sheetRow2}, nil)
	void := func(cell string) string { return rewritten(marked, `<c r="E2"><v>777</v></c>`, cell) }
	formulas := func(rows [][]any, sheet string, cells ...string) string {
		return workbook(append([][]any{titles}, rows...), func(book *excelize.File) (err error) {
			must(book.NewSheet(sheet))
			for _, cell := range cells {
				err = errors.Join(err, book.SetCellFormula(sheet, cell, "Z1"))
			}
			return err
		})
	}
	two, both := sheetRows[1:], gives(parcel1, parcel2)
	bad := gives(parcel2).andBad("2: cell E2 holds a formula with no stored result; open the workbook")
	checkFiles(t, map[string]fileCase{
		"no value":             {formulas(two, "Sheet1", "E2"), bad},
		"an empty number":      {void(`<c r="E2"><f>Z1</f><v/></c>`), bad},
		"a shared formula":     {void(`<c r="E2"><f t="shared" si="0"/></c>`), bad},
		"no references":        {rewritten(void(`<c><f>Z1</f></c>`), `<row r="2"`, "<row"), bad},
		"an array formula":     {void(`<c r="E2"><f t="array" ref="E2:E9">Z1:Z8</f></c>`), gives().andBad("2: cell E2", "3: cell E3")},
		"stored empty text":    {void(`<c r="E2" t="str"><f>Z1</f><v></v></c>`), both},
		"stored inline text":   {void(`<c r="E2" t="inlineStr"><f>Z1</f><is><t></t></is></c>`), both},
		"a stored false":       {void(`<c r="E2" t="b"><f>Z1</f><v>0</v></c>`), both},
		"a stored yes":         {void(`<c r="E2" t="str"><f>Z1</f><v>yes</v></c>`), gives(parcel2).andVoid("15509900000101")},
		"an unused column":     {formulas(two, "Sheet1", "F2", "H3", "F7"), both},
		"another sheet":        {formulas(two, "Sums", "E2"), both},
		"a row of them":        {formulas(two, "Sheet1", "A6", "B6", "C6", "D6"), both.andBad("6: cell A6")},
		"the date":             {formulas([][]any{sheetRow1[:3], sheetRow2}, "Sheet1", "D2"), gives(parcel2).andBad("2: cell D2")},
		"the order and date":   {formulas([][]any{sheetRow1, {nil, "DPD", "15509900000102"}}, "Sheet1", "A3", "D3"), gives(parcel1).andBad("3: cell A3")},
		"the count in a total": {formulas([][]any{sheetRow1, {"Total"}}, "Sheet1", "C3"), gives(parcel1)},
	})
}

func TestAWorkbookIsReadAndCheckedWhereverItKeepsItsParts(t *testing.T) {
	atRoot := rewritten(string(must(os.ReadFile("testdata/parts-at-root.xlsx"))), "2026-12-24", "2025-12-03")
	formula := rewritten(atRoot, `<is><t>Royal Mail</t></is>`, `<f>Z1</f>`)
	var zipped bytes.Buffer
	w := zip.NewWriter(&zipped)
	must(io.WriteString(must(w.Create("export.csv")), lines(headings, row1)))
	w.Close()
	checkFiles(t, map[string]fileCase{
		"at the root":        {atRoot, gives("1 Royal Mail RB123456785GB 2025-12-03 16:00")},
		"unsound XML":        {rewritten(atRoot, `<row r="2"`, "\x01"+`<row r="2"`), gives().andError("damaged")},
		"a formula":          {formula, gives().andBad("2: cell B2")},
		"an absolute target": {rewritten(formula, `Target="`, `Target="/`), gives().andBad("2: cell B2")},
		"a zipped CSV":       {zipped.String(), gives().andError("not an .xlsx workbook")},
		"another document":   {rewritten(rewritten(atRoot, "<workbook ", "<document "), "</workbook>", "</document>"), gives().andError("not an .xlsx workbook")},
	})
}
