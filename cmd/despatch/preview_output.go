package main

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/intake"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// A preview is how one file is read. It is filled as the file is read, and holds little of a long one in memory.
type preview struct {
	readAs  string
	zone    *time.Location
	parcels spool[parcel]
	// skipped are the rows that were passed over with nothing wrong in them.
	problems, skipped spool[line]
	warnings          spool[string]
	messages          spool[explanation]
	headings          []heading
}

// A line is counted from 1. Line 0 is the whole file.
type line struct {
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

type heading struct {
	Field   string `json:"field"`
	Heading string `json:"heading"`
}

// An explanation says which shape read an entry of a message, and which of its keys went unused.
type explanation struct {
	Line   int      `json:"line"`
	Shape  string   `json:"shape"`
	Unused []string `json:"unused"`
}

// newPreview keeps every entry only if it is to be printed as JSON.
func newPreview(readAs string, zone *time.Location, asJSON bool) *preview {
	p := &preview{readAs: readAs, zone: zone}
	p.parcels.whole, p.problems.whole, p.skipped.whole, p.warnings.whole, p.messages.whole = asJSON, asJSON, asJSON, asJSON, asJSON
	return p
}

func (p *preview) addParcel(r order.Record) {
	r.Items = r.SKUs.Apply(r.Items)
	p.parcels.add(parcelOf(r.Parcel, p.zone))
}

func (p *preview) Rows(rows intake.Rows) {
	for _, r := range rows.Records {
		p.addParcel(r)
	}
	for _, bad := range rows.Bad {
		p.problems.add(line{bad.Line, bad.Reason})
	}
}

func (p *preview) PassedOver(number int, reason string) { p.skipped.add(line{number, reason}) }

func (p *preview) Warning(text string) { p.warnings.add(text) }

func (p *preview) printJSON(w io.Writer) error {
	fmt.Fprintf(w, "{\n  \"read_as\": %q", p.readAs)
	headings := spool[heading]{first: p.headings}
	err := errors.Join(p.parcels.writeField(w, "parcels"), p.problems.writeField(w, "problems"), p.skipped.writeField(w, "skipped"),
		headings.writeField(w, "headings"), p.warnings.writeField(w, "warnings"), p.messages.writeField(w, "messages"))
	fmt.Fprintln(w, "\n}")
	return err
}

func (p *preview) print(w io.Writer) {
	var headings [][]string
	for _, h := range p.headings {
		headings = append(headings, []string{h.Field, strconv.Quote(h.Heading)})
	}
	if len(headings) > 0 {
		fmt.Fprintln(w, "Headings taken:")
		printTable(w, headings)
		fmt.Fprintln(w)
	}
	p.messages.print(w, "Messages:", explanationRows)
	p.parcels.print(w, "Parcels:", parcelRows)
	p.skipped.print(w, "Passed over:", lineRows)
	p.warnings.print(w, "Warnings (these are still sent):", func(warnings []string) (rows [][]string) {
		for _, warning := range warnings {
			rows = append(rows, []string{warning})
		}
		return rows
	})
	p.problems.print(w, "Problems (these are never sent):", lineRows)
	fmt.Fprintf(w, "Read as %s: %s, %d passed over, %s.\n", p.readAs, plain.Count(p.parcels.count, "parcel"), p.skipped.count, plain.Count(p.problems.count, "problem"))
}

func explanationRows(all []explanation) (rows [][]string) {
	for _, e := range all {
		unused := "every key is used"
		if len(e.Unused) > 0 {
			unused = "unused: " + plain.Clip(strings.Join(e.Unused, ", "), 300)
		}
		rows = append(rows, []string{"line " + strconv.Itoa(e.Line), "read by " + e.Shape, unused})
	}
	return rows
}

func lineRows(lines []line) (rows [][]string) {
	for _, l := range lines {
		if l.Line == 0 {
			rows = append(rows, []string{l.Reason})
		} else {
			rows = append(rows, []string{"line " + strconv.Itoa(l.Line), l.Reason})
		}
	}
	return rows
}
