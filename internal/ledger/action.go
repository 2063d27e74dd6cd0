package ledger

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
)

// ActionKind is what a person asked for. The last two are spelt as the kinds of a pass are.
type ActionKind string

// The kinds of action.
const (
	RetryAction     ActionKind = "retry"
	DismissAction   ActionKind = "dismiss"
	RunAction       ActionKind = "run"
	ReconcileAction ActionKind = "reconcile"
)

// IsPass reports whether the action is done by a run or a reconciliation, and not through requests.
func (k ActionKind) IsPass() bool { return k == RunAction || k == ReconcileAction }

// An Action is one thing that a person asked for, by a command, the page or the API. It is open until it has been acted on.
type Action struct {
	// ID is also a one-time key: the ledger takes no second action with the same one.
	ID     string
	MadeAt time.Time
	Kind   ActionKind
	By     order.Operator
	// Targets has the order or problem of each of its requests.
	Targets []string
	// Day is the date that a reconciliation is to check, as 2006-01-02.
	Day string
	// PassID names the last pass that was started for a run or a reconciliation.
	PassID  string
	EndedAt time.Time
	// Causes says why a retry ended with orders unconfirmed.
	Causes []string
}

var actions = table[Action]{
	name: "operator_action", keys: 1,
	columns: []string{"id", "made_at", "kind", "made_by", "note", "targets", "day", "pass_id", "ended_at", "causes"},
	fields: func(a *Action) []any {
		return []any{&a.ID, millis{&a.MadeAt}, (*string)(&a.Kind), &a.By.Name, &a.By.Note, asJSON(&a.Targets), &a.Day, &a.PassID, millis{&a.EndedAt}, asJSON(&a.Causes)}
	},
}

// ErrRepeated means that an action's key has been used, so nothing more was recorded.
var ErrRepeated = errors.New("this action has already been recorded")

// NewActionID returns a key that no action has.
func NewActionID() string { return rand.Text() }

func (a Action) requestID(i int) string { return fmt.Sprintf("%s-%06d", a.ID, i) }

// Submit records an action with its requests, or returns [ErrRepeated]. It gives the action an ID if it has none, and needs no lock.
func (l *Ledger) Submit(now time.Time, a *Action, made ...*Request) error {
	a.ID, a.MadeAt, a.Targets = cmp.Or(a.ID, NewActionID()), now, nil
	for i, r := range made {
		r.ID, r.MadeAt, r.Details.By = a.requestID(i), now, a.By
		a.Targets = append(a.Targets, r.Target)
	}
	var written int
	err := l.write(func(c conn) (err error) {
		if written, err = actions.insert(c, `ON CONFLICT (id) DO NOTHING`, a); err != nil || written == 0 {
			return err
		}
		return requests.save(c, made...)
	})
	if err == nil && written == 0 {
		return ErrRepeated
	}
	return err
}

// Action returns an action as it now stands. Its ID is empty if there is none.
func (l *Ledger) Action(id string) (Action, error) { return actions.one(l, id) }

// RequestsOf returns an action's requests as they now stand, in the order of its targets.
func (l *Ledger) RequestsOf(a Action) ([]Request, error) {
	ids, places := make([]string, len(a.Targets)), make(map[string]int, len(a.Targets))
	for i := range ids {
		ids[i] = a.requestID(i)
		places[ids[i]] = i
	}
	all := make([]Request, len(ids))
	return all, l.read(func(c conn) error { return requests.eachOf(c, ids, func(r *Request) { all[places[r.ID]] = *r }) })
}

// OpenActions lists the actions that have not ended, oldest first.
func (l *Ledger) OpenActions() ([]Action, error) {
	return actions.list(l, `WHERE ended_at = 0 ORDER BY made_at, id`)
}

// RecentActions lists the last n actions, newest first.
func (l *Ledger) RecentActions(n int) ([]Action, error) {
	return actions.list(l, `ORDER BY made_at DESC, id DESC LIMIT $1`, n)
}

// EndActions records that actions have been acted on. One that has already ended stays as it is.
func (l *Ledger) EndActions(now time.Time, causes []string, ended ...Action) error {
	return l.changeActions(ended, `ended_at = $2, causes = $3`, ms(now), asJSON(&causes))
}

// AssignActions records that a pass has started which does what the actions ask for.
func (l *Ledger) AssignActions(passID string, assigned ...Action) error {
	return l.changeActions(assigned, `pass_id = $2`, passID)
}

func (l *Ledger) changeActions(changed []Action, set string, values ...any) error {
	if len(changed) == 0 {
		return nil
	}
	return l.write(func(c conn) error {
		for _, a := range changed {
			if err := c.exec(`UPDATE operator_action SET `+set+` WHERE id = $1 AND ended_at = 0`, append([]any{a.ID}, values...)...); err != nil {
				return err
			}
		}
		return nil
	})
}

// PassOf returns the last pass that was started for an action. Its ID is empty if there is none.
func (l *Ledger) PassOf(a Action) (Pass, error) { return passes.one(l, a.PassID) }
