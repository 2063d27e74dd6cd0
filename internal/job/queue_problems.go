package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/sqsdrain"
)

// The ids of the queue's problems.
const (
	queueAccessID   = "queue-access"
	queueOutageID   = "outage-queue"
	queueFullID     = "queue-full"
	payloadOutageID = "outage-payloads"
	oldMessageID    = "old-message"
	deleteID        = "queue-delete"
	deadLetterID    = "queue-dead-letter"
)

// oldMessage is the age past which a message that goes back on the queue is a problem.
const oldMessage = 3 * time.Hour

// lastingFailure is how long deletes or dead-lettering may fail during a pass before a person is told.
const lastingFailure = 2 * time.Minute

// reportFailure tells a person that the queue refuses us or does not answer. It returns any failure of the ledger.
func (in *inbox) reportFailure(ctx context.Context, err error) error {
	switch {
	case ledger.IsFailure(err):
		return err
	case errors.Is(err, sqsdrain.ErrRefused):
		return in.pass.raise(ledger.Problem{ID: queueAccessID, Kind: ledger.Credentials, Detail: err.Error(), Deadline: in.pass.cutOff})
	case wasStopped(ctx), ctx.Err() != nil && in.hold != nil && !in.warned.Load():
		return nil // The command was stopped, or ran out of time while the queue was answering.
	}
	return in.pass.raise(ledger.Problem{ID: queueOutageID, Kind: ledger.Outage, Deadline: in.pass.cutOff,
		Detail: "the queue could not be read, so its parcels are not being confirmed: " + err.Error()})
}

// reportDeferred tells a person that S3 does not answer. A payload that it refuses has a problem of its own.
func (in *inbox) reportDeferred(ctx context.Context) error {
	switch {
	case in.deferred > 0 && !wasStopped(ctx):
		return in.pass.raise(ledger.Problem{ID: payloadOutageID, Kind: ledger.Outage, Deadline: in.pass.cutOff, Detail: in.describeDeferred()})
	case in.deferred == 0 && in.readToEnd():
		return in.job.Ledger.Resolve(time.Now(), payloadOutageID)
	}
	return nil
}

func (in *inbox) describeDeferred() string {
	return fmt.Sprintf("the S3 payload of %s could not be fetched, and is left for the next run: %v", plain.Count(in.deferred, "message"), in.deferredFor)
}

// reportFull tells a person that the pass ends with messages that it never had room to read.
func (in *inbox) reportFull(ctx context.Context) error {
	switch {
	case in.last.Full && !wasStopped(ctx):
		return in.pass.raise(ledger.Problem{ID: queueFullID, Kind: ledger.Outage, Deadline: in.pass.cutOff,
			Detail: "part of the queue has not been read, and cannot be until the messages before it are settled: " + in.last.Unfinished})
	case in.readToEnd():
		return in.job.Ledger.Resolve(time.Now(), queueFullID)
	}
	return nil
}

// wasStopped reports whether the work was cancelled, and did not run out of time. What is then left undone says nothing of the queue.
func wasStopped(ctx context.Context) bool { return errors.Is(ctx.Err(), context.Canceled) }

// reportLastingClearing does not leave a lasting failure until the end of the pass, which may wait most of an hour for a marketplace.
func (in *inbox) reportLastingClearing(ctx context.Context) error {
	if in.deleteFailure == nil && in.deadLetterFailure == nil {
		in.clearingFailsSince = time.Time{}
		return nil
	}
	if in.clearingFailsSince = cmp.Or(in.clearingFailsSince, time.Now()); time.Since(in.clearingFailsSince) < lastingFailure {
		return nil
	}
	return in.reportClearings(ctx)
}

func (in *inbox) reportClearings(ctx context.Context) error {
	return errors.Join(in.reportClearing(ctx, deleteID, in.deleteFailure), in.reportClearing(ctx, deadLetterID, in.deadLetterFailure))
}

// reportClearing keeps the problem of one way off the queue in step with how its last use ended.
func (in *inbox) reportClearing(ctx context.Context, id string, failure error) error {
	problem := ledger.Problem{ID: id, Kind: ledger.Outage, Deadline: in.pass.cutOff}
	switch {
	case failure == nil && in.readToEnd():
		return in.job.Ledger.Resolve(time.Now(), id)
	case failure == nil, wasStopped(ctx):
		return nil
	case errors.Is(failure, sqsdrain.ErrRefused):
		problem.Kind = ledger.Credentials
	}
	problem.Detail = failure.Error()
	return in.pass.raise(problem)
}

// reportOld opens a problem for messages that are hours old and are going back on the queue,
// unless they have a problem of their own or wait on a stuck feed that has one, or on the old job.
func (in *inbox) reportOld() error {
	var old []string
	for id, m := range in.held {
		if time.Since(m.sentAt) > oldMessage {
			old = append(old, id)
		}
	}
	if len(old) > 0 {
		sorted, sortErr := in.sort()
		open, openErr := in.job.Ledger.OpenProblems()
		if err := cmp.Or(sortErr, openErr); err != nil {
			return err
		}
		if old = sorted.settled; !in.job.Config.Shadow && !slices.ContainsFunc(open, func(p ledger.Problem) bool { return p.Kind == ledger.FeedStuck }) {
			old = append(old, sorted.waiting...)
		}
		old = slices.DeleteFunc(old, func(id string) bool { return time.Since(in.held[id].sentAt) <= oldMessage })
	}
	orders := map[string]bool{}
	for _, id := range old {
		for _, key := range in.held[id].parcels {
			orders[key.OrderID] = true
		}
	}
	switch {
	case len(old) > 0 && len(orders) == 0: // They wait only for a forward account, which has a problem of its own.
	case len(old) > 0:
		return in.job.Ledger.Raise(time.Now(), ledger.Problem{ID: oldMessageID, Kind: ledger.OldMessage, Deadline: in.pass.cutOff,
			Detail: fmt.Sprintf("%s over three hours old went back on the queue, for %s",
				plain.Count(len(old), "message"), confirm.NameOrders(slices.Sorted(maps.Keys(orders))))})
	case in.drained():
		return in.job.Ledger.Resolve(time.Now(), oldMessageID)
	}
	return nil
}
