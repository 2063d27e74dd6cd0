package job

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/schedule"
)

const (
	// releaseLockBefore is how long before a scheduled reconciliation every command has given up the lock.
	releaseLockBefore = time.Minute
	// longestInterruption is how long other work may keep the lock from an unfinished reconciliation when the cut-off is near.
	longestInterruption = 3 * time.Minute
)

// A lockDeadline says when a command must stop for a reconciliation's sake, and why. The zero value never comes.
type lockDeadline struct {
	at  time.Time
	why error
}

// MinTimeBeforeReconcile is how long before a scheduled reconciliation it is too late to start other work.
func (j *Job) MinTimeBeforeReconcile() time.Duration {
	return releaseLockBefore + j.Config.Queue.Wait + 10*time.Second
}

// lockDeadlineBefore leaves time for open polls to finish and the lock to go to the reconciliation at a slot.
func (j *Job) lockDeadlineBefore(slot time.Time) lockDeadline {
	if slot.IsZero() {
		return lockDeadline{}
	}
	return lockDeadline{slot.Add(-releaseLockBefore - j.Config.Queue.Wait), fmt.Errorf("the lock was given up for the reconciliation at %s, which carries on from here",
		slot.In(j.Config.Calendar.Zone()).Format("15:04"))}
}

// otherLockDeadline is that of anything but tonight's reconciliation.
func (j *Job) otherLockDeadline(now time.Time) lockDeadline {
	calendar := j.Config.Calendar
	cutOff, next := calendar.NextCutOff(now), calendar.Next(schedule.Reconcile, now)
	if cutOff.Sub(now) < j.Config.Feed.Wait && (next.IsZero() || !next.Before(cutOff)) && j.tonightIsUnfinished(now) {
		return lockDeadline{now.Add(longestInterruption), errors.New("the lock was given up for tonight's reconciliation, which is unfinished; if serve is not running, try: despatch reconcile")}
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
	if last := j.Config.Calendar.Last(schedule.Reconcile, now); now.Sub(last) < releaseLockBefore {
		own = own.Add(j.healthyDrain()) // However dense the schedule, a slot gets past its drain.
	}
	return j.Config.Calendar.Next(schedule.Reconcile, own)
}

// healthyDrain is the closing polls, and one more for the messages.
func (j *Job) healthyDrain() time.Duration {
	return time.Duration(j.Config.Queue.EmptyPolls+1) * j.Config.Queue.Wait
}
