package table

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

type sheet struct {
	book *workbook
	name string
	// padded says that some number format in the workbook shows leading zeros.
	padded bool
}

func readWorkbook(r io.Reader, options Options, visit func(Row) error) error {
	book, err := openWorkbook(r)
	if err != nil {
		return err
	}
	defer book.Close()
	s, headingLine, err := findSheet(book, options)
	if err != nil {
		return err
	}
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return err
	}
	return s.each(math.MaxInt, func(row Row) error {
		if row.Line < headingLine {
			return nil
		}
		row.Epoch1904 = properties.Date1904 != nil && *properties.Date1904
		return visit(row)
	})
}

// findSheet refuses to choose between sheets, because the other may hold returns or another week.
func findSheet(book *workbook, options Options) (found sheet, headingLine int, err error) {
	names := book.GetSheetList()
	if options.Sheet != "" {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, options.Sheet) })
		if i < 0 {
			return found, 0, fmt.Errorf("there is no sheet %q; set sheet to one of %q", options.Sheet, names)
		}
		names = names[i : i+1]
	}
	for _, name := range names {
		if visible, _ := book.GetSheetVisible(name); !visible && len(names) > 1 {
			continue
		}
		s, line := sheet{book: book, name: name, padded: padsNumbers(book.File)}, 0
		err := s.each(headingWithin, func(row Row) error {
			if line == 0 && options.IsHeading(row.Cells) {
				line = row.Line
			}
			return nil
		})
		switch {
		case err != nil:
			return found, 0, err
		case line > 0 && headingLine > 0:
			return found, 0, fmt.Errorf("sheets %q and %q both look like despatches; set sheet to the right one", found.name, name)
		case line > 0:
			found, headingLine = s, line
		}
	}
	if headingLine == 0 {
		return found, 0, ErrNoHeading
	}
	return found, headingLine, nil
}

func padsNumbers(book *excelize.File) bool {
	if book.Styles == nil || book.Styles.NumFmts == nil {
		return false
	}
	for _, format := range book.Styles.NumFmts.NumFmt {
		if strings.HasPrefix(format.FormatCode, "00") {
			return true
		}
	}
	return false
}

func (s *sheet) each(lastLine int, visit func(Row) error) error {
	rows, err := s.book.Rows(s.name)
	if err != nil {
		return fmt.Errorf("sheet %q: %w", s.name, err)
	}
	defer rows.Close()
	var formulas []formula // Those with no result that reach the current line.
	for line := 1; line <= lastLine && rows.Next(); line++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return atLine(line, err)
		}
		size := 0
		for _, cell := range cells {
			size += len(cell)
		}
		if size > MaxRow {
			return atLine(line, errLongRow)
		}
		starting := s.book.uncomputed[s.name][line]
		formulas = append(slices.DeleteFunc(formulas, func(f formula) bool { return f.lastLine < line }), starting...)
		if size == 0 && len(starting) == 0 {
			continue
		}
		if err := visit(Row{Line: line, Cells: cells, Uncomputed: emptyColumns(formulas, cells), sheet: s}); err != nil {
			return err
		}
	}
	return rows.Error()
}

var (
	storedNumber = regexp.MustCompile(`^[1-9]\d*(\.\d+)?([eE]\+?\d+)?$`)
	paddedNumber = regexp.MustCompile(`^0\d+$`)
)

// exactDigits is as many as a spreadsheet keeps of a number.
const exactDigits = 15

// identifier asks for a cell's type only when the answer matters, because excelize loads the sheet to tell.
func (s *sheet) identifier(raw string, column, line int) (string, error) {
	if !storedNumber.MatchString(raw) || len(raw) <= exactDigits && !strings.ContainsAny(raw, ".eE") && !s.padded {
		return raw, nil
	}
	cell, err := excelize.CoordinatesToCellName(column+1, line)
	if err != nil {
		return "", err
	}
	if kind, err := s.book.GetCellType(s.name, cell); err != nil || kind != excelize.CellTypeNumber && kind != excelize.CellTypeUnset {
		return raw, err
	}
	value, _ := strconv.ParseFloat(raw, 64) // Out of range is infinite, and so refused below.
	digits := strconv.FormatFloat(value, 'f', -1, 64)
	if value >= math.Pow10(exactDigits) {
		return "", fmt.Errorf("cell %s holds %s as a number, of which a spreadsheet keeps only 15 digits; export the column as text", cell, raw)
	}
	if s.padded {
		if shown, err := s.book.GetCellValue(s.name, cell); err == nil && paddedNumber.MatchString(shown) {
			return shown, nil
		}
	}
	return digits, nil
}
