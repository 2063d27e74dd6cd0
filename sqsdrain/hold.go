package sqsdrain

import (
	"context"
	"errors"
	"fmt"
	"time"
)

var errClosed = errors.New("the hold is closed")

// A Hold keeps the messages drained from one queue hidden until they are deleted,
// dead-lettered or released. It is safe for concurrent use, and must be closed.
type Hold struct {
	api   API
	url   string
	opts  Options
	info  Info
	store *store

	opening time.Duration // what Open spent of the first drain's MaxDrain

	// Close ends these in turn.
	polling phase // new polls may start
	keeping phase // visibility is extended
	calling phase // calls already made may finish

	drainTurn chan struct{} // full while a Drain runs
	pollTurn  chan struct{} // full while that Drain may have polls open
	closeTurn chan struct{} // full once Close has begun
	kept      chan struct{} // closed when extending has stopped
	closed    chan struct{} // closed when closeErr is set
	closeErr  error
}

// A phase is a part of a hold's life, which no caller's context bounds.
type phase struct {
	context.Context
	end context.CancelFunc
}

func newPhase(parent context.Context) phase {
	ctx, end := context.WithCancel(parent)
	return phase{ctx, end}
}

// Open checks the queue and returns an empty hold on it. ctx bounds only the opening.
// Passing faults are retried within ctx and MaxDrain; a missing queue or refused credentials fail at once.
func Open(ctx context.Context, api API, queueURL string, opts Options) (*Hold, error) {
	opts, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	if opts.DeadLetterURL != "" && opts.DeadLetterURL == queueURL {
		return nil, fmt.Errorf("queue %s cannot be its own dead-letter queue", queueURL)
	}
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, opts.MaxDrain)
	defer cancel()
	warned := false
	info, err := describe(ctx, api, queueURL, func(err error) bool {
		if passingAtStart(err) && !warned {
			warned = true
			opts.Warn(fmt.Errorf("the queue does not answer, and will be tried for %s: %w", opts.MaxDrain, err))
		}
		return passingAtStart(err)
	})
	if err != nil {
		return nil, err
	}
	calling := newPhase(context.WithoutCancel(ctx))
	h := &Hold{
		api: api, url: queueURL, opts: opts, info: info, store: newStore(), opening: time.Since(began),
		polling: newPhase(calling), keeping: newPhase(calling), calling: calling,
		drainTurn: make(chan struct{}, 1), pollTurn: make(chan struct{}, 1), closeTurn: make(chan struct{}, 1),
		kept: make(chan struct{}), closed: make(chan struct{}),
	}
	go h.keepHidden()
	return h, nil
}

// Info describes the queue as Open found it.
func (h *Hold) Info() Info { return h.info }

// Totals counts distinct messages. After Close, the last three add up to the first.
type Totals struct {
	Received     int
	Deleted      int
	DeadLettered int
	Released     int // left on the queue, including those whose delete failed
}

// Totals counts what has become of the messages so far.
func (h *Hold) Totals() Totals {
	totals := h.store.totals()
	select {
	case <-h.closed:
		totals.Released = totals.Received - totals.Deleted - totals.DeadLettered
	default:
	}
	return totals
}

// Delete deletes messages that Drain handed over, retrying passing faults until ctx ends.
// It may partly succeed, and may be repeated. From then on the hold deletes these messages
// whenever it meets them: if they are delivered again, and once more in Close.
func (h *Hold) Delete(ctx context.Context, ids []string) error {
	if h.polling.Err() != nil {
		return errClosed
	}
	entries, err := h.store.find(ids)
	h.store.decide(entries, deleted)
	return errors.Join(err, h.remove(ctx, entries))
}

// Close waits for open polls, stops extending visibility, and releases what is still held,
// retrying passing faults until ctx ends. What it cannot release returns to the queue within
// Options.Visibility. Later calls return the first one's result.
func (h *Hold) Close(ctx context.Context) error {
	if take(h.closeTurn) {
		h.closeErr = h.letGo(ctx)
		close(h.closed)
	}
	<-h.closed
	return h.closeErr
}

func (h *Hold) letGo(ctx context.Context) error {
	defer h.calling.end()
	defer context.AfterFunc(ctx, h.calling.end)()

	// An open poll would take a released message again, and a late extension would hide it again.
	h.polling.end()
	h.pollTurn <- struct{}{}
	h.keeping.end()
	<-h.kept

	wanted, unwanted := h.store.remaining()
	err := h.release(ctx, wanted)
	if len(unwanted) == 0 {
		return err
	}
	lastTry, cancel := context.WithTimeout(ctx, lastDeleteTime)
	defer cancel()
	if failed := h.remove(lastTry, unwanted); failed != nil {
		h.opts.Warn(failed)
	}
	return errors.Join(err, h.release(ctx, unwanted))
}

// lastDeleteTime bounds the deletes that the hold makes of its own accord.
const lastDeleteTime = 5 * time.Second

func take(turn chan struct{}) bool {
	select {
	case turn <- struct{}{}:
		return true
	default:
		return false
	}
}
