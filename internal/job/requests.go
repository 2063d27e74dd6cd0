package job

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
)

// requestPoll is how often the lock's holder looks for an operator's requests.
const requestPoll = 5 * time.Second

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

