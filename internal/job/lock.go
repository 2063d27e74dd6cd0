package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
)

const (
	// handover is how long before a scheduled reconciliation every command has given up the lock.
	handover = time.Minute
	// interruption is how long other work may keep the lock from an unfinished reconciliation when the cut-off is near.
	interruption = 3 * time.Minute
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
	var shutOut shutOut
	for until := time.Now().Add(cmp.Or(o.Timeout, DefaultTimeout)); ; o.Timeout = time.Until(until) {
		_, err = j.Perform(ctx, "reconcile", func(ctx context.Context) Result {
			r = j.Reconcile(ctx, day, o)
			return r.Result
		})
		if !ledger.IsBusy(err) {
			return r, err
		}
		last := time.Until(until) <= 2*time.Second
		if shutOut.note(ctx, j, j.Config.Calendar.NextCutOffOf(day, time.Now()), err, last); last || !plain.Sleep(ctx, time.Second) {
			return r, err
		}
	}
}

// A shutOut is a reconciliation's wait for the lock.
type shutOut struct {
	since time.Time
	told  bool
}

// note alerts once if the wait lasts into the final minutes before the cut-off, or ends in them.
// The alert does not go through the ledger, which a hung command may also have locked.
func (s *shutOut) note(ctx context.Context, j *Job, cutOff time.Time, busy error, last bool) {
	if s.since.IsZero() {
		s.since = time.Now()
		j.Log.Info("the reconciliation is waiting, since " + busy.Error())
	}
	left := time.Until(cutOff)
	if s.told || left <= 0 || left > order.UrgentWithin || !last && time.Since(s.since) < min(handover, left/4) {
		return
	}
	s.told = j.Notifier.NotifyShutOut(ctx, cutOff, busy)
}

// A lockDeadline says when a command must stop for a reconciliation's sake, and why. The zero value never comes.
type lockDeadline struct {
	at  time.Time
	why error
}

// MinTimeBeforeReconcile is how long before a scheduled reconciliation it is too late to start other work.
func (j *Job) MinTimeBeforeReconcile() time.Duration {
	return handover + j.Config.Queue.Wait + 10*time.Second
}

// lockDeadlineBefore leaves time for open polls to finish and the lock to go to the reconciliation at a slot.
func (j *Job) lockDeadlineBefore(slot time.Time) lockDeadline {
	if slot.IsZero() {
		return lockDeadline{}
	}
	return lockDeadline{slot.Add(-handover - j.Config.Queue.Wait), fmt.Errorf("the lock was given up for the reconciliation at %s, which carries on from here",
		slot.In(j.Config.Calendar.Zone()).Format("15:04"))}
}

// otherLockDeadline is that of anything but tonight's reconciliation.
func (j *Job) otherLockDeadline(now time.Time) lockDeadline {
	calendar := j.Config.Calendar
	cutOff, next := calendar.NextCutOff(now), calendar.Next(schedule.Reconcile, now)
	if cutOff.Sub(now) < j.Config.Feed.Wait && (next.IsZero() || !next.Before(cutOff)) && j.tonightIsUnfinished(now) {
		return lockDeadline{now.Add(interruption), errors.New("the lock was given up for tonight's reconciliation, which is unfinished; if serve is not running, try: despatch reconcile")}
	}
	return j.lockDeadlineBefore(next)
}

func (j *Job) tonightIsUnfinished(now time.Time) bool {
	agenda, err := j.Config.Calendar.Agenda(j.Ledger, now) // A ledger that fails will say so at the next step.
	return err == nil && slices.ContainsFunc(agenda.Unfinished(), func(s schedule.Slot) bool { return j.isTonights(s, now) })
}

func (j *Job) isTonights(s schedule.Slot, now time.Time) bool {
	return s.Kind == schedule.Reconcile && j.Config.Calendar.DayToReconcile(s.At).Equal(j.Config.Calendar.DayToReconcile(now))
}

// cutOffOf is the cut-off that work which fell due at a time can still be in time for, or else the last that it has missed.
func (j *Job) cutOffOf(slot time.Time) time.Time {
	return j.Config.Calendar.NextCutOffOf(j.Config.Calendar.DayToReconcile(slot), time.Now())
}

// slotAfterOwn is the next scheduled reconciliation that one which starts now does not stand for.
func (j *Job) slotAfterOwn(now time.Time) time.Time {
	// One that starts just before a slot, by a clock that is slightly out, is that slot's.
	own := now.Add(j.MinTimeBeforeReconcile())
	if last := j.Config.Calendar.Last(schedule.Reconcile, now); now.Sub(last) < handover {
		own = own.Add(j.healthyDrain()) // However dense the schedule, a slot gets past its drain.
	}
	return j.Config.Calendar.Next(schedule.Reconcile, own)
}

// healthyDrain is the closing polls, and one more for the messages.
func (j *Job) healthyDrain() time.Duration {
	return time.Duration(j.Config.Queue.EmptyPolls+1) * j.Config.Queue.Wait
}
