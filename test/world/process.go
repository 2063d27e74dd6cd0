package world

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox"
)

var errKilled = errors.New("the process was killed")

// A Process is one despatch command. It remembers nothing of the ones before, and ends with its one verb.
// A step is the instant before or after one of its outside calls or ledger commits.
type Process struct {
	*job.Job
	// OnStep, unless nil, is called at each step, counting from 1.
	OnStep func(n int)
	// Actions, unless nil, is the queue that Serve shares with a page.
	Actions *job.ActionQueue
	// Server is set by Serve.
	Server *job.Server
	// MayBeBusy says that the story expects another command to hold the lock at times.
	MayBeBusy bool
	// WrapHTTP, unless nil, comes between the process and every server. It is set before the verb.
	WrapHTTP func(r *http.Request, next RoundTripper) (*http.Response, error)

	// The world's lock guards these two. passReader is a second connection, since the process's own is in the middle of a commit.
	outages    map[service]*outage
	passReader *ledger.Ledger

	world  *World
	ctx    context.Context
	stop   context.CancelFunc
	steps  atomic.Int64
	killed atomic.Bool
	pragma atomic.Pointer[string]
}

// Start opens the ledger and builds the adapters, as the binary does.
func (w *World) Start() *Process {
	p := &Process{world: w, outages: map[service]*outage{}}
	p.ctx, p.stop = context.WithCancel(context.Background())
	cfg, log := w.Config, p.logger()
	l, err := ledger.OpenThrough(w.ledger, p.guardCommits)
	w.Must(err)
	p.steps.Store(0)
	cloud := w.AWS.Config()
	cloud.HTTPClient = p.client(w.serveAWS)
	p.Job, err = job.Build(cfg, job.Services{AWS: cloud, Web: p.client(w.serveWeb), Log: log})
	w.Must(err)
	p.UseLedger(l)
	if w.NoFeeds {
		hideFeeds(p.Job)
	}
	return p
}

// hideFeeds leaves the job an Amazon that is no market.Batcher.
func hideFeeds(j *job.Job) {
	type allButFeeds interface {
		market.Market
		market.Rationed
		market.Reporter
	}
	j.Accounts[0].Market = struct{ allButFeeds }{j.Accounts[0].Market.(allButFeeds)}
}

// World is where the process runs.
func (p *Process) World() *World { return p.world }

// Stop is SIGTERM.
func (p *Process) Stop() { p.stop() }

// Kill is SIGKILL: no call, release, delete or commit follows it.
func (p *Process) Kill() {
	p.killed.Store(true)
	p.world.noteKill()
	p.stop()
}

// Killed reports whether Kill was called.
func (p *Process) Killed() bool { return p.killed.Load() }

func (p *Process) step() error {
	if !p.Killed() && p.OnStep != nil {
		p.OnStep(int(p.steps.Add(1)))
	}
	if p.Killed() {
		return errKilled
	}
	return nil
}

// A RoundTripper makes one HTTP call.
type RoundTripper func(*http.Request) (*http.Response, error)

// RoundTrip implements http.RoundTripper.
func (f RoundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (p *Process) client(server http.HandlerFunc) *http.Client {
	inner := sandbox.Client(server).Transport
	call := func(r *http.Request) (*http.Response, error) {
		if err := p.step(); err != nil {
			return nil, err
		}
		started, forward := time.Now(), p.world.IsForward(r)
		response, err := inner.RoundTrip(r)
		if dead := p.step(); dead != nil {
			return nil, dead
		}
		p.noteCall(r, forward, started, response, err)
		return response, err
	}
	return &http.Client{Transport: RoundTripper(func(r *http.Request) (*http.Response, error) {
		if p.WrapHTTP != nil {
			return p.WrapHTTP(r, call)
		}
		return call(r)
	})}
}

func (p *Process) exit() {
	p.stop()
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	if p.passReader != nil {
		_ = p.passReader.Close()
	}
	_ = p.Ledger.Close()
}

func (p *Process) locked(verb string, pass func(context.Context) job.Result) {
	if !p.MayBeBusy {
		p.world.noteReturn()
	}
	defer p.exit()
	if _, err := p.Perform(p.ctx, verb, pass); err != nil && (!p.MayBeBusy || !ledger.IsBusy(err)) {
		p.world.T.Errorf("%s: %v", verb, err)
	}
}

// Run is `despatch run`.
func (p *Process) Run(o job.Options) (r job.RunResult) {
	p.locked("run", func(ctx context.Context) job.Result { r = p.Job.Run(ctx, o); return r.Result })
	return r
}

// Reconcile is `despatch reconcile`, for the day that holds a time.
func (p *Process) Reconcile(day time.Time, o job.Options) (r job.ReconcileResult) {
	p.locked("reconcile", func(ctx context.Context) job.Result {
		r = p.Job.Reconcile(ctx, p.Config.Calendar.Day(day), o)
		return r.Result
	})
	return r
}

// Request is `despatch retry` or `despatch dismiss`.
func (p *Process) Request(requests ...*ledger.Request) job.RequestResult {
	defer p.exit()
	p.world.mu.Lock()
	for _, r := range requests {
		if r.Verb == ledger.DismissOrder || r.Verb == ledger.DismissProblem {
			p.world.dismissed = append(p.world.dismissed, r.Target)
		}
		if r.Verb == ledger.RetryOrder {
			p.world.retries[r.Target] = append(p.world.retries[r.Target], time.Now())
		}
	}
	p.world.mu.Unlock()
	r, err := p.Job.Request(p.ctx, ledger.Action{Kind: ledger.RetryAction}, job.Options{}, requests...)
	if err != nil {
		p.world.T.Errorf("request: %v", err)
	}
	return r
}

// Serve is `despatch serve`, in the background. The function returned stops it and waits for its end.
func (p *Process) Serve() (stop func()) {
	p.world.noteReturn()
	p.Server = &job.Server{Job: p.Job, Actions: p.Actions}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer p.exit()
		p.Server.Serve(p.ctx)
	}()
	return func() { p.Stop(); <-done }
}

// Run is one run with the usual options.
func (w *World) Run() job.RunResult { return w.Start().Run(job.Options{}) }

// Reconcile is one reconciliation of today with the usual options.
func (w *World) Reconcile() job.ReconcileResult {
	return w.Start().Reconcile(time.Now(), job.Options{})
}
