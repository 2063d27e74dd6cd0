package job

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/sqsdrain"
)

// requestPoll is how often the lock's holder looks for an operator's requests.
const requestPoll = 2 * time.Second

// An attendant acts on operators' requests while a pass holds the lock.
type attendant struct {
	quit    func()
	working sync.WaitGroup
}

// stop waits for what is being sent. Later requests are for their own commands to act on.
func (a *attendant) stop() {
	if a.quit != nil {
		a.quit()
	}
	a.working.Wait()
}

// attend acts on the requests that are waiting, and on those that come until the attendant is stopped.
func (p *pass) attend(ctx context.Context) bool {
	if p.DryRun {
		return true
	}
	act := func() bool {
		numbers, err := p.takeRequests()
		if len(numbers) > 0 {
			p.requests.working.Go(func() {
				if err := p.confirm.SendNow(ctx, numbers); ledger.IsFailure(err) {
					p.ok(err)
				}
			})
		}
		return p.ok(err)
	}
	if !act() {
		return false
	}
	attending, quit := context.WithCancel(ctx)
	p.requests.quit = quit
	p.requests.working.Go(func() {
		for ticks := time.Tick(requestPoll); ; {
			select {
			case <-attending.Done():
				return
			case <-ticks:
				act()
			}
		}
	})
	return true
}

// takeRequests applies the waiting requests, and returns the orders that may now have something to send.
func (p *pass) takeRequests() (numbers []string, err error) {
	pending, err := p.Ledger.PendingRequests()
	for i := 0; i < len(pending) && err == nil; i++ {
		r := &pending[i]
		if err = p.confirm.Take(r); err == nil && r.Error == "" {
			p.Log.Info("operator's request taken", zap.String("verb", string(r.Verb)), zap.String("target", r.Target))
			numbers = append(numbers, r.Orders()...)
		}
	}
	return numbers, err
}

// Attend is an operator's own command when the lock is free: it applies the waiting requests, and gets the orders confirmed.
// With no orders it needs no marketplace.
func (j *Job) Attend(ctx context.Context, o Options, numbers []string) Result {
	// It is worth a few seconds of a reconciliation's time.
	ctx, p := j.begin(ctx, o, time.Now().Add(handover+j.Config.Queue.Wait+10*time.Second))
	defer p.abandon()

	if _, err := p.takeRequests(); p.ok(err) && len(numbers) > 0 && p.attend(ctx) && p.resume(ctx) {
		if p.ok(p.confirm.SendNow(ctx, numbers)) {
			p.sent(p.confirm.SendDirectly(ctx, numbers))
		}
		p.alive(ctx)
	}
	p.requests.stop()
	return p.finish(false)
}

// A Rereading is a kept message as it reads under today's configuration.
type Rereading struct {
	// ID is its problem's.
	ID      string
	Records []ledger.Record
	// Unreadable says what is still wrong with it.
	Unreadable string
}

// Reread reads the kept bodies of unreadable messages again. It changes nothing and needs no lock.
func (j *Job) Reread(ctx context.Context) ([]Rereading, error) {
	ids, err := j.Ledger.OpenUnreadableIDs()
	if err != nil {
		return nil, err
	}
	all := make([]Rereading, len(ids))
	for i, id := range ids {
		kept, err := j.Ledger.Unreadable(id)
		if err != nil {
			return nil, err
		}
		c := j.read(ctx, sqsdrain.Message{ID: kept.MessageID, Body: string(kept.Body), Attributes: kept.Attributes, SentAt: kept.SentAt})
		if c.postponed != nil {
			c.unreadable = fmt.Sprintf("its payload could not be fetched: %v", c.postponed)
		}
		all[i] = Rereading{id, c.records, c.unreadable}
	}
	return all, nil
}
