package job

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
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
	attending, quit := context.WithCancel(ctx)
	p.requests.quit = quit
	act := func() bool {
		numbers, err := p.takeRequests()
		if len(numbers) > 0 {
			p.spawn(&p.requests.working, func() { p.sendRequested(ctx, attending.Done(), numbers) })
		}
		return p.ok(err)
	}
	if !act() {
		return false
	}
	p.spawn(&p.requests.working, func() {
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

// sendRequested keeps trying, with ever longer pauses, since the pass itself may be waiting for a feed.
func (p *pass) sendRequested(ctx context.Context, quit <-chan struct{}, numbers []string) {
	for pause := requestPoll; ; pause = min(2*pause, 2*time.Minute) {
		if err := p.confirm.SendNow(ctx, numbers); ledger.IsFailure(err) {
			p.ok(err)
		}
		var owed []string
		err := p.Ledger.View(time.Now(), numbers, func(o *order.Order) {
			if len(o.Consignments(order.Owed)) > 0 && !o.Pending() {
				owed = append(owed, o.Number)
			}
		})
		if numbers = owed; !p.ok(err) || len(owed) == 0 {
			return
		}
		select {
		case <-quit:
			return
		case <-time.After(pause):
		}
	}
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
