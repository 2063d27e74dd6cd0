package job

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
)

const (
	// idlePoll bounds a wait, since a timer does not count the time for which the machine sleeps.
	idlePoll = 45 * time.Second
	// lockPoll is how soon the work of a command that dies is taken over.
	lockPoll = 3 * time.Second
	// faultPause follows a try that the ledger may know nothing of, so that its own back-off cannot apply.
	faultPause = 15 * time.Second
	// provenAfter outlasts a drain of the queue, so that a pass has by then written to the ledger.
	provenAfter = time.Minute
	// openPause is the time between tries to open the ledger.
	openPause = 5 * time.Second
)

// A Server does what is due until it is stopped. Several may share a PostgreSQL ledger; each slot is run by one.
type Server struct {
	Job *Job
	// Actions, unless nil, is how the page hands over what people ask for.
	Actions *ActionQueue

	fault atomic.Pointer[fault]
	// endedAt is when the last pass ended, or zero.
	endedAt  time.Time
	lockWait lockWait
}

// Open keeps trying to open the ledger until ctx ends, and alerts meanwhile.
// It gives up only on what needs another program or configuration, and so a restart.
func (s *Server) Open(ctx context.Context) error {
	for {
		err := s.Job.OpenLedger()
		if err == nil {
			s.clearFault()
			return nil
		}
		if _, mistake := errors.AsType[*MistakeError](err); mistake || errors.Is(err, ledger.ErrNewerFormat) {
			s.Job.ReportStopped(ctx, err.Error())
			return err
		}
		if s.reportFault(ctx, false, err.Error()); !plain.Sleep(ctx, openPause) {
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
		beside.Go(func() { s.Job.syncRepeatedly(ctx, a) })
	}
	for ctx.Err() == nil {
		var next time.Time
		if err := plain.Recover(s.Job.Log, func() error { next = s.step(ctx); return nil }); err != nil {
			next = s.reportFault(ctx, true, err.Error())
		}
		next = next.Round(0) // by the wall clock
		for ctx.Err() == nil && time.Now().Before(next) {
			select {
			case <-ctx.Done():
			case <-actions.woken:
				next = time.Time{}
			case <-s.Job.ledgerRestored:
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
			defer time.AfterFunc(provenAfter, s.clearFault).Stop()
			defer func() { s.endedAt = time.Now() }()
			return s.work(ctx, slot)
		})
		if result.Aborted {
			return s.reportFault(ctx, true, result.Causes...)
		}
		next, err = time.Now(), cmp.Or(lockErr, err)
		if err == nil {
			s.clearFault()
		}
	} else if err == nil {
		var result Result
		if result, next, err = s.doActions(ctx, next); result.Aborted {
			return s.reportFault(ctx, true, result.Causes...)
		}
		if f := s.fault.Load(); err == nil && f != nil && (!f.inPass || s.isUpToDate()) {
			s.clearFault()
		}
	}
	if ledger.IsBusy(err) {
		s.clearFault() // The ledger works, and the work is the holder's.
		if slot.Kind == schedule.Reconcile && !s.isUnderWay(slot) {
			s.lockWait.note(ctx, s.Job, s.Job.cutOffOf(slot.At), err, false)
		}
		if slot.ForDeadline { // The holder is sending what is urgent, and each look reads every unsettled order.
			return time.Now().Add(faultPause)
		}
		return time.Now().Add(lockPoll)
	}
	if s.lockWait = (lockWait{}); err != nil {
		return s.reportFault(ctx, false, err.Error())
	}
	if s.Fault() == nil {
		s.Job.reportWorking(ctx)
	}
	return next
}

func (s *Server) work(ctx context.Context, slot schedule.Slot) Result {
	o := Options{Slot: slot}
	if slot.Kind == schedule.Reconcile {
		return s.Job.Reconcile(ctx, s.Job.Config.Calendar.DayToReconcile(slot.At), o).Result
	}
	if slot.ForDeadline && s.Job.tonightIsUnfinished(time.Now()) {
		o.Timeout = longestInterruption
	}
	return s.Job.Run(ctx, o).Result
}
