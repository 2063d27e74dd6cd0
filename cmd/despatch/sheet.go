package main

import (
	"bytes"
	"encoding/csv"
	"os"

	"github.com/despatchfeed/despatch/internal/plain"
)

// checkWritable comes before the work, so that a wrong path costs nothing. It leaves what the file holds.
func checkWritable(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return usagef("--csv: %w", err)
	}
	return file.Close()
}

// writeSheet writes CSV whose cells cannot become formulas.
func writeSheet(path string, rows [][]string) error {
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
