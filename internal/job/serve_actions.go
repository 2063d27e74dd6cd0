package job

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// actionPoll is how often an idle serve looks for actions that another process has left. Its own page wakes it at once.
const actionPoll = 20 * time.Second

// An ActionQueue passes people's actions to the [Server] that has it, through the ledger.
type ActionQueue struct {
	Job *Job
	// woken receives when there may be an open action.
	woken chan struct{}
	// stopping is set when the server is, so that callers are answered before the page closes.
	stopping atomic.Bool
}

// NewActionQueue returns the queue of a job.
func NewActionQueue(j *Job) *ActionQueue {
	return &ActionQueue{Job: j, woken: make(chan struct{}, 1)}
}

// Request records an action, and follows it until it is settled, the limit has passed or ctx ends.
// The action does not depend on the caller staying, or on this process: once recorded, any serve of the ledger finishes it.
func (q *ActionQueue) Request(ctx context.Context, a ledger.Action, limit time.Duration, requests ...*ledger.Request) (RequestResult, error) {
	if err := q.Job.submit(&a, requests); err != nil {
		return RequestResult{}, err
	}
	q.wake()
	for until := time.Now().Add(limit); ; {
		stored, err := q.Job.Ledger.Action(a.ID)
		if err != nil {
			return RequestResult{}, err
		}
		result, err := q.Job.Review(stored)
		if err != nil || !result.HandedOver || q.stopping.Load() || !time.Now().Before(until) || !plain.Sleep(ctx, followPoll) {
			return result, err
		}
	}
}

func (q *ActionQueue) wake() {
	select {
	case q.woken <- struct{}{}:
	default:
	}
}

// watch leaves a ledger that fails to the steps, which report it.
func (q *ActionQueue) watch(ctx context.Context) {
	defer q.stopping.Store(true)
	for plain.Sleep(ctx, actionPoll) {
		if open, _ := q.Job.Ledger.OpenActions(); len(open) > 0 {
			q.wake()
		}
	}
}

// doActions acts on the open actions, and returns when to look again. It is called when no slot is ready, and next is when one may be.
func (s *Server) doActions(ctx context.Context, next time.Time) (Result, time.Time, error) {
	open, err := s.readyActions()
	if err != nil || len(open) == 0 {
		return Result{}, next, err
	}
	result, lockErr := s.Job.perform(ctx, "serve ("+string(open[0].Kind)+", asked for)", func(ctx context.Context) (result Result) {
		if open, err = s.readyActions(); err == nil && len(open) > 0 { // The last holder may have done them since we looked.
			result, err = s.doFirst(ctx, open)
		}
		return result
	})
	if still, _ := s.Job.Ledger.OpenActions(); lockErr == nil && len(open) > 0 && len(still) > 0 && still[0].ID == open[0].ID {
		return result, plain.Earlier(next, time.Now().Add(faultPause)), err // It was cut short, and must not be repeated without a pause.
	}
	return result, time.Now(), cmp.Or(lockErr, err)
}

// readyActions lists the retries and dismissals if there are any, since those are quick, and otherwise the runs and reconciliations.
// Those wait for a scheduled reconciliation that is about to start, and another day's waits until tonight's has finished.
func (s *Server) readyActions() ([]ledger.Action, error) {
	open, err := s.Job.Ledger.OpenActions()
	if quick := slices.DeleteFunc(slices.Clone(open), func(a ledger.Action) bool { return a.Kind.IsPass() }); len(quick) > 0 || len(open) == 0 {
		return quick, err
	}
	now, calendar := time.Now(), s.Job.Config.Calendar
	if next := calendar.Next(schedule.Reconcile, now); !next.IsZero() && next.Sub(now) < s.Job.MinTimeBeforeReconcile() {
		return nil, err
	}
	if tonight := calendar.DayToReconcile(now).Format(time.DateOnly); s.Job.tonightIsUnfinished(now) {
		open = slices.DeleteFunc(open, func(a ledger.Action) bool { return a.Kind == ledger.ReconcileAction && a.Day != tonight })
	}
	return open, err
}

// doFirst does the first of the ready actions, and any others that the same work does.
func (s *Server) doFirst(ctx context.Context, ready []ledger.Action) (Result, error) {
	now, calendar := time.Now(), s.Job.Config.Calendar
	a, unfinished := ready[0], s.Job.tonightIsUnfinished(now)
	switch {
	case a.Kind.IsPass() && unfinished: // Another try at tonight's does a run's work too, and cannot be in its own way.
		return s.Job.Reconcile(ctx, calendar.DayToReconcile(now), Options{}).Result, nil
	case a.Kind == ledger.RunAction:
		return s.Job.Run(ctx, Options{}).Result, nil
	case a.Kind == ledger.ReconcileAction:
		day, err := calendar.ParseDay(a.Day)
		if err != nil {
			return Result{}, s.Job.Ledger.EndActions(now, []string{err.Error()}, a)
		}
		return s.Job.Reconcile(ctx, day, Options{}).Result, nil
	}
	o := Options{Timeout: DefaultTimeout}
	if unfinished {
		o.Timeout = longestInterruption
	}
	if slot := calendar.NextSlot(now); !slot.IsZero() { // That slot sends whatever is left.
		o.Timeout = min(o.Timeout, max(slot.Sub(now), followLimit/2))
	}
	_, err := s.Job.actOn(ctx, o, ready...)
	return Result{}, err
}

// adoptActions makes the pass stand for the runs and reconciliations that people asked for before it started.
// A reconciliation does a run's work too. A repeat that leaves the queue alone does not.
func (p *pass) adoptActions() error {
	if p.options.DryRun {
		return nil
	}
	if by := p.options.By; by.Name != "" { // It is recorded as ended, since serve must not repeat a command that its user stops.
		own := ledger.Action{Kind: ledger.ActionKind(p.record.Kind), By: by, Day: p.record.Day, PassID: p.record.ID, EndedAt: p.started}
		if err := p.job.submit(&own, nil); err != nil {
			return err
		}
	}
	open, err := p.job.Ledger.OpenActions()
	if err != nil {
		return err
	}
	for _, a := range open {
		if a.Kind == ledger.RunAction && !p.options.Slot.Drained || a.Kind == ledger.ReconcileAction && a.Day == p.record.Day {
			p.actions = append(p.actions, a)
		}
	}
	return p.job.Ledger.AssignActions(p.record.ID, p.actions...)
}

// endActions leaves them open if the pass was cut short by a signal or a fault, so that they are done after a restart.
func (p *pass) endActions() error {
	if p.aborted.Load() || slices.Contains(p.knownCauses(), stopped) {
		return nil
	}
	return p.job.Ledger.EndActions(time.Now(), nil, p.actions...)
}
