package mirakl

import (
	"context"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
)

const (
	// keepFor is how long the operator's settings are kept. Mirakl asks that its carriers be read only once a day.
	keepFor = 24 * time.Hour
	// askAgainAfter is how long a failure to renew a setting, or a sign that it is wrong, is believed.
	askAgainAfter = 15 * time.Minute
	// renewalLimit bounds the wait for a new value when there is an old one to go on with.
	renewalLimit = 5 * time.Second
)

// A cached value is read when it is first needed, and again after a day.
type cached[T any] struct {
	read func(context.Context, market.Limiter) (T, error)
	// gate is the value's own, so that a long Retry-After on a daily call does not stop the reading of orders.
	gate *market.Gate
	lock chan struct{} // a lock that a context can give up on

	value   T
	renewAt time.Time // zero until there is a value
}

func newCached[T any](read func(context.Context, market.Limiter) (T, error)) *cached[T] {
	return &cached[T]{read: read, gate: market.NewGate(1), lock: make(chan struct{}, 1)}
}

// get fails only if the value has never been read.
func (c *cached[T]) get(ctx context.Context) (none T, err error) {
	select {
	case c.lock <- struct{}{}:
		defer func() { <-c.lock }()
	case <-ctx.Done():
		return none, ctx.Err()
	}
	if time.Now().Before(c.renewAt) {
		return c.value, nil
	}
	hasOld := !c.renewAt.IsZero()
	if hasOld {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, renewalLimit)
		defer cancel()
	}
	switch value, err := c.read(ctx, c.gate); {
	case err == nil:
		c.value, c.renewAt = value, time.Now().Add(keepFor)
	case hasOld:
		c.renewAt = time.Now().Add(askAgainAfter)
	default:
		return none, err
	}
	return c.value, nil
}
