package confirm

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// cancelIfStuck cancels a queued feed whose parcels will get there sooner directly, and returns its status.
func (l *Lane) cancelIfStuck(ctx context.Context, a *ledger.Attempt) (market.FeedStatus, error) {
	overdue := time.Since(a.IntentAt) >= l.settings.Wait
	// A reconciliation will rescue its parcels anyway, and cancelling spares the marketplace a repeat.
	rescuing := l.audit != nil && a.IntentAt.Before(l.started)
	if a.Adopted || l.settings.DryRun || !overdue && !rescuing {
		return market.InQueue, nil
	}
	ids, err := l.awaiting(a)
	if err != nil {
		return market.InQueue, err
	}
	if can, err := l.canCarry(a, ids); err != nil || !can {
		return market.InQueue, err
	}
	if l.call(ctx, watching, order.CallLimit, "cancel feed "+a.FeedID, func(ctx context.Context) error { return l.feeds.CancelFeed(ctx, a.FeedID) }) != nil {
		// Only the reply may have been lost.
		if f, failure := l.readFeed(ctx, a.FeedID); failure != nil || f.Status != market.Cancelled {
			return market.InQueue, nil
		}
	}
	l.locked(func() {
		for _, id := range ids {
			l.skipFeed[id] = true
		}
	})
	if overdue {
		a.Status = market.InQueue
		err = l.reportStuck(a, "It was cancelled, and its parcels are being confirmed directly.")
	}
	return market.Cancelled, err
}

// canCarry reports whether direct confirmation can take over all that awaits a feed, in the time that is left.
func (l *Lane) canCarry(a *ledger.Attempt, ids []string) (bool, error) {
	until := plain.Earlier(l.CutOff(), l.settings.Stop)
	if len(ids) > min(l.readable(until), l.market.Allowance(market.ConfirmShipment, until)) {
		return false, nil
	}
	var can bool
	l.locked(func() { can = l.routes.all[direct].health.Failures == 0 })
	err := l.ledger.View(time.Now(), ids, func(o *order.Order) {
		for _, p := range o.Progress() {
			can = can && (p.AttemptID != a.ID || p.Tracked && (p.Direct || p.ReadAt.IsZero()))
		}
	})
	return can, err
}

// reportStuck opens the problem of a feed that is past its wait.
func (l *Lane) reportStuck(a *ledger.Attempt, outcome string) error {
	w := l.watches[a.ID]
	if w.reported {
		return nil
	}
	w.reported = true
	ids, err := l.awaiting(a)
	now := time.Now()
	problem := ledger.Problem{ID: a.ProblemID(), Kind: ledger.FeedStuck, Account: l.account, Detail: strings.Join(strings.Fields(fmt.Sprintf("feed %s is %s after %s",
		a.FeedID, cmp.Or(string(a.Status), "of unknown status"), plain.Duration(now.Sub(a.IntentAt)))), " ")}
	if err == nil && len(ids) > 0 {
		problem.Detail += ", with " + NameOrders(ids) + ". " + outcome
		// The time left is that of the nearest order that can still be saved.
		err = l.ledger.View(now, ids, func(o *order.Order) {
			if due := l.due(o); problem.Deadline.Before(now) || due.After(now) && due.Before(problem.Deadline) {
				problem.Deadline = due
			}
		})
	}
	if err != nil {
		return err
	}
	l.settings.Log.Warn("feed past its wait", zap.String("feed", a.FeedID), zap.Int("orders", len(ids)))
	return l.ledger.Raise(now, problem)
}

// NameOrders counts orders and names the first few.
func NameOrders(ids []string) string {
	const named = 10
	text := plain.Count(len(ids), "order") + " (" + strings.Join(ids[:min(named, len(ids))], ", ")
	if len(ids) > named {
		text += ", ..."
	}
	return text + ")"
}
