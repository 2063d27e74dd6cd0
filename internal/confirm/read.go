package confirm

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// A run's look may cost no more than this, so that the feed goes early and the reconciliation finds its search calls unspent.
	lookLimit = 2 * time.Minute
	lookPages = 10
	// fewOrders are cheaper to read one by one than by search, whose calls come back at one in three minutes.
	fewOrders = 20
	// maxFailures in a row mean an outage, not a bad order.
	maxFailures = 3
)

// Look reads the owed orders, for their deadlines and items, and so that one already shipped is not sent.
// What it cannot read stays owed. Its error is the ledger's.
func (c *Confirmer) Look(ctx context.Context) error {
	owed, err := c.ledger.OrdersIn(order.Owed)
	if err != nil || len(owed) == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, min(lookLimit, time.Until(c.horizon())/2))
	defer cancel()
	c.Progress("reading " + plain.Count(len(owed), "order"))

	unread, unshipped := setOf(owed), unshippedOrders()
	unshipped.maxPages = lookPages
	for (unshipped.pages == 0 || len(unread) > fewOrders) && unshipped.err == nil && c.ready(unshipped) {
		if err := c.pageInto(ctx, unshipped, unread); err != nil {
			return err
		}
	}

	var needed, others []string
	earliest := time.Now()
	err = c.view(slices.DeleteFunc(owed, func(number string) bool { return !unread[number] }), func(o *order.Order) {
		if o.NeedsReading() {
			needed = append(needed, o.Number)
		} else {
			others = append(others, o.Number)
		}
		earliest = earlier(earliest, o.Parcels[0].DespatchedAt)
	})
	if err != nil {
		return err
	}
	// An order that a finished search lacks is probably shipped. Otherwise it is only further down the list.
	if unshipped.finished || len(unread) <= c.market.Allowance(market.GetOrder, time.Now()) {
		needed = append(needed, others...)
	}
	shipped := ordersShippedSince(earliest)
	if shipped.maxPages = 0; unshipped.finished {
		shipped.maxPages = lookPages - unshipped.pages
	}
	return onlyFatal(c.read(ctx, needed, shipped))
}

// read reads the wanted orders into the ledger: by the searches while they are many and pages can be had,
// and otherwise one by one, in the order given. It stops when ctx ends or the marketplace is down, and returns the last failure.
func (c *Confirmer) read(ctx context.Context, wanted []string, searches ...*search) error {
	r := reading{wanted: wanted, searches: searches}
	return c.readAll(ctx, &r)
}

// A reading is a list of orders to read, and how it went.
type reading struct {
	wanted   []string
	searches []*search
	// until, unless zero, ends it between calls.
	until time.Time

	succeeded int
	failed    []string
}

func (c *Confirmer) readAll(ctx context.Context, r *reading) (failure error) {
	unread, next, inARow := setOf(r.wanted), 0, 0
	for ctx.Err() == nil && inARow < maxFailures && (r.until.IsZero() || time.Now().Before(r.until)) {
		many := len(unread) > max(fewOrders, c.market.Allowance(market.GetOrder, time.Now()))
		if i := slices.IndexFunc(r.searches, func(s *search) bool { return (many || s.toTheEnd) && c.ready(s) }); i >= 0 {
			if err := c.pageInto(ctx, r.searches[i], unread); err != nil {
				return err
			}
			continue
		}
		for next < len(r.wanted) && !unread[r.wanted[next]] {
			next++
		}
		if next == len(r.wanted) {
			break
		}
		number := r.wanted[next]
		delete(unread, number)
		c.Progress(fmt.Sprintf("reading orders: %d to go", len(unread)+1))
		switch err := c.readOne(ctx, number); {
		case ledger.IsFailure(err):
			return err
		case err != nil:
			failure, r.failed = err, append(r.failed, number)
			inARow++
		default:
			r.succeeded++
			inARow = 0
		}
	}
	return failure
}

func (c *Confirmer) pageInto(ctx context.Context, s *search, unread map[string]bool) error {
	orders, err := c.nextPage(ctx, s)
	for _, o := range orders {
		delete(unread, o.Number)
	}
	return err
}

func (c *Confirmer) readOne(ctx context.Context, number string) error {
	limited, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	asked := time.Now()
	order, err := c.market.Order(limited, number)
	if err != nil {
		return c.failed(ctx, "read order "+number, err)
	}
	return c.observe([]feed.Order{order}, asked)
}

func (c *Confirmer) observe(orders []feed.Order, asked time.Time) error {
	seen := make(map[string]feed.Order, len(orders))
	numbers := make([]string, len(orders))
	for i, o := range orders {
		seen[o.Number], numbers[i] = o, o.Number
	}
	return c.Update(numbers, func(o *order.Order) {
		if c.sweep != nil {
			c.sweep.observe(o, seen[o.Number], asked)
		} else {
			o.Observe(seen[o.Number], asked, c.Settle)
		}
	})
}

func setOf(numbers []string) map[string]bool {
	set := make(map[string]bool, len(numbers))
	for _, number := range numbers {
		set[number] = true
	}
	return set
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
