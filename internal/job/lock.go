package job

import (
	"cmp"
	"context"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// Locked calls work while holding the ledger's lock, or returns a [*ledger.BusyError].
// Run and Reconcile are called inside it.
func (j *Job) Locked(ctx context.Context, verb string, work func(context.Context) error) error {
	held, release, err := j.Ledger.Lock(ctx, verb, time.Now().In(j.Config.Calendar.Zone()))
	if err != nil {
		return err
	}
	defer release()
	return work(held)
}

// Perform does one pass on demand, as a slot is done: under the lock, with its alerts and its heartbeat.
func (j *Job) Perform(ctx context.Context, verb string, pass func(context.Context) Result) (Result, error) {
	result, err := j.perform(ctx, verb, pass)
	switch {
	case result.Aborted:
		j.ReportStopped(ctx, result.Causes...)
	case err != nil && !ledger.IsBusy(err):
		j.ReportStopped(ctx, err.Error())
	case err == nil:
		j.reportWorking(ctx)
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
	if result.Done {
		j.Notifier.Beat(ctx)
	}
	return result, err
}

// PerformRun does a run on demand.
func (j *Job) PerformRun(ctx context.Context, o Options) (r RunResult, err error) {
	_, err = j.Perform(ctx, "run", func(ctx context.Context) Result {
		r = j.Run(ctx, o)
		return r.Result
	})
	return r, err
}

// PerformReconciliation waits for the lock, within its timeout, since a command that holds the lock may not be doing a reconciliation's work.
func (j *Job) PerformReconciliation(ctx context.Context, day time.Time, o Options) (r ReconcileResult, err error) {
	var lockWait lockWait
	for until := time.Now().Add(cmp.Or(o.Timeout, DefaultTimeout)); ; o.Timeout = time.Until(until) {
		_, err = j.Perform(ctx, "reconcile", func(ctx context.Context) Result {
			r = j.Reconcile(ctx, day, o)
			return r.Result
		})
		if !ledger.IsBusy(err) {
			return r, err
		}
		last := time.Until(until) <= 2*time.Second
		if lockWait.note(ctx, j, j.Config.Calendar.NextCutOffOf(day, time.Now()), err, last); last || !plain.Sleep(ctx, time.Second) {
			return r, err
		}
	}
}

// A lockWait is a reconciliation's wait for the lock.
type lockWait struct {
	since time.Time
	told  bool
}

// note alerts once if the wait lasts into the final minutes before the cut-off, or ends in them.
// The alert does not go through the ledger, which a hung command may also have locked.
func (s *lockWait) note(ctx context.Context, j *Job, cutOff time.Time, busy error, last bool) {
	if s.since.IsZero() {
		s.since = time.Now()
		j.Log.Info("the reconciliation is waiting, since " + busy.Error())
	}
	left := time.Until(cutOff)
	if s.told || left <= 0 || left > order.UrgentWithin || !last && time.Since(s.since) < min(releaseLockBefore, left/4) {
		return
	}
	s.told = j.Notifier.NotifyShutOut(ctx, cutOff, busy)
}
