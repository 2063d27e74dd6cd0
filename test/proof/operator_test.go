package proof

import (
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/test/world"
)

// drawOperator scripts commands that a person types beside serve, on two evenings in five.
func (e *evening) drawOperator() {
	for more := e.chance(0.4); more; more = e.chance(0.6) {
		e.expectManyProcesses()
		at := e.between("17:00", "23:58")
		if e.chance(0.5) {
			at = e.duringWork()
		}
		switch kind := e.IntN(6); {
		case kind == 0:
			e.at(at, func() { e.command("catch-up", func(p *world.Process) { run(p) }) })
		case kind == 1:
			e.at(at, func() { e.command("reconcile", func(p *world.Process) { reconcile(p) }) })
		case kind == 2: // The warehouse has no record, so the operator gives the values.
			p := e.OrderAt(e.drawMarketplace())
			e.standing = append(e.standing, p)
			e.at(at, func() {
				e.Vouch(p)
				e.request(ledger.RetryOrder, p, order.Amendment{Carrier: p.Carrier, TrackingNumber: p.Tracking})
			})
		case len(e.untouched) > 0:
			p := e.untouched[0]
			e.untouched = e.untouched[1:]
			e.at(at, func() {
				if e.inLedger(p) { // The command line refuses an order that it knows nothing of.
					[]func(*world.Parcel){e.retry, e.retryWithNewNumber, e.dismiss}[kind-3](p)
				}
			})
		}
	}
}

func (e *evening) inLedger(p *world.Parcel) (found bool) {
	e.Ledger(func(l *ledger.Ledger) {
		o, err := l.Order(time.Now(), p.ID())
		e.Must(err)
		found = len(o.Parcels) > 0
	})
	return found
}

func (e *evening) retry(p *world.Parcel) { e.request(ledger.RetryOrder, p, order.Amendment{}) }

func (e *evening) retryWithNewNumber(old *world.Parcel) {
	correction := e.Correction(old)
	e.Vouch(correction)
	for i, p := range e.standing {
		if p == old {
			e.standing[i] = correction
		}
	}
	e.request(ledger.RetryOrder, old, order.Amendment{TrackingNumber: correction.Tracking, Replaces: old.Tracking})
}

// dismiss leaves the order's fate open, since it does not stop a parcel that is already in a feed.
func (e *evening) dismiss(p *world.Parcel) {
	e.dismissed = append(e.dismissed, p.ID())
	e.request(ledger.DismissOrder, p, order.Amendment{})
}

func (e *evening) request(verb ledger.Verb, p *world.Parcel, a order.Amendment) {
	r := &ledger.Request{Verb: verb, Target: p.ID(), Details: ledger.RequestDetails{Amendment: a, Carriers: e.Config.CarrierRules()}}
	e.command(string(verb)+" "+p.ID()+" "+a.TrackingNumber, func(p *world.Process) { p.Request(r) })
}

// command works in the background, and is stopped at midnight if it has not ended by then.
func (e *evening) command(typed string, verb func(*world.Process)) {
	e.Note("an operator types: %s", typed)
	p := e.Start()
	p.MayBeBusy = true
	e.commands = append(e.commands, p)
	e.running.Go(func() { verb(p) })
}

func (e *evening) stopCommands() {
	for _, p := range e.commands {
		p.Stop()
	}
	e.running.Wait()
}
