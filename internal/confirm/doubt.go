package confirm

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// A feed whose reply was lost was created within this window around its intent, allowing for clocks and for the rate limit.
const (
	createdBefore = time.Minute
	createdAfter  = 10 * time.Minute
)

// doubt records that only the orders can say what an attempt did.
func (c *Confirmer) doubt(a *ledger.Attempt, ended time.Time, why string) error {
	c.Log.Warn("outcome unknown, so the orders will be read", zap.String("why", plain.Text(why)))
	a.EndedAt, a.Doubt = ended, why
	return c.ledger.SaveAttempt(a)
}

// adopt looks for the feed of an attempt whose reply was lost, and reports whether there is a new one to wait for.
// Feeds are processed in turn, so of several candidates the newest is the last to end.
func (c *Confirmer) adopt(ctx context.Context, a *ledger.Attempt) (bool, error) {
	since := a.IntentAt.Add(-createdBefore)
	own, err := c.ledger.OwnFeeds(since)
	if err != nil {
		return false, err
	}
	listed, err := c.market.FeedsSince(ctx, since)
	if err != nil {
		return false, c.failed(ctx, "list the feeds", err)
	}
	listed = slices.DeleteFunc(listed, func(f market.Feed) bool {
		return slices.Contains(own, f.ID) || f.Created.After(a.IntentAt.Add(createdAfter))
	})
	if len(listed) == 0 {
		return false, nil
	}
	if open := slices.DeleteFunc(slices.Clone(listed), func(f market.Feed) bool { return f.Status.Ended() }); len(open) > 0 {
		listed = open
	}
	newest := slices.MaxFunc(listed, func(f, g market.Feed) int { return f.Created.Compare(g.Created) })
	if newest.ID == a.FeedID {
		return false, nil
	}
	a.FeedID, a.Adopted, a.Status, a.EndedAt, a.Doubt = newest.ID, true, "", time.Time{}, ""
	return true, c.ledger.SaveAttempt(a)
}

// weighDoubt has an attempt's orders read. Those still unshipped feed.settle after it ended are owed again.
func (c *Confirmer) weighDoubt(ctx context.Context, a *ledger.Attempt, ahead *outlook) error {
	numbers, err := c.awaiting(a)
	if err != nil {
		return err
	}
	now, expiry, w := time.Now(), a.EndedAt.Add(c.Settle), c.watches[a.ID]
	lost := !a.Direct && (a.FeedID == "" || a.Adopted)
	switch {
	case len(numbers) == 0 && (!lost || a.Adopted):
		return c.ledger.CloseAttempt(now, a)
	case now.Before(expiry):
		c.readEarly(a, numbers, ahead)
		return nil
	case lost && !w.relisted: // it may have been slow to appear
		found, err := c.adopt(ctx, a)
		if err != nil || found {
			ahead.waiting = ahead.waiting || len(numbers) > 0 && (found || now.Before(expiry.Add(c.Wait)))
			return onlyFatal(err)
		}
		w.relisted = true
	}

	var unread []string
	err = c.Update(numbers, func(o *order.Order) {
		if o.SeenAt.Before(expiry) {
			unread = append(unread, o.Number)
		} else {
			withdrawAll(o, a, a.Doubt+", and the order does not show it")
		}
	})
	if err != nil {
		return err
	}
	if len(unread) == 0 {
		return c.ledger.CloseAttempt(now, a)
	}
	ahead.toRead, ahead.readSince = append(ahead.toRead, unread...), earlier(ahead.readSince, a.IntentAt)
	return nil
}

// readEarly lets a small attempt that did land be settled before feed.settle is up, without spending the calls that the last reading needs.
func (c *Confirmer) readEarly(a *ledger.Attempt, numbers []string, ahead *outlook) {
	if len(numbers) == 0 {
		return
	}
	now, w := time.Now(), c.watches[a.ID]
	ahead.waiting = true
	c.Progress("outcome unknown for " + plain.Count(len(numbers), "order") + ": reading them in " + plain.Duration(a.EndedAt.Add(c.Settle).Sub(now)))
	if !now.Before(w.nextRead) && 2*len(numbers) <= c.market.Allowance(market.GetOrder, now) {
		w.nextRead = c.nextLook(a.EndedAt, now)
		ahead.toRead = append(ahead.toRead, numbers...)
	}
}

// nextLook doubles the gap between looks at something that happened at a given time.
func (c *Confirmer) nextLook(happened, last time.Time) time.Time {
	last = later(last, happened)
	return last.Add(max(c.Poll, last.Sub(happened)))
}
