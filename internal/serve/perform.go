package serve

import (
	"context"

	"github.com/despatchfeed/despatch/internal/alert"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
)

// Perform does one pass on demand, as a slot is done: under the lock, with its alerts and its heartbeat.
func Perform(ctx context.Context, j *job.Job, courier *alert.Courier, verb string, pass func(context.Context) job.Result) (job.Result, error) {
	result, err := escorted(ctx, j, courier, verb, pass)
	switch {
	case result.LedgerFailed:
		courier.TellBroken(ctx, result.Causes...)
	case err != nil && !ledger.IsBusy(err):
		courier.TellBroken(ctx, err.Error())
	}
	return result, err
}

func escorted(ctx context.Context, j *job.Job, courier *alert.Courier, verb string, pass func(context.Context) job.Result) (result job.Result, err error) {
	courier.Escort(ctx, func() {
		err = j.Locked(ctx, verb, func(ctx context.Context) error {
			result = pass(ctx)
			return nil
		})
	})
	if result.Outcome.Done() {
		courier.Beat(ctx)
	}
	return result, err
}
