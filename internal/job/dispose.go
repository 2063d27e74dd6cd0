package job

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/sqsdrain"
)

const (
	// Tidying the queue comes after the timeout or the signal, so it has limits of its own.
	clearLimit   = 30 * time.Second
	releaseLimit = 15 * time.Second

	oldMessage   = 3 * time.Hour
	oldMessageID = "old-message"
)

// A sorting is the held messages by what may be done with them.
type sorting struct {
	settled  []string
	rejected []sqsdrain.Rejection
	waiting  []string
}

// dispose deletes what is settled, dead-letters what needs a person, and releases the rest.
func (in *inbox) dispose(ctx context.Context) {
	if in.hold == nil {
		return
	}
	if !errors.Is(context.Cause(ctx), ledger.ErrLockLost) {
		tidying, cancel := context.WithTimeout(context.WithoutCancel(ctx), clearLimit)
		defer cancel()
		in.clear(tidying)
		in.reportOld()
	}
	in.release()
}

// clear is the only place where a message leaves the queue, and it goes by what the ledger has committed.
// It returns the number that left.
func (in *inbox) clear(ctx context.Context) int {
	sorted, err := in.sort()
	if !in.ok(err) || in.DryRun {
		return 0
	}
	before := in.totals()
	in.progress("deleting " + plain.Count(len(sorted.settled), "message"))
	in.clearFailure = nil
	if err := in.hold.Delete(ctx, sorted.settled); err != nil {
		in.clearFailure = fmt.Errorf("settled messages could not be deleted, which the next run will do: %w", err)
	} else {
		for _, id := range sorted.settled {
			delete(in.held, id)
		}
	}
	if len(sorted.rejected) > 0 {
		switch err := in.hold.DeadLetter(ctx, sorted.rejected); {
		case errors.Is(err, sqsdrain.ErrNoDeadLetterQueue):
			in.Log.Warn(plain.Count(len(sorted.rejected), "message") + " left on the queue for a person, since it has no dead-letter queue")
		case err != nil:
			in.clearFailure = errors.Join(in.clearFailure, fmt.Errorf("messages could not be dead-lettered, and stay on the queue: %w", err))
		default:
			for _, r := range sorted.rejected {
				delete(in.held, r.ID)
			}
		}
	}
	after := in.totals()
	return after.Deleted + after.DeadLettered - before.Deleted - before.DeadLettered
}

func (in *inbox) sort() (sorted sorting, err error) {
	unsettled, err := in.unsettledOrders()
	if err != nil {
		return sorting{}, err
	}
	keepIsWrong, err := in.keepLooksWrong()
	if err != nil {
		return sorting{}, err
	}
	for id, m := range in.held {
		if m.leftOut && keepIsWrong { // It is released, under a problem of its own.
			continue
		}
		reason, waiting := m.unreadable, false
		for _, key := range m.parcels {
			o := unsettled[key.OrderNumber]
			if o.refusals[key.Identity] != "" {
				reason = "order " + key.OrderNumber + ": " + o.refusals[key.Identity]
				in.problems = append(in.problems, key.OrderNumber)
			}
			waiting = waiting || slices.Contains(o.waiting, key.Identity)
		}
		switch {
		case waiting:
			sorted.waiting = append(sorted.waiting, id)
		case reason != "":
			sorted.rejected = append(sorted.rejected, sqsdrain.Rejection{ID: id, Reason: reason})
		default:
			sorted.settled = append(sorted.settled, id)
		}
	}
	return sorted, nil
}

// unsettledParcels is an order's parcels whose messages may not simply be deleted, by identity.
type unsettledParcels struct {
	waiting  []string
	refusals map[string]string
}

func (in *inbox) unsettledOrders() (map[string]unsettledParcels, error) {
	numbers, err := in.Ledger.UnsettledOrders()
	if err != nil {
		return nil, err
	}
	orders := make(map[string]unsettledParcels, len(numbers))
	return orders, in.Ledger.View(time.Now(), numbers, func(o *order.Order) {
		var u unsettledParcels
		for _, p := range o.Parcels {
			// A replaced number's message stays until its correction has got through.
			switch state := o.Successor(p).State; {
			case state == order.Owed || state == order.Sent:
				u.waiting = append(u.waiting, p.Identity)
			case p.State == order.Refused && u.refusals == nil:
				u.refusals = map[string]string{p.Identity: p.Reason}
			case p.State == order.Refused:
				u.refusals[p.Identity] = p.Reason
			}
		}
		orders[o.Number] = u
	})
}

// reportOld opens a problem for messages that are hours old and are going back on the queue,
// unless they have a problem of their own or wait on a stuck feed that has one.
func (in *inbox) reportOld() {
	sorted, err := in.sort()
	if !in.ok(err) {
		return
	}
	open, err := in.Ledger.OpenProblems()
	if !in.ok(err) {
		return
	}
	old := sorted.settled
	if !slices.ContainsFunc(open, func(p ledger.Problem) bool { return p.Kind == ledger.FeedStuck }) {
		old = append(old, sorted.waiting...)
	}
	old = slices.DeleteFunc(old, func(id string) bool { return time.Since(in.held[id].sentAt) <= oldMessage })
	orders := map[string]bool{}
	for _, id := range old {
		for _, key := range in.held[id].parcels {
			orders[key.OrderNumber] = true
		}
	}
	if len(old) > 0 {
		in.ok(in.Ledger.Raise(time.Now(), ledger.Problem{ID: oldMessageID, Kind: ledger.OldMessage, Deadline: in.confirm.CutOff,
			Detail: fmt.Sprintf("%s over three hours old went back on the queue, for %s",
				plain.Count(len(old), "message"), confirm.NameOrders(slices.Sorted(maps.Keys(orders))))}))
	} else if in.drained() {
		in.ok(in.Ledger.Resolve(time.Now(), oldMessageID))
	}
}

// release makes the rest visible again. It happens once, when no poll is open.
func (in *inbox) release() {
	if in.hold == nil || in.released {
		return
	}
	in.released = true
	ctx, cancel := context.WithTimeout(context.Background(), releaseLimit)
	defer cancel()
	in.ok(in.clearFailure)
	if err := in.hold.Close(ctx); err != nil {
		in.unfinished("messages could not be released, and will reappear within queue.visibility: " + err.Error())
	}
}
