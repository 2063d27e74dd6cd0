// Package table streams the rows of a file, whatever it was saved as: delimited text, XLSX, JSON or
// JSON Lines, plain or gzipped. The contents tell the format; the file's name is never trusted.
package table

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/despatchfeed/despatch/internal/plain"
)

// The limits on a file after unzipping, and on one row.
const (
	MaxFile = 512 << 20
	MaxRow  = 1 << 20
)

// headingWithin is how many rows may come before the headings.
const headingWithin = 100

// Reasons for which a whole file is refused.
var (
	ErrNoHeading = errors.New("no heading row")
	ErrEmpty     = errors.New("the file is empty; export it again")
	ErrTooLarge  = errors.New("the file is over the limit of 512 MiB after unzipping; export fewer days or columns")
	errLongRow   = errors.New("the row is over the limit of 1 MiB; check that this is the right file, or export fewer columns")
)

// A Row is the headings, or one row below them.
type Row struct {
	// Line is the physical line on which the row starts, or the row of a sheet, from 1.
	Line  int
	Cells []string
	// Fault says why Cells cannot be trusted.
	Fault string
	// Delimited marks a row of text, whose number of cells is evidence of damage.
	Delimited bool
	// OpenEnded marks a last row that has neither a line end nor a closing quote after its last cell.
	OpenEnded bool
	// Epoch1904 marks a row of a workbook whose serial dates count from 1904.
	Epoch1904 bool
	// Uncomputed holds the columns whose cell is a formula with no stored result. They read as empty, but may not be.
	Uncomputed []int

	sheet *sheet
}

// Identifier returns a cell that holds a name rather than an amount, with all its digits.
// It fails if a spreadsheet has lost some.
func (r Row) Identifier(column int) (string, error) {
	switch {
	case column >= len(r.Cells):
		return "", nil
	case r.sheet != nil:
		return r.sheet.identifier(r.Cells[column], column, r.Line)
	}
	return r.Cells[column], nil
}

// Options says how to find the table in a file.
type Options struct {
	// Sheet names the sheet of a workbook; by default it is the one that has headings.
	Sheet string
	// IsHeading recognises the heading row.
	IsHeading func(cells []string) bool
	// HoldsRecord recognises text that has a row which matters. It tells rows that a stray quote has swallowed from a long cell.
	HoldsRecord func(text string) bool
}

var startsAsJSON = regexp.MustCompile(`^\s*(\[\s*([{\]]|$)|\{\s*["}])`)

// Read gives visit the heading row, and then each row below it. The rows visited before an error are sound.
func Read(file *io.SectionReader, options Options, visit func(Row) error) error {
	open, err := unzipped(file)
	if err != nil {
		return err
	}
	start, _ := bufio.NewReader(open()).Peek(8)
	switch {
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return readWorkbook(open(), options, visit)
	case bytes.HasPrefix(start, []byte("\xd0\xcf\x11\xe0")):
		return errors.New("this is an old .xls workbook, or one with a password; save it as plain .xlsx or as CSV")
	case bytes.HasPrefix(start, []byte("%PDF")):
		return errors.New("this is a PDF; export CSV or .xlsx instead")
	}
	text := func() io.Reader { return plain.Decode(open()) }
	start, _ = bufio.NewReader(text()).Peek(4096)
	switch {
	case startsAsJSON.Match(start):
		return readJSON(text, options, visit)
	case bytes.HasPrefix(bytes.TrimSpace(start), []byte("<")):
		return errors.New("this is HTML or XML; export CSV or .xlsx instead")
	}
	return readDelimited(text(), options, visit)
}

// unzipped returns a way to read the file's contents from the start, as often as needed.
func unzipped(file *io.SectionReader) (open func() io.Reader, err error) {
	if file.Size() > MaxFile {
		return nil, ErrTooLarge
	}
	raw := func() io.Reader { return io.NewSectionReader(file, 0, file.Size()) }
	if magic, _ := bufio.NewReader(raw()).Peek(2); string(magic) != "\x1f\x8b" {
		return raw, nil
	}
	// Unzipping is far quicker than parsing, so size and checksum are known before any row is believed.
	whole, err := gzip.NewReader(raw())
	if err != nil {
		return nil, fmt.Errorf("the gzip file is damaged (%w); export it again", err)
	}
	switch size, err := io.Copy(io.Discard, io.LimitReader(whole, MaxFile+1)); {
	case size > MaxFile:
		return nil, ErrTooLarge
	case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("the gzip file is damaged (%w); export it again", err)
	}
	return func() io.Reader { return &gunzipper{zipped: raw()} }, nil
}

// A gunzipper gives all that there is of a file that is cut off, and then says so.
type gunzipper struct {
	zipped   io.Reader
	contents *gzip.Reader
}

func (g *gunzipper) Read(p []byte) (n int, err error) {
	if g.contents == nil {
		if g.contents, err = gzip.NewReader(g.zipped); err != nil {
			return 0, err
		}
	}
	if n, err = g.contents.Read(p); errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the gzip file is cut off; export it again")
	}
	return n, err
}

func atLine(line int, err error) error { return fmt.Errorf("line %d: %w", line, err) }
