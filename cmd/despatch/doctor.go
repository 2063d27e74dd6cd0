package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/doctor"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

func (a *app) doctorCommand() *cobra.Command {
	var d doctor.Doctor
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the configuration against the real services",
		Long: `Check the queue, each account, each warehouse source, the ledger, the schedule, the alerts and the clock,
and say how to mend what is wrong. It receives no message and confirms no parcel.

Exit codes:
  0  nothing fails, though there may be warnings
  1  a service cannot be reached, or refuses
  2  the configuration is wrong
  3  something would make orders late`,
		Example: `  despatch doctor
  despatch doctor --send-test-alert
  despatch doctor --json | jq '.findings[] | select(.status != "ok")'`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if d.Limit <= 0 {
				return usagef("--timeout must be more than zero, such as 30s")
			}
			ctx := command.Context()
			if err := a.loadDoctor(ctx, &d); err != nil {
				return err
			}
			a.console.progress("checking, for up to " + plain.Duration(d.Limit))
			r := d.Examine(ctx)
			if ctx.Err() != nil {
				return errors.New("stopped before the checks were done")
			}
			show(a, r, func(w io.Writer, r doctor.Report) { printFindings(w, r, a.console.width) })
			switch r.Status {
			case doctor.Misconfigured:
				return exitUsage
			case doctor.Failed:
				return exitUnfinished
			case doctor.Unsafe:
				return exitNeedsPerson
			}
			return nil
		},
	}
	command.Flags().BoolVar(&d.SendTestAlert, "send-test-alert", false, "send a test alert on every channel")
	command.Flags().DurationVar(&d.Limit, "timeout", 30*time.Second, "give up on a check after this long")
	return command
}

// loadDoctor is loadShop for a configuration that may be half done: what cannot be built is a finding, not the end.
func (a *app) loadDoctor(ctx context.Context, d *doctor.Doctor) (err error) {
	if d.Config, err = a.loadConfig(); err != nil {
		return err
	}
	a.log = zap.NewNop() // the findings say all that the retries would
	cloud, awsFault := loadAWS(ctx, d.Config)
	s, marketFault := a.newShop(d.Config, cloud, http.DefaultClient)
	d.Queue, d.Markets, d.Warehouses, d.Notifier = s.Queue, doctor.MarketsOf(s.Job), s.Warehouses, s.Notifier
	d.Payloads, d.AWSFault, d.MarketFault = s.Unwrapper.S3, awsFault, marketFault
	return nil
}

// printFindings folds its lines to width, unless that is zero.
func printFindings(w io.Writer, r doctor.Report, width int) {
	counts := map[doctor.Status]int{}
	var statusWidth, checkWidth int
	findings := slices.Clone(r.Findings)
	nameAccounts := slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Account != "" && f.Account != order.FirstAccount })
	for i := range findings {
		f := &findings[i]
		if nameAccounts && f.Account != "" {
			f.Check = f.Account + ": " + f.Check
		}
		counts[f.Status]++
		statusWidth, checkWidth = max(statusWidth, len(f.Status)), max(checkWidth, len(f.Check))
	}
	margin := strings.Repeat(" ", statusWidth+checkWidth+4)
	for _, f := range findings {
		status := string(f.Status)
		if f.Status == doctor.Unsafe || f.Status == doctor.Failed || f.Status == doctor.Misconfigured {
			status = strings.ToUpper(status)
		}
		fmt.Fprintf(w, "%-*s  %-*s  %s\n", statusWidth, status, checkWidth, f.Check, foldText(f.Detail, margin, width))
		switch {
		case strings.HasPrefix(f.Fix, "aws "): // one line, so that it can be pasted
			fmt.Fprintf(w, "%sFix: %s\n", margin, f.Fix)
		case f.Fix != "" && f.Status != doctor.Skipped:
			fmt.Fprintf(w, "%s%s\n", margin, foldText("Fix: "+f.Fix, margin, width))
		}
	}
	verdict := "Nothing fails"
	if toMend := counts[doctor.Unsafe] + counts[doctor.Failed] + counts[doctor.Misconfigured]; toMend > 0 {
		verdict = plain.Count(toMend, "fault") + " to mend"
	}
	fmt.Fprintf(w, "\n%s; %s", verdict, plain.Count(counts[doctor.Warning], "warning"))
	if skipped := counts[doctor.Skipped]; skipped > 0 {
		fmt.Fprintf(w, "; %s not made", plain.Count(skipped, "check"))
	}
	fmt.Fprintln(w, ".")
}
