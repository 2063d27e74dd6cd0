package confirm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
)

// noSuchOrder is well formed, so asking for it tests the Orders API and the credentials.
const noSuchOrder = "000-0000000-0000000"

// resumeLimit keeps a slow feed API from holding up the rest of the evening.
const resumeLimit = time.Minute

// Ping makes one real call to the feed API.
func (c *Confirmer) Ping(ctx context.Context) error {
	if err := c.market.Ping(ctx); err != nil {
		return c.failed(ctx, "reach the marketplace", err)
	}
	return nil
}

// PingAny is satisfied by the Orders API too, which is all that a reconciliation needs.
func (c *Confirmer) PingAny(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	err := c.Ping(limited)
	if err != nil && !ledger.IsFailure(err) {
		if _, orderErr := c.market.Order(ctx, noSuchOrder); orderErr == nil {
			return nil
		}
	}
	return err
}

// AwaitMarketplace repeats ping until it succeeds, the credentials are refused or ctx ends.
func (c *Confirmer) AwaitMarketplace(ctx context.Context, ping func(context.Context) error) error {
	var last error
	for failures := 1; ; failures++ {
		err := ping(ctx)
		if err == nil || lasting(err) {
			return err
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		c.Progress("waiting for the marketplace to answer")
		if !sleep(ctx, pause(failures)) {
			return fmt.Errorf("the marketplace did not answer: %w", last)
		}
	}
}

// lasting reports whether trying again within this command is pointless.
func lasting(err error) bool {
	_, refused := errors.AsType[*market.Refusal](err)
	return refused || errors.Is(err, market.ErrCredentials) || ledger.IsFailure(err)
}

// Resume settles what it can of earlier attempts without waiting for them, and applies today's carrier rules and SKUs to what is not yet accepted.
func (c *Confirmer) Resume(ctx context.Context, carriers *feed.Carriers, skus order.SKUs) error {
	ctx, cancel := context.WithTimeout(ctx, resumeLimit)
	defer cancel()
	ahead, err := c.watch(ctx)
	if err != nil {
		return err
	}
	if len(ahead.toRead) > 0 && len(ahead.toRead) <= c.market.Allowance(market.GetOrder, time.Now()) {
		if err := onlyFatal(c.read(ctx, ahead.toRead)); err != nil {
			return err
		}
		if _, err := c.watch(ctx); err != nil {
			return err
		}
	}
	for _, state := range []order.State{order.Owed, order.Refused} {
		numbers, err := c.ledger.OrdersIn(state)
		if err == nil {
			err = c.Update(numbers, func(o *order.Order) { o.Reroute(carriers, skus) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}
