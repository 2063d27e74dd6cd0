package confirm

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

// readBatch is how many calls read orders by number before the lane plans again.
const readBatch = 5

// readOrders reads orders by number, as many in a call as the marketplace takes, and stops at the first call that fails.
func (l *Lane) readOrders(ctx context.Context, tasks []*task) error {
	for some := range slices.Chunk(tasks, l.terms.ReadsPerCall) {
		numbers, urgent := make([]string, len(some)), false
		for i, t := range some {
			_, numbers[i] = order.SplitID(t.id)
			urgent = urgent || t.urgent
		}
		what := "read order " + numbers[0]
		if len(numbers) > 1 {
			what = "read the orders"
		}
		var seen []feed.Order
		asked := time.Now()
		failure := l.call(ctx, byNumber, l.limitFor(byNumber, urgent), what, func(ctx context.Context) (err error) {
			seen, err = l.market.Orders(ctx, numbers)
			return err
		})
		l.locked(func() {
			for i, t := range some {
				if !slices.ContainsFunc(seen, func(o feed.Order) bool { return o.Number == numbers[i] }) {
					l.routes.setbacks[t.id]++
				}
			}
		})
		if err := cmp.Or(l.observe(seen, asked), l.keep(seen, asked)); err != nil || failure != nil {
			return err
		}
	}
	return nil
}

// keep puts readings into the order book, if that is in use.
func (l *Lane) keep(orders []feed.Order, asked time.Time) error {
	if !l.booked.inUse {
		return nil
	}
	return l.ledger.SaveReadings(l.account, orders, asked)
}

// observe records readings that were asked for at a time.
func (l *Lane) observe(orders []feed.Order, asked time.Time) error {
	seen := make(map[string]feed.Order, len(orders))
	ids := make([]string, len(orders))
	for i, o := range orders {
		ids[i] = order.ID(l.account, o.Number)
		seen[ids[i]] = o
	}
	if err := l.reportUnconfigured(orders); err != nil {
		return err
	}
	return l.update(ids, func(o *order.Order) {
		for _, p := range o.Parcels {
			if l.attempts[p.AttemptID].Phase == order.OutcomeUnknown { // The reading may be all that its attempt waits for.
				l.loop.watched, l.loop.nextWatch = false, asked
			}
		}
		if l.audit != nil {
			l.audit.observe(o, seen[o.ID()], asked)
		} else {
			o.Observe(seen[o.ID()], asked, l.settings.Settle)
		}
	})
}
