package confirm

import (
	"context"
	"errors"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
)

// mustReach reports whether the lane has yet to learn that the marketplace answers, which it checks even if no parcel needs a call. The mutex is held.
func (l *Lane) mustReach() bool {
	return !l.settings.OnlyAsked && !l.routes.answered && !l.routes.all[reaching].health.Permanent
}

// reach makes any read at all.
func (l *Lane) reach(ctx context.Context) error {
	known, err := l.ledger.LatestOrder(l.account, time.Now().AddDate(0, 0, -7))
	if err != nil {
		return err
	}
	_, known = order.SplitID(known)
	_ = l.call(ctx, reaching, order.CallLimit, "reach the marketplace", func(ctx context.Context) error { return l.readAnything(ctx, known) })
	return nil
}

// readAnything tries the reads that cost least first, and returns nil as soon as one is answered.
func (l *Lane) readAnything(ctx context.Context, known string) (failure error) {
	recently := time.Now().Add(-clockSkew)
	reads := []func(context.Context) error{
		func(ctx context.Context) error { _, err := l.feeds.FeedsSince(ctx, recently); return err },
		func(ctx context.Context) error { _, err := l.market.Orders(ctx, []string{known}); return err },
		func(ctx context.Context) error {
			_, err := l.market.Search(ctx, market.Search{UpdatedAfter: recently, Statuses: []feed.OrderStatus{feed.Unshipped}})
			return err
		},
	}
	for i, possible := range []bool{l.feeds != nil, known != "", true} {
		if !possible {
			continue
		}
		limited, cancel := context.WithTimeout(ctx, order.UrgentFallbackAfter)
		err := reads[i](limited)
		if cancel(); err == nil {
			return nil
		}
		if failure == nil || isPermanent(failure) && !isPermanent(err) && !errors.Is(err, market.ErrRateLimited) {
			failure = err
		}
	}
	return failure
}
