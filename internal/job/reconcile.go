package job

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/internal/intake"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/report"
	"github.com/despatchfeed/despatch/internal/schedule"
	"github.com/despatchfeed/despatch/sqsdrain"
)

// shortAudit bounds the audit of a reconciliation that will have to be repeated anyway, so that the repeat comes in time.
const shortAudit = 2 * time.Minute

// A reconciliation is a pass over one day.
type reconciliation struct {
	*pass
	night confirm.Night
	sweep *confirm.Sweep
	// next is the scheduled reconciliation after this one; zero if there is none.
	next time.Time

	// gaps guards what the sources could not give, which the lookout reads while the steps go on.
	gaps          sync.Mutex
	marketGap     string
	queueGaps     []string
	warehouseGaps []string
	badRows       []intake.BadRow
	readQueue     bool
	readWarehouse bool
}

// Reconcile compares the warehouse's records of a day with the marketplace, and sends the difference.
func (j *Job) Reconcile(ctx context.Context, day time.Time, o Options) ReconcileResult {
	ctx, r := j.beginReconciliation(ctx, day, o)
	defer r.abandon()
	stopLookout := r.keepLookout(ctx)
	defer stopLookout()

	if r.open(schedule.Reconcile, day.Format(time.DateOnly)) && r.attend(ctx) && r.resume(ctx) && r.ok(r.rereadLeftOut(ctx)) {
		r.collect(ctx)
		r.readWarehouses(ctx)
		r.ok(r.sweep.LookAndSend(ctx))
		r.uncoverTheRest(ctx)
		r.audit(ctx)
		if !r.inbox.tried { // what it left on the queue may now be settled
			r.collect(ctx)
		}
	}
	r.requests.stop()
	stopLookout()
	result := r.conclude(ctx)
	r.inbox.dispose(ctx)

	r.keepHouse(ctx)
	result.Complete = len(r.knownCauses()) == 0
	r.noteOpenFeeds(result)
	result.Result = r.finish(result.needsPerson())
	result.Complete = result.Complete && !result.LedgerFailed
	return result
}

func (j *Job) beginReconciliation(ctx context.Context, day time.Time, o Options) (context.Context, *reconciliation) {
	now, calendar := time.Now(), j.Config.Calendar
	next := j.slotAfterOwn(now)
	t := j.turnBefore(next)
	if o.DryRun { // it holds no lock
		t = turn{}
	} else if day.Before(calendar.Day(now)) {
		t = j.otherTurn(now)
	}
	ctx, p := j.begin(ctx, o, t)
	r := &reconciliation{pass: p, next: next}
	r.night = confirm.Night{
		From: day.AddDate(0, 0, -j.Config.Reconcile.LookbackDays), Day: day, Until: day.AddDate(0, 0, 1),
		CutOff: calendar.CutOff(day), Last: r.next.IsZero() || !r.next.Before(p.confirm.CutOff),
	}
	recent, err := j.Ledger.PassesSince(now.Add(-2 * time.Hour))
	p.ok(err)
	for _, earlier := range recent {
		if earlier.Day == day.Format(time.DateOnly) && !earlier.Summary.SearchedAt.IsZero() {
			r.night.SearchedAt = earlier.Summary.SearchedAt
		}
	}
	r.sweep = p.confirm.Sweep(r.night)
	return ctx, r
}

// resume waits for any part of the marketplace. Meanwhile the warehouse is read, so that an alert can name what is at stake.
func (r *reconciliation) resume(ctx context.Context) bool {
	err := r.confirm.PingAny(ctx)
	if err != nil && !ledger.IsFailure(err) {
		r.noteGap(func() { r.marketGap = "the marketplace does not answer: " + err.Error() })
		r.readWarehouses(ctx)
		if !errors.Is(err, market.ErrCredentials) {
			err = r.confirm.AwaitMarketplace(ctx, r.confirm.PingAny)
		}
		r.noteGap(func() { r.marketGap = "" })
	}
	r.answered = r.ok(err)
	return r.answered && r.ok(r.confirm.Resume(ctx, r.Config.Rules.Carriers, r.Config.Rules.SKUs))
}

// collect reads the queue before the warehouse, because a message's number beats an export's. It never holds up the night for long.
func (r *reconciliation) collect(ctx context.Context) {
	if r.DryRun || ctx.Err() != nil || r.nothingNew(ctx) {
		return
	}
	// The margin lets a drain that meets its own limit finish its polls and say why.
	limited, cancel := context.WithTimeout(ctx, min(r.Config.Queue.MaxDrain+2*r.Config.Queue.Wait+5*time.Second, r.timeToCollect()))
	defer cancel()
	r.inbox.collect(limited)
	if r.inbox.fifo() {
		r.uncoverDirectly(limited)
		return // what is still hidden has another chance after the sending
	}
	r.noteQueueRead()
}

// nothingNew reports whether a retry would only receive what an earlier try put back, and could not delete it yet.
func (r *reconciliation) nothingNew(ctx context.Context) bool {
	if !r.Drained || r.Released == 0 || r.outstanding() == "" {
		return false
	}
	queue, err := sqsdrain.Describe(ctx, r.Queue, r.Config.Queue.URL)
	return err == nil && queue.Visible <= r.Released
}

func (r *reconciliation) uncoverTheRest(ctx context.Context) {
	if r.inbox.fifo() {
		if !r.inbox.drained() && ctx.Err() == nil {
			r.inbox.collect(ctx)
		}
		r.uncoverDirectly(ctx)
		r.noteQueueRead()
	}
}

// uncoverDirectly is a run's FIFO rounds, without waiting for any feed.
func (r *reconciliation) uncoverDirectly(ctx context.Context) {
	for ctx.Err() == nil {
		owed, err := r.Ledger.OrdersIn(order.Owed)
		if r.ok(err) && len(owed) > 0 {
			if err := r.confirm.SendNow(ctx, owed); ledger.IsFailure(err) {
				r.ok(err)
			}
		}
		if ctx.Err() != nil || r.inbox.clear(ctx) == 0 || r.inbox.collect(ctx) == 0 {
			return
		}
	}
}

func (r *reconciliation) audit(ctx context.Context) {
	if r.Supervised && len(r.sourceGaps()) > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, shortAudit)
		defer cancel()
	}
	r.ok(r.sweep.Audit(ctx))
}

func (r *reconciliation) noteGap(note func()) {
	r.gaps.Lock()
	defer r.gaps.Unlock()
	note()
}

func (r *reconciliation) noteQueueRead() {
	r.noteGap(func() { r.queueGaps, r.readQueue = r.inbox.shortfall(), true })
}

// keepHouse watches the late rate, and keeps the ledger from growing without end.
func (r *reconciliation) keepHouse(ctx context.Context) {
	if ctx.Err() == nil && !r.DryRun && r.ok(report.WatchLateRate(r.Ledger, r.Config.Calendar, time.Now())) {
		_, err := r.Ledger.Prune(time.Now().AddDate(0, 0, -r.Config.History.KeepDays))
		r.ok(err)
	}
}
