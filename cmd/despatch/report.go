package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/report"
)

// A reportResult has Shadow only in a shadow.
type reportResult struct {
	report.LateRate
	Shadow *report.Shadow `json:"shadow,omitempty"`
}

func (a *app) reportCommand() *cobra.Command {
	var csvPath, account string
	var dates periodFlags
	command := &cobra.Command{
		Use:   "report",
		Short: "Estimate the late despatch rate",
		Long: `Estimate the late despatch rate over 10 and 30 days against the marketplace's limit, by day and by warehouse.
Each account, and each of Amazon's marketplaces, has its own. For eBay it counts the orders confirmed after ship-by.
With dates, it gives one rate for the orders that were due in them.
It tells orders that left late from those that left on time and were confirmed late. It reads only the ledger.
In a shadow it first says what the old job missed or sent differently.`,
		Example: `  despatch report
  despatch report --account bq
  despatch report --month 2026-11
  despatch report --csv late.csv
  despatch report --json | jq '.windows[] | {days, rate}'`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			cfg, l, err := a.openLedger()
			if err != nil {
				return err
			}
			defer l.Close()
			if account, err = chosenAccount(cfg, account); err != nil {
				return err
			}
			period, err := dates.period()
			if err != nil {
				return err
			}
			rate, err := report.ReadLateRateOver(l, cfg, time.Now(), account, period)
			if errors.Is(err, report.ErrLongPeriod) {
				return usageError{err}
			}
			if err == nil && csvPath != "" {
				err = saveLateRate(csvPath, rate)
			}
			if err != nil {
				return err
			}
			r := reportResult{LateRate: rate}
			if cfg.Shadow {
				if r.Shadow, err = report.ReadShadow(l, cfg, time.Now(), account, period); err != nil {
					return err
				}
			}
			show(a, r, printReport)
			return nil
		},
	}
	command.Flags().StringVar(&csvPath, "csv", "", "also write the figures to `FILE`, for a spreadsheet")
	command.Flags().StringVar(&account, "account", "", "show only the account with this `NAME`")
	dates.addTo(command)
	return command
}

func tallyCounts(t report.Tally) []string {
	return []string{strconv.Itoa(t.Orders), strconv.Itoa(t.LeftLate), strconv.Itoa(t.ConfirmedLate), strconv.Itoa(t.Unconfirmed)}
}

func printReport(w io.Writer, all reportResult) {
	if all.Shadow != nil {
		printShadow(w, all.Shadow)
	}
	for _, r := range all.Accounts {
		fmt.Fprintf(w, "%s. %s\n\n", all.Heading(r), r.Note)
		printRate(w, r)
	}
	fmt.Fprintln(w, `An order counts once its deadline has passed. "Confirmed late" left on time; "unconfirmed" counts as late too.`)
	for _, r := range all.Accounts {
		if caveat := r.Longest().Caveat(); caveat != "" && all.Several {
			fmt.Fprintln(w, r.Name()+":", caveat)
		} else if caveat != "" {
			fmt.Fprintln(w, caveat)
		}
	}
}

func printRate(w io.Writer, r report.Rate) {
	headings := func(first string) [][]string {
		return [][]string{{first, "Orders", "Left late", "Confirmed late", "Unconfirmed", "Rate"}}
	}
	row := func(name string, t report.Tally, note string) []string {
		return slices.Concat([]string{name}, tallyCounts(t), []string{t.Percent(), note})
	}
	ifOver := func(t report.Tally) string {
		if r.Limit.Reached(t) {
			return r.Limit.Standing(t)
		}
		return ""
	}

	windows, warehouses, days := headings("Window"), headings("Warehouse"), headings("Due on")
	for _, window := range r.Windows {
		windows = append(windows, row(window.Label(), window.Tally, r.Limit.Standing(window.Tally)))
		for _, warehouse := range window.Warehouses {
			warehouses = append(warehouses, row(warehouse.Label()+", "+window.Label(), warehouse.Tally, ifOver(warehouse.Tally)))
		}
	}
	for _, day := range r.Days {
		if day.Orders > 0 {
			days = append(days, row(day.Start.Format("Mon 2 Jan"), day.Tally, ifOver(day.Tally)))
		}
	}
	for _, table := range [][][]string{windows, warehouses, days} {
		if len(table) > 1 {
			printTable(w, table)
			fmt.Fprintln(w)
		}
	}
}

// saveLateRate keeps to the released columns for a shop that has only one rate.
func saveLateRate(path string, all report.LateRate) error {
	rows := [][]string{{"scope", "from", "days", "warehouse", "orders", "left_late", "confirmed_late", "unconfirmed", "estimated_rate", "no_deadline"}}
	if all.Several {
		rows[0] = append(rows[0], "account", "country", "measure")
	}
	for _, r := range all.Accounts {
		for _, row := range rateRows(r) {
			if all.Several {
				row = append(row, r.Account, r.Country, string(r.Measure))
			}
			rows = append(rows, row)
		}
	}
	return writeSheet(path, rows)
}

func rateRows(r report.Rate) (rows [][]string) {
	add := func(scope, from string, days int, warehouse string, t report.Tally, noDeadline string) {
		rows = append(rows, slices.Concat([]string{scope, from, strconv.Itoa(days), warehouse}, tallyCounts(t),
			[]string{strconv.FormatFloat(t.Rate, 'f', 6, 64), noDeadline}))
	}
	for _, window := range r.Windows {
		add("window", window.From, window.Days, "", window.Tally, strconv.Itoa(window.NoDeadline))
		for _, warehouse := range window.Warehouses {
			add("warehouse", window.From, window.Days, warehouse.Name, warehouse.Tally, "")
		}
	}
	for _, day := range r.Days {
		add("day", day.Date, 1, "", day.Tally, "")
	}
	return rows
}
