package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// A pass is one run, reconciliation or operator's command in progress.
type pass struct {
	*Job
	Options
	confirm *confirm.Confirmer
	inbox   *inbox
	record  ledger.Pass

	// stop ends the work, with the cause.
	stop     context.CancelCauseFunc
	deadline time.Time
	answered bool // by the marketplace
	requests attendant

	mu     sync.Mutex
	causes []string
	broken bool // the ledger failed
}

// begin starts a pass. Its context ends at the timeout, or with its turn.
func (j *Job) begin(ctx context.Context, o Options, t turn) (context.Context, *pass) {
	now, timeout := time.Now(), cmp.Or(o.Timeout, DefaultTimeout)
	deadline, cause := now.Add(timeout), fmt.Errorf("the timeout of %s was reached", plain.Duration(timeout))
	if !t.ends.IsZero() && t.ends.Before(deadline) {
		deadline, cause = t.ends, t.why
	}
	ctx, expire := context.WithDeadlineCause(ctx, deadline, cause)
	ctx, cancel := context.WithCancelCause(ctx)

	p := &pass{Job: j, Options: o, deadline: deadline, record: ledger.Pass{StartedAt: now}}
	p.stop = func(cause error) { cancel(cause); expire() }
	p.confirm = confirm.New(j.Ledger, j.Market, confirm.Settings{
		SellerID: j.Config.Amazon.SellerID, Wait: j.Config.Feed.Wait, Poll: j.Config.Feed.Poll, Settle: j.Config.Feed.Settle,
		CutOff: j.Config.Calendar.NextCutOff(now), Deadline: deadline, DryRun: o.DryRun, Log: j.Log, Progress: j.progress,
	})
	p.inbox = newInbox(p)
	return ctx, p
}

func (j *Job) progress(text string) {
	if j.Progress != nil {
		j.Progress(text)
	}
}

// open records that the pass has started, which also proves that the ledger can be written before anything is received.
func (p *pass) open(kind schedule.Kind, day string) bool {
	p.record.Kind, p.record.Day = string(kind), day
	p.Log.Info(string(kind) + " started")
	return p.ok(p.Ledger.SavePass(&p.record))
}

// ok reports whether a step succeeded. A failure makes the pass unfinished, and the ledger's ends all work.
func (p *pass) ok(err error) bool {
	if err == nil {
		return true
	}
	if ledger.IsFailure(err) {
		p.stop(err)
		p.mu.Lock()
		p.broken = true
		p.mu.Unlock()
	}
	if !errors.Is(err, context.Canceled) || ledger.IsFailure(err) {
		p.unfinished(err.Error())
	}
	return false
}

// spawn does work beside the pass. A panic in it stops the pass, which would otherwise go on with nobody to raise its alerts.
func (p *pass) spawn(group *sync.WaitGroup, work func()) {
	group.Go(func() {
		if err := plain.Recover(p.Log, func() error { work(); return nil }); !p.ok(err) {
			p.stop(err)
		}
	})
}

func (p *pass) unfinished(cause string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if cause = plain.Text(strings.ReplaceAll(cause, "\n", "; ")); !slices.Contains(p.causes, cause) {
		p.causes = append(p.causes, cause)
	}
}

// alive reports whether work may go on, and records why not.
func (p *pass) alive(ctx context.Context) bool {
	switch cause := context.Cause(ctx); {
	case cause == nil:
		return true
	case errors.Is(cause, context.Canceled):
		p.unfinished("the command was stopped")
	default:
		p.unfinished(cause.Error())
	}
	return false
}

func (p *pass) knownCauses() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return append([]string{}, p.causes...)
}

// finish totals the pass and records how it ended. needsPerson adds to what the pass itself has met.
func (p *pass) finish(needsPerson bool) Result {
	defer p.stop(nil)
	tally := p.confirm.Tally()
	if p.answered && !tally.CredentialsRefused {
		p.ok(p.Ledger.Resolve(time.Now(), confirm.CredentialsProblem))
	}
	r := Result{DryRun: p.DryRun, Messages: p.inbox.totals(), Feeds: append([]string{}, tally.Feeds...)}
	counts, err := p.Ledger.CountUnsettled()
	p.ok(err)
	r.Parcels = Parcels{tally.Confirmed, counts[order.Owed], counts[order.Sent], counts[order.Refused]}
	r.Problems = p.stillOpen(slices.Concat(tally.Flagged, p.inbox.problems))

	p.record.Outcome = ledger.Finished
	if needsPerson || len(r.Problems) > 0 {
		p.record.Outcome = ledger.NeedsPerson
	}
	if len(p.knownCauses()) > 0 {
		p.record.Outcome = ledger.Unfinished
	}
	if !p.save(r) {
		p.record.Outcome = ledger.Unfinished
	}
	r.Outcome, r.Causes, r.LedgerFailed = p.record.Outcome, p.knownCauses(), p.broken
	return r
}

func (p *pass) save(r Result) bool {
	if p.record.ID == "" {
		return true
	}
	s, m := &p.record.Summary, r.Messages
	s.Received, s.Deleted, s.DeadLettered, s.Released = m.Received, m.Deleted, m.DeadLettered, m.Released
	s.Confirmed, s.Causes = r.Parcels.Confirmed, p.knownCauses()
	s.ReceivedNothing = !p.inbox.tried
	s.Drained = p.inbox.drained() || p.Drained && !p.inbox.tried
	p.record.EndedAt = time.Now()
	p.Log.Info(p.record.Kind+" ended", zap.String("outcome", string(p.record.Outcome)), zap.Int("received", m.Received),
		zap.Int("deleted", m.Deleted), zap.Int("dead_lettered", m.DeadLettered), zap.Int("released", m.Released),
		zap.Int("confirmed", s.Confirmed), zap.Strings("causes", s.Causes))
	return p.ok(p.Ledger.SavePass(&p.record))
}

func (p *pass) stillOpen(ids []string) []Problem {
	met := []Problem{}
	if len(ids) == 0 {
		return met
	}
	slices.Sort(ids)
	open, err := p.Ledger.OpenProblems()
	p.ok(err)
	for _, problem := range open {
		if _, found := slices.BinarySearch(ids, problem.ID); found {
			met = append(met, Problem{problem.ID, problem.Kind, problem.OrderNumber, problem.Detail})
		}
	}
	return met
}

// abandon tidies up after a panic, so that the messages do not stay held and nothing goes on working without the lock.
func (p *pass) abandon() {
	p.stop(nil)
	p.requests.stop()
	p.inbox.release()
}
