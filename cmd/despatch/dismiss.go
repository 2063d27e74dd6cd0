package main

import (
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
)

type dismissReport struct {
	job.RequestResult
	Dismissed []string `json:"dismissed"`
	// Unsent counts the parcels that will now never be confirmed.
	Unsent int `json:"unsent"`
}

func (a *app) dismissCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "dismiss {ORDER | PROBLEM}...",
		Short: "Close a problem that needs nothing more",
		Long: `Close an order's problem, or a problem that has no order, by the id that status and the alerts give.
A dismissed order's unconfirmed parcels are not sent. "despatch retry ORDER" undoes that.`,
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
			requests := make([]*ledger.Request, len(targets))
			for i, target := range targets {
				if requests[i], err = r.request(l, strings.TrimSpace(plain.Text(target))); err != nil {
					return err
				}
			}
			j := &job.Job{Config: cfg, Ledger: l, Log: a.log, Progress: a.console.progress}
			if r.RequestResult, err = j.Request(command.Context(), "dismiss", job.Options{}, requests...); err != nil {
				return err
			}
			show(a, r, printDismissal)
			return exitFor(r.Outcome)
		},
	}
}

func (r *dismissReport) request(l *ledger.Ledger, target string) (*ledger.Request, error) {
	problem, err := l.Problem(target)
	if err != nil {
		return nil, err
	}
	o, err := l.Order(time.Now(), target)
	switch {
	case err != nil:
		return nil, err
	case problem.ID == "" && len(o.Parcels) == 0:
		return nil, usagef("the ledger has no order or problem %q\nTry: despatch status", target)
	case !feed.IsOrderNumber(target):
		return &ledger.Request{Verb: ledger.DismissProblem, Target: target}, nil
	}
	for _, p := range o.Parcels {
		if !p.State.Settled() {
			r.Unsent++
		}
	}
	return &ledger.Request{Verb: ledger.DismissOrder, Target: target}, nil
}

func printDismissal(w io.Writer, r dismissReport) {
	if printCauses(w, "Unfinished. The request is kept:", r.Causes); len(r.Causes) > 0 {
		return
	}
	fmt.Fprintln(w, "Dismissed:", plain.Text(strings.Join(r.Dismissed, ", ")))
	if r.Unsent > 0 {
		fmt.Fprintf(w, "%s will not be confirmed. To undo that: despatch retry ORDER\n", plain.Count(r.Unsent, "parcel"))
	}
}
