package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/sqsdrain"
)

const (
	// Tidying the queue has limits of its own, since it may come after the timeout or the signal, and must not hide an outage.
	// clearLimit is how long it may go on without a message leaving, and how long after the pass has ended.
	clearLimit   = 30 * time.Second
	releaseLimit = 15 * time.Second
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
		in.clearLast(ctx)
		in.pass.fail(in.reportClearings(ctx))
		in.pass.fail(cmp.Or(in.reportFull(ctx), in.reportOld()))
	}
	if !in.pass.options.DryRun {
		in.pass.unfinished(in.forwardingLeft()...)
	}
	in.release()
}

// clearLast clears for as long as the pass may work, and for clearLimit after that.
func (in *inbox) clearLast(ctx context.Context) {
	extended, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { plain.Sleep(extended, clearLimit); cancel() })()
	in.clear(extended)
}

// clear is the only place where a message leaves the queue, and it goes by what the ledger has committed.
// It returns the number that left.
func (in *inbox) clear(ctx context.Context) int {
	if in.hold == nil {
		return 0
	}
	sorted, err := in.sort()
	if in.pass.fail(err); err != nil || in.pass.options.DryRun {
		return 0
	}
	before := in.cleared()
	in.job.progress("deleting " + plain.Count(len(sorted.settled), "message"))
	in.deleteFailure, in.deadLetterFailure = nil, nil
	if err := in.whileClearing(ctx, func(ctx context.Context) error { return in.hold.Delete(ctx, sorted.settled) }); err != nil {
		in.deleteFailure = fmt.Errorf("settled messages could not be deleted, which the next run will do: %w", err)
	} else {
		for _, id := range sorted.settled {
			delete(in.held, id)
		}
	}
	switch err := in.whileClearing(ctx, func(ctx context.Context) error { return in.hold.DeadLetter(ctx, sorted.rejected) }); {
	case errors.Is(err, sqsdrain.ErrNoDeadLetterQueue):
		in.job.Log.Warn(plain.Count(len(sorted.rejected), "message") + " left on the queue for a person, since it has no dead-letter queue")
	case err != nil:
		in.deadLetterFailure = fmt.Errorf("messages could not be dead-lettered, and stay on the queue: %w", err)
	default:
		for _, r := range sorted.rejected {
			delete(in.held, r.ID)
		}
	}
	in.pass.fail(in.reportLastingClearing(ctx))
	return in.cleared() - before
}

func (in *inbox) cleared() int {
	totals := in.hold.Totals()
	return totals.Deleted + totals.DeadLettered
}

// whileClearing gives a call clearLimit at a time, and repeats it for as long as it runs out of time with messages leaving the queue.
func (in *inbox) whileClearing(ctx context.Context, call func(context.Context) error) error {
	for {
		before := in.cleared()
		limited, cancel := context.WithTimeout(ctx, clearLimit)
		err := call(limited)
		timedOut := limited.Err() != nil
		cancel()
		if err == nil || !timedOut || in.cleared() <= before || ctx.Err() != nil {
			return err
		}
	}
}

func (in *inbox) sort() (sorted sorting, err error) {
	settled, refusals, err := in.outcomes()
	if err != nil {
		return sorting{}, err
	}
	keepIsWrong, err := in.keepLooksWrong()
	if err != nil {
		return sorting{}, err
	}
	for id, m := range in.held {
		if m.stays || m.leftOut && keepIsWrong { // It is released, under a problem of its own.
			continue
		}
		reason, waiting := m.unreadable, len(m.forward) > 0
		for _, key := range m.parcels {
			switch refusal, refused := refusals[key]; {
			case settled[key]:
			case refused:
				reason = "order " + key.OrderID + ": " + refusal
				in.pass.met(key.OrderID)
			default:
				waiting = true
			}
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

// outcomes reads from the ledger which of the held parcels are settled, and why any need a person. A parcel that it lacks is in neither.
func (in *inbox) outcomes() (settled map[order.Key]bool, refusals map[order.Key]string, err error) {
	var all, rest []string
	for _, m := range in.held {
		for _, key := range m.parcels {
			all = append(all, key.OrderID)
		}
	}
	slices.Sort(all)
	if settled, err = in.job.Ledger.SettledParcels(slices.Compact(all)); err != nil {
		return nil, nil, err
	}
	refusals = map[order.Key]string{}
	for _, m := range in.held {
		for _, key := range m.parcels {
			if key.Identity == "" {
				refusals[key] = fmt.Sprintf("it has over %d parcels, so this one was not recorded", order.MaxParcels)
			} else if !settled[key] {
				rest = append(rest, key.OrderID)
			}
		}
	}
	return settled, refusals, in.job.Ledger.View(time.Now(), rest, func(o *order.Order) {
		for _, p := range o.Parcels {
			// A replaced number's message stays until its correction has got through.
			switch state := o.Successor(p).State; {
			case state == order.Owed || state == order.Sent:
			case p.State == order.Refused:
				refusals[p.Key()] = p.Reason
			default:
				settled[p.Key()] = true
			}
		}
	})
}

// release makes the rest visible again. It happens once, when no poll is open.
func (in *inbox) release() {
	if in.hold == nil || in.released {
		return
	}
	in.released = true
	ctx, cancel := context.WithTimeout(context.Background(), releaseLimit)
	defer cancel()
	in.pass.fail(errors.Join(in.deleteFailure, in.deadLetterFailure))
	if err := in.hold.Close(ctx); err != nil {
		in.pass.unfinished("messages could not be released, and will reappear within queue.visibility: " + err.Error())
	}
}
