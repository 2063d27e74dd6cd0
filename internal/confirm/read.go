package confirm

import (
	"context"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

// readBatch is how many orders are read by number before the lane plans again.
const readBatch = 5

// readOrders reads orders one by one, and stops at the first that fails.
func (l *Lane) readOrders(ctx context.Context, tasks []*task) error {
	for _, t := range tasks {
		var seen []feed.Order
		asked := time.Now()
		failure := l.call(ctx, byNumber, l.limitFor(byNumber, t.urgent), "read order "+t.number, func(ctx context.Context) (err error) {
			seen, err = l.market.Orders(ctx, []string{t.number})
			return err
		})
		if failure != nil {
			l.locked(func() { l.routes.setbacks[t.number]++ })
			return nil
		}
		if err := l.observe(seen, asked); err != nil {
			return err
		}
	}
	return nil
}

// observe records readings that were asked for at a time.
func (l *Lane) observe(orders []feed.Order, asked time.Time) error {
	seen := make(map[string]feed.Order, len(orders))
	numbers := make([]string, len(orders))
	for i, o := range orders {
		seen[o.Number], numbers[i] = o, o.Number
	}
	return l.Update(numbers, func(o *order.Order) {
		for _, p := range o.Parcels {
			if l.attempts[p.AttemptID].Phase == order.OutcomeUnknown { // The reading may be all that its attempt waits for.
				l.loop.watched, l.loop.nextWatch = false, asked
			}
		}
		if l.audit != nil {
			l.audit.observe(o, seen[o.Number], asked)
		} else {
			o.Observe(seen[o.Number], asked, l.settings.Settle)
		}
	})
}
