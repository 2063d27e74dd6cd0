package job

import (
	"fmt"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// A Dismissal is what dismissing some orders and problems would do. Its JSON is part of the command line's contract.
type Dismissal struct {
	Requests []*ledger.Request `json:"-"`
	// Problems has one for each request. For an order with no open problem it has only the order.
	Problems []ledger.Problem `json:"-"`
	// Dismissed are the orders and problems as they were named.
	Dismissed []string `json:"dismissed"`
	// Unsent counts the parcels that will never be confirmed.
	Unsent int `json:"unsent"`
	// AlreadySent counts the parcels that cannot be recalled, and may still be confirmed.
	AlreadySent int `json:"already_sent"`
}

// A DismissReport is a dismissal with its result.
type DismissReport struct {
	RequestResult
	Dismissal
}

// Digest is the same for two dismissals only if they would close the same kinds of problem, and stop as many parcels.
func (d Dismissal) Digest() string {
	basis := []string{fmt.Sprint(d.Unsent, d.AlreadySent)}
	for _, p := range d.Problems {
		basis = append(basis, p.ID, string(p.Kind))
	}
	return Proposal{basis: basis}.Digest()
}

// ProposeDismissal takes orders and problems' ids, all of which the ledger must know. The account may be empty. It records nothing.
func (j *Job) ProposeDismissal(account string, targets ...string) (d Dismissal, err error) {
	if d.Dismissed = targets; len(targets) == 0 {
		return d, &MistakeError{Text: "name one or more orders, or ids of problems", Try: "status"}
	}
	met := map[string]bool{}
	for _, target := range targets {
		target, err := j.findTarget(strings.TrimSpace(plain.Text(target)), account)
		if err == nil && !met[target] {
			err = j.addToDismissal(&d, target)
		}
		if met[target] = true; err != nil {
			return d, err
		}
	}
	return d, nil
}

func (j *Job) addToDismissal(d *Dismissal, target string) error {
	problem, err := j.Ledger.Problem(target)
	if err != nil {
		return err
	}
	o, err := j.Ledger.Order(time.Now(), target)
	verb := ledger.DismissOrder
	switch {
	case err != nil:
		return err
	case len(o.Parcels) == 0 && problem.ID == "":
		return &MistakeError{Text: "the ledger has no order or problem " + plain.Quote(target), Try: "status"}
	case len(o.Parcels) == 0 && order.ID(problem.Account, problem.OrderNumber) != target:
		verb = ledger.DismissProblem
	}
	if problem.ID == "" || !problem.ClosedAt.IsZero() {
		problem = ledger.Problem{ID: target}
	}
	d.Requests, d.Problems = append(d.Requests, &ledger.Request{Verb: verb, Target: target}), append(d.Problems, problem)
	for _, p := range o.Parcels {
		if p.State == order.Sent {
			d.AlreadySent++
		} else if !p.State.Settled() {
			d.Unsent++
		}
	}
	return nil
}
