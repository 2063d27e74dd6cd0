package table

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// UncomputedError says why one of the row's Uncomputed columns cannot be read, and what to do.
func (r Row) UncomputedError(column int) error {
	letters, _ := excelize.ColumnNumberToName(column + 1) // The column came from a sheet, so it is in range.
	return fmt.Errorf("cell %s%d holds a formula with no stored result; open the workbook in a spreadsheet and save it, or export values in place of formulas",
		letters, r.Line)
}

// A formula is the cells that one formula fills, from the line that it is on. Only an array formula fills several.
type formula struct{ firstColumn, lastColumn, lastLine int }

// emptyColumns returns the columns of a row that the formulas should have filled.
func emptyColumns(formulas []formula, cells []string) (columns []int) {
	for _, f := range formulas {
		for column := f.firstColumn; column <= f.lastColumn; column++ {
			if column >= len(cells) || cells[column] == "" {
				columns = append(columns, column)
			}
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// findUncomputed reads a sheet's XML to its end, and returns by line the formulas that have no stored result.
// excelize's row reader cannot tell them from those whose result is empty text.
func findUncomputed(decoder *xml.Decoder) (map[int][]formula, error) {
	found := map[int][]formula{}
	line, column := 0, 0 // Both count from 1. A row or a cell with no reference follows the one before it.
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return found, nil
		}
		if err != nil {
			return nil, err
		}
		switch start, _ := token.(xml.StartElement); start.Name.Local {
		case "row":
			line, column = line+1, 0
			if n, _ := strconv.Atoi(attribute(start, "r")); n != 0 {
				line = n
			}
		case "c":
			column++
			if n, _, err := excelize.CellNameToCoordinates(attribute(start, "r")); err == nil {
				column = n
			}
			uncomputed, lastCell, err := scanCell(decoder, start)
			if err != nil {
				return nil, err
			}
			if uncomputed {
				lastColumn, lastLine, _ := excelize.CellNameToCoordinates(lastCell) // With no last cell, both are below 1.
				found[line] = append(found[line], formula{column - 1, max(column, lastColumn) - 1, max(line, lastLine)})
			}
		}
	}
}

// scanCell reads to the end of a cell. lastCell is the far corner of an array formula's range.
func scanCell(decoder *xml.Decoder, cell xml.StartElement) (uncomputed bool, lastCell string, err error) {
	var hasFormula, hasResult, inValue bool
	for {
		token, err := decoder.Token()
		if err != nil {
			return false, "", err
		}
		switch token := token.(type) {
		case xml.StartElement:
			switch token.Name.Local {
			case "f":
				hasFormula = true
				if attribute(token, "t") == "array" {
					_, lastCell, _ = strings.Cut(attribute(token, "ref"), ":")
				}
			case "v":
				// An empty value is a result only in a cell of text. openpyxl writes one, with no type, after every formula.
				inValue, hasResult = true, hasResult || attribute(cell, "t") == "str"
			case "is":
				hasResult = true
			}
		case xml.CharData:
			hasResult = hasResult || inValue && len(bytes.TrimSpace(token)) > 0
		case xml.EndElement:
			if token.Name == cell.Name {
				return hasFormula && !hasResult, lastCell, nil
			}
			inValue = false
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
