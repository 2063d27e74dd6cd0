package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
)

const (
	// idlePoll bounds a wait, since a timer does not count the time for which the machine sleeps.
	idlePoll = 45 * time.Second
	// lockPoll is how soon the work of a command that dies is taken over.
	lockPoll = 3 * time.Second
	// brokenPause follows a try that the ledger may know nothing of, so that its own back-off cannot apply.
	brokenPause = 15 * time.Second
	// provenAfter outlasts a drain of the queue, so that a pass has by then written to the ledger.
	provenAfter = time.Minute
	// openPause is the time between tries to open the ledger.
	openPause = 5 * time.Second

	// deadlinePoll is how often the ledger is checked, while parcels are unsettled, for one that the rate limits have made urgent.
	deadlinePoll = 2 * time.Minute
	// urgentPause is the least time between a pass and another that is only for an urgent parcel.
	urgentPause = time.Minute

	lastStretch = DefaultTimeout + 30*time.Minute

	missedID = "missed-slot"
)

// A Server does what is due until it is stopped. Several may share a PostgreSQL ledger; each slot is run by one.
type Server struct {
	Job *Job
	// Actions, unless nil, is how the page hands over what people ask for.
	Actions *ActionQueue

	fault atomic.Pointer[fault]
	// endedAt is when the last pass ended, or zero.
	endedAt time.Time
	shutOut shutOut
}

// A fault is why the server could not work when it last tried.
type fault struct {
	cause error
	// inPass is set if a pass met it. Being able to choose a slot does not show that such a fault has gone.
	inPass bool
}

// Fault returns why the server cannot work, or nil. It is safe to call while the server is at work.
func (s *Server) Fault() error {
	if f := s.fault.Load(); f != nil {
		return f.cause
	}
	return nil
}

// Open keeps trying to open the ledger until ctx ends, and alerts meanwhile.
// It gives up only on what needs another program or configuration, and so a restart.
func (s *Server) Open(ctx context.Context) error {
	for {
		err := s.Job.OpenLedger()
		if err == nil {
			s.recovered()
			return nil
		}
		if _, mistake := errors.AsType[*MistakeError](err); mistake || errors.Is(err, ledger.ErrNewerFormat) {
			s.Job.ReportStopped(ctx, err.Error())
			return err
		}
		if s.broken(ctx, false, err.Error()); !plain.Sleep(ctx, openPause) {
			return ctx.Err()
		}
	}
}

// Serve returns when ctx has ended and the work in hand has been put down.
func (s *Server) Serve(ctx context.Context) {
	s.Job.Notifier.Lasting = true
	var beside sync.WaitGroup
	defer beside.Wait()
	actions := cmp.Or(s.Actions, NewActionQueue(s.Job))
	beside.Go(func() { actions.watch(ctx) })
	beside.Go(func() { s.Job.postDigests(ctx) })
	beside.Go(func() { s.Job.keepTallies(ctx) })
	for _, a := range s.Job.Accounts {
		beside.Go(func() { s.Job.keepBook(ctx, a) })
	}
	for ctx.Err() == nil {
		var next time.Time
		if err := plain.Recover(s.Job.Log, func() error { next = s.step(ctx); return nil }); err != nil {
			next = s.broken(ctx, true, err.Error())
		}
		next = next.Round(0) // by the wall clock
		for ctx.Err() == nil && time.Now().Before(next) {
			select {
			case <-ctx.Done():
			case <-actions.woken:
				next = time.Time{}
			case <-s.Job.ledgerBack:
				next = time.Time{}
			case <-time.After(min(time.Until(next), idlePoll)):
				s.Job.Notifier.Flush(ctx)
			}
		}
	}
}

// step does the most urgent slot that is ready, if there is one, and returns when to look again.
func (s *Server) step(ctx context.Context) time.Time {
	slot, next, err := s.choose()
	if err == nil && slot.Kind != "" {
		result, lockErr := s.Job.perform(ctx, "serve ("+string(slot.Kind)+")", func(ctx context.Context) Result {
			// Another machine may have done it since we looked.
			if slot, _, err = s.choose(); err != nil || slot.Kind == "" {
				return Result{}
			}
			// A pass may wait most of an hour for a feed. One that has lasted this long is working.
			defer time.AfterFunc(provenAfter, s.recovered).Stop()
			defer func() { s.endedAt = time.Now() }()
			return s.work(ctx, slot)
		})
		if result.Aborted {
			return s.broken(ctx, true, result.Causes...)
		}
		next, err = time.Now(), cmp.Or(lockErr, err)
		if err == nil {
			s.recovered()
		}
	} else if err == nil {
		var result Result
		if result, next, err = s.doActions(ctx, next); result.Aborted {
			return s.broken(ctx, true, result.Causes...)
		}
		if f := s.fault.Load(); err == nil && f != nil && (!f.inPass || s.isUpToDate()) {
			s.recovered()
		}
	}
	if ledger.IsBusy(err) {
		s.recovered() // The ledger works, and the work is the holder's.
		if slot.Kind == schedule.Reconcile && !s.isUnderWay(slot) {
			s.shutOut.note(ctx, s.Job, s.Job.cutOffOf(slot.At), err, false)
		}
		if slot.ForDeadline { // The holder is sending what is urgent, and each look reads every unsettled order.
			return time.Now().Add(brokenPause)
		}
		return time.Now().Add(lockPoll)
	}
	if s.shutOut = (shutOut{}); err != nil {
		return s.broken(ctx, false, err.Error())
	}
	if s.Fault() == nil {
		s.Job.reportWorking(ctx)
	}
	return next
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
		if left := s.Job.cutOffOf(now).Sub(now); tonights && left > 0 && left < lastStretch {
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

func (s *Server) work(ctx context.Context, slot schedule.Slot) Result {
	o := Options{Slot: slot}
	if slot.Kind == schedule.Reconcile {
		return s.Job.Reconcile(ctx, s.Job.Config.Calendar.DayToReconcile(slot.At), o).Result
	}
	if slot.ForDeadline && s.Job.tonightIsUnfinished(time.Now()) {
		o.Timeout = interruption
	}
	return s.Job.Run(ctx, o).Result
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

// broken tells a person of a fault that the ledger cannot record, and returns when to try again.
func (s *Server) broken(ctx context.Context, inPass bool, causes ...string) time.Time {
	cause := errors.New(strings.Join(causes, "; "))
	if last := s.fault.Swap(&fault{cause, inPass}); last == nil || last.cause.Error() != cause.Error() {
		s.Job.Log.Warn("the work will be tried again", zap.Error(cause))
	}
	s.Job.ReportStopped(ctx, causes...)
	return time.Now().Add(brokenPause)
}

func (s *Server) recovered() {
	if s.fault.Swap(nil) != nil {
		s.Job.Log.Info("the work can go on again")
	}
}
