package job

import (
	"fmt"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
)

const (
	// deadlinePoll is how often the ledger is checked, while parcels are unsettled, for one that the rate limits have made urgent.
	deadlinePoll = 2 * time.Minute
	// urgentPause is the least time between a pass and another that is only for an urgent parcel.
	urgentPause = time.Minute

	// reconcileOnlyWithin is how near the cut-off must be for no other work to come between the tries of tonight's reconciliation.
	reconcileOnlyWithin = DefaultTimeout + 30*time.Minute

	missedID = "missed-slot"
)

// choose returns the slot to do now, or else when there may be one.
func (s *Server) choose() (ready schedule.Slot, next time.Time, err error) {
	now, calendar := time.Now(), s.Job.Config.Calendar
	agenda, err := calendar.Agenda(s.Job.Ledger, now)
	if err == nil {
		err = s.reportMissed(agenda.Missed())
	}
	if err != nil {
		return ready, next, err
	}
	next = calendar.NextSlot(now)
	reconciliation := calendar.Next(schedule.Reconcile, now)
	tooLate := !reconciliation.IsZero() && reconciliation.Sub(now) < s.Job.MinTimeBeforeReconcile()
	for _, slot := range agenda.ForServe().Unfinished() {
		tonights := s.Job.isTonights(slot, now)
		switch {
		case tooLate && (!tonights || slot.Tries > 0): // It would only be in that reconciliation's way.
		case !slot.NotBefore.After(now):
			return slot, now, nil
		default:
			next = plain.Earlier(next, slot.NotBefore)
		}
		// Nothing that might still be waiting for a feed at the cut-off comes between this one's tries.
		if left := s.Job.cutOffOf(now).Sub(now); tonights && left > 0 && left < reconcileOnlyWithin {
			break
		}
	}
	if tooLate {
		return ready, next, nil
	}
	ready, urgent, err := s.chooseForDeadline(agenda, now)
	return ready, plain.Earlier(next, urgent), err
}

// chooseForDeadline returns a run to do now because a parcel is urgent, or else when to look again.
func (s *Server) chooseForDeadline(agenda schedule.Agenda, now time.Time) (ready schedule.Slot, next time.Time, err error) {
	urgent, err := confirm.NextUrgent(s.Job.Ledger, s.Job.Accounts, s.Job.laneSettings())
	if err != nil || urgent.IsZero() {
		return ready, now.Add(order.UrgentWithin / 2), err // Another command may leave one meanwhile.
	}
	if urgent = plain.Later(urgent, s.endedAt.Add(urgentPause)); urgent.After(time.Now()) {
		return ready, plain.Earlier(now.Add(deadlinePoll), urgent), nil
	}
	return agenda.RunForDeadline(), now, nil
}

// reportMissed keeps one problem open until the making up has begun.
func (s *Server) reportMissed(missed []schedule.Slot) error {
	now, calendar := time.Now(), s.Job.Config.Calendar
	known, err := s.Job.Ledger.Problem(missedID)
	if err != nil {
		return err
	}
	if len(missed) == 0 {
		if known.ID == "" || !known.ClosedAt.IsZero() && !known.Dismissed {
			return nil
		}
		return s.Job.Ledger.Resolve(now, missedID)
	}
	const shown = 8
	var names []string
	for _, slot := range missed[max(len(missed)-shown, 0):] {
		names = append(names, string(slot.Kind)+" at "+slot.At.In(calendar.Zone()).Format("15:04 on Mon 2 Jan"))
	}
	return s.Job.Ledger.Raise(now, ledger.Problem{ID: missedID, Kind: ledger.MissedSlot, Deadline: s.Job.cutOffOf(missed[len(missed)-1].At),
		Detail: fmt.Sprintf("%s did not start on time: %s. The work is made up as soon as the lock is free",
			plain.Count(len(missed), "slot"), strings.Join(names, ", "))})
}

// isUpToDate reports whether every slot has been finished, perhaps by another command.
func (s *Server) isUpToDate() bool {
	agenda, err := s.Job.Config.Calendar.Agenda(s.Job.Ledger, time.Now())
	return err == nil && len(agenda.Unfinished()) == 0
}

// isUnderWay reports whether the lock's holder is itself doing a reconciliation's slot, and so gives its own alerts.
func (s *Server) isUnderWay(slot schedule.Slot) bool {
	passes, err := s.Job.Ledger.RecentPasses(1)
	return err == nil && len(passes) == 1 && passes[0].Kind == string(slot.Kind) && passes[0].EndedAt.IsZero() && !passes[0].StartedAt.Before(slot.At.Add(-schedule.Grace))
}
