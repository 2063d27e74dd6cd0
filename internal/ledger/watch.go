package ledger

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	probeGap = 5 * time.Second
	// downAfter is how long the probes may fail, or go unanswered, before the database counts as down.
	downAfter = 30 * time.Second
)

// calls is the context of every call to the database. It ends when the database is down, and is replaced when it is back.
type calls struct {
	ctx context.Context
	end context.CancelCauseFunc
}

func newCalls() *calls {
	ctx, end := context.WithCancelCause(context.Background())
	return &calls{ctx, end}
}

func (l *Ledger) startWatch() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { l.watch(ctx, &running) })
	return func() {
		cancel()
		running.Wait()
	}
}

// watch probes the database until ctx ends, whatever the command is doing. Once no probe has succeeded for downAfter,
// calls fail at once, so that a command does not wait out a timeout at each of its steps.
// Calls work again as soon as a probe does.
func (l *Ledger) watch(ctx context.Context, probes *sync.WaitGroup) {
	ticks := time.NewTicker(probeGap)
	defer ticks.Stop()
	answers := make(chan error, 1)
	var (
		probing bool
		// failing counts ticks and not the clock, so that a machine that has slept does not blame the database.
		failing time.Duration
		cause   = errNoAnswer
	)
	for {
		select {
		case <-ctx.Done():
			return
		case err := <-answers:
			if probing = false; err != nil {
				cause = err
				continue
			}
			if failing, cause = 0, errNoAnswer; l.calls.Load().ctx.Err() != nil {
				l.calls.Store(newCalls())
				l.options.Watcher(nil)
			}
		case <-ticks.C:
			if !probing {
				probing = true
				probes.Go(func() { answers <- l.within(ctx, serverTimeout, l.probe) })
			}
			if failing >= downAfter {
				down := &Error{l.name, fmt.Errorf("it has not worked for %s or more: %w", plain.Duration(downAfter), explain(cause))}
				refused := newCalls() // It has the latest cause.
				refused.end(down)
				l.calls.Swap(refused).end(down)
				l.options.Watcher(down)
			}
			failing += probeGap
		}
	}
}

var errNoAnswer = errors.New("it does not answer")

// TryWrite proves that the database takes a write, and changes nothing.
func (l *Ledger) TryWrite() error { return l.use(l.probe) }

// probe is a write, since a standby, or a primary that waits for one, still answers reads.
func (l *Ledger) probe(ctx context.Context) error {
	c := conn{ctx: ctx, db: l.db}
	switch open := l.unopened.Load() == nil; {
	case l.path == "" && open:
		return c.exec(`UPDATE format SET version = version WHERE version = 1`)
	case l.path == "": // A migration may be under way, and has no limit of its own.
		return l.db.PingContext(ctx)
	case !open:
		return nil
	}
	if err := checkNotEmptied(l.path); err != nil {
		return err
	}
	// This takes SQLite's write lock, and leaves an idle disk alone.
	return c.exec(`UPDATE format SET version = version WHERE version < 0`)
}
