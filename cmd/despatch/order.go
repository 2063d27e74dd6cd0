package main

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

// An orderReport is a list, since one tracking number may be on several orders.
type orderReport struct {
	Orders []report.Order `json:"orders"`
}

func (a *app) orderCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "order {ORDER | TRACKING-NUMBER}",
		Short: "Show one order's whole history",
		Long: `Show an order's deadline, its parcels and everything that has happened to them.
A tracking number finds it too, even one that has been corrected. It reads only the ledger.`,
		Example: `  despatch order 203-1234567-1234567
  despatch order AB123456785GB --json`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			cfg, l, err := a.openLedger()
			if err != nil {
				return err
			}
			defer l.Close()
			orders, err := report.FindOrders(l, cfg.Calendar, cfg.Feed, time.Now(), args[0])
			if err != nil {
				return err
			}
			if len(orders) == 0 {
				return usagef("the ledger has no order or tracking number %q. Give the whole number; a parcel appears once a run has collected it\n"+
					"Try: despatch catch-up", args[0])
			}
			show(a, orderReport{orders}, func(w io.Writer, r orderReport) {
				for _, o := range r.Orders {
					printOrder(w, o)
				}
			})
			return nil
		},
	}
}

func printOrder(w io.Writer, o report.Order) {
	fmt.Fprintf(w, "%s  %s.\n\nDeadline:   %s\nAt Amazon:  %s\n\n", o.Number, o.Verdict.Title(), report.Exactly(o.Deadline), plain.Text(o.Marketplace.Summary()))
	var parcels, next, history [][]string
	for _, p := range o.Parcels {
		left := "left " + report.Exactly(p.DespatchedAt)
		if p.Warehouse != "" {
			left += " from " + p.Warehouse
		}
		parcels = append(parcels, []string{p.Label(), p.Shipping(), left, string(p.State), p.Reason})
		if p.Next != "" {
			next = append(next, []string{p.Label(), p.Next})
		}
	}
	printSection(w, "Parcels", parcels, "")
	printSection(w, "Next", next, "")
	for _, e := range o.History {
		history = append(history, []string{report.Exactly(e.At), e.Parcel, e.What, e.Detail})
	}
	fmt.Fprintln(w, "History:")
	printTable(w, history)
	fmt.Fprintln(w)
	if p := o.Problem; p != nil {
		printProblems(w, []job.Problem{{ID: p.ID, Kind: p.Kind, Detail: p.Detail}})
	}
}
