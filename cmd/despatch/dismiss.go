package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
)

func (a *app) dismissCommand() *cobra.Command {
	var account string
	action := ledger.Action{Kind: ledger.DismissAction, By: commandUser()}
	command := &cobra.Command{
		Use:   "dismiss {ORDER | PROBLEM}...",
		Short: "Close a problem that needs nothing more",
		Long: `Close an order's problem, or a problem that has no order, by the id that status and the alerts give.
A dismissed order's unconfirmed parcels are not sent. "despatch retry ORDER" undoes that.
A parcel that is already on its way to the marketplace cannot be recalled, and may still be confirmed.`,
		Example: `  despatch dismiss 203-1234567-1234567 --note "the buyer cancelled by phone"
  despatch dismiss message-1f0c5a9e77b2`,
		Args: needs(1, math.MaxInt, "an order number, or a problem's id from despatch status"),
		RunE: func(command *cobra.Command, targets []string) error {
			j, err := a.openWithAlerts(command.Context())
			if err != nil {
				return err
			}
			defer j.Ledger.Close()
			var r job.DismissReport
			if r.Dismissal, err = j.ProposeDismissal(account, targets...); err == nil {
				r.RequestResult, err = j.Request(command.Context(), action, job.Options{}, r.Requests...)
			}
			if err != nil {
				return asUsage(err)
			}
			show(a, r, printDismissal)
			return exitFor(r.Outcome)
		},
	}
	accountFlag(command, &account)
	noteFlag(command, &action)
	return command
}

// openWithAlerts gives a job that has the ledger and the alert channels, and needs no marketplace's secrets. The caller closes the ledger.
func (a *app) openWithAlerts(ctx context.Context) (*job.Job, error) {
	cfg, l, err := a.openLedger()
	if err != nil {
		return nil, err
	}
	cloud, err := loadAWS(ctx, cfg)
	if err != nil && cfg.Alerts.SNSTopicARN != "" {
		a.log.Warn("alerts to SNS will be kept for a later command", zap.Error(err))
	}
	s, _ := a.newShop(cfg, cloud, http.DefaultClient) // Its errors are those of the accounts, which are not called.
	s.Accounts = nil
	s.UseLedger(l)
	return s.Job, nil
}

func printDismissal(w io.Writer, r job.DismissReport) {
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
