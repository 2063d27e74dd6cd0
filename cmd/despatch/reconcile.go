package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
	"github.com/despatchfeed/despatch/reconcile"
)

func (a *app) reconcileCommand() *cobra.Command {
	var (
		o             = job.Options{By: commandUser()}
		date, csvPath string
		scheduled     bool
	)
	command := &cobra.Command{
		Use:   "reconcile",
		Short: "Compare the warehouse with the marketplace, and send the difference",
		Long: `Ask the warehouse what left and each marketplace what it has, confirm the difference directly, and report what needs a person.
With --dry-run it receives, sends and records nothing, so it is safe beside another job.`,
		Example: `  despatch reconcile
  despatch reconcile --dry-run --csv findings.csv
  despatch reconcile --date 2026-12-23`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			s, err := a.loadShop(command.Context())
			if err != nil {
				return err
			}
			day, err := dayOf(date, scheduled, s.Config.Calendar)
			if err != nil {
				return err
			}
			if csvPath != "" {
				if err := checkSheet(csvPath, findingRows(nil, nil)[0]); err != nil {
					return err
				}
			}
			r, err := s.reconcile(command.Context(), day, o)
			if err != nil {
				return err
			}
			show(a, r, printReconciliation)
			if csvPath != "" {
				if err := writeSheet(csvPath, findingRows(r.Orders, day.Location())); err != nil {
					return err
				}
			}
			return exitFor(r.Outcome)
		},
	}
	command.Flags().StringVar(&date, "date", "", "the day to check, as `YYYY-MM-DD` (default today)")
	command.Flags().BoolVar(&scheduled, "scheduled", false, "for a timer or cron: check the day of the latest scheduled reconciliation, even if that was yesterday")
	command.Flags().BoolVar(&o.DryRun, "dry-run", false, "only read; what would be sent is reported as missing")
	command.Flags().StringVar(&csvPath, "csv", "", "also write the findings to `FILE`, for a spreadsheet")
	timeoutFlag(command, &o)
	return command
}

func dayOf(date string, scheduled bool, calendar *schedule.Calendar) (time.Time, error) {
	switch {
	case scheduled && date != "":
		return time.Time{}, usagef("--scheduled and --date each choose the day; give only one")
	case scheduled:
		return calendar.DayOfScheduledReconciliation(time.Now()), nil
	}
	day, err := calendar.DayToCheck(date, time.Now())
	if err != nil {
		return day, usagef("--date %w", err)
	}
	return day, nil
}

func (s *shop) reconcile(ctx context.Context, day time.Time, o job.Options) (r job.ReconcileResult, err error) {
	if o.DryRun {
		err = s.dryRun(ctx, "reconcile", false, func(ctx context.Context, j *job.Job) { r = j.Reconcile(ctx, day, o) })
		return r, err
	}
	err = s.perform(ctx, func() (err error) {
		r, err = s.PerformReconciliation(ctx, day, o)
		return err
	})
	return r, err
}

func printReconciliation(w io.Writer, r job.ReconcileResult) {
	byFinding := map[reconcile.Finding][]confirm.Finding{}
	var problems []job.Problem
	for _, f := range r.Orders {
		byFinding[f.Finding] = append(byFinding[f.Finding], f)
		if f.Finding == reconcile.BadRecord {
			where := fmt.Sprintf("%s line %d", f.Source, f.Line)
			if f.OrderNumber != "" {
				where += " (order " + f.OrderID() + ")"
			}
			problems = append(problems, job.Problem{ID: f.Problem, Kind: ledger.BadRecord, Detail: where + ": " + f.Detail})
		} else if f.Finding.NeedsPerson() {
			problems = append(problems, job.Problem{ID: f.OrderID(), Account: f.Account, Kind: ledger.ProblemKind(f.Finding), Detail: f.Detail, Shadow: r.Shadow})
		}
	}
	for _, p := range r.Problems {
		if i := slices.IndexFunc(problems, func(known job.Problem) bool { return known.ID == p.ID }); i < 0 {
			problems = append(problems, p)
		} else {
			problems[i].Kind = p.Kind // an order may be missing because it was refused, which has its own remedy
		}
	}
	printProblemGroups(w, problems, !r.DryRun)
	printCauses(w, "Unfinished. Nothing is lost, and running again is safe:", r.Causes)
	if repaired := byFinding[reconcile.Repaired]; len(repaired) > 0 {
		fmt.Fprintln(w, "Found unshipped, and confirmed (repaired):")
		var rows [][]string
		for _, f := range repaired {
			rows = append(rows, []string{f.OrderID(), f.Carrier, f.TrackingNumber})
		}
		printSome(w, rows)
		fmt.Fprintln(w)
	}

	verdict := "all clear"
	switch {
	case !r.Complete:
		verdict = "incomplete"
	case len(problems) > 0:
		verdict = "complete, with work for a person"
	case r.Sources == 0:
		verdict = "nothing amiss in what was checked"
	}
	fmt.Fprintf(w, "%s: %s\nOrders:   %d matched, %d repaired, %d for a person, %d unchecked\n", r.Date, verdict,
		r.Matched, len(byFinding[reconcile.Repaired]), len(problems), len(byFinding[reconcile.Unchecked]))
	if r.TrackingNotCompared > 0 {
		fmt.Fprintf(w, "Report:   %s checked by Amazon's order report, which has no tracking numbers to compare\n", plain.Count(r.TrackingNotCompared, "order"))
	}
	if r.DryRun {
		fmt.Fprintln(w, "Dry run: nothing was received, sent or recorded, and the queue was not checked. To send what is missing: despatch reconcile")
	} else {
		printMessages(w, r.Messages)
	}
	if r.Sources == 0 {
		fmt.Fprintln(w, "No warehouse source is configured, so a parcel whose message was lost can be named but not confirmed.")
	}
}

func findingRows(findings []confirm.Finding, zone *time.Location) [][]string {
	rows := [][]string{{"order_number", "finding", "detail", "carrier", "tracking_number", "warehouse", "deadline", "source", "line", "account"}}
	for _, f := range findings {
		var deadline, line string
		if !f.Deadline.IsZero() {
			deadline = f.Deadline.In(zone).Format(time.RFC3339)
		}
		if f.Line > 0 {
			line = strconv.Itoa(f.Line)
		}
		rows = append(rows, []string{f.OrderNumber, string(f.Finding), f.Detail, f.Carrier, f.TrackingNumber, f.Warehouse, deadline, f.Source, line, f.Account})
	}
	return rows
}
