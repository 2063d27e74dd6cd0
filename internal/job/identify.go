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
// The account may be given, or come before the number as in "bq:1001-A". Otherwise the ledger or the number's shape must leave only one.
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
	if len(possible) == 0 {
		possible = j.Config.Rules.Router.ByShape(typed)
	}
	if len(possible) == 0 {
		for _, a := range j.Config.Confirmed() {
			possible = append(possible, a.Name)
		}
	}
	if err == nil && len(possible) > 1 {
		err = &MistakeError{Text: fmt.Sprintf("%s could be an order of %s; say which with --account", plain.Quote(typed), strings.Join(possible, " or "))}
	}
	return possible[0], err
}

// holders lists the accounts under which the ledger has an order with that number.
func (j *Job) holders(typed string) (names []string, err error) {
	for _, a := range j.Config.Confirmed() {
		number, err := j.Config.Rules.Router.CheckNumber(a.Name, typed)
		if err != nil {
			continue
		}
		o, err := j.Ledger.Order(time.Now(), order.ID(a.Name, number))
		if err != nil {
			return nil, err
		}
		if o.HasRecordOfDespatch() || o.Seen.Status != "" {
			names = append(names, a.Name)
		}
	}
	return names, nil
}

// findTarget returns the id of a problem or an order. It also finds those of an account that is no longer configured.
func (j *Job) findTarget(typed, account string) (string, error) {
	exact := order.ID(strings.ToLower(account), strings.TrimPrefix(typed, account+":"))
	problem, problemErr := j.Ledger.Problem(exact)
	o, orderErr := j.Ledger.Order(time.Now(), exact)
	if err := cmp.Or(problemErr, orderErr); err != nil || problem.ID != "" || o.HasRecordOfDespatch() {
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
