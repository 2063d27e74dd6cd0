package table

import (
	"cmp"
	"io"
	"regexp"
	"strings"
)

var separatorLine = regexp.MustCompile(`(?i)^"?sep=(.)"?[,;\t| ]*$`)

// delimited splits text into cells. encoding/csv will not do: it knows neither a lone CR nor how
// to go back for the rows after a stray quote.
type delimited struct {
	*lines
	separator   string
	width       int
	holdsRecord func(text string) bool
}

func readDelimited(text io.Reader, options Options, visit func(Row) error) error {
	d := delimited{lines: newLines(text), holdsRecord: options.HoldsRecord}
	if err := d.findHeading(options.IsHeading); err != nil {
		return cmp.Or(d.err(), err)
	}
	for {
		next, ok := d.peek(0)
		if !ok {
			return d.err()
		}
		if next.text == "" {
			d.skip(1)
			continue
		}
		row, lineCount, err := d.row()
		if err != nil {
			return atLine(d.number, err)
		}
		d.skip(lineCount)
		if err := visit(row); err != nil {
			return err
		}
	}
}

// findHeading stops at the heading row, and settles on the separator that makes it one.
func (d *delimited) findHeading(isHeading func([]string) bool) error {
	separators := []string{",", ";", "\t", "|"}
	failure := ErrEmpty
	for ; d.number <= headingWithin; d.skip(1) {
		next, ok := d.peek(0)
		if !ok {
			break
		}
		if strings.TrimSpace(next.text) == "" {
			continue
		}
		failure = ErrNoHeading
		if match := separatorLine.FindStringSubmatch(next.text); match != nil {
			separators = append([]string{match[1]}, separators...)
			continue
		}
		for _, d.separator = range separators {
			if row, _, err := d.row(); err == nil && row.Fault == "" && isHeading(row.Cells) {
				d.width = len(row.Cells)
				return nil
			}
		}
	}
	return failure
}

// A position is the rest of a line, and how many lines ahead that line is.
type position struct {
	line
	ahead int
}

// row parses the next row without using it up, and says how many lines it takes.
func (d *delimited) row() (Row, int, error) {
	first, _ := d.peek(0)
	at := position{line: first}
	row := Row{Line: d.number, Delimited: true, Cells: make([]string, 0, d.width)}
	for size := 0; ; {
		cell, closed := "", false
		if inside, quoted := strings.CutPrefix(strings.TrimLeft(at.text, " "), `"`); quoted {
			var after position
			cell, after, closed = d.quoted(position{line{inside, at.ended}, at.ahead})
			spansLines := after.ahead > at.ahead
			swallowed := spansLines && strings.Count(cell, d.separator) >= d.width-1 && d.holdsRecord(cell)
			switch {
			case len(cell) > MaxRow && !swallowed:
				return row, 0, errLongRow
			case closed && !swallowed:
				at = after
			case spansLines || after.text == "":
				closed = false
				row.Fault = "a quote is opened and not closed, so the row is cut off or the quote is a stray; mend the row"
			}
			// Otherwise the quotes are part of the text, as in: "Best" mug.
		}
		if !closed {
			cell, _, _ = strings.Cut(at.text, d.separator)
			at.text = at.text[len(cell):]
		}
		if size += len(cell); size > MaxRow {
			return row, 0, errLongRow
		}
		row.Cells = append(row.Cells, cell)
		if at.text == "" {
			row.OpenEnded = !at.ended && !closed
			return row, at.ahead + 1, nil
		}
		at.text = at.text[len(d.separator):]
	}
}

// quoted reads up to the next lone quote, which closes the cell if the cell ends there.
func (d *delimited) quoted(at position) (cell string, after position, closed bool) {
	var text strings.Builder
	for text.Len() <= MaxRow {
		before, rest, found := strings.Cut(at.text, `"`)
		text.WriteString(before)
		at.text = rest
		switch {
		case !found:
			next, ok := d.peek(at.ahead + 1)
			if !ok {
				return text.String(), at, false
			}
			text.WriteByte('\n')
			at = position{next, at.ahead + 1}
		case strings.HasPrefix(rest, `"`):
			text.WriteByte('"')
			at.text = rest[1:]
		default:
			at.text = strings.TrimLeft(rest, " ")
			return text.String(), at, at.text == "" || strings.HasPrefix(at.text, d.separator)
		}
	}
	return text.String(), at, false
}
