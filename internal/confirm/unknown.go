package confirm

import (
	"context"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
)

// A feed whose reply was lost was created within this window around its intent, allowing for clocks and for the rate limit.
const (
	createdBefore = time.Minute
	createdAfter  = 10 * time.Minute
)

// findLostFeed looks for the feed of an attempt whose reply was lost. It reports whether there is a new one to wait for, and whether feeds could be listed at all.
// Feeds are processed in turn, so of several candidates the newest is the last to end.
func (l *Lane) findLostFeed(ctx context.Context, a *ledger.Attempt) (found, listed bool, err error) {
	since := a.IntentAt.Add(-createdBefore)
	var feeds []market.Feed
	if l.call(ctx, watching, order.CallLimit, "list the feeds", func(ctx context.Context) (err error) {
		feeds, err = l.feeds.FeedsSince(ctx, since)
		return err
	}) != nil {
		return false, false, nil
	}
	own, err := l.ledger.OwnFeeds(since)
	feeds = slices.DeleteFunc(feeds, func(f market.Feed) bool {
		return slices.Contains(own, f.ID) || f.Created.After(a.IntentAt.Add(createdAfter))
	})
	if err != nil || len(feeds) == 0 {
		return false, true, err
	}
	if open := slices.DeleteFunc(slices.Clone(feeds), func(f market.Feed) bool { return f.Status.Ended() }); len(open) > 0 {
		feeds = open
	}
	newest := slices.MaxFunc(feeds, func(f, g market.Feed) int { return f.Created.Compare(g.Created) })
	if newest.ID == a.FeedID {
		return false, true, nil
	}
	a.FeedID, a.Adopted, a.Status, a.EndedAt, a.Doubt = newest.ID, true, "", time.Time{}, ""
	return true, true, l.ledger.SaveAttempt(a)
}

// resolveUnknownOutcome makes owed again the parcels whose orders, read once they have had time to show the attempt, do not show them.
func (l *Lane) resolveUnknownOutcome(ctx context.Context, a *ledger.Attempt) error {
	l.note(a, order.OutcomeUnknown)
	ids, err := l.awaiting(a)
	expiry, w := a.EndedAt.Add(l.settings.Settle), l.watches[a.ID]
	lost := !a.Direct && (a.FeedID == "" || a.Adopted) && l.feeds != nil
	switch {
	case err != nil:
		return err
	case len(ids) == 0 && (!lost || a.Adopted):
		return l.close(a)
	case time.Now().Before(expiry) && l.terms.RepeatIsSafe:
		return nil
	case lost && !w.relisted: // It may have been slow to appear.
		found, listed, err := l.findLostFeed(ctx, a)
		if found {
			l.note(a, order.NoResult)
		}
		if err != nil || found || !listed {
			return err
		}
		w.relisted = true
	}
	unread := 0
	err = l.update(ids, func(o *order.Order) {
		if o.SeenAt.Before(l.facts.ShownBy(a.EndedAt, l.due(o))) || l.calling[o.ID()] {
			unread++
		} else {
			withdrawAll(o, a, a.Doubt+", and the order does not show it")
		}
	})
	if err != nil || unread > 0 {
		return err
	}
	return l.close(a)
}
