package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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

// requestPoll is how often the lock's holder looks for an operator's requests.
const requestPoll = 5 * time.Second

// A pass is one run, reconciliation or operator's command in progress.
type pass struct {
	job     *Job
	options Options
	lanes   confirm.Lanes
	inbox   *inbox
	// cutOff is the next one, and deadline is when the work must end.
	started, cutOff, deadline time.Time
	// stop ends the work, with the cause.
	stop context.CancelCauseFunc
	// working is closed when the steps are over, which ends the goroutines in beside.
	working chan struct{}
	beside  sync.WaitGroup
	// endWork closes working, and waits for the confirmations that are under way.
	endWork func()
	aborted atomic.Bool
	// actions are the runs and reconciliations that people asked for, and that this pass does.
	actions []ledger.Action

	mu     sync.Mutex
	record ledger.Pass
	// causes say why the pass is unfinished, and problems has the ids of those that it met outside the lane.
	causes, problems []string
}

func (j *Job) laneSettings() confirm.Settings {
	f := j.Config.Feed
	return confirm.Settings{Wait: f.Wait, Poll: f.Poll, Settle: f.Settle, Calendar: j.Config.Calendar, Log: j.Log, Progress: j.progress}
}

// begin prepares a pass. Its context ends at the timeout, or when it must give up the lock.
func (j *Job) begin(ctx context.Context, o Options, limit lockDeadline, onlyAsked bool) (context.Context, *pass) {
	now, timeout := time.Now(), cmp.Or(o.Timeout, DefaultTimeout)
	deadline, cause := now.Add(timeout), fmt.Errorf("the timeout of %s was reached", plain.Duration(timeout))
	if !limit.at.IsZero() && limit.at.Before(deadline) {
		deadline, cause = limit.at, limit.why
	}
	ctx, expire := context.WithDeadlineCause(ctx, deadline, cause)
	ctx, cancel := context.WithCancelCause(ctx)

	s := j.laneSettings()
	p := &pass{job: j, options: o, started: now, cutOff: s.Calendar.NextCutOff(now), deadline: deadline,
		working: make(chan struct{}), record: ledger.Pass{StartedAt: now}}
	s.Stop, s.DryRun, s.OnlyAsked, s.Failing, s.Fail = deadline, o.DryRun, onlyAsked, p.showFailures, p.abort
	p.lanes, p.inbox = confirm.New(j.Ledger, j.Accounts, s), newInbox(p)
	p.stop = func(cause error) { cancel(cause); expire() }
	p.endWork = sync.OnceFunc(func() { close(p.working); p.beside.Wait(); p.lanes.Stop() })
	return ctx, p
}

func (j *Job) progress(text string) {
	if j.Progress != nil {
		j.Progress(text)
	}
}

// open records that a run or a reconciliation has started, which proves that the ledger can be written before anything is received.
func (p *pass) open(ctx context.Context, kind schedule.Kind, day string) error {
	p.record.Kind, p.record.Day = string(kind), day
	p.job.Log.Info(string(kind) + " started")
	if err := p.job.Ledger.SavePass(&p.record); err != nil {
		return err
	}
	if err := cmp.Or(p.adoptActions(), p.startLanes(ctx), p.job.watchConsents(p.started)); err != nil {
		return err
	}
	return p.inbox.rereadLeftOut(ctx)
}

// startLanes gives the lanes the waiting requests, and those that come while the pass is at work.
func (p *pass) startLanes(ctx context.Context) error {
	if !p.options.DryRun {
		if err := p.takeRequests(); err != nil {
			return err
		}
		p.after(requestPoll, p.pollRequests)
	}
	rules := p.job.Config.Rules
	for _, lane := range p.lanes {
		if err := lane.Start(ctx, func(o *order.Order) { o.Reroute(rules.Carriers, rules.SKUs) }); err != nil {
			return err
		}
	}
	return nil
}

// reach reports whether there is anywhere for a message to go. With wait set it waits until there is.
func (p *pass) reach(ctx context.Context, wait bool) bool {
	return len(p.job.Config.All) > len(p.lanes) || p.lanes.Reach(ctx, wait) // The accounts that have no lane forward.
}

func (p *pass) pollRequests() error {
	defer p.after(requestPoll, p.pollRequests)
	return p.takeRequests()
}

func (p *pass) takeRequests() error {
	pending, err := p.job.Ledger.PendingRequests()
	for i := 0; i < len(pending) && err == nil; i++ {
		r := &pending[i]
		if err = p.lanes.Take(p.job.Ledger, r); err == nil && r.Error == "" {
			p.job.Log.Info("operator's request taken", zap.String("verb", string(r.Verb)), zap.String("target", r.Target), zap.String("by", r.Details.By.Name))
		}
	}
	return err
}

// after does work beside the pass when some time has gone by, unless the pass has ended by then.
func (p *pass) after(d time.Duration, work func() error) {
	p.beside.Go(func() {
		select {
		case <-p.working:
		case <-time.After(d):
			if err := plain.Recover(p.job.Log, work); err != nil {
				p.abort(err)
			}
		}
	})
}

// fail makes the pass unfinished if there is an error. A failure of the ledger also ends all work.
func (p *pass) fail(err error) {
	if ledger.IsFailure(err) {
		p.abort(err)
	} else if err != nil && !errors.Is(err, context.Canceled) {
		p.unfinished(err.Error())
	}
}

// abort ends all work after a failure of the ledger or a panic.
func (p *pass) abort(err error) {
	p.stop(err)
	p.unfinished(err.Error())
	p.aborted.Store(true)
}

func (p *pass) unfinished(causes ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, cause := range causes {
		if cause = plain.Text(strings.ReplaceAll(cause, "\n", "; ")); cause != "" && !slices.Contains(p.causes, cause) {
			p.causes = append(p.causes, cause)
		}
	}
}

// stopped is the cause of a pass that a signal cut short.
const stopped = "the command was stopped"

// whyStopped says what cut the work short, if anything did.
func whyStopped(ctx context.Context) string {
	switch cause := context.Cause(ctx); {
	case cause == nil:
		return ""
	case errors.Is(cause, context.Canceled):
		return stopped
	default:
		return cause.Error()
	}
}

func (p *pass) knownCauses() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return append([]string{}, p.causes...)
}

// showFailures lets status name the cause while the pass is still trying.
func (p *pass) showFailures(account string, causes []string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.record.ID == "" {
		return nil
	}
	p.record.Summary.SetFailing(time.Now(), account, causes)
	return p.job.Ledger.SavePass(&p.record)
}

// raise opens a problem, which the result lists if it is still open at the end.
func (p *pass) raise(problem ledger.Problem) error {
	p.met(problem.ID)
	return p.job.Ledger.Raise(time.Now(), problem)
}

func (p *pass) met(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.problems = append(p.problems, id)
}

// finishLanes ends the work, and has a person warned of what is due before anything else can be relied on to send it.
// It returns what each lane leaves, and the sum.
func (p *pass) finishLanes(ctx context.Context) (each []confirm.Left, all confirm.Left) {
	p.endWork()
	next := time.Now()
	if p.options.Slot.Kind == "" {
		next = p.job.Config.Calendar.NextSlot(next)
	}
	wanted := p.record.ID != "" && !errors.Is(context.Cause(ctx), context.Canceled) && !p.aborted.Load()
	for _, lane := range p.lanes {
		left, err := lane.Finish(next.Add(confirm.WarnWithin), wanted)
		p.fail(err)
		each = append(each, left)
		all.Add(left)
	}
	return each, all
}

// abandon tidies up after a panic, so that the messages do not stay held and nothing goes on working without the lock.
func (p *pass) abandon() {
	p.stop(nil)
	p.endWork()
	p.inbox.release()
}
