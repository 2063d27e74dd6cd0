package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
)

// A Problem needs a person.
type Problem struct {
	ID          string             `json:"id"`
	Kind        ledger.ProblemKind `json:"kind"`
	OrderNumber string             `json:"order_number,omitempty"`
	Account     string             `json:"account,omitempty"`
	Detail      string             `json:"detail"`
	// Remedy is the first of Commands.
	Remedy   string    `json:"remedy"`
	Advice   string    `json:"advice"`
	Commands []string  `json:"commands"`
	Cause    string    `json:"cause"`
	CauseID  string    `json:"cause_id"`
	OpenedAt time.Time `json:"opened_at"`
	Deadline time.Time `json:"deadline,omitzero"`
	// Shadow is set if the advice is a shadow's.
	Shadow bool `json:"-"`
}

// ProblemOf is a problem as it is shown, in the shop's time zone.
func ProblemOf(p ledger.Problem, cfg *config.Config) Problem {
	zone := cfg.Calendar.Zone()
	p.Shadow = cfg.Shadow
	return Problem{p.ID, p.Kind, p.OrderNumber, p.Account, p.Detail, p.Remedy(), p.Advice(), p.Commands(), p.Cause(), p.CauseID(), local(p.OpenedAt, zone), local(p.Deadline, zone), p.Shadow}
}

// Stored is the problem as the ledger groups it and advises on it.
func (p Problem) Stored() ledger.Problem {
	return ledger.Problem{ID: p.ID, Kind: p.Kind, Account: p.Account, OrderNumber: p.OrderNumber, Detail: p.Detail, OpenedAt: p.OpenedAt, Deadline: p.Deadline, Shadow: p.Shadow}
}

// A Cause is the open problems of one account, kind and reason.
type Cause struct {
	ID string
	// Problems has at least one. Those that can still be mended in time come first, the soonest due at their head.
	Problems []ledger.Problem
}

// First stands for them all in what they share: the account, the kind, the title and the advice.
func (c Cause) First() ledger.Problem { return c.Problems[0] }

// Reason is what the title leaves unsaid. It is empty for a kind whose problems all have one cause.
func (c Cause) Reason() string {
	if reason := c.First().Cause(); reason != c.First().Title() {
		return reason
	}
	return ""
}

// PutsOrdersAtRisk reports whether an order may be late unless someone acts.
func (c Cause) PutsOrdersAtRisk() bool { return c.First().Kind.CanMakeLate() }

// ReadCauses groups every open problem. The kinds that stop all confirmations come first, and within a kind the largest cause.
func ReadCauses(l *ledger.Ledger, cfg *config.Config, now time.Time) ([]Cause, error) {
	open, err := l.OpenProblems()
	for i := range open {
		open[i].Shadow = cfg.Shadow
	}
	return causesOf(open, now), err
}

func causesOf(open []ledger.Problem, now time.Time) (causes []Cause) {
	place := map[string]int{}
	for _, p := range open {
		id := p.CauseID()
		if _, known := place[id]; !known {
			place[id], causes = len(causes), append(causes, Cause{ID: id})
		}
		causes[place[id]].Problems = append(causes[place[id]].Problems, p)
	}
	for _, c := range causes {
		slices.SortStableFunc(c.Problems, func(a, b ledger.Problem) int { return compareDeadlines(a.Deadline, b.Deadline, now) })
	}
	slices.SortStableFunc(causes, func(a, b Cause) int {
		return cmp.Or(slices.Index(ledger.ProblemKinds, a.First().Kind)-slices.Index(ledger.ProblemKinds, b.First().Kind), len(b.Problems)-len(a.Problems))
	})
	return causes
}

// compareDeadlines puts those that are still ahead first, then those that are not known, and last those that have passed.
func compareDeadlines(a, b, now time.Time) int {
	rank := func(deadline time.Time) int {
		switch {
		case deadline.IsZero():
			return 1
		case deadline.Before(now):
			return 2
		}
		return 0
	}
	return cmp.Or(rank(a)-rank(b), a.Compare(b))
}
