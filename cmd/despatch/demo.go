package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/sandbox/demo"
	"github.com/despatchfeed/despatch/internal/web"
)

// demoLimit bounds each pass, which takes a few seconds.
const demoLimit = 2 * time.Minute

type demoReport struct {
	// OK is set if every check held.
	OK        bool                `json:"ok"`
	Script    demo.Script         `json:"script"`
	Run       runReport           `json:"run"`
	Reconcile job.ReconcileResult `json:"reconcile"`
	Alerts    []string            `json:"alerts"`
	Checks    []demo.Check        `json:"checks"`
	// Page is the status page's URL, with --serve. Password is set if other machines can reach it.
	Page     string `json:"page,omitempty"`
	Password string `json:"password,omitempty"`
	// User may act on that page.
	User         string `json:"user,omitempty"`
	UserPassword string `json:"user_password,omitempty"`
}

func (a *app) demoCommand() *cobra.Command {
	var (
		keepServing bool
		listen      string
	)
	command := &cobra.Command{
		Use:   "demo",
		Short: "Play an evening on the built-in simulators",
		Long: `Play an evening on a simulated queue, Amazon, eBay and Mirakl operator, through the same code as run and reconcile.
It needs no account or configuration, reaches nothing outside this process, and leaves no file behind.`,
		Example: `  despatch demo
  despatch demo --json
  despatch demo --serve --listen 127.0.0.1:9000`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			if keepServing {
				if err := checkListen(listen); err != nil {
					return err
				}
			} else if command.Flags().Changed("listen") {
				return usagef("--listen is the address of the status page; add --serve")
			}
			dir, err := os.MkdirTemp("", "despatch-demo-")
			if err != nil {
				return fmt.Errorf("the demo needs a temporary folder; check TMPDIR: %w", err)
			}
			defer os.RemoveAll(dir)
			evening, err := demo.NewEvening(dir)
			if err != nil {
				return err
			}
			quiet := *a
			quiet.log = zap.NewNop() // the story takes the log's place
			s, err := quiet.newShop(evening.Config, evening.AWS(), evening.Web())
			if err != nil {
				return err
			}
			r, err := a.playEvening(ctx, evening, s)
			if err != nil {
				return err
			}
			if r.OK && keepServing {
				s.Config.Listen = listen
				return a.serveDemo(ctx, evening, s, r)
			}
			show(a, r, printDemoChecks)
			if !r.OK {
				return exitUnfinished
			}
			return nil
		},
	}
	command.Flags().BoolVar(&keepServing, "serve", false, "then leave the status page up, with a month of sample history and a user who may act, until Ctrl-C")
	command.Flags().StringVar(&listen, "listen", config.Default().Listen, "the status page's `ADDRESS`")
	return command
}

// checkListen tries the address first, so that a wrong one does not cost an evening.
func checkListen(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return usagef("%w; choose another address with --listen, such as 127.0.0.1:9000", err)
	}
	return listener.Close()
}

// serveDemo prints the report once the page is up, and returns when ctx ends.
func (a *app) serveDemo(ctx context.Context, evening *demo.Evening, s *shop, r demoReport) (err error) {
	if err := s.open(); err != nil {
		return err
	}
	defer s.Ledger.Close()
	a.console.progress("writing a month of sample history")
	if err := evening.WriteHistory(ctx, s.Ledger); err != nil {
		return fmt.Errorf("write the sample history: %w", err)
	}
	if r.Password, err = evening.GuardPage(); err != nil {
		return err
	}
	r.User = demo.User
	if r.UserPassword, err = evening.AddUser(); err != nil {
		return err
	}
	s.Progress = nil
	server := &job.Server{Job: s.Job, Actions: job.NewActionQueue(s.Job)}
	address, stop, err := a.serveSite(web.Options{Config: s.Config, Ledger: s.Ledger, Fault: server.Fault, Actions: server.Actions,
		OpenToLocal: r.Password == "", Notice: "Sample data: a simulated shop, on a clock that was set to 21:30."})
	if err != nil {
		return err
	}
	defer stop()
	r.Page = "http://" + address + "/"
	show(a, r, printDemoChecks)
	// It carries out the visitor's actions, and keeps to the schedule if the page is left up.
	server.Serve(ctx)
	return nil
}

// playEvening does the run and the reconciliation, and tells a person the story as it goes.
func (a *app) playEvening(ctx context.Context, evening *demo.Evening, s *shop) (r demoReport, err error) {
	tell := func(format string, args ...any) {
		if a.console.progress(""); !a.json {
			fmt.Fprintf(a.stdout, format, args...)
		}
	}
	inset := func(text string) string {
		var folded strings.Builder
		for line := range strings.Lines(text) {
			folded.WriteString(foldText(line, "    ", a.console.width-len(storyMargin)))
		}
		return indented(folded.String(), storyMargin)
	}
	tellOutcome := func(printResult func(io.Writer)) {
		var result strings.Builder
		printResult(&result)
		tell("\n%s\n", inset(result.String()))
		alerts := evening.Alerts()
		if fresh := alerts[len(r.Alerts):]; len(fresh) > 0 {
			tell("The person on call hears of each problem as it is found:\n\n")
			for _, text := range fresh {
				tell("%s\n", inset(text))
			}
		}
		r.Alerts = alerts
	}
	o := job.Options{Timeout: demoLimit}
	r.Script = evening.Script

	script := r.Script
	tell(demoOpening, script.Parcels, script.Accounts[demo.Amazon], script.Accounts[demo.Ebay], script.Accounts[demo.Mirakl],
		script.Messages, script.Duplicate, script.Refused, script.Lost, script.Relabelled, script.Part)
	if r.Run, err = s.run(ctx, o); err == nil && ctx.Err() == nil {
		totals := r.Run
		totals.Problems = nil // the alerts tell of them
		tellOutcome(func(w io.Writer) { printRun(w, totals) })
		tell(demoLater)
		r.Reconcile, err = s.reconcile(ctx, s.Config.Calendar.Day(time.Now()), o)
	}
	if ctx.Err() != nil {
		return r, errors.New("the demo was stopped")
	} else if err != nil {
		return r, err
	}
	tellOutcome(func(w io.Writer) { printReconciliation(w, r.Reconcile) })

	m := r.Run.Messages
	r.Checks = append(evening.Verify(), demo.Check{
		Claim: fmt.Sprintf("the run accounted for all %d messages, and both passes finished", r.Script.Messages),
		Held:  m.Deleted+m.DeadLettered == r.Script.Messages && m.Released == 0 && r.Run.Outcome.Done() && r.Reconcile.Complete,
	})
	r.OK = true
	for _, c := range r.Checks {
		r.OK = r.OK && c.Held
	}
	return r, nil
}

const (
	storyMargin = "  | "
	demoOpening = `An evening at a simulated shop. The code is the real thing; the queue and the
marketplaces are not, and waits of minutes or hours are shortened to seconds.

%d parcels have left, and must be confirmed by midnight: %d at Amazon, %d at
eBay and %d at a Mirakl operator. One queue holds all %d messages, and six
things are untidy:
  - the message for eBay's %s was sent twice
  - one message is not a parcel at all
  - Amazon will refuse %s
  - the message for Mirakl's %s was never sent
  - the first label for %s was voided, and another printed
  - only part of %s has left; the rest is due tomorrow

21:30  despatch run
Drain the queue, send Amazon one feed, call eBay and Mirakl for each parcel, and
delete only what they accept.
`
	demoActions = `To act on it, sign in as %s with the password %s
  - retry %s with the carrier Royal Mail, which Amazon will accept
  - read the message that is not a parcel, and dismiss it
`
	demoLater = `23:00  despatch reconcile
No run can see a message that was never sent. So compare the warehouse's export
with what each marketplace shows, and confirm the difference.
`
)

func printDemoChecks(w io.Writer, r demoReport) {
	fmt.Fprintln(w, "Checked against the simulators' own records:")
	for _, c := range r.Checks {
		verdict := "ok"
		if !c.Held {
			verdict = "NO"
		}
		fmt.Fprintf(w, "  %s  %s\n", verdict, c.Claim)
	}
	switch {
	case r.Page != "":
		fmt.Fprintf(w, "\nThe status page, with a month of sample history, is at %s\n", r.Page)
		if r.Password != "" {
			fmt.Fprintf(w, "To read it, sign in with any name and the password %s\n", r.Password)
		}
		fmt.Fprintf(w, demoActions, r.User, r.UserPassword, r.Script.Refused)
		fmt.Fprintln(w, "Ctrl-C ends it.")
	case r.OK:
		fmt.Fprint(w, "\nNext: `despatch sandbox` to send messages of your own, or `despatch init`.\n")
	default:
		fmt.Fprint(w, "\nThe evening did not go as scripted, which is a fault in despatch.\n")
	}
}
