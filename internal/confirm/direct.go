package confirm

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// directRounds is how many orders each of the calls that run side by side confirms before the lane plans again.
	directRounds = 3
	// partsAtOnce is the same for the parcels of one order.
	partsAtOnce = 10
	// A batch starts no call after directStarts, so that slow calls do not keep an urgent parcel waiting.
	directStarts = 30 * time.Second
	// directBatchTakes is used when a killed command left no end time.
	directBatchTakes = directStarts + order.CallLimit
)

// sendDirect confirms orders one by one, as one attempt. It starts no more after a failure, since each could add an unknown outcome.
func (l *Lane) sendDirect(ctx context.Context, tasks []*task) error {
	a, err := l.begin(true)
	if err != nil {
		return err
	}
	var (
		group  errgroup.Group
		failed atomic.Bool
	)
	group.SetLimit(l.terms.ConfirmsAtOnce)
	for _, t := range tasks {
		group.Go(func() error {
			if failed.Load() || ctx.Err() != nil || time.Since(a.IntentAt) > directStarts {
				return nil
			}
			return plain.Recover(l.settings.Log, func() error { return l.sendOrder(ctx, a, t, &failed) })
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	a.Size, a.EndedAt = len(tasks), time.Now()
	if some, err := l.ledger.Awaiting(a, 1); err != nil {
		return err
	} else if len(some) > 0 {
		return l.outcomeUnknown(a, a.EndedAt, "a direct confirmation got no clear answer")
	}
	return l.close(a)
}

func (l *Lane) sendOrder(ctx context.Context, a *ledger.Attempt, t *task, failed *atomic.Bool) error {
	defer l.locked(func() { delete(l.calling, t.id) })
	var (
		intended []order.Consignment
		// A parcel that is in a feed has no other route to leave for.
		inFeed bool
	)
	err := l.update([]string{t.id}, func(o *order.Order) {
		intended = l.pick(o, order.SendDirect)
		intended, l.calling[t.id] = intended[:min(len(intended), partsAtOnce)], true
		for _, c := range intended {
			inFeed = c.Parcel.State == order.Sent && !l.attempts[c.Parcel.AttemptID].Direct
			l.orders[t.id].triedDirect = true
			o.Intend(c, a.ID, true)
		}
	})
	for i := 0; i < len(intended) && err == nil; i++ {
		c := intended[i]
		answer := l.call(ctx, direct, l.limitFor(direct, t.urgent && !inFeed), "confirm order "+t.id, func(ctx context.Context) error {
			return l.market.Confirm(ctx, market.Shipment{Parcel: c.Direct, Reference: c.Reference, Edit: c.Edit, Marketplace: c.Marketplace})
		})
		if _, refused := errors.AsType[*market.Refusal](answer); answer != nil && !refused && !errors.Is(answer, market.ErrUnclear) {
			failed.Store(true)
		}
		err = l.update([]string{t.id}, func(o *order.Order) { l.recordAnswer(o, a, c, answer) })
	}
	return err
}

func (l *Lane) recordAnswer(o *order.Order, a *ledger.Attempt, c order.Consignment, answer error) {
	p := c.Parcel
	tries := l.tries[p.Key()]
	switch refusal, refused := errors.AsType[*market.Refusal](answer); {
	case answer == nil:
		tries.Direct++
		o.Accept(p.Identity, time.Now(), "accepted directly")
	case refused && c.Edit && p.Route != order.Rejected && l.feeds != nil:
		tries.Direct = order.MaxTries
		o.Withdraw(p.Identity, a.ID, "the direct edit was refused, so a feed is tried: "+refusal.Reason)
	case refused:
		tries.Direct = order.MaxTries
		o.Refuse(p.Identity, a.ID, refusal.Reason)
	case errors.Is(answer, market.ErrUnclear):
		tries.Direct, tries.Unclear = tries.Direct+1, answer.Error()
	case errors.Is(answer, market.ErrNotApplied):
		l.routes.setbacks[o.ID()]++
		o.Withdraw(p.Identity, a.ID, "the confirmation could not be sent")
	default:
		l.routes.setbacks[o.ID()]++
		tries.Unanswered = true
	}
	l.tries[p.Key()] = tries
}
