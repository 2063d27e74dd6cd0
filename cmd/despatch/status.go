package main

import (
	"fmt"
	"io"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show tonight at a glance",
		Long: `Show what is owed, the time to the cut-off, the last and next slots, and each open problem with what to type.
It reads only the ledger, so it works beside any other command. It exits 0 whatever it finds.`,
		Example: `  despatch status
  despatch status --json | jq -r .state`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			cfg, l, err := a.openLedger()
			if err != nil {
				return err
			}
			defer l.Close()
			status, err := report.ReadStatus(l, cfg, time.Now(), math.MaxInt32)
			if err != nil {
				return err
			}
			show(a, status, printStatus)
			return nil
		},
	}
}

func printStatus(w io.Writer, s report.Status) {
	if s.Shadow {
		fmt.Fprint(w, "Shadow: despatch sends nothing. ")
	}
	fmt.Fprintf(w, "%s. %s\n\n", s.Headline(), s.Reason())
	for _, f := range s.Failures {
		fmt.Fprintf(w, "%s, since %s:\n  %s\n\n", f.Title(), report.When(f.Since), f.Cause)
	}
	printCauses(w, "Not finished:", s.Causes)
	fmt.Fprintf(w, "Cut-off:  in %s, at %s\n", s.TimeLeft(), s.CutOffText())
	fmt.Fprintf(w, "Parcels:  %d owed, %d awaiting an outcome, %d refused\n\n", s.Parcels.Owed, s.Parcels.Sent, s.Parcels.Refused)
	if s.HasSeveralAccounts() {
		printAccounts(w, s.Accounts)
	}
	printWork(w, s.Schedule)

	var feeds, overdue, alerts, actions [][]string
	for _, f := range s.OpenFeeds {
		feeds = append(feeds, []string{f.Summary()})
	}
	for _, slot := range s.Overdue {
		overdue = append(overdue, []string{slot.String()})
	}
	for _, alert := range s.UndeliveredAlerts {
		alerts = append(alerts, []string{report.When(alert.CreatedAt), alert.Channel, plain.Count(alert.Tries, "try"), alert.Subject, alert.Failure})
	}
	for _, action := range s.RecentActions {
		actions = append(actions, []string{report.When(action.At), action.Summary(), action.Note})
	}
	printSection(w, "Recent actions", actions)
	printSection(w, "Open feeds", feeds)
	printSection(w, "Overdue slots (is despatch serve running?)", overdue, "despatch catch-up", "despatch reconcile")
	printSection(w, "Undelivered alerts", alerts, "despatch doctor --send-test-alert")

	problems := jobProblems(s.Problems...)
	for i, p := range s.Problems {
		if p.Deadline.After(s.At) {
			problems[i].Detail += " (" + plain.Duration(p.Deadline.Sub(s.At)) + " left)"
		}
	}
	printProblems(w, problems)
}

func printAccounts(w io.Writer, accounts []report.Account) {
	var rows [][]string
	for _, a := range accounts {
		rows = append(rows, []string{a.Name, a.CutOffText(), a.Summary()})
	}
	fmt.Fprintln(w, "Accounts:")
	printTable(w, rows)
	fmt.Fprintln(w)
}

func printWork(w io.Writer, schedule []report.Work) {
	rows := [][]string{{"", "Last slot", "Next slot", "Last started"}}
	for _, work := range schedule {
		last := "never"
		if p := work.LastPass; p != nil {
			if last = report.When(p.StartedAt) + ", " + p.Ending(); p.Summary() != "" {
				last += ": " + p.Summary()
			}
		}
		rows = append(rows, []string{report.Noun(work.Kind), report.When(work.LastSlot), report.When(work.NextSlot), last})
	}
	printTable(w, rows)
	fmt.Fprintln(w)
}
