package job

import (
	"context"
	"sync"
	"time"

	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/internal/intake"
	"github.com/despatchfeed/despatch/internal/report"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// shortAudit bounds the audit of a reconciliation that will have to be repeated anyway, so that the repeat comes in time.
const shortAudit = 2 * time.Minute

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
	} else if day.Before(calendar.Day(now)) {
		limit = j.otherLockDeadline(now)
	}
	ctx, p := j.begin(ctx, o, limit, false)
	defer p.abandon()
	r := &reconciliation{job: j, pass: p, next: next, gaps: map[source][]string{}, night: confirm.Night{
		From: day.AddDate(0, 0, -j.Config.Reconcile.LookbackDays), Day: day, Until: day.AddDate(0, 0, 1), CutOff: calendar.CutOff(day),
	}}
	searchedAt, err := r.earlierSearch()
	r.night.SearchedAt = searchedAt
	if p.lane.Reconcile(r.night); err == nil {
		err = r.compare(ctx)
	}
	p.fail(err)

	result := r.conclude(ctx)
	p.inbox.dispose(ctx)
	if !o.DryRun && !p.aborted.Load() {
		p.fail(report.WatchLateRate(j.Ledger, calendar, time.Now()))
		_, err := j.Ledger.Prune(time.Now().AddDate(0, 0, -j.Config.History.KeepDays))
		p.fail(err)
	}
	result.Complete = len(p.knownCauses()) == 0
	// However complete its check, it is unfinished while a missing parcel awaits an outcome.
	if left := p.lane.Left(); left.Sent > 0 && anyMissing(result.Orders) && !o.DryRun {
		p.unfinished(describe(left))
	}
	result.Result = p.finish(result.needsPerson())
	result.Complete = result.Complete && !result.Aborted
	return result
}

// earlierSearch is [confirm.Night.SearchedAt].
func (r *reconciliation) earlierSearch() (at time.Time, err error) {
	recent, err := r.job.Ledger.PassesSince(r.pass.started.Add(-2 * time.Hour))
	for _, earlier := range recent {
		if earlier.Day == r.date() && !earlier.Summary.SearchedAt.IsZero() {
			at = earlier.Summary.SearchedAt
		}
	}
	return at, err
}

func (r *reconciliation) date() string { return r.night.Day.Format(time.DateOnly) }

// compare is the steps, in order.
func (r *reconciliation) compare(ctx context.Context) error {
	p := r.pass
	if err := p.open(ctx, schedule.Reconcile, r.date()); err != nil {
		return err
	}
	// It may go on past the cut-off, so a person hears before then of what it has not done.
	untilCutOff := time.Until(p.cutOff)
	p.after(untilCutOff-min(confirm.WarnWithin, untilCutOff/2), r.lastCall)

	if !p.lane.Reach(ctx, false) { // The warehouse is read meanwhile, so that an alert can name what is at stake.
		if err := r.readWarehouses(ctx); err != nil || !p.lane.Reach(ctx, true) {
			return err
		}
	}
	// The queue comes first, because a message's number beats an export's.
	r.collect(ctx)
	if err := r.readWarehouses(ctx); err != nil {
		return err
	}
	p.lane.SearchUnshipped()
	p.send(ctx, true, confirm.AllSearched)
	if p.inbox.fifo() && !p.inbox.drained() { // What was still hidden has another chance.
		r.collect(ctx)
	}
	r.audit(ctx)
	if !p.inbox.tried { // What an earlier try left on the queue may now be settled.
		r.collect(ctx)
		p.send(ctx, true, confirm.AllSent)
	}
	return nil
}

// collect leaves time to send what it finds, but is never too short for a healthy drain.
func (r *reconciliation) collect(ctx context.Context) {
	p, queue := r.pass, r.job.Config.Queue
	if p.options.DryRun || ctx.Err() != nil || p.nothingNew(ctx) {
		return
	}
	limit := max(min(time.Until(p.deadline)*2/3, time.Until(p.cutOff)/2), r.job.healthyDrain()+2*time.Second)
	// The margin lets a drain that meets its own limit finish its polls and say why.
	limited, cancel := context.WithTimeout(ctx, min(queue.MaxDrain+2*queue.Wait+5*time.Second, limit))
	defer cancel()
	if p.inbox.collect(limited); p.inbox.fifo() {
		p.send(limited, true, confirm.AllSent)
		p.drainFIFORounds(limited, confirm.AllSent)
		if limited.Err() != nil && !r.hasAsked(fromWarehouse) {
			p.inbox.failure = "the FIFO queue was not drained in time"
			return
		}
	}
	p.fail(r.noteGaps(fromQueue, p.inbox.shortfall()))
}

func (r *reconciliation) audit(ctx context.Context) {
	if r.pass.options.Slot.Kind != "" && len(r.sourceGaps()) > 0 {
		r.pass.send(ctx, true, confirm.AllSent)
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, shortAudit)
		defer cancel()
	}
	r.pass.lane.Audit()
	r.pass.send(ctx, true, confirm.AllDone)
}
