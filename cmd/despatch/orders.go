package main

import (
	"bufio"
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/report"
)

func (a *app) ordersCommand() *cobra.Command {
	var filter report.Filter
	var dates periodFlags
	var csvPath string
	command := &cobra.Command{
		Use:   "orders",
		Short: "List what is due and has not left, what was late, or a month's orders",
		Long: `List orders by deadline, with a row for each parcel: when it left, when it was sent, in which feed, and how the
marketplace answered. An order must meet every flag given, and one whose deadline is not known is in no list.
It reads only the ledger. --due is as fresh as the last sync and the last run.`,
		Example: `  despatch orders --due
  despatch orders --late --month 2026-11 --csv appeal.csv
  despatch orders --from 2026-11-02 --to 2026-11-08 --account ebay --json`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if filter.Period, err = dates.period(); err != nil {
				return err
			}
			return a.listOrders(command.Context(), filter, csvPath)
		},
	}
	command.Flags().BoolVar(&filter.Due, "due", false, "only those due by the next cut-off, or overdue, with no record that all of each left")
	command.Flags().BoolVar(&filter.Late, "late", false, "only those that are late")
	dates.addTo(command)
	command.Flags().StringVar(&filter.Account, "account", "", "only those of the account with this `NAME`")
	command.Flags().StringVar(&filter.Warehouse, "warehouse", "", "only the parcels that left from the warehouse with this `NAME`")
	command.Flags().StringVar(&csvPath, "csv", "", "write the rows to `FILE`, for a spreadsheet, in place of the table")
	return command
}

// listOrders prints each order as it is read, since a month of them may not fit in memory.
func (a *app) listOrders(ctx context.Context, filter report.Filter, csvPath string) error {
	cfg, l, err := a.openLedger()
	if err != nil {
		return err
	}
	defer l.Close()
	if filter.Account, err = chosenAccount(cfg, filter.Account); err != nil {
		return err
	}
	filter.Warehouse = strings.TrimSpace(filter.Warehouse)
	books, err := report.ReadBooks(l, cfg, filter.Account)
	if err != nil {
		return err
	}

	now, out := time.Now(), bufio.NewWriter(a.stdout)
	var outputs []orderOutput
	if csvPath != "" {
		s, err := createSheet(csvPath, report.OrderHeadings)
		if err != nil {
			return err
		}
		outputs = append(outputs, orderSheet{s})
	}
	if a.printed = true; a.json {
		outputs = append(outputs, orderJSON{report.NewListJSON(out, books)})
	} else {
		outputs = append(outputs, &orderText{out: out, filter: filter, csvPath: csvPath, books: books, now: now})
	}
	err = report.ListOrders(l, cfg, now, filter, func(o report.Listed) error {
		for _, output := range outputs {
			output.add(o)
		}
		return context.Cause(ctx)
	})
	for _, output := range outputs {
		err = cmp.Or(err, output.end(err))
	}
	return cmp.Or(err, out.Flush())
}
