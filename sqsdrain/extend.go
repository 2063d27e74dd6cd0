package sqsdrain

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

// keepHidden extends every held message at once, from the first receive until Close.
// Sweeping them together fills each batch, however the messages arrived.
func (h *Hold) keepHidden() {
	defer close(h.kept)
	select {
	case <-h.store.first:
	case <-h.keeping.Done():
		return
	}
	// The margin is the time that a sweep has for retries before a message shows.
	margin := max(h.opts.Visibility/3, min(h.opts.Visibility*3/5, 30*time.Second))
	period := h.opts.Visibility - margin
	for next := time.Now().Add(period); sleep(h.keeping, time.Until(next)); {
		next = time.Now().Add(period)
		h.sweep(margin)
	}
}

func (h *Hold) sweep(margin time.Duration) {
	expired := 0
	entries := h.store.filter(func(e *entry) bool {
		if !e.lost && hidingLeft(e.asked) <= 0 {
			e.lost = true
			expired++
		}
		return !e.lost && e.sound // A damaged message must show again, so that another drain can have a sound copy.
	})
	if expired > 0 {
		h.opts.Warn(fmt.Errorf("%d messages have been held for the 12 hours that SQS allows, and will be delivered again", expired))
	}

	job := &batchJob{stubborn: true, call: func(_ context.Context, receipts []receipt) ([]*string, []types.BatchResultErrorEntry, error) {
		// Close waits for this call: cancelled, it could still land after the release.
		// A call that hangs must leave time for another.
		ctx, cancel := context.WithTimeout(h.calling, margin/2)
		defer cancel()
		return h.hideBatch(ctx, receipts, h.opts.Visibility)
	}}
	// Retries for some messages must not cost the others their next turn.
	ctx, cancel := context.WithTimeout(h.keeping, h.opts.Visibility-margin)
	defer cancel()
	if left, err := h.run(ctx, job, entries); err != nil && h.keeping.Err() == nil {
		h.opts.Warn(fmt.Errorf("%d messages could not be kept hidden, and may be delivered again: %w", left, err))
	}
	lost := 0
	for _, r := range job.refused {
		if h.store.markLost(r) {
			lost++
		}
	}
	if lost > 0 {
		h.opts.Warn(fmt.Errorf("%d messages are no longer held, and may be delivered again: %w", lost, job.refusal))
	}
}

// hidingLeft is what remains of SQS's 12 hours, less an allowance for the call itself.
func hidingLeft(asked time.Time) time.Duration {
	return maxHidden - callTimeout - time.Since(asked)
}
