package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/record"
	"github.com/despatchfeed/despatch/sqsdrain"
)

// payloadFetches is how many messages are read at once.
const payloadFetches = 4

// contents is what one message says.
type contents struct {
	records []order.Record
	// forward has the forward accounts that any of it is for.
	forward    []string
	warnings   []string
	unreadable string
	// refused is set if it is unreadable because S3 refuses its payload. The object may be gone, or a permission lacking.
	refused bool
	// kept and leftOut count records as an [intake.Reading] does.
	kept, leftOut int
	// postponed is a passing failure to fetch its payload, or a failure of the ledger.
	postponed error
}

func (j *Job) readAll(ctx context.Context, batch []sqsdrain.Message) []contents {
	all, books := make([]contents, len(batch)), newBooks(j.Ledger)
	large := make(chan struct{}, 1)
	var workers sync.WaitGroup
	for worker := range payloadFetches {
		workers.Go(func() {
			unwrapper, turn := j.Unwrapper, &largePayloadTurn{ObjectGetter: j.Unwrapper.S3, taken: large}
			unwrapper.S3 = turn
			for i := worker; i < len(batch); i += payloadFetches {
				all[i] = j.read(ctx, unwrapper, batch[i], books)
				turn.end()
			}
		})
	}
	workers.Wait()
	return all
}

// read sets aside a message that causes a panic, which would otherwise come back to stop every run.
func (j *Job) read(ctx context.Context, unwrapper sqsdrain.Unwrapper, m sqsdrain.Message, books *Books) (c contents) {
	if err := plain.Recover(j.Log, func() error { c = j.parse(ctx, unwrapper, m, books); return nil }); err != nil {
		return contents{unreadable: plain.Text(err.Error())}
	}
	return c
}

func (j *Job) parse(ctx context.Context, unwrapper sqsdrain.Unwrapper, m sqsdrain.Message, books *Books) contents {
	inner, err := unwrapper.Unwrap(ctx, m)
	if refused := errors.Is(err, sqsdrain.ErrRefused); refused || errors.Is(err, sqsdrain.ErrUnreadable) {
		return contents{unreadable: plain.Text(err.Error()), refused: refused}
	}
	if err != nil {
		return contents{postponed: err}
	}
	reading := j.Config.Reader.Read(record.Message{Body: inner.Body, Attributes: inner.Attributes, SentAt: cmp.Or(m.SentAt, time.Now()), Books: books})
	if reading.Postponed != nil {
		return contents{postponed: reading.Postponed}
	}
	return contents{records: reading.Records, forward: reading.Forward, warnings: reading.Warnings, unreadable: summarise(reading.Errors), kept: reading.Kept, leftOut: reading.LeftOut}
}

func summarise(errs []error) string {
	const shown = 5
	var texts []string
	for _, err := range errs[:min(len(errs), shown)] {
		texts = append(texts, plain.Text(err.Error()))
	}
	if len(errs) > shown {
		texts = append(texts, fmt.Sprintf("and %d more", len(errs)-shown))
	}
	return strings.Join(texts, "; ")
}
