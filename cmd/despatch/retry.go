package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
)

func (a *app) retryCommand() *cobra.Command {
	var (
		o               job.Options
		ask             job.Retry
		action          = ledger.Action{Kind: ledger.RetryAction, By: commandUser()}
		items           []string
		yes, unreadable bool
	)
	command := &cobra.Command{
		Use:   "retry {ORDER... | --refused | --unreadable}",
		Short: "Mend or correct orders now",
		Long: `Send orders' confirmations now, with other values if they are given. It shows what it will send, and asks first.
Confirming charges the buyer, so do it only for a parcel that has left.
If another command holds the lock, that command sends it within 30 seconds.`,
		Example: `  despatch retry 203-1234567-1234567
  despatch retry 203-1234567-1234567 --carrier "Royal Mail" --tracking AB123456785GB --yes
  despatch retry 203-1234567-1234567 --item MUG-1=2 --item PEN=1
  despatch retry 1001-A 1002-A --account bq
  despatch retry --refused --carrier DPD
  despatch retry --unreadable`,
		Args: func(_ *cobra.Command, args []string) (err error) {
			if ask.Amendment.Items, err = parseItems(items); err != nil {
				return err
			}
			ask.Orders = args
			if unreadable && len(args) == 0 && !ask.Refused && ask.Amendment.IsZero() || !unreadable && ask.Refused == (len(args) == 0) {
				return nil
			}
			return errors.New("give one order number or several, or --refused with no order, or else --unreadable with no order and no new values")
		},
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			s, err := a.loadShop(ctx)
			if err == nil {
				err = s.open()
			}
			if err != nil {
				return err
			}
			defer s.Ledger.Close()
			var p job.Proposal
			if unreadable {
				p, err = s.ProposeRereading(ctx)
			} else {
				p, err = s.ProposeRetry(ctx, ask)
			}
			if err == nil {
				err = a.askAndRetry(ctx, s, action, p, o, yes)
			}
			return asUsage(err)
		},
	}
	flags, amendment := command.Flags(), &ask.Amendment
	accountFlag(command, &ask.Account)
	flags.BoolVar(&ask.Refused, "refused", false, "retry every order that was refused, or those of --account")
	flags.StringVar(&amendment.Carrier, "carrier", "", "send this carrier")
	flags.StringVar(&amendment.Service, "service", "", "send this service")
	flags.StringVar(&amendment.TrackingNumber, "tracking", "", "send this tracking number, in place of any other; only for one order")
	flags.StringVar(&amendment.Replaces, "replaces", "", "the tracking number of the parcel to change, where the order has several")
	flags.StringArrayVar(&items, "item", nil, "the parcel holds this `SKU=QUANTITY`, in place of its recorded items; repeat it for each item")
	flags.BoolVar(&amendment.WholeOrder, "whole-order", false, "drop the parcel's recorded items, so that it stands for all that is left of the order")
	command.MarkFlagsMutuallyExclusive("item", "whole-order")
	flags.BoolVar(&unreadable, "unreadable", false, "read the kept bodies of unreadable messages again, under today's configuration")
	noteFlag(command, &action)
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask")
	timeoutFlag(command, &o)
	return command
}

// parseItems reads the values of --item. A name that is all digits may be an order item id as well as a SKU.
func parseItems(values []string) (items []feed.Item, err error) {
	for _, value := range values {
		at := strings.LastIndex(value, "=")
		item := feed.Item{SKU: strings.TrimSpace(value[:max(at, 0)])}
		if item.Quantity, err = strconv.Atoi(strings.TrimSpace(value[at+1:])); err != nil || item.SKU == "" || item.Quantity < 1 {
			return nil, fmt.Errorf("--item %q must be a SKU or an order item id with how many left, such as MUG-1=2", value)
		}
		if strings.Trim(item.SKU, "0123456789") == "" {
			item.ID = item.SKU
		}
		items = append(items, item)
	}
	return items, nil
}

func (a *app) askAndRetry(ctx context.Context, s *shop, action ledger.Action, p job.Proposal, o job.Options, yes bool) error {
	zone := s.Config.Calendar.Zone()
	for _, note := range p.Notes {
		fmt.Fprintln(a.stderr, plain.Text(note))
	}
	if len(p.Parcels) > 0 {
		heading := "This will confirm %s, unless already at the marketplace:\n"
		if s.Config.Shadow {
			heading = "This will record %s. In shadow mode nothing is sent:\n"
		}
		fmt.Fprintf(a.stderr, heading, plain.Count(len(p.Parcels), "parcel"))
		printTable(a.stderr, parcelRows(job.ShowParcels(p.Parcels, zone)))
		if !yes && !a.agreed(ctx) {
			return usagef("nothing was sent or recorded; answer y, or add --yes")
		}
	}
	result, err := s.Request(ctx, action, o, p.Requests...)
	if err != nil {
		return err
	}
	r := p.Report(result, zone)
	show(a, r, printRetry)
	return exitFor(r.Outcome)
}

func (a *app) agreed(ctx context.Context) bool {
	fmt.Fprint(a.stderr, "Send it? [y/N] ")
	// An input that ends without a line break has still answered.
	line, _ := untilStopped(ctx, func() ([]byte, error) { return bufio.NewReader(a.stdin).ReadBytes('\n') })
	answer := strings.ToLower(strings.TrimSpace(line))
	return answer == "y" || answer == "yes"
}

func printRetry(w io.Writer, r job.RetryReport) {
	if r.HandedOver {
		fmt.Fprintln(w, "The command that holds the lock has taken this over, and is sending it. Follow it with: despatch order ORDER")
		return
	}
	printProblems(w, r.Problems)
	for _, p := range r.Problems[:min(len(r.Problems), listed)] {
		if p.Kind == ledger.UnreadableMessage { // Its usual remedy is the retry that has just failed.
			fmt.Fprintln(w, "If it is not to be confirmed: despatch dismiss", p.ID)
		}
	}
	printCauses(w, "Unfinished. The request is kept:", r.Causes)
	confirmed := 0
	var unsent [][]string
	for _, o := range r.Orders {
		switch o.Standing {
		case job.Confirmed:
			confirmed++
		case job.NotSent:
			unsent = append(unsent, []string{o.ID(), o.Detail})
		}
	}
	if len(unsent) > 0 {
		fmt.Fprintln(w, "Not sent:")
		printSome(w, unsent)
	}
	switch {
	case !r.Outcome.Done() || len(unsent) > 0 || slices.ContainsFunc(r.Problems, func(p job.Problem) bool { return p.OrderNumber != "" }):
		if confirmed > 0 {
			fmt.Fprintf(w, "Confirmed: %d of %s.\n", confirmed, plain.Count(len(r.Orders), "order"))
		}
	case len(r.Parcels) == 0:
		fmt.Fprintln(w, "There was nothing to send.")
	default:
		fmt.Fprintf(w, "Done: %s settled at the marketplace.\n", plain.Count(len(r.Parcels), "parcel"))
	}
}
