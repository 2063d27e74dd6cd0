package job

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/sqsdrain"
)

// ParallelCalls bounds the polls, and the deletes, that are open at once on a deep queue.
const ParallelCalls = 128

// loggedWarnings is enough to show a pattern without burying the log.
const loggedWarnings = 20

// payloadGrace is how long a message stays on the queue for a permission on its payload to be granted.
const payloadGrace = 24 * time.Hour

// An inbox is the messages that a pass holds, and what each is waiting for.
type inbox struct {
	job  *Job
	pass *pass
	hold *sqsdrain.Hold
	held map[string]message

	tried                            bool
	readAt                           time.Time       // when the last drain began
	last                             sqsdrain.Result // of the last drain
	failure                          string          // of the last drain
	deferred                         int             // messages whose payload could not be fetched
	deferredFor                      error           // why, for the last of them
	overflowed                       bool            // the hold has been full
	warnings                         int
	deleteFailure, deadLetterFailure error // of the last clearing
	clearingFailsSince               time.Time
	released                         bool
	warned                           atomic.Bool // by the hold, of a call that failed
	// wasUnreadable holds the ids of the kept bodies, which may be readable now.
	wasUnreadable []string
	keep          keepCount
	// forwarded has the messages that this pass has copied, and unforwarded says why a forward account has been given up on.
	forwarded   map[string]bool
	unforwarded map[string]string
	// settings is the digest under which left-out messages are kept.
	settings string
}

// A message is held only once its parcels, or its body, are in the ledger.
type message struct {
	sentAt  time.Time
	parcels []order.Key
	// forward has the forward accounts that still lack a copy of it.
	forward []string
	// unreadable says what is wrong with it, or with part of it.
	unreadable string
	// stays is set if it is unreadable only until a permission is granted, and so is not dead-lettered yet.
	stays bool
	// leftOut is set if keep excluded any of its records.
	leftOut bool
}

func newInbox(p *pass) *inbox {
	return &inbox{job: p.job, pass: p, held: map[string]message{}, settings: p.job.Config.ReadingDigest(),
		forwarded: map[string]bool{}, unforwarded: map[string]string{}}
}

// collect drains the queue into the ledger, and returns the number of messages that were new. The lanes are held until the caller releases them.
func (in *inbox) collect(ctx context.Context, lanes confirm.Lanes) int {
	in.tried, in.readAt, in.last, in.failure = true, time.Now(), sqsdrain.Result{}, ""
	lanes.Hold()
	before := in.totals().Received
	switch err := in.drain(ctx); {
	case err != nil:
		in.failure = "the queue could not be drained: " + err.Error()
		in.pass.fail(in.reportFailure(ctx, err))
	case in.last.Unfinished != "":
		in.failure = "the queue is not drained: " + in.last.Unfinished
		fallthrough
	default:
		in.pass.fail(in.job.Ledger.Resolve(time.Now(), queueAccessID, queueOutageID))
		if in.warned.Load() { // The queue has answered since.
			in.pass.fail(in.pass.showFailures("", nil))
		}
	}
	in.overflowed = in.overflowed || in.last.Full
	in.pass.fail(in.reportDeferred(ctx))
	received := in.totals().Received - before
	in.job.Log.Info("queue read", zap.Int("received", received), zap.Int("delayed", in.last.Delayed), zap.Bool("drained", in.drained()))
	return received
}

func (in *inbox) drain(ctx context.Context) (err error) {
	if in.wasUnreadable, err = in.job.Ledger.OpenUnreadableIDs(); err != nil {
		return err
	}
	if err = in.openQueue(ctx); err == nil {
		in.last, err = in.hold.Drain(ctx, func(batch []sqsdrain.Message) error { return in.take(ctx, batch) })
	}
	return err
}

func (in *inbox) openQueue(ctx context.Context) (err error) {
	if in.hold != nil {
		return nil
	}
	in.job.progress("waiting for the queue to answer")
	q := in.job.Config.Queue
	in.hold, err = sqsdrain.Open(ctx, in.job.Queue, q.URL, sqsdrain.Options{
		Wait: q.Wait, Visibility: q.Visibility, MaxDrain: q.MaxDrain, EmptyPolls: q.EmptyPolls, DeadLetterURL: q.DeadLetterURL, MaxPollers: ParallelCalls,
		Progress: func(p sqsdrain.Progress) {
			in.job.progress(fmt.Sprintf("draining the queue: %s held, %d of %d empty polls", plain.Count(p.Held, "message"), p.EmptyPolls, q.EmptyPolls))
		},
		Warn: func(err error) {
			in.job.Log.Warn("queue", zap.Error(err))
			if !in.warned.Swap(true) {
				in.pass.fail(in.pass.showFailures("", []string{plain.Text(err.Error())}))
			}
		},
	})
	return err
}

func (in *inbox) fifo() bool { return in.hold != nil && in.hold.Info().FIFO }

// needsRounds reports whether deleting held messages can bring others within reach.
// A FIFO queue hides the rest of a group while any of it is held, and a full hold takes no more.
func (in *inbox) needsRounds() bool { return in.fifo() || in.overflowed }

// readToEnd reports whether the last drain received all that the queue had.
func (in *inbox) readToEnd() bool { return in.tried && in.failure == "" }

func (in *inbox) drained() bool { return in.readToEnd() && in.deferred+len(in.unforwarded) == 0 }

// shortfall says why not everything on the queue has reached the ledger.
func (in *inbox) shortfall() (causes []string) {
	if in.failure != "" {
		causes = append(causes, in.failure)
	}
	if in.deferred > 0 {
		causes = append(causes, in.describeDeferred())
	}
	return causes
}

func (in *inbox) totals() Messages {
	if in.hold == nil {
		return Messages{}
	}
	t := in.hold.Totals()
	return Messages{t.Received, t.Deleted, t.DeadLettered, t.Released, len(in.forwarded)}
}

// take records a batch of messages in a few commits, and only then counts them as held.
func (in *inbox) take(ctx context.Context, batch []sqsdrain.Message) error {
	var (
		records    []order.Record
		unreadable []ledger.Unreadable
		leftOut    []*ledger.LeftOutMessage
		mended     []string
	)
	all, count := in.job.readAll(ctx, batch), 0
	for _, c := range all {
		if count += len(c.records); ledger.IsFailure(c.postponed) {
			return c.postponed
		}
	}
	// Each message has its part of keys, which recording fills in.
	taken, keys := make(map[string]message, len(batch)), make([]order.Key, count)
	for i, c := range all {
		m := batch[i]
		if c.postponed != nil {
			in.deferred, in.deferredFor = in.deferred+1, c.postponed
			in.job.Log.Warn("could not fetch a message's payload", zap.String("message", plain.Text(m.ID)), zap.Error(c.postponed))
			continue
		}
		in.warn(c.warnings)
		taken[m.ID] = message{sentAt: m.SentAt, parcels: keys[len(records):][:len(c.records)], unreadable: c.unreadable, forward: c.forward,
			stays:   c.refused && !in.fifo() && time.Since(m.SentAt) < payloadGrace, // On a FIFO queue it would block its group.
			leftOut: slices.ContainsFunc(c.records, func(r order.Record) bool { return r.OtherChannel })}
		records = append(records, c.records...)
		if in.keep.add(c); c.leftOut > 0 {
			leftOut = append(leftOut, leftOutMessage(m, in.settings))
		}
		if c.unreadable != "" {
			in.warn([]string{"unreadable message: " + c.unreadable})
			unreadable = append(unreadable, ledger.Unreadable{ID: ledger.UnreadableID(m.Body), MessageID: plain.Text(m.ID), Body: []byte(m.Body),
				Attributes: m.Attributes, SentAt: m.SentAt, Reason: c.unreadable, Deadline: in.pass.cutOff})
		} else if len(in.wasUnreadable) > 0 && slices.Contains(in.wasUnreadable, ledger.UnreadableID(m.Body)) {
			mended = append(mended, ledger.UnreadableID(m.Body))
		}
	}

	if err := in.pass.lanes.Record(records, keys); err != nil {
		return err
	}
	if err := in.job.Ledger.SaveLeftOut(leftOut, nil); err != nil {
		return err
	}
	if err := in.keepUnreadable(unreadable, taken); err != nil {
		return err
	}
	for id, m := range taken {
		in.held[id] = m
	}
	if len(mended) == 0 {
		return nil
	}
	return in.job.Ledger.Resolve(time.Now(), mended...)
}

func (in *inbox) keepUnreadable(unreadable []ledger.Unreadable, taken map[string]message) error {
	if len(unreadable) == 0 {
		return nil
	}
	dismissed, err := in.job.Ledger.KeepUnreadable(time.Now(), unreadable)
	for _, u := range unreadable {
		in.pass.met(u.ID)
	}
	for _, id := range dismissed {
		if m, ok := taken[id]; ok {
			m.unreadable, m.stays = "", false
			taken[id] = m
		}
	}
	return err
}

func (in *inbox) warn(warnings []string) {
	for _, warning := range warnings {
		if in.warnings++; in.warnings <= loggedWarnings {
			in.job.Log.Warn(plain.Text(warning))
		} else if in.warnings == loggedWarnings+1 {
			in.job.Log.Warn("further warnings about messages are left out")
		}
	}
}
