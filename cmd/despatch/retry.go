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
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

type retryReport struct {
	job.RequestResult
	Parcels []parcel `json:"parcels"`
}

func (a *app) retryCommand() *cobra.Command {
	var (
		o               job.Options
		amendment       order.Amendment
		items           []string
		account         string
		yes, unreadable bool
	)
	command := &cobra.Command{
		Use:   "retry {ORDER | --unreadable}",
		Short: "Mend or correct an order now",
		Long: `Send an order's confirmation now, with other values if they are given. It shows what it will send, and asks first.
Confirming charges the buyer, so do it only for a parcel that has left.
If another command holds the lock, that command sends it within 30 seconds.`,
		Example: `  despatch retry 203-1234567-1234567
  despatch retry 203-1234567-1234567 --carrier "Royal Mail" --tracking AB123456785GB --yes
  despatch retry 203-1234567-1234567 --item MUG-1=2 --item PEN=1
  despatch retry 1001-A --account bq
  despatch retry --unreadable`,
		Args: func(_ *cobra.Command, args []string) (err error) {
			if amendment.Items, err = parseItems(items); err != nil {
				return err
			}
			if unreadable && len(args) == 0 && amendment.IsZero() || !unreadable && len(args) == 1 {
				return nil
			}
			return errors.New("give one order number, or else --unreadable with no order and no new values")
		},
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			s, err := a.loadShop(ctx)
			if err == nil {
				err = s.open()
			}
			if err != nil {
				return err
			}
			defer s.Ledger.Close()
			var (
				p  job.Proposal
				id string
			)
			if unreadable {
				p, err = s.ProposeRereading(ctx)
			} else if id, err = s.Identify(args[0], account); err == nil {
				p, err = s.ProposeRetry(ctx, id, amendment)
			}
			if err != nil {
				return asUsage(err)
			}
			return a.carryOut(ctx, s, p, o, yes)
		},
	}
	flags := command.Flags()
	accountFlag(command, &account)
	flags.StringVar(&amendment.Carrier, "carrier", "", "send this carrier")
	flags.StringVar(&amendment.Service, "service", "", "send this service")
	flags.StringVar(&amendment.TrackingNumber, "tracking", "", "send this tracking number, in place of any other")
	flags.StringVar(&amendment.Replaces, "replaces", "", "the tracking number of the parcel to change, where the order has several")
	flags.StringArrayVar(&items, "item", nil, "the parcel holds this `SKU=QUANTITY`, in place of its recorded items; repeat it for each item")
	flags.BoolVar(&amendment.WholeOrder, "whole-order", false, "drop the parcel's recorded items, so that it stands for all that is left of the order")
	command.MarkFlagsMutuallyExclusive("item", "whole-order")
	flags.BoolVar(&unreadable, "unreadable", false, "read the kept bodies of unreadable messages again, under today's configuration")
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask")
	timeoutFlag(command, &o)
	return command
}

func accountFlag(command *cobra.Command, account *string) {
	command.Flags().StringVar(account, "account", "", "the `NAME` of the order's account, where its number does not tell")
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

// asUsage gives an operator's mistake the exit code of a wrong command line.
func asUsage(err error) error {
	if mistake, ok := errors.AsType[*job.MistakeError](err); ok && mistake.Try != "" {
		return usagef("%w\nTry: despatch %s", err, mistake.Try)
	} else if ok {
		return usageError{err}
	}
	return err
}

func (a *app) carryOut(ctx context.Context, s *shop, p job.Proposal, o job.Options, yes bool) (err error) {
	r := retryReport{Parcels: parcelsOf(p.Parcels, s.Config.Calendar.Zone())}
	for _, note := range p.Notes {
		fmt.Fprintln(a.stderr, plain.Text(note))
	}
	if len(r.Parcels) > 0 {
		fmt.Fprintln(a.stderr, "This will confirm, unless the marketplace has it already:")
		printSome(a.stderr, parcelRows(r.Parcels))
		if !yes && !a.agreed(ctx) {
			return usagef("nothing was sent or recorded; answer y, or add --yes")
		}
	}
	s.Notifier.DeliverDuring(ctx, func() { r.RequestResult, err = s.Request(ctx, "retry", o, p.Requests...) })
	if err != nil {
		return err
	}
	if r.Problems = append(r.Problems, p.Unmended...); len(r.Problems) > 0 && r.Outcome.Done() {
		r.Outcome = ledger.NeedsPerson
	}
	show(a, r, printRetry)
	return exitFor(r.Outcome)
}

func (a *app) agreed(ctx context.Context) bool {
	fmt.Fprint(a.stderr, "Send it? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}

func printRetry(w io.Writer, r retryReport) {
	if r.HandedOver {
		fmt.Fprintln(w, "The command that holds the lock has taken this over, and is sending it. Follow it with: despatch order ORDER")
		return
	}
	printProblems(w, r.Problems)
	printCauses(w, "Unfinished. The request is kept:", r.Causes)
	switch {
	case !r.Outcome.Done() || slices.ContainsFunc(r.Problems, func(p job.Problem) bool { return p.OrderNumber != "" }):
	case len(r.Parcels) == 0:
		fmt.Fprintln(w, "There was nothing to send.")
	default:
		fmt.Fprintf(w, "Done: %s settled at the marketplace.\n", plain.Count(len(r.Parcels), "parcel"))
	}
}
