package job

import (
	"context"
	"fmt"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// A RunResult is what a run did.
type RunResult struct {
	Result
	// Delayed counts messages that the queue will not deliver yet.
	Delayed int `json:"delayed"`
	// WouldSend is what a dry run left unsent.
	WouldSend []feed.Parcel `json:"-"`
}

// Run drains the queue, sends one feed, and deletes the messages whose parcels are settled.
func (j *Job) Run(ctx context.Context, o Options) RunResult {
	ctx, p := j.begin(ctx, o, j.otherTurn(time.Now()))
	defer p.abandon()

	if p.alive(ctx) && p.open(schedule.Run, "") && p.attend(ctx) && p.resume(ctx) && p.ok(p.rereadLeftOut(ctx)) && p.readyToReceive(ctx) {
		p.collect(ctx)
		p.lookAndSend(ctx)
		p.uncover(ctx)
	}
	p.requests.stop()
	p.inbox.dispose(ctx)

	return p.finishRun(ctx)
}

// resume waits for the marketplace, since a message received while it is down only spends its dead-letter
// allowance, and then settles what earlier attempts left open.
func (p *pass) resume(ctx context.Context) bool {
	p.answered = p.ok(p.confirm.AwaitMarketplace(ctx, p.confirm.Ping))
	return p.answered && p.ok(p.confirm.Resume(ctx, p.Config.Rules.Carriers, p.Config.Rules.SKUs))
}

// readyToReceive lets a retry finish what the ledger already holds before it touches the queue.
func (p *pass) readyToReceive(ctx context.Context) bool {
	if p.Drained {
		p.lookAndSend(ctx)
		return p.outstanding() == "" && ctx.Err() == nil
	}
	return ctx.Err() == nil
}

// collect is cut short only when no reconciliation is left to send what it finds.
func (p *pass) collect(ctx context.Context) {
	if p.pastLastCall(time.Now()) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, p.timeToCollect())
		defer cancel()
	}
	p.inbox.collect(ctx)
}

func (p *pass) lookAndSend(ctx context.Context) {
	if ctx.Err() != nil || !p.ok(p.confirm.Look(ctx)) || p.DryRun {
		return
	}
	if !p.pastLastCall(time.Now()) || p.ok(p.confirm.HurryWhatIsDue()) {
		p.sent(p.confirm.Send(ctx))
	}
}

// sent keeps a sending's failure only if something is left unsent.
func (p *pass) sent(err error) {
	if ledger.IsFailure(err) || err != nil && p.outstanding() != "" {
		p.ok(err)
	}
}

// uncover repeats the run on a FIFO queue, which hides the rest of a group while any of it is held.
// The rounds are small, so they confirm directly.
func (p *pass) uncover(ctx context.Context) {
	for p.inbox.fifo() && !p.DryRun && ctx.Err() == nil {
		if p.inbox.clear(ctx) == 0 || p.inbox.collect(ctx) == 0 {
			return
		}
		p.sent(p.confirm.SendDirectly(ctx, nil))
	}
}

// outstanding describes the parcels that are neither settled nor waiting for a person, or is empty.
func (p *pass) outstanding() string {
	counts, err := p.Ledger.CountUnsettled()
	switch owed, sent := counts[order.Owed], counts[order.Sent]; {
	case !p.ok(err):
		return "the ledger could not be read"
	case owed > 0 && sent > 0:
		return fmt.Sprintf("%s still owed, and %d sent with no outcome yet", plain.Count(owed, "parcel"), sent)
	case owed > 0:
		return plain.Count(owed, "parcel") + " still owed"
	case sent > 0:
		return plain.Count(sent, "parcel") + " sent with no outcome yet; the next run or reconciliation follows it up"
	}
	return ""
}

func (p *pass) finishRun(ctx context.Context) RunResult {
	r := RunResult{Delayed: p.inbox.last.Delayed}
	if p.DryRun {
		owed, err := p.confirm.Owed()
		p.ok(err)
		for _, c := range owed {
			r.WouldSend = append(r.WouldSend, c.ByFeed)
		}
	} else if left := p.outstanding(); left != "" {
		p.unfinished(left)
	}
	p.inbox.reportShortfall()
	if len(p.knownCauses()) > 0 || !p.inbox.tried {
		p.alive(ctx)
	}
	if !p.inbox.tried && len(p.knownCauses()) == 0 {
		p.unfinished("the queue was not read")
	}
	r.Result = p.finish(false)
	return r
}
