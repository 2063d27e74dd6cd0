package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

func (a *app) orderCommand() *cobra.Command {
	var account string
	command := &cobra.Command{
		Use:   "order {ORDER | TRACKING-NUMBER}",
		Short: "Show one order's whole history",
		Long: `Show an order's deadline, its parcels and everything that has happened to them.
A tracking number finds it too, even one that has been corrected. Without an account, it shows that number
under every account that has it. It reads only the ledger.`,
		Example: `  despatch order 203-1234567-1234567
  despatch order bq:1001-A
  despatch order 1001-A --account bq
  despatch order AB123456785GB --json`,
		Args: needs(1, 1, "one order number or tracking number, in quotes if it has spaces"),
		RunE: func(_ *cobra.Command, args []string) error {
			cfg, l, err := a.openLedger()
			if err != nil {
				return err
			}
			defer l.Close()
			account = strings.ToLower(strings.TrimSpace(account))
			orders, err := report.FindOrders(l, cfg, time.Now(), args[0], account)
			if err != nil {
				return err
			}
			problems, err := report.FindProblems(l, cfg, args[0])
			if err != nil {
				return err
			}
			if len(orders) == 0 {
				return noSuchOrder(cfg, args[0], account, problems)
			}
			show(a, report.Found{Orders: orders, Problems: problems}, func(w io.Writer, r report.Found) {
				for _, o := range r.Orders {
					printOrder(w, o)
				}
				printProblems(w, jobProblems(r.Problems...))
			})
			return nil
		},
	}
	accountFlag(command, &account)
	return command
}

func noSuchOrder(cfg *config.Config, typed, account string, naming []report.Problem) error {
	what := strconv.Quote(typed)
	if account != "" {
		if err := checkAccount(cfg, account); err != nil {
			return err
		}
		what += " at " + account
	}
	if len(naming) > 0 {
		var problems strings.Builder
		printProblems(&problems, jobProblems(naming...))
		return usagef("the ledger has no order %s, but an open problem names it\n%s", what, strings.TrimSpace(problems.String()))
	}
	return usagef("the ledger has no order or tracking number %s. Give the whole number; a parcel appears once a run has collected it\n"+
		"Try: despatch catch-up", what)
}

func printOrder(w io.Writer, o report.Order) {
	fmt.Fprintf(w, "%s  %s.\n\n", plain.Text(o.ID()), o.Standing())
	facts := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(facts, "Deadline:\t%s\n", report.DeadlineWithYear(o.Deadline))
	if o.Country != "" {
		fmt.Fprintf(facts, "Sold on:\tAmazon %s\n", plain.Text(o.Country))
	}
	fmt.Fprintf(facts, "At %s:\t%s\n", o.MarketName(), plain.Text(o.AtMarket()))
	if awaited := o.AwaitedText(); awaited != "" {
		fmt.Fprintf(facts, "To leave:\t%s\n", plain.Text(awaited))
	}
	if o.MarketplaceURL != "" {
		fmt.Fprintf(facts, "Link:\t%s\n", o.MarketplaceURL)
	}
	_ = facts.Flush()
	fmt.Fprintln(w)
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
	printSection(w, "Parcels", parcels)
	printSection(w, "Next", next)
	for _, e := range o.History {
		history = append(history, []string{report.Exactly(e.At), e.Parcel, e.What, e.Detail})
	}
	if len(history) == 0 {
		history = [][]string{{"Only the order book knows it."}}
	}
	fmt.Fprintln(w, "History:")
	printTable(w, history)
	fmt.Fprintln(w)
	if p := o.Problem; p != nil {
		printProblems(w, jobProblems(*p))
	}
}
