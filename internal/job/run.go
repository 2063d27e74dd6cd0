package job

import (
	"context"
	"time"

	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
	"github.com/despatchfeed/despatch/sqsdrain"
)

// smallRound is the most messages of a later round that are confirmed directly, and not by another feed.
const smallRound = 100

// A RunResult is what a run did.
type RunResult struct {
	Result
	// Delayed counts messages that the queue will not deliver yet.
	Delayed int `json:"delayed"`
	// WouldSend is what a dry run left unsent.
	WouldSend []order.Record `json:"-"`
}

// Run drains the queue, sends one feed to each Amazon account and confirms the others' parcels directly, and deletes the messages whose parcels are settled.
func (j *Job) Run(ctx context.Context, o Options) RunResult {
	ctx, p := j.begin(ctx, o, j.otherLockDeadline(time.Now()), false)
	defer p.abandon()
	if ctx.Err() == nil {
		p.fail(p.run(ctx))
	}
	_, left := p.finishLanes(ctx)
	p.inbox.dispose(ctx)

	r := RunResult{Delayed: p.inbox.last.Delayed}
	p.unfinished(append(left.Failures, p.inbox.shortfall()...)...)
	if o.DryRun {
		r.WouldSend = p.wouldSend()
	} else if left.Owed+left.Sent > 0 {
		p.record.Summary.OnlyPending = left.OnlyPending() && len(p.knownCauses()) == 0 && p.inbox.tried
		p.unfinished(describe(left))
	}
	if len(p.knownCauses()) > 0 || !p.inbox.tried {
		p.unfinished(whyStopped(ctx))
	}
	if len(p.knownCauses()) == 0 && !p.inbox.tried {
		p.unfinished("the queue was not read")
	}
	r.Result = p.finish(false)
	return r
}

func (p *pass) run(ctx context.Context) error {
	if err := p.open(ctx, schedule.Run, ""); err != nil || !p.reach(ctx, true) {
		return err
	}
	if p.nothingNew(ctx) {
		if p.sendAndAwait(ctx); ctx.Err() != nil || p.nothingNew(ctx) {
			return nil
		}
	}
	p.inbox.collect(ctx, p.lanes)
	p.sendAndAwait(ctx)
	p.drainInRounds(ctx, confirm.AllDone)
	return nil
}

// sendAndAwait reads the queue again if a slot comes while it waits, or if the last reading fell short.
// A feed may take most of an hour, and a parcel that is still on the queue may be due before then.
func (p *pass) sendAndAwait(ctx context.Context) {
	for tries := 1; ; tries++ {
		p.release(ctx, false)
		again := p.job.Config.Calendar.NextSlot(time.Now())
		if p.inbox.failure != "" || len(p.inbox.unforwarded) > 0 {
			again = plain.Earlier(again, time.Now().Add(plain.Backoff(tries, 2*time.Minute, 10*time.Minute)))
		}
		if !p.await(ctx, again, confirm.AllDone) {
			return
		}
		clear(p.inbox.unforwarded)
		p.inbox.collect(ctx, p.lanes)
	}
}

// send lets the lanes act for all that has been collected, until each reaches a goal. One account's messages do not wait for another's.
func (p *pass) send(ctx context.Context, direct bool, goal confirm.Goal) {
	p.release(ctx, direct)
	p.await(ctx, p.deadline, goal)
}

func (p *pass) release(ctx context.Context, direct bool) {
	p.lanes.Release(direct)
	p.forward(ctx)
}

// await waits for the lanes to reach a goal. It reports whether a time came first, with the pass still at work.
func (p *pass) await(ctx context.Context, until time.Time, goal confirm.Goal) (interrupted bool) {
	waiting, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	p.lanes.Await(waiting, goal, func(done confirm.Lanes) bool {
		defer p.forward(ctx)
		return p.clearFor(ctx, done)
	})
	return waiting.Err() != nil && ctx.Err() == nil && until.Before(p.deadline)
}

func (p *pass) forward(ctx context.Context) {
	for more := true; more; {
		more = p.inbox.forward(ctx) && p.clearFor(ctx, nil)
	}
}

// clearFor deletes what is settled while some lanes are still at work. If the queue needs rounds it then
// collects what those messages kept back, for the lanes that are done, and reports whether there was any.
func (p *pass) clearFor(ctx context.Context, done confirm.Lanes) bool {
	if p.inbox.clear(ctx) == 0 || !p.inbox.needsRounds() || ctx.Err() != nil {
		return false
	}
	received := p.inbox.collect(ctx, done)
	done.Release(received <= smallRound)
	return received > 0
}

// nothingNew reports whether a repeated slot should leave the queue alone. An earlier try got it all into the ledger,
// and each receive of a message that cannot be deleted yet spends its dead-letter allowance.
func (p *pass) nothingNew(ctx context.Context) bool {
	slot := p.options.Slot
	if !slot.Drained || p.lanes.Left().OnlyPending() {
		return false
	}
	if slot.Kind == schedule.Run && !slot.ForDeadline { // What has come since is for the next slot.
		return true
	}
	queue, err := sqsdrain.Describe(ctx, p.job.Queue, p.job.Config.Queue.URL)
	return err == nil && slot.Released > 0 && queue.Visible <= slot.Released
}

// drainInRounds deletes, collects and sends in turn, for a queue that cannot be read all at once.
func (p *pass) drainInRounds(ctx context.Context, goal confirm.Goal) {
	for p.inbox.needsRounds() && ctx.Err() == nil && p.inbox.clear(ctx) > 0 {
		received := p.inbox.collect(ctx, p.lanes)
		if p.send(ctx, received <= smallRound, goal); received == 0 {
			return
		}
	}
}

func (p *pass) wouldSend() (parcels []order.Record) {
	ids, err := p.job.Ledger.OrdersIn(order.Owed)
	p.fail(err)
	p.fail(p.job.Ledger.View(time.Now(), ids, func(o *order.Order) {
		for _, c := range o.Consignments(order.Owed) {
			if !o.Pending() {
				parcels = append(parcels, order.Record{Parcel: c.ByFeed, Account: o.Account})
			}
		}
	}))
	return parcels
}
