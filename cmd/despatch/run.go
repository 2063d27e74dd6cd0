package main

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

type runReport struct {
	job.RunResult
	WouldSend []job.ShownParcel `json:"would_send,omitempty"`
}

func (a *app) runCommand() *cobra.Command {
	o := job.Options{By: commandUser()}
	command := &cobra.Command{
		Use:     "run",
		Aliases: []string{"catch-up"},
		Short:   "Drain the queue, confirm its parcels, and delete what was accepted",
		Long: `Drain the queue, confirm each parcel at its account, and delete the messages whose parcels were accepted.
Each Amazon account gets one feed. A forward account's messages are copied to its own queue.
It is safe to run at any time, to run again, and to stop.`,
		Example: `  despatch run
  despatch run --dry-run
  despatch catch-up --timeout 20m --json`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			s, err := a.loadShop(command.Context())
			if err != nil {
				return err
			}
			r, err := s.run(command.Context(), o)
			if err != nil {
				return err
			}
			if o.DryRun && r.Messages.Received > 0 {
				a.log.Warn("this dry run spent one receive of each of " + plain.Count(r.Messages.Received, "message") + ", which counts towards the dead-letter queue's limit")
			}
			show(a, r, printRun)
			return exitFor(r.Outcome)
		},
	}
	command.Flags().BoolVar(&o.DryRun, "dry-run", false, "show what would be sent, and release every message; this spends one receive of each")
	timeoutFlag(command, &o)
	return command
}

func (s *shop) run(ctx context.Context, o job.Options) (r runReport, err error) {
	if o.DryRun {
		err = s.dryRun(ctx, "run", true, func(ctx context.Context, j *job.Job) { r.RunResult = j.Run(ctx, o) })
	} else {
		err = s.perform(ctx, func() (err error) {
			r.RunResult, err = s.PerformRun(ctx, o)
			return err
		})
	}
	r.WouldSend = job.ShowParcels(r.RunResult.WouldSend, s.Config.Calendar.Zone())
	return r, err
}

func printRun(w io.Writer, r runReport) {
	printProblemGroups(w, r.Problems, !r.DryRun)
	printCauses(w, "Unfinished. Nothing is lost, and running again is safe:", r.Causes)
	if r.DryRun {
		sender := "A real run"
		if r.Shadow {
			sender = "Without shadow: true, a run"
		}
		fmt.Fprintf(w, "Dry run: nothing was sent or deleted. %s would send %s.\n", sender, plain.Count(len(r.WouldSend), "parcel"))
		printSome(w, parcelRows(r.WouldSend))
	} else {
		p := r.Parcels
		confirmed := strconv.Itoa(p.Confirmed) + " " + report.ConfirmedWords(r.Shadow)
		if p.Late > 0 {
			confirmed += fmt.Sprintf(" (%d late)", p.Late)
		}
		fmt.Fprintf(w, "Parcels:  %s; %d owed, %d awaiting an outcome, %d refused\n", confirmed, p.Owed, p.Sent, p.Refused)
	}
	if len(r.Feeds) > 0 {
		fmt.Fprintf(w, "Feeds:    %s\n", plain.Text(strings.Join(r.Feeds, ", ")))
	}
	printMessages(w, r.Messages)
	if r.Delayed > 0 {
		fmt.Fprintf(w, "Delayed:  %s that the queue will not deliver yet; a later run takes them\n", plain.Count(r.Delayed, "message"))
	}
}

func printMessages(w io.Writer, m job.Messages) {
	fmt.Fprintf(w, "Messages: %d received = %d deleted + %d dead-lettered + %d released\n", m.Received, m.Deleted, m.DeadLettered, m.Released)
	if m.Forwarded > 0 {
		fmt.Fprintf(w, "          %d of them forwarded to another program's queue\n", m.Forwarded)
	}
}
