package confirm

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// ordersPerStep is how many orders are added to a feed before its size is measured again.
	ordersPerStep = 1000
	// feedCallLimit allows for a full feed on a slow line, and for the rate limit of one in two minutes.
	feedCallLimit = 3 * time.Minute
)

// sendFeed sends one feed with as many of the orders' parcels as fit, the earliest due first.
func (l *Lane) sendFeed(ctx context.Context, tasks []task) error {
	a, err := l.begin(false)
	if err != nil {
		return err
	}
	parcels, keys, err := l.intendFeed(a, tasks)
	if err != nil || len(keys) == 0 {
		if err == nil {
			err = l.close(a)
		}
		return err
	}
	l.settings.Progress("sending a feed of " + plain.Count(len(keys), "parcel"))

	// The upload and the creation are one call to the route, which has not answered until the feed exists.
	var (
		staged bool
		fatal  error
	)
	failure := l.call(ctx, byFeed, l.feedLimit(tasks), "send a feed", func(ctx context.Context) error {
		documentID, taken, err := l.feeds.Stage(ctx, parcels)
		if err != nil {
			return err
		}
		fatal = l.updateParcels(keys[taken:], func(o *order.Order, identity string, _ int) { o.Withdraw(identity, a.ID, "the feed was full") })
		if keys = keys[:taken]; fatal == nil { // From this commit on, a crash leaves the outcome unknown.
			fatal = l.ledger.SaveUpload(a, documentID, keys)
		}
		if staged = fatal == nil; staged {
			a.FeedID, err = l.feeds.CreateFeed(ctx, documentID)
		}
		return err
	})
	switch {
	case fatal != nil:
		return fatal
	case !staged || errors.Is(failure, market.ErrNotApplied):
		return l.withdraw(a, "the feed could not be sent")
	}
	// After a lost reply the call is never repeated blindly: watching looks for the feed, and then at the orders.
	l.locked(func() {
		for _, key := range keys {
			tries := l.tries[key]
			tries.Feed++
			l.tries[key] = tries
		}
		if failure == nil {
			l.tally.Feeds = append(l.tally.Feeds, a.FeedID)
			l.settings.Log.Info("feed created", zap.String("feed", a.FeedID), zap.Int("parcels", len(keys)))
		}
	})
	err = l.ledger.SaveAttempt(a)
	l.note(a, order.NoResult)
	l.locked(func() { l.loop.nextWatch = time.Now() })
	return err
}

// feedLimit ends the sending of a feed when one of its parcels is urgent and should try to go directly.
func (l *Lane) feedLimit(tasks []task) time.Duration {
	limit := feedCallLimit
	l.locked(func() {
		if l.routes.all[direct].health.Failures+l.routes.all[byNumber].health.Failures > 0 {
			return
		}
		for i := range tasks {
			if t := &tasks[i]; t.tracked && t.rank != late && !t.urgent {
				limit = min(limit, max(time.Until(time.UnixMilli(t.due))-order.UrgentWithin, 0)+order.UrgentFallbackAfter)
			}
		}
	})
	return limit
}

// intendFeed commits the intent for about one feed's worth of parcels, and returns them in order.
func (l *Lane) intendFeed(a *ledger.Attempt, tasks []task) (parcels []feed.Parcel, keys []order.Key, err error) {
	// Within one due time they go as they were recorded, which is how they lie on disk.
	slices.SortFunc(tasks, func(a, b task) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.due, b.due), cmp.Compare(a.recorded, b.recorded), cmp.Compare(a.id, b.id))
	})
	share := 0.0
	for step := range slices.Chunk(tasks, ordersPerStep) {
		before, ids := len(parcels), make([]string, len(step))
		for i := range step {
			ids[i] = step[i].id
		}
		err := l.update(ids, func(o *order.Order) {
			for _, c := range l.pick(o, order.SendFeed) {
				o.Intend(c, a.ID, false)
				parcels, keys = append(parcels, c.ByFeed), append(keys, c.Parcel.Key())
			}
		})
		if err != nil {
			return nil, nil, err
		}
		if share += l.feeds.Share(parcels[before:]); share > 1 {
			break
		}
	}
	return parcels, keys, nil
}

// updateParcels applies change to each parcel, with its index in keys.
func (l *Lane) updateParcels(keys []order.Key, change func(o *order.Order, identity string, i int)) error {
	ids := make([]string, len(keys))
	indexes := make(map[string][]int, len(keys))
	for i, key := range keys {
		ids[i], indexes[key.OrderID] = key.OrderID, append(indexes[key.OrderID], i)
	}
	return l.update(ids, func(o *order.Order) {
		for _, i := range indexes[o.ID()] {
			change(o, keys[i].Identity, i)
		}
	})
}
