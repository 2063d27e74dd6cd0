package job

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// Identify turns an order as a person typed it into its [order.ID], or returns a [*MistakeError].
// The account may be given, or come before the number as in "bq:1001-A". Otherwise the ledger, its order books or the number's form must leave only one.
func (j *Job) Identify(typed, account string) (id string, err error) {
	typed, account = strings.TrimSpace(plain.Text(typed)), strings.ToLower(strings.TrimSpace(account))
	router := j.Config.Rules.Router
	if name, number, found := strings.Cut(typed, ":"); found && router.Account(name) != nil && (account == "" || account == name) {
		account, typed = name, number
	}
	if account == "" {
		if account, err = j.onlyAccountOf(typed); err != nil {
			return "", err
		}
	}
	number, err := router.CheckNumber(account, typed)
	if err != nil {
		return "", &MistakeError{Text: err.Error(), Try: "order " + typed}
	}
	return order.ID(account, number), nil
}

func (j *Job) onlyAccountOf(typed string) (string, error) {
	possible, err := j.holders(typed)
	advice := "say which with --account"
	if len(possible) == 1 {
		var stale []string
		stale, err = j.staleRivals(possible[0], typed)
		possible = append(possible, stale...)
		advice += ", or bring the order books up to date with despatch sync"
	} else if len(possible) == 0 {
		possible = j.Config.Rules.Router.ByShape(typed)
		advice += ", or run despatch sync so that an order book holds it"
	}
	if len(possible) == 0 {
		for _, a := range j.Config.Confirmed() {
			possible = append(possible, a.Name)
		}
	}
	if err == nil && len(possible) > 1 {
		err = &MistakeError{Text: fmt.Sprintf("%s could be an order of %s; %s", plain.Quote(typed), strings.Join(possible, " or "), advice)}
	}
	return possible[0], err
}

// holders lists the accounts under which the ledger or its order book has an order with that number.
func (j *Job) holders(typed string) (names []string, err error) {
	for _, a := range j.Config.Confirmed() {
		number, err := j.Config.Rules.Router.CheckNumber(a.Name, typed)
		if err != nil {
			continue
		}
		held, err := j.Ledger.Holds(order.ID(a.Name, number))
		if err != nil {
			return nil, err
		}
		if held {
			names = append(names, a.Name)
		}
	}
	return names, nil
}

// staleRivals has none for an order that has a parcel or a problem, since that is the one which the person was told of.
func (j *Job) staleRivals(holder, typed string) ([]string, error) {
	router := j.Config.Rules.Router
	number, _ := router.CheckNumber(holder, typed) // It has passed once.
	if recorded, err := j.hasParcelOrProblem(order.ID(holder, number)); err != nil || recorded {
		return nil, err
	}
	return router.StaleRivals(holder, number, newBooks(j.Ledger))
}

func (j *Job) hasParcelOrProblem(id string) (bool, error) {
	problem, problemErr := j.Ledger.Problem(id)
	o, orderErr := j.Ledger.Order(time.Now(), id)
	if err := cmp.Or(problemErr, orderErr); err != nil {
		return false, err
	}
	return problem.ID != "" || o.HasRecordOfDespatch(), nil
}

// findTarget returns the id of a problem or an order. It also finds those of an account that is no longer configured.
func (j *Job) findTarget(typed, account string) (string, error) {
	exact := order.ID(strings.ToLower(account), strings.TrimPrefix(typed, account+":"))
	if recorded, err := j.hasParcelOrProblem(exact); err != nil || recorded {
		return exact, err
	}
	id, err := j.Identify(typed, account)
	if err == nil || ledger.IsFailure(err) {
		return id, err
	}
	if held, _ := j.holders(typed); account == "" && len(held) > 1 {
		return "", err
	}
	return exact, nil // The ledger has no such thing, which is the better thing to say.
}
