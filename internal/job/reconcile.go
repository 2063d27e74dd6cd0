package job

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/internal/intake"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// shortAudit bounds the audit of a reconciliation that will have to be repeated anyway, so that the repeat comes in time.
const shortAudit = 2 * time.Minute

// askAgainAfter is how long a source that fell short is left alone while the accounts are at work.
const askAgainAfter = time.Minute

// A reconciliation is a pass over one day.
type reconciliation struct {
	job   *Job
	pass  *pass
	night confirm.Night
	// next is the scheduled reconciliation after this one, or zero.
	next    time.Time
	badRows []intake.BadRow

	// mu guards gaps, which has an entry for each source that has been asked, with what it could not give.
	mu   sync.Mutex
	gaps map[source][]string
}

// Reconcile compares the warehouse's records of a day with the marketplace, and sends the difference.
func (j *Job) Reconcile(ctx context.Context, day time.Time, o Options) ReconcileResult {
	now, calendar := time.Now(), j.Config.Calendar
	next := j.slotAfterOwn(now)
	limit := j.lockDeadlineBefore(next)
	if o.DryRun { // It holds no lock.
		limit = lockDeadline{}
	} else if day.Before(calendar.DayToReconcile(now)) {
		limit = j.otherLockDeadline(now)
	}
	ctx, p := j.begin(ctx, o, limit, false)
	defer p.abandon()
	r := &reconciliation{job: j, pass: p, next: next, gaps: map[source][]string{}, night: confirm.Night{
		From: day.AddDate(0, 0, -j.Config.Reconcile.LookbackDays), Day: day, Until: plain.Later(day.AddDate(0, 0, 1), calendar.CutOff(day)),
	}}
	err := r.prepareLanes()
	if err == nil {
		err = r.compare(ctx)
	}
	p.fail(err)

	result := r.conclude(ctx)
	p.inbox.dispose(ctx)
	if !o.DryRun && !p.aborted.Load() {
		p.fail(report.WatchLateRate(j.Ledger, j.Config, time.Now()))
		_, err := j.Ledger.Prune(time.Now().AddDate(0, 0, -j.Config.History.KeepDays))
		p.fail(cmp.Or(err, j.Ledger.PruneBook(r.night.From.AddDate(0, 0, -1))))
	}
	result.Complete = len(p.knownCauses()) == 0
	// However complete its check, it is unfinished while a missing parcel awaits an outcome.
	if left := p.lanes.Left(); left.Sent > 0 && anyMissing(result.Orders) && !o.DryRun {
		p.unfinished(describe(left))
	}
	result.Result = p.finish(result.needsPerson())
	result.Complete = result.Complete && !result.Aborted
	return result
}

// prepareLanes gives each lane the night, with what an earlier reconciliation has searched of its account.
func (r *reconciliation) prepareLanes() error {
	recent, err := r.job.Ledger.PassesSince(r.pass.started.Add(-2 * time.Hour))
	for _, lane := range r.pass.lanes {
		night := r.night
		for _, earlier := range recent {
			if earlier.Day == r.date() {
				night.SearchedAt = cmp.Or(earlier.Summary.Searched(lane.Account()), night.SearchedAt)
			}
		}
		lane.Reconcile(night)
	}
	return err
}

// cutOff is the next of the day's cut-offs for an account, or for any if it is empty. Once all have passed it is the last.
func (r *reconciliation) cutOff(account string) time.Time {
	calendar := r.job.Config.Calendar
	if account != "" {
		calendar = calendar.OfAccount(account)
	}
	return calendar.NextCutOffOf(r.night.Day, r.pass.started)
}

func (r *reconciliation) date() string { return r.night.Day.Format(time.DateOnly) }

// compare is the steps, in order.
func (r *reconciliation) compare(ctx context.Context) error {
	p := r.pass
	if err := p.open(ctx, schedule.Reconcile, r.date()); err != nil {
		return err
	}
	for _, lane := range p.lanes {
		r.planLastCall(lane, lane.CutOff())
	}
	if !p.reach(ctx, false) { // The warehouse is read meanwhile, so that an alert can name what is at stake.
		if err := r.readWarehouses(ctx); err != nil || !p.reach(ctx, true) {
			return err
		}
	}
	// The queue comes first, because a message's number beats an export's.
	r.collect(ctx)
	if err := r.readWarehouses(ctx); err != nil {
		return err
	}
	for _, lane := range p.lanes {
		if err := lane.SearchUnshipped(); err != nil {
			return err
		}
	}
	r.send(ctx, confirm.AllSearched)
	if p.inbox.needsRounds() && !p.inbox.drained() { // What was still hidden has another chance.
		r.collect(ctx)
	}
	r.audit(ctx)
	if !p.inbox.tried { // What an earlier try left on the queue may now be settled.
		r.collect(ctx)
		p.send(ctx, false, confirm.AllSent)
	}
	return nil
}

// planLastCall has a person hear before each of an account's cut-offs of what is not done, since the work may go on past it.
func (r *reconciliation) planLastCall(lane *confirm.Lane, cutOff time.Time) {
	left := time.Until(cutOff)
	r.pass.after(left-min(confirm.WarnWithin, left/2), func() error {
		r.planLastCall(lane, r.job.Config.Calendar.OfAccount(lane.Account()).NextCutOff(cutOff))
		return r.lastCall(lane)
	})
}

// send lets the lanes work until they reach a goal. An account that is failing can make that last until the cut-off,
// so for the other accounts' sake the queue is read at each run's slot meanwhile, and a source that fell short is asked again.
func (r *reconciliation) send(ctx context.Context, goal confirm.Goal) {
	p := r.pass
	if len(r.job.Config.All) == 1 || p.options.DryRun {
		p.send(ctx, false, goal)
		return
	}
	for p.release(ctx, false); p.await(ctx, time.Now().Add(askAgainAfter), goal); p.forward(ctx) {
		clear(p.inbox.unforwarded)
		switch run := r.job.Config.Calendar.Next(schedule.Run, plain.Later(p.started, p.inbox.readAt)); {
		case p.inbox.failure != "":
			r.collectAgain(ctx, nil) // The lanes go on with what they have.
		case !run.IsZero() && !run.After(time.Now()):
			r.collectAgain(ctx, p.lanes)
		}
		if len(r.gapsOf(fromWarehouse)) > 0 {
			p.fail(r.readWarehouses(ctx))
		}
	}
}

// collectAgain reads the queue while the lanes are at work, and holds some of them meanwhile.
func (r *reconciliation) collectAgain(ctx context.Context, held confirm.Lanes) {
	limited, cancel := context.WithTimeout(ctx, r.drainLimit())
	defer cancel()
	r.pass.inbox.collect(limited, held)
	held.Release(false)
	r.pass.fail(r.noteGaps(fromQueue, r.pass.inbox.shortfall()))
}

// drainLimit leaves time to send what a drain finds, but is never too short for a healthy one.
func (r *reconciliation) drainLimit() time.Duration {
	p, queue := r.pass, r.job.Config.Queue
	limit := max(min(time.Until(p.deadline)*2/3, time.Until(p.cutOff)/2), r.job.healthyDrain()+2*time.Second)
	// The margin lets a drain that meets its own limit finish its polls and say why.
	return min(queue.MaxDrain+2*queue.Wait+5*time.Second, limit)
}

func (r *reconciliation) collect(ctx context.Context) {
	p := r.pass
	if p.options.DryRun || ctx.Err() != nil || p.nothingNew(ctx) {
		return
	}
	limited, cancel := context.WithTimeout(ctx, r.drainLimit())
	defer cancel()
	if p.inbox.collect(limited, p.lanes); p.inbox.needsRounds() {
		goal := confirm.AllSent
		if len(p.lanes) > 1 { // The warehouse's records are still to be read, for every account.
			goal = confirm.SentOrFailing
		}
		p.send(limited, false, goal)
		p.drainInRounds(limited, goal)
		if limited.Err() != nil && !r.hasAsked(fromWarehouse) {
			p.inbox.failure = "the queue needs several rounds, and was not drained in time"
			return
		}
	}
	p.fail(r.noteGaps(fromQueue, p.inbox.shortfall()))
}

func (r *reconciliation) audit(ctx context.Context) {
	if r.pass.options.Slot.Kind != "" && len(r.sourceGaps()) > 0 {
		r.send(ctx, confirm.AllSent)
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, shortAudit)
		defer cancel()
	}
	r.send(ctx, confirm.AllDone)
}
