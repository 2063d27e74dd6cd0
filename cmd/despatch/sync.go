package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

func (a *app) syncCommand() *cobra.Command {
	var o job.Options
	command := &cobra.Command{
		Use:   "sync",
		Short: "Bring the order book up to date",
		Long: `Copy each account's open orders, with their lines and deadlines, into the ledger. serve does this every 20 minutes.
It sends nothing, takes no lock, and leaves Amazon's search allowance full for the reconciliation.`,
		Example: "  despatch sync && despatch orders --due",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			s, err := a.loadShop(ctx)
			if err != nil {
				return err
			}
			var r job.SyncResult
			err = s.perform(ctx, func() (err error) {
				if s.Notifier.DeliverDuring(ctx, func() { r, err = s.Sync(ctx, o) }); err != nil {
					s.ReportStopped(ctx, err.Error())
				}
				return err
			})
			if err != nil {
				return err
			}
			show(a, r, printSync)
			return exitFor(r.Outcome)
		},
	}
	timeoutFlag(command, &o)
	return command
}

func printSync(w io.Writer, r job.SyncResult) {
	printCauses(w, "Unfinished. Running again is safe:", r.Causes)
	for _, b := range r.Accounts {
		text := plain.Count(b.Open, "open order") + " with nothing sent yet"
		if b.WithoutDeadline > 0 {
			text += fmt.Sprintf(", %d of them with no known deadline", b.WithoutDeadline)
		}
		if b.CurrentTo.IsZero() {
			text += "; not all have been listed"
		} else {
			text += "; up to date as of " + report.When(b.CurrentTo)
		}
		fmt.Fprintf(w, "%s: %s\n", b.Account, text)
	}
}
