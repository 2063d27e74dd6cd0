package world

import (
	"os"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

const (
	runPass       = "run"
	reconcilePass = "reconcile"
)

// readPasses is called as soon as a process has committed a pass, so that a claim is judged against the world of that instant.
// The passes are all that the checker reads from the ledger.
func (p *Process) readPasses() {
	w := p.world
	if _, err := os.Stat(w.ExportPath()); err != nil {
		w.noteFault(theExport)
	}
	for _, pass := range p.newlyEnded() {
		if pass.Kind == runPass && pass.Done() {
			w.checkDrained(pass)
		}
		if pass.Kind == reconcilePass && pass.Outcome == ledger.Finished {
			w.checkAllClear(pass)
		}
	}
}

func (p *Process) newlyEnded() (ended []ledger.Pass) {
	w := p.world
	w.mu.Lock()
	defer w.mu.Unlock()
	var (
		recent []ledger.Pass
		err    error
	)
	if p.passReader == nil {
		p.passReader, err = ledger.OpenExisting(w.ledger)
	}
	if err == nil {
		recent, err = p.passReader.RecentPasses(3) // passes of one instant have no certain order
	}
	if err != nil {
		w.T.Errorf("the checker cannot read the passes: %v", err)
	}
	for _, pass := range slices.Backward(recent) {
		i := slices.IndexFunc(w.passes, func(known ledger.Pass) bool { return known.ID == pass.ID })
		if i < 0 {
			i, w.passes = len(w.passes), append(w.passes, ledger.Pass{})
		}
		if pass.Outcome != "" && w.passes[i].Outcome == "" {
			ended = append(ended, pass)
		}
		w.passes[i] = pass
	}
	return ended
}

// checkDrained holds a run that needs no repeating to the second promise.
func (w *World) checkDrained(run ledger.Pass) {
	blocked := map[string]bool{} // A FIFO queue hides the rest of a group behind the message of a pending order.
	for _, m := range w.Queue.Messages() {
		if m.Receives > 0 && m.Group != "" && run.Summary.OnlyPending {
			blocked[m.Group] = true
		}
		if m.Receives == 0 && !blocked[m.Group] && m.SentAt.Before(run.StartedAt.Add(-MaxCounterLag)) {
			w.breach("%s: %s", LeftBehind, m.Body)
		}
	}
}

// checkAllClear holds a reconciliation that found nothing for a person to the sixth promise.
func (w *World) checkAllClear(pass ledger.Pass) {
	day, err := time.ParseInLocation(time.DateOnly, pass.Day, w.Config.Calendar.Zone())
	if err != nil {
		day = pass.StartedAt
	}
	for _, o := range w.sales() {
		if o.Status != ordersim.Unshipped && o.Status != ordersim.PartiallyShipped || o.Deadline.After(w.calendar(o).CutOff(day)) {
			continue
		}
		w.mu.Lock()
		left := !slices.Contains(w.dismissed, o.id()) && slices.ContainsFunc(w.parcels[o.id()], func(p *Parcel) bool {
			return p.voided.IsZero() && happenedBy(p.recorded, pass.StartedAt.Add(-MaxCounterLag))
		})
		w.mu.Unlock()
		if left {
			w.breach("%s: order %s left and is %s", FalseAllClear, o.id(), o.Status)
		}
	}
}

// finishedBetween reports whether a pass of a kind, or of any if that is empty, finished between two times.
func (w *World) finishedBetween(kind string, from, to time.Time) bool {
	return slices.ContainsFunc(w.passes, func(p ledger.Pass) bool {
		return p.Outcome.Done() && (kind == "" || p.Kind == kind) && p.EndedAt.After(from) && p.EndedAt.Before(to)
	})
}

// recoveredBetween reports whether a pass between two times ended a service's alert.
// One that another account kept from finishing does so too, if this account answered its every call.
func (w *World) recoveredBetween(s service, from, to time.Time) bool {
	return w.finishedBetween("", from, to) || s.account != "" && len(w.accounts) > 1 && slices.ContainsFunc(w.passes, func(p ledger.Pass) bool {
		return p.StartedAt.After(from) && happenedBy(p.EndedAt, to) &&
			anyBetween(w.answered[s], p.StartedAt, p.EndedAt) && !w.failedBetween(s, p.StartedAt, p.EndedAt.Add(time.Millisecond))
	})
}

// reconcilingAt reports whether a reconciliation was at work, or had a call on its way. One that was killed ends where the next pass starts.
func (w *World) reconcilingAt(t time.Time) bool {
	for i, p := range w.passes {
		end := p.EndedAt
		if end.IsZero() {
			if end = t; i+1 < len(w.passes) {
				end = w.passes[i+1].StartedAt
			}
		}
		if p.Kind == reconcilePass && !t.Before(p.StartedAt) && !t.After(end.Add(callTime)) {
			return true
		}
	}
	return false
}

func happenedBy(event, t time.Time) bool { return !event.IsZero() && !event.After(t) }
