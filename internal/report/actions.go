package report

import (
	"cmp"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
)

// mostTargets is how many of an action's orders or problems are named.
const mostTargets = 20

// An Action is something that a person asked for.
type Action struct {
	ID   string            `json:"id"`
	At   time.Time         `json:"at"`
	Kind ledger.ActionKind `json:"kind"`
	By   string            `json:"by"`
	Note string            `json:"note,omitempty"`
	// Targets names the first of its orders or problems, and Count counts them all.
	Targets []string `json:"targets,omitempty"`
	Count   int      `json:"count,omitempty"`
	// Date is the day that a reconciliation checks.
	Date string `json:"date,omitempty"`
	// Pass is the run or reconciliation that was started for it. Only [ReadAction] gives it.
	Pass *Pass `json:"pass,omitempty"`
}

func actionOf(a ledger.Action, zone *time.Location) Action {
	return Action{ID: a.ID, At: local(a.MadeAt, zone), Kind: a.Kind, By: cmp.Or(a.By.Name, "an operator"), Note: a.By.Note,
		Targets: a.Targets[:min(len(a.Targets), mostTargets)], Count: len(a.Targets), Date: a.Day}
}

// ReadAction adds the action's pass, if it has one.
func ReadAction(l *ledger.Ledger, zone *time.Location, a ledger.Action) (Action, error) {
	shown := actionOf(a, zone)
	pass, err := l.PassOf(a)
	if pass.ID != "" {
		shown.Pass = new(passOf(pass, zone))
	}
	return shown, err
}

// RecentActions lists the last n actions, newest first.
func RecentActions(l *ledger.Ledger, zone *time.Location, n int) ([]Action, error) {
	recent, err := l.RecentActions(n)
	shown := make([]Action, len(recent))
	for i, a := range recent {
		shown[i] = actionOf(a, zone)
	}
	return shown, err
}

// Summary says who did what, as in "sam dismissed 203-1234567-1234567".
func (a Action) Summary() string {
	const named = 3
	targets := strings.Join(a.Targets[:min(len(a.Targets), named)], ", ")
	if a.Count > named {
		targets += " and " + plain.Count(a.Count-named, "other")
	}
	switch a.Kind {
	case ledger.RunAction:
		return a.By + " asked for a run"
	case ledger.ReconcileAction:
		return a.By + " asked for a reconciliation of " + a.Date
	case ledger.DismissAction:
		return a.By + " dismissed " + targets
	}
	return a.By + " retried " + cmp.Or(targets, "nothing")
}
