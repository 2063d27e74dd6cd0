package job

import (
	"context"

	"github.com/despatchfeed/despatch/internal/ledger"
)

// Perform does one pass on demand, as a slot is done: under the lock, with its alerts and its heartbeat.
func (j *Job) Perform(ctx context.Context, verb string, pass func(context.Context) Result) (Result, error) {
	result, err := j.perform(ctx, verb, pass)
	switch {
	case result.LedgerFailed:
		j.Notifier.NotifyLedgerDown(ctx, result.Causes...)
	case err != nil && !ledger.IsBusy(err):
		j.Notifier.NotifyLedgerDown(ctx, err.Error())
	}
	return result, err
}

func (j *Job) perform(ctx context.Context, verb string, pass func(context.Context) Result) (result Result, err error) {
	j.Notifier.DeliverDuring(ctx, func() {
		err = j.Locked(ctx, verb, func(ctx context.Context) error {
			result = pass(ctx)
			return nil
		})
	})
	if result.Outcome.Done() {
		j.Notifier.Beat(ctx)
	}
	return result, err
}
