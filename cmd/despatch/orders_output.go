package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

// An orderOutput is one form of a list of orders.
type orderOutput interface {
	add(report.Listed)
	// end is given what cut the list short, if anything did.
	end(failure error) error
}

type orderSheet struct{ *sheet }

func (s orderSheet) add(o report.Listed) {
	for _, r := range o.Rows() {
		s.sheet.add(r.Cells())
	}
}

func (s orderSheet) end(error) error { return s.close() }

type orderJSON struct{ *report.ListJSON }

func (j orderJSON) add(o report.Listed) { j.Add(o) }

func (j orderJSON) end(failure error) error { return j.End(failure) }

// rowsPerTable bounds the rows that are held so that their columns line up.
const rowsPerTable = 1000

// An orderText is the list for a person. It leaves the rows out if they go to a file.
type orderText struct {
	out     io.Writer
	filter  report.Filter
	csvPath string
	books   []report.Book
	now     time.Time

	rows   [][]string
	orders int
}

func (t *orderText) add(o report.Listed) {
	if t.orders++; t.csvPath != "" {
		return
	}
	if t.filter.Due {
		left := "overdue"
		if !o.Deadline.Before(t.now) {
			left = plain.Duration(o.Deadline.Sub(t.now))
		}
		t.rows = append(t.rows, []string{o.ID(), plain.Deadline(o.Deadline), left, o.AwaitedText()})
	} else {
		for _, r := range o.Rows() {
			t.rows = append(t.rows, []string{o.ID(), plain.Deadline(o.Deadline), strings.ReplaceAll(string(o.Verdict), "_", " "), cmp.Or(r.TrackingNumber, "–"),
				report.When(r.DespatchedAt), report.When(r.SentAt), cmp.Or(r.FeedID, "–"), report.When(r.AnsweredAt), cmp.Or(r.Answer, string(r.State), o.AwaitedText())})
		}
	}
	if len(t.rows) >= rowsPerTable {
		t.printRows()
	}
}

func (t *orderText) printRows() {
	if len(t.rows) == 0 {
		return
	}
	headings := []string{"Order", "Deadline", "Verdict", "Tracking", "Left", "Sent", "Feed", "Answered", "Answer"}
	if t.filter.Due {
		headings = []string{"Order", "Deadline", "Time left", "To leave"}
	}
	printTable(t.out, append([][]string{headings}, t.rows...))
	fmt.Fprintln(t.out)
	t.rows = t.rows[:0]
}

func (t *orderText) end(failure error) error {
	if t.printRows(); failure != nil {
		return nil
	}
	total := plain.Count(t.orders, "order")
	if t.filter.Due {
		total += " due and not left"
	}
	if t.csvPath != "" {
		total += ", written to " + plain.Text(t.csvPath)
	}
	fmt.Fprintln(t.out, total+".")
	if !t.filter.Due {
		return nil
	}
	for _, b := range t.books {
		fmt.Fprintln(t.out, b.Account+":", b.Summary(t.now))
	}
	if t.filter.Warehouse != "" {
		fmt.Fprintln(t.out, "An order of which nothing has left has no warehouse, so --warehouse leaves it out.")
	}
	return nil
}
