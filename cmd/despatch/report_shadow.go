package main

import (
	"fmt"
	"io"
	"strconv"

	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/report"
)

// shadowLines are in the order in which they are printed. The first three are printed even for no orders.
var shadowLines = []struct {
	finding report.ShadowFinding
	meaning string
}{
	{report.ShadowMatched, "confirmed as despatch would have"},
	{report.ShadowMissing, "left the warehouse, is due, and the old job has not confirmed it"},
	{report.ShadowTrackingDiffers, "confirmed with another tracking number"},
	{report.ShadowVoided, "confirmed with a label that is void"},
	{report.ShadowConfirmedLate, "left on time, and was confirmed after its deadline"},
	{report.ShadowWouldRefuse, "despatch would have asked a person"},
	{report.ShadowTrackingNotShown, "confirmed, and the marketplace shows no tracking number"},
	{report.ShadowNotCompared, "shipped by an order report, which has no tracking numbers"},
	{report.ShadowWaiting, "not confirmed yet, and the old job still has time"},
	{report.ShadowUnchecked, "not read at the marketplace, or not since its deadline"},
}

func printShadow(w io.Writer, s *report.Shadow) {
	fmt.Fprintln(w, "This is a shadow, which sends nothing. The old job's work, by order, against the warehouse's records:")
	var counts [][]string
	for i, line := range shadowLines {
		if n := s.Counts[line.finding]; n > 0 || i < 3 {
			counts = append(counts, []string{string(line.finding), strconv.Itoa(n), line.meaning})
		}
	}
	printTable(w, counts)
	for _, line := range shadowLines {
		var rows [][]string
		for _, o := range s.Orders {
			if o.Finding == line.finding {
				rows = append(rows, []string{order.ID(o.Account, o.Number), o.Detail})
			}
		}
		if len(rows) > 0 {
			fmt.Fprintf(w, "\n%s:\n", line.finding)
			printSome(w, rows)
		}
	}
	fmt.Fprintln(w)
}
