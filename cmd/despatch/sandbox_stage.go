package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/sandbox/demo"
)

func (a *app) stageCommand() *cobra.Command {
	var wanted demo.Staging
	command := &cobra.Command{
		Use:   "stage deadline|refusal|outage",
		Short: "Stage a deadline, a refusal or an outage in the running sandbox",
		Long: `Place a new order at one of the running sandbox's accounts, and put its parcel on the queue.

  deadline  the order is due soon
  refusal   the marketplace refuses the parcel, until "despatch sandbox end refusal"
  outage    the marketplace answers every call with 503, until "despatch sandbox end outage"`,
		Example: `  despatch sandbox stage deadline --in 2m
  despatch sandbox stage refusal --account ebay
  despatch sandbox stage outage --account mirakl`,
		Args:      needs(1, 1, "what to stage: deadline, refusal or outage"),
		ValidArgs: []string{string(demo.Deadline), string(demo.Refusal), string(demo.Outage)},
		RunE: func(command *cobra.Command, args []string) error {
			if wanted.Event = demo.Event(args[0]); wanted.Event != demo.Deadline && command.Flags().Changed("in") {
				return usagef("--in is only for a deadline; leave it out, or stage a deadline as well")
			}
			return a.stage(command.Context(), wanted)
		},
	}
	addSandboxAccountFlag(command, &wanted.Account)
	command.Flags().DurationVar(&wanted.DueIn, "in", 5*time.Minute, "how soon the deadline falls, as a `DURATION`")
	return command
}

func (a *app) endCommand() *cobra.Command {
	wanted := demo.Staging{End: true}
	command := &cobra.Command{
		Use:       "end refusal|outage",
		Short:     "End an account's staged refusals, or its outage",
		Example:   "  despatch sandbox end outage --account mirakl",
		Args:      needs(1, 1, "what to end: refusal or outage"),
		ValidArgs: []string{string(demo.Refusal), string(demo.Outage)},
		RunE: func(command *cobra.Command, args []string) error {
			wanted.Event = demo.Event(args[0])
			return a.stage(command.Context(), wanted)
		},
	}
	addSandboxAccountFlag(command, &wanted.Account)
	return command
}

func addSandboxAccountFlag(command *cobra.Command, account *string) {
	command.Flags().StringVar(account, "account", demo.Amazon, "the account's `NAME`: one of "+strings.Join(demo.Accounts, ", "))
}

func (a *app) stage(ctx context.Context, wanted demo.Staging) error {
	if err := wanted.Check(); err != nil {
		return usageError{err}
	}
	return callSandbox(a, func(url string) (demo.Staged, error) { return wanted.Send(ctx, url) }, printStaged)
}

func printStaged(w io.Writer, s demo.Staged) {
	account, orders := " --account "+s.Account, strings.Join(s.Orders, ", ")
	switch {
	case s.Ended && s.Event == demo.Outage:
		fmt.Fprintf(w, "%s answers every call.\nTry: despatch run\n", s.Account)
	case s.Ended && len(s.Orders) == 0:
		fmt.Fprintf(w, "%s was refusing no order. For another account, give --account.\n", s.Account)
	case s.Ended:
		fmt.Fprintf(w, "%s no longer refuses %s.\n", s.Account, plain.Count(len(s.Orders), "order"))
		for _, number := range s.Orders {
			fmt.Fprintf(w, "Try: despatch retry %s%s\n", number, account)
		}
	case s.Event == demo.Deadline:
		fmt.Fprintf(w, "Order %s is due at %s in %s. Its parcel is on the queue.\n", orders, s.Account, plain.Duration(time.Until(s.Deadline).Round(time.Second)))
		fmt.Fprintf(w, "Try: despatch run\nTry: despatch order %s%s\n", orders, account)
	case s.Event == demo.Refusal:
		fmt.Fprintf(w, "%s will refuse order %s. Its parcel is on the queue.\n", s.Account, orders)
		fmt.Fprintf(w, "Try: despatch run\nTry: despatch sandbox end refusal%s\n", account)
	default:
		fmt.Fprintf(w, "%s answers every call with 503. A parcel for its order %s is on the queue.\n", s.Account, orders)
		fmt.Fprintf(w, "Try: despatch run --timeout 30s\nTry: despatch sandbox end outage%s\n", account)
	}
}
