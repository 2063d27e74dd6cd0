package confirm

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// cancelIfStuck cancels a queued feed whose parcels will get there sooner directly, and returns its status.
func (c *Confirmer) cancelIfStuck(ctx context.Context, a *ledger.Attempt) (market.FeedStatus, error) {
	overdue := time.Since(a.IntentAt) >= c.Wait
	// A reconciliation will rescue its parcels anyway, and cancelling spares the marketplace a repeat.
	rescuing := c.sweep != nil && a.IntentAt.Before(c.started)
	if a.Adopted || c.DryRun || !overdue && !rescuing {
		return market.InQueue, nil
	}
	numbers, err := c.awaiting(a)
	if err != nil {
		return market.InQueue, err
	}
	if can, err := c.canCarry(a, numbers); err != nil || !can {
		return market.InQueue, err
	}

	if err := c.market.CancelFeed(ctx, a.FeedID); err != nil {
		if err := onlyFatal(c.failed(ctx, "cancel feed "+a.FeedID, err)); err != nil {
			return market.InQueue, err
		}
		// Only the reply may have been lost.
		if f, err := c.market.Feed(ctx, a.FeedID); err != nil || f.Status != market.Cancelled {
			return market.InQueue, nil
		}
	}
	c.hurry(numbers)
	if overdue {
		a.Status = market.InQueue
		err = c.reportStuck(a, "It was cancelled, and its parcels are being confirmed directly.")
	}
	return market.Cancelled, err
}

// canCarry reports whether direct confirmation can take over all that awaits a feed, in the time that is left.
func (c *Confirmer) canCarry(a *ledger.Attempt, numbers []string) (bool, error) {
	until := c.horizon()
	readable := c.market.Allowance(market.GetOrder, until) + market.PageSize*c.market.Allowance(market.SearchOrders, until)
	if len(numbers) > min(readable, c.market.Allowance(market.ConfirmShipment, until)) {
		return false, nil
	}
	can := true
	err := c.view(numbers, func(o *order.Order) {
		can = can && !slices.ContainsFunc(o.Consignments(order.Sent), func(sent order.Consignment) bool {
			return sent.Parcel.AttemptID == a.ID && sent.Reference == "" && (o.Seen.Status != "" || sent.Parcel.TrackingNumber == "")
		})
	})
	return can, err
}

// HurryWhatIsDue has the owed orders that are due by the cut-off confirmed directly, if the rate limit allows for them all.
func (c *Confirmer) HurryWhatIsDue() error {
	owed, err := c.ledger.OrdersIn(order.Owed)
	if err != nil {
		return err
	}
	var due []string
	err = c.view(owed, func(o *order.Order) {
		if deadline := o.Seen.Deadline; deadline.After(time.Now()) && !deadline.After(c.CutOff) {
			due = append(due, o.Number)
		}
	})
	if len(due) <= c.market.Allowance(market.ConfirmShipment, c.horizon()) {
		c.hurry(due)
	}
	return err
}

func (c *Confirmer) hurry(numbers []string) {
	c.locked(func() {
		for _, number := range numbers {
			c.hurried[number] = true
		}
	})
}

// reportStuck opens the problem of a feed that is past its wait.
func (c *Confirmer) reportStuck(a *ledger.Attempt, outcome string) error {
	w := c.watches[a.ID]
	if w.reported {
		return nil
	}
	w.reported = true
	numbers, err := c.awaiting(a)
	if err != nil {
		return err
	}
	problem := ledger.Problem{ID: a.ProblemID(), Kind: ledger.FeedStuck}
	problem.Detail = strings.Join(strings.Fields(fmt.Sprintf("feed %s is %s after %s", a.FeedID, describe(a.Status), plain.Duration(time.Since(a.IntentAt)))), " ")
	if len(numbers) > 0 {
		problem.Deadline = c.CutOff
		problem.Detail += ", with " + NameOrders(numbers) + ". " + outcome
	}
	c.Log.Warn("feed past its wait", zap.String("feed", a.FeedID), zap.Int("orders", len(numbers)))
	return c.ledger.Raise(time.Now(), problem)
}

// NameOrders counts orders and names the first few.
func NameOrders(numbers []string) string {
	const named = 10
	text := plain.Count(len(numbers), "order") + " (" + strings.Join(numbers[:min(named, len(numbers))], ", ")
	if len(numbers) > named {
		text += ", ..."
	}
	return text + ")"
}
