package main

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/intake"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// A preview is how one file is read. It is filled as the file is read, and holds little of a long one in memory.
type preview struct {
	readAs string
	zone   *time.Location
	// withAccounts is set if there is more than the amazon block's account.
	withAccounts bool
	parcels      spool[job.ShownParcel]
	forwarded    spool[forwarding]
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

// A forwarding says that a message would be copied to an account's queue.
type forwarding struct {
	Line    int    `json:"line"`
	Account string `json:"account"`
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
func newPreview(readAs string, cfg *config.Config, asJSON bool) *preview {
	p := &preview{readAs: readAs, zone: cfg.Calendar.Zone(), withAccounts: len(cfg.All) != 1 || cfg.All[0].Name != order.FirstAccount}
	for _, whole := range []*bool{&p.parcels.whole, &p.forwarded.whole, &p.problems.whole, &p.skipped.whole, &p.warnings.whole, &p.messages.whole} {
		*whole = asJSON
	}
	return p
}

func (p *preview) addParcel(r order.Record) {
	r.Items = r.SKUs.Apply(r.Items)
	p.parcels.add(job.ShowParcel(r, p.zone))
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
		headings.writeField(w, "headings"), p.warnings.writeField(w, "warnings"), p.messages.writeField(w, "messages"), p.forwarded.writeField(w, "forwarded"))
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
	p.parcels.print(w, "Parcels:", func(parcels []job.ShownParcel) [][]string { return parcelTable(parcels, p.withAccounts) })
	p.forwarded.print(w, "Forwarded:", forwardingRows)
	p.skipped.print(w, "Passed over:", lineRows)
	title := "Warnings (these are still sent):"
	if p.withAccounts { // One may be of an account's channel that keep leaves out.
		title = "Warnings (these are still sent, unless they say otherwise):"
	}
	p.warnings.print(w, title, func(warnings []string) (rows [][]string) {
		for _, warning := range warnings {
			rows = append(rows, []string{warning})
		}
		return rows
	})
	p.problems.print(w, "Problems (these are never sent):", lineRows)
	counts := plain.Count(p.parcels.count, "parcel")
	if p.forwarded.count > 0 {
		counts += fmt.Sprintf(", %d forwarded", p.forwarded.count)
	}
	fmt.Fprintf(w, "Read as %s: %s, %d passed over, %s.\n", p.readAs, counts, p.skipped.count, plain.Count(p.problems.count, "problem"))
}

func forwardingRows(all []forwarding) (rows [][]string) {
	for _, f := range all {
		rows = append(rows, []string{"line " + strconv.Itoa(f.Line), "to the queue of the account " + f.Account})
	}
	return rows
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
