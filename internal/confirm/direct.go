package confirm

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	directBatch = 10
	// directCalls at once keep up with two a second even when each takes a while.
	directCalls = 4
	// directBatchTakes is a generous bound, used when a killed command left no end time.
	directBatchTakes = time.Minute
)

// sendDirect confirms the picked parcels one by one, without the feed queue. It stops after a batch in which
// nothing got through, and returns the last failure. A refusal is a result, not a failure.
func (c *Confirmer) sendDirect(ctx context.Context, numbers []string, pick picker) (failure error) {
	for batch := range slices.Chunk(numbers, directBatch) {
		answered, err := c.sendBatch(ctx, batch, pick)
		if err != nil {
			failure = err
		}
		if ctx.Err() != nil || ledger.IsFailure(err) || err != nil && answered == 0 {
			break
		}
	}
	return failure
}

func (c *Confirmer) sendBatch(ctx context.Context, numbers []string, pick picker) (answered int, failure error) {
	a, end, err := c.begin(true)
	defer end()
	if err != nil {
		return 0, err
	}
	var (
		group    errgroup.Group
		mu       sync.Mutex
		failures int
	)
	group.SetLimit(directCalls)
	for _, number := range numbers {
		group.Go(func() error {
			mu.Lock()
			down := failures >= maxFailures && answered == 0 // each further try would only add a parcel in doubt
			mu.Unlock()
			if down || ctx.Err() != nil {
				return nil
			}
			err := plain.Recover(c.Log, func() error { return c.sendOrder(ctx, a, number, pick) })
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				failure = err
				failures++
			} else {
				answered++
			}
			return onlyFatal(err)
		})
	}
	if err := group.Wait(); err != nil {
		return answered, err
	}
	a.Size, a.EndedAt = len(numbers), time.Now()
	if failure == nil {
		return answered, c.ledger.CloseAttempt(a.EndedAt, a)
	}
	a.Doubt = "a direct confirmation got no clear answer"
	return answered, errors.Join(failure, c.ledger.SaveAttempt(a))
}

func (c *Confirmer) sendOrder(ctx context.Context, a *ledger.Attempt, number string, pick picker) (failure error) {
	var intended []order.Consignment
	err := c.Update([]string{number}, func(o *order.Order) {
		for _, picked := range pick(o) {
			if picked.Reference == "" { // a feed rejected it, and there is no other way
				o.Refuse(picked.Parcel.Identity, "", picked.Parcel.Reason)
				continue
			}
			o.Intend(picked, a.ID, a.Direct)
			intended = append(intended, picked)
		}
	})
	if err != nil {
		return err
	}
	for _, sent := range intended {
		answer := c.market.Confirm(ctx, sent.Direct, sent.Reference)
		if err := c.recordAnswer(a, sent.Parcel, answer); err != nil {
			return err
		}
		if _, refused := errors.AsType[*market.Refusal](answer); answer != nil && !refused {
			failure = c.failed(ctx, "confirm order "+number, answer)
		}
	}
	return failure
}

func (c *Confirmer) recordAnswer(a *ledger.Attempt, p *order.Parcel, answer error) error {
	refusal, refused := errors.AsType[*market.Refusal](answer)
	return c.Update([]string{p.OrderNumber}, func(o *order.Order) {
		switch {
		case answer == nil:
			c.directSends[p.Key()]++
			o.Accept(p.Identity, time.Now(), "accepted directly")
		case refused:
			c.directSends[p.Key()] = maxSends
			o.Refuse(p.Identity, a.ID, refusal.Reason)
		case errors.Is(answer, market.ErrNotApplied):
			o.Withdraw(p.Identity, a.ID, "the confirmation could not be sent")
		}
	})
}
