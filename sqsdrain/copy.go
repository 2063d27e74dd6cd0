package sqsdrain

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// An outgoing is a copy of a held message on its way to another queue.
type outgoing struct {
	entry *entry
	content
	acknowledged bool
	err          error // why its last attempt failed
}

// A copier sends copies to one queue. It is the mechanism of both DeadLetter and Forward.
type copier struct {
	hold    *Hold
	url     string
	perCall int // the most copies in one call
	// amend is optional. It reports whether it has changed a rejected copy, which is then sent again.
	amend func(*outgoing) bool

	refusal atomic.Pointer[error]
}

func (c *copier) fifo() bool { return strings.HasSuffix(c.url, ".fifo") }

// run sends the sequences side by side. Within a sequence, a copy is sent only once the one before it
// is acknowledged, so a failure ends that sequence and no other. The error explains a copy that was not made.
func (c *copier) run(ctx context.Context, sequences [][]*outgoing) error {
	var workers errgroup.Group
	workers.SetLimit(c.hold.opts.MaxPollers)
	for share := range slices.Chunk(sequences, c.perCall) {
		workers.Go(func() error { return c.sendSequences(ctx, share) })
	}
	err := workers.Wait()
	if refusal := c.refusal.Load(); refusal != nil {
		return *refusal
	}
	return err
}

// sendSequences makes one call at a time. After a refusal it starts no more, but calls that
// other workers have open may finish, so that their acknowledgements are not lost.
func (c *copier) sendSequences(ctx context.Context, sequences [][]*outgoing) error {
	var rejected, fault error
	for perCall, failures := c.perCall, 0; len(sequences) > 0 && c.refusal.Load() == nil; {
		if ctx.Err() != nil {
			return errors.Join(rejected, gaveUp(ctx, fault))
		}
		batch := nextBatch(sequences, perCall)
		if err := c.send(ctx, batch); len(batch) > 1 && aboutAMessage(err) {
			perCall = 1 // The whole call was rejected for one message, or for their total size.
			continue
		}
		sent, again := sequences[:len(batch)], false
		sequences = sequences[len(batch):]
		for i, o := range batch {
			switch {
			case o.acknowledged:
				if failures = 0; len(sent[i]) > 1 {
					sequences = append(sequences, sent[i][1:])
				}
			case c.amend != nil && c.amend(o):
				sequences = append(sequences, sent[i])
			case aboutAMessage(o.err):
				rejected = cmp.Or(rejected, o.err)
			case errors.Is(o.err, ErrRefused):
				c.refusal.Store(&o.err)
			default:
				sequences, again = append(sequences, sent[i]), true
				if fault == nil || ctx.Err() == nil {
					fault = o.err // An attempt that ctx cut short says less than the one before.
				}
			}
		}
		if again {
			sleep(ctx, backoff(failures))
			failures++
		}
	}
	return rejected
}

// nextBatch takes the first copy of as many leading sequences as one call has room for.
// It never takes two from one sequence, since SQS may fail an entry and accept the next.
func nextBatch(sequences [][]*outgoing, limit int) (batch []*outgoing) {
	room := maxMessageBytes
	for _, sequence := range sequences[:min(limit, len(sequences))] {
		if room -= sequence[0].size(); room < 0 && len(batch) > 0 {
			break
		}
		batch = append(batch, sequence[0])
	}
	return batch
}

// aboutAMessage reports whether err is final for what was sent, and says nothing of other messages.
func aboutAMessage(err error) bool {
	return errors.Is(err, errDamagedCopy) || err != nil && !passing(err) && !errors.Is(err, ErrRefused)
}
