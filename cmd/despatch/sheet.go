package main

import (
	"bytes"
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

// writeSheet writes CSV whose cells cannot become formulas.
func writeSheet(path string, rows [][]string) error {
	if err := checkSheet(path, rows[0]); err != nil {
		return err
	}
	for _, row := range rows {
		for i := range row {
			row[i] = plain.Cell(row[i])
		}
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
		return err
	}
	if err := os.WriteFile(path, text.Bytes(), 0o666); err != nil {
		return usagef("--csv: %w", err)
	}
	return nil
}
