package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
)

// A spool is a list that may be too long for memory. It keeps the entries that a person is shown, and counts the rest.
type spool[T any] struct {
	// whole has the rest written to a temporary file, for JSON.
	whole bool
	first []T
	count int

	file *os.File
	rest *bufio.Writer
	err  error
}

func (s *spool[T]) add(entry T) {
	s.count++
	if len(s.first) < listed {
		s.first = append(s.first, entry)
		return
	}
	if s.whole && s.file == nil && s.err == nil {
		if s.file, s.err = os.CreateTemp("", "despatch-preview-"); s.err == nil {
			s.rest, s.err = bufio.NewWriter(s.file), os.Remove(s.file.Name()) // Even a kill then leaves nothing behind.
		}
	}
	if s.whole && s.err == nil {
		s.err = writeEntry(s.rest, ",", entry)
	}
}

func writeEntry[T any](w io.Writer, separator string, entry T) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("    ", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(entry); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "%s\n    %s", separator, bytes.TrimSpace(text.Bytes()))
	return err
}

// writeField writes the whole list as the next field of a JSON object.
func (s *spool[T]) writeField(w io.Writer, name string) error {
	fmt.Fprintf(w, ",\n  %q: [", name)
	separator, end := "", "]"
	for _, entry := range s.first {
		s.err = cmp.Or(s.err, writeEntry(w, separator, entry))
		separator, end = ",", "\n  ]"
	}
	if s.file != nil && s.err == nil {
		defer s.file.Close()
		if s.err = s.rest.Flush(); s.err == nil {
			_, s.err = io.Copy(w, io.NewSectionReader(s.file, 0, 1<<62))
		}
	}
	_, err := io.WriteString(w, end)
	return cmp.Or(s.err, err)
}

// print shows the first entries under a title, if there are any.
func (s *spool[T]) print(w io.Writer, title string, rows func([]T) [][]string) {
	if s.count > 0 {
		fmt.Fprintln(w, title)
		printFirst(w, rows(s.first), s.count)
		fmt.Fprintln(w)
	}
}
