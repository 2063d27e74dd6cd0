package job

import (
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// A Result is what a pass did. Its JSON is part of the command line's contract.
type Result struct {
	Outcome  ledger.Outcome `json:"outcome"`
	DryRun   bool           `json:"dry_run,omitempty"`
	Messages Messages       `json:"messages"`
	Parcels  Parcels        `json:"parcels"`
	Feeds    []string       `json:"feeds"`
	// Causes says why it is unfinished.
	Causes []string `json:"causes"`
	// Problems are those that it met and that are still open.
	Problems []Problem `json:"problems"`
	// Aborted is set after a failure of the ledger or a panic, of which no alert is kept in the ledger.
	Aborted bool `json:"-"`
	// Done is set if it needs no repeating.
	Done bool `json:"-"`
	// Shadow is set if the pass was a shadow's.
	Shadow bool `json:"-"`
}

// Messages counts distinct messages. Deleted, DeadLettered and Released add up to Received.
type Messages struct {
	Received     int `json:"received"`
	Deleted      int `json:"deleted"`
	DeadLettered int `json:"dead_lettered"`
	Released     int `json:"released"`
	// Forwarded counts those that were copied to a forward account's queue.
	Forwarded int `json:"forwarded"`
}

// Parcels counts what a pass confirmed, and what the whole ledger holds unsettled after it.
type Parcels struct {
	Confirmed int `json:"confirmed"`
	// Late counts those of the confirmed whose deadline had passed.
	Late    int `json:"late"`
	Owed    int `json:"owed"`
	Sent    int `json:"sent"`
	Refused int `json:"refused"`
}

// A Problem is something that needs a person.
type Problem struct {
	ID          string             `json:"id"`
	Kind        ledger.ProblemKind `json:"kind"`
	OrderNumber string             `json:"order_number,omitempty"`
	Account     string             `json:"account,omitempty"`
	Detail      string             `json:"detail"`
	// Shadow is set if the advice must be a shadow's.
	Shadow bool `json:"-"`
}

// describe says what a pass leaves that is neither settled nor waiting for a person.
func describe(left confirm.Left) string {
	owed := plain.Count(left.Owed, "parcel") + " still owed"
	switch {
	case left.Owed > 0 && left.Sent > 0:
		return fmt.Sprintf("%s, and %d sent with no outcome yet", owed, left.Sent)
	case left.Sent > 0:
		return plain.Count(left.Sent, "parcel") + " sent with no outcome yet; the next run or reconciliation follows it up"
	case left.Owed == left.Pending:
		return owed + ", for orders that are pending at the marketplace or have yet to leave whole; each is confirmed once it can be"
	}
	return owed
}

// finish totals the pass and records how it ended. needsPerson adds to what the pass itself has met.
func (p *pass) finish(needsPerson bool) Result {
	defer p.stop(nil)
	tally := p.lanes.Tally()
	r := Result{DryRun: p.options.DryRun, Shadow: p.job.Config.Shadow, Messages: p.inbox.totals(), Feeds: append([]string{}, tally.Feeds...)}
	counts, err := p.job.Ledger.CountUnsettled()
	p.fail(err)
	r.Parcels = Parcels{tally.Confirmed, tally.Late, counts[order.Owed], counts[order.Sent], counts[order.Refused]}
	r.Problems, err = p.job.stillOpen(slices.Concat(tally.Problems, p.problems))
	p.fail(err)

	p.record.Outcome = ledger.Finished
	if len(p.knownCauses()) > 0 {
		p.record.Outcome = ledger.Unfinished
	} else if needsPerson || len(r.Problems) > 0 {
		p.record.Outcome = ledger.NeedsPerson
	}
	if err := p.save(r); err != nil {
		p.fail(err)
		p.record.Outcome, p.record.Summary.OnlyPending = ledger.Unfinished, false
	}
	r.Outcome, r.Causes, r.Aborted, r.Done = p.record.Outcome, p.knownCauses(), p.aborted.Load(), p.record.Done()
	return r
}

func (p *pass) save(r Result) error {
	if p.record.ID == "" {
		return nil
	}
	s, m := &p.record.Summary, r.Messages
	s.Received, s.Deleted, s.DeadLettered, s.Released = m.Received, m.Deleted, m.DeadLettered, m.Released
	s.Forwarded, s.Confirmed, s.Causes = m.Forwarded, r.Parcels.Confirmed, p.knownCauses()
	s.Shadow, s.ReceivedNothing = r.Shadow, !p.inbox.tried
	s.Drained = p.inbox.drained() || p.options.Slot.Drained && !p.inbox.tried
	p.record.EndedAt = time.Now()
	p.job.Log.Info(p.record.Kind+" ended", zap.String("outcome", string(p.record.Outcome)), zap.Int("received", m.Received),
		zap.Int("deleted", m.Deleted), zap.Int("dead_lettered", m.DeadLettered), zap.Int("released", m.Released),
		zap.Int("confirmed", s.Confirmed), zap.Int("late", r.Parcels.Late), zap.Strings("causes", s.Causes))
	if err := p.job.Ledger.SavePass(&p.record); err != nil {
		return err
	}
	return p.endActions()
}

func (j *Job) stillOpen(ids []string) ([]Problem, error) {
	met := []Problem{}
	if len(ids) == 0 {
		return met, nil
	}
	ids = slices.Sorted(slices.Values(ids))
	open, err := j.Ledger.OpenProblems()
	for _, problem := range open {
		if _, found := slices.BinarySearch(ids, problem.ID); found {
			met = append(met, Problem{problem.ID, problem.Kind, problem.OrderNumber, problem.Account, problem.Detail, j.Config.Shadow})
		}
	}
	return met, err
}
