package main

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/plain"
)

type dismissReport struct {
	job.RequestResult
	Dismissed []string `json:"dismissed"`
	job.Dismissal
}

func (a *app) dismissCommand() *cobra.Command {
	var account string
	command := &cobra.Command{
		Use:   "dismiss {ORDER | PROBLEM}...",
		Short: "Close a problem that needs nothing more",
		Long: `Close an order's problem, or a problem that has no order, by the id that status and the alerts give.
A dismissed order's unconfirmed parcels are not sent. "despatch retry ORDER" undoes that.
A parcel that is already on its way to the marketplace cannot be recalled, and may still be confirmed.`,
		Example: `  despatch dismiss 203-1234567-1234567
  despatch dismiss message-1f0c5a9e77b2`,
		Args: needs(1, math.MaxInt, "an order number, or a problem's id from despatch status"),
		RunE: func(command *cobra.Command, targets []string) error {
			cfg, l, err := a.openLedger()
			if err != nil {
				return err
			}
			defer l.Close()
			r := dismissReport{Dismissed: targets}
			j := &job.Job{Config: cfg, Ledger: l, Log: a.log, Progress: a.console.progress}
			if r.Dismissal, err = j.ProposeDismissal(account, targets...); err != nil {
				return asUsage(err)
			}
			if r.RequestResult, err = j.Request(command.Context(), "dismiss", job.Options{}, r.Requests...); err != nil {
				return err
			}
			show(a, r, printDismissal)
			return exitFor(r.Outcome)
		},
	}
	accountFlag(command, &account)
	return command
}

func printDismissal(w io.Writer, r dismissReport) {
	if printCauses(w, "Unfinished. The request is kept:", r.Causes); len(r.Causes) > 0 {
		return
	}
	fmt.Fprintln(w, "Dismissed:", plain.Text(strings.Join(r.Dismissed, ", ")))
	if r.Unsent > 0 {
		fmt.Fprintf(w, "%s will not be confirmed. To undo that: despatch retry ORDER\n", plain.Count(r.Unsent, "parcel"))
	}
	if r.AlreadySent > 0 {
		fmt.Fprintf(w, "Already on the way to the marketplace, and may still be confirmed: %s. Follow with: despatch order ORDER\n", plain.Count(r.AlreadySent, "parcel"))
	}
}
