package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/despatchfeed/despatch/internal/plain"
)

// Found is the JSON of a search for an order. It is a list, since one tracking number may be on several orders.
type Found struct {
	Orders []Order `json:"orders"`
	// Problems has those of the unreadable messages and rows that name the number.
	Problems []Problem `json:"problems,omitempty"`
}

// A ListJSON writes a list of orders as one object, with a row on each line. It holds none, since a month of them may not fit in memory.
type ListJSON struct {
	out   io.Writer
	books []Book
	// before comes before the next row.
	before string
	err    error
}

// NewListJSON starts the object.
func NewListJSON(out io.Writer, books []Book) *ListJSON {
	fmt.Fprint(out, "{\n  \"orders\": [")
	return &ListJSON{out: out, books: books, before: "\n    "}
}

// Add writes an order's rows.
func (j *ListJSON) Add(o Listed) {
	for _, row := range o.Rows() {
		writeJSON(j, j.before, row)
		j.before = ",\n    "
	}
}

// End closes the object. It is given what cut the list short, if anything did.
func (j *ListJSON) End(failure error) error {
	writeJSON(j, "\n  ],\n  \"books\": ", j.books)
	if failure = cmp.Or(failure, j.err); failure != nil {
		writeJSON(j, ",\n  \"error\": ", plain.Text(failure.Error()))
	}
	fmt.Fprintln(j.out, "\n}")
	return j.err
}

func writeJSON[T any](j *ListJSON, before string, value T) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	j.err = cmp.Or(j.err, encoder.Encode(value))
	fmt.Fprint(j.out, before, strings.TrimSuffix(text.String(), "\n"))
}
