package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"os"
	"strings"

	"github.com/despatchfeed/despatch/internal/plain"
)

// checkSheet makes sure that a file can be written and holds nothing but an earlier sheet with these headings,
// since a slip of the hand could name the ledger or an export. It comes before the work, so that a wrong path costs nothing.
func checkSheet(path string, headings []string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return usagef("--csv: %w", err)
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return err
	}
	start := make([]byte, 64)
	n, _ := file.Read(start)
	if !bytes.Contains(start[:n], []byte(strings.Join(headings[:2], ","))) {
		return usagef("--csv: %s holds something else, and was left as it is; name a new file", path)
	}
	return nil
}

// A sheet is a CSV file that is being written, and whose cells cannot become formulas.
type sheet struct {
	file *os.File
	csv  *csv.Writer
}

// createSheet writes the headings.
func createSheet(path string, headings []string) (*sheet, error) {
	if err := checkSheet(path, headings); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, usagef("--csv: %w", err)
	}
	s := &sheet{file, csv.NewWriter(file)}
	s.add(headings)
	return s, nil
}

// add leaves any error for close.
func (s *sheet) add(row []string) {
	cells := make([]string, len(row))
	for i := range row {
		cells[i] = plain.Cell(row[i])
	}
	_ = s.csv.Write(cells)
}

func (s *sheet) close() error {
	s.csv.Flush()
	if err := cmp.Or(s.csv.Error(), s.file.Close()); err != nil {
		return usagef("--csv: the file is incomplete: %w", err)
	}
	return nil
}

// writeSheet writes a whole one, whose first row is its headings.
func writeSheet(path string, rows [][]string) error {
	s, err := createSheet(path, rows[0])
	if err != nil {
		return err
	}
	for _, row := range rows[1:] {
		s.add(row)
	}
	return s.close()
}
