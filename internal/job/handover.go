package job

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/schedule"
)

const (
	// handover is how long before a scheduled reconciliation every command has given up the lock.
	handover = time.Minute
	// interruption is how long other work may keep the lock from an unfinished reconciliation after the last call.
	interruption = 3 * time.Minute
)

// A turn says when a command must stop for a reconciliation's sake, and why. The zero value never ends.
type turn struct {
	ends time.Time
	why  error
}

// Runway is how long before a scheduled reconciliation it is too late to start other work.
func (j *Job) Runway() time.Duration { return handover + j.Config.Queue.Wait + 10*time.Second }

// turnBefore ends in time for open polls to finish and the lock to go to the reconciliation at a slot.
func (j *Job) turnBefore(slot time.Time) turn {
	if slot.IsZero() {
		return turn{}
	}
	return turn{slot.Add(-handover - j.Config.Queue.Wait), fmt.Errorf("the lock was given up for the reconciliation at %s, which carries on from here",
		slot.In(j.Config.Calendar.Zone()).Format("15:04"))}
}

// otherTurn is the turn of anything but tonight's reconciliation.
func (j *Job) otherTurn(now time.Time) turn {
	calendar := j.Config.Calendar
	if j.pastLastCall(now) {
		agenda, err := calendar.Agenda(j.Ledger, now) // a ledger that fails will say so at the next step
		if err == nil && slices.ContainsFunc(agenda.Due(), func(s schedule.Slot) bool { return s.Kind == schedule.Reconcile && !s.At.Before(calendar.Day(now)) }) {
			return turn{now.Add(interruption), errors.New("the lock was given up for tonight's reconciliation, which is unfinished; if serve is not running, try: despatch reconcile")}
		}
	}
	return j.turnBefore(calendar.Next(schedule.Reconcile, now))
}

// slotAfterOwn is the next scheduled reconciliation that one which starts now does not stand for.
func (j *Job) slotAfterOwn(now time.Time) time.Time {
	// One that starts just before a slot, by a clock that is slightly out, is that slot's.
	own := now.Add(j.Runway())
	if last := j.Config.Calendar.Last(schedule.Reconcile, now); now.Sub(last) < handover {
		own = own.Add(j.healthyDrain()) // however dense the schedule, a slot gets past its drain
	}
	return j.Config.Calendar.Next(schedule.Reconcile, own)
}

// healthyDrain is the closing polls, and one more for the messages.
func (j *Job) healthyDrain() time.Duration {
	return time.Duration(j.Config.Queue.EmptyPolls+1) * j.Config.Queue.Wait
}

// timeToCollect leaves time to send what is collected, but is never too short for a healthy drain.
func (p *pass) timeToCollect() time.Duration {
	return max(min(time.Until(p.deadline)*2/3, time.Until(p.confirm.CutOff)/2), p.healthyDrain()+2*time.Second)
}

// pastLastCall reports whether a feed sent now might miss the cut-off, with no reconciliation left to rescue it.
func (j *Job) pastLastCall(now time.Time) bool {
	cutOff, next := j.Config.Calendar.NextCutOff(now), j.Config.Calendar.Next(schedule.Reconcile, now)
	return cutOff.Sub(now) < j.Config.Feed.Wait && (next.IsZero() || !next.Before(cutOff))
}
