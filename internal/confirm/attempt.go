package confirm

import (
	"math"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// loadAttempts takes up those that earlier commands left open.
func (l *Lane) loadAttempts() error {
	open, err := l.openAttempts()
	for i := range open {
		l.attempts[open[i].ID] = order.Attempt{Direct: open[i].Direct, Since: open[i].IntentAt}
	}
	return err
}

func (l *Lane) openAttempts() ([]ledger.Attempt, error) {
	open, err := l.ledger.OpenAttempts()
	return slices.DeleteFunc(open, func(a ledger.Attempt) bool { return a.Account != l.account }), err
}

// begin saves a new attempt. Watching leaves it alone while its phase is InCall.
func (l *Lane) begin(direct bool) (*ledger.Attempt, error) {
	a := ledger.NewAttempt(time.Now(), l.account, direct)
	l.locked(func() {
		l.attempts[a.ID] = order.Attempt{Phase: order.InCall, Direct: direct, Own: true, Since: a.IntentAt}
	})
	return a, l.ledger.SaveAttempt(a)
}

// note brings the facts about an attempt up to date.
func (l *Lane) note(a *ledger.Attempt, phase order.Phase) {
	l.locked(func() {
		facts := a.Facts(phase, time.Now(), l.settings.Wait, l.settings.Settle)
		facts.Own, facts.Small = l.attempts[a.ID].Own, 2*a.Size <= max(l.readableByNumber(time.Now()), fewOrders)
		l.attempts[a.ID] = facts
	})
}

// ownFeedSince is [order.Facts.OwnFeedSince]. The mutex is held.
func (l *Lane) ownFeedSince() (since time.Time) {
	for _, a := range l.attempts {
		if a.Own && !a.Direct && !a.Overdue && a.Ended.IsZero() && (a.Phase == order.InFeed || a.Phase == order.NoResult) {
			since = plain.Later(since, a.Since)
		}
	}
	return since
}

// outcomeUnknown records that only the orders can say what an attempt did.
func (l *Lane) outcomeUnknown(a *ledger.Attempt, ended time.Time, why string) error {
	l.settings.Log.Warn("outcome unknown, so the orders will be read", zap.String("why", plain.Text(why)))
	a.EndedAt, a.Doubt = ended, why
	err := l.ledger.SaveAttempt(a)
	l.note(a, order.OutcomeUnknown)
	return err
}

// withdraw ends an attempt that is known to have had no effect, and makes its parcels owed again.
func (l *Lane) withdraw(a *ledger.Attempt, why string) error {
	ids, err := l.awaiting(a)
	if err == nil {
		err = l.update(ids, func(o *order.Order) { withdrawAll(o, a, why) })
	}
	if err != nil {
		return err
	}
	return l.close(a)
}

func withdrawAll(o *order.Order, a *ledger.Attempt, why string) {
	for _, p := range o.Parcels {
		o.Withdraw(p.Identity, a.ID, why)
	}
}

func (l *Lane) close(a *ledger.Attempt) error {
	err := l.ledger.CloseAttempt(time.Now(), a)
	l.locked(func() { delete(l.attempts, a.ID) })
	return err
}

func (l *Lane) awaiting(a *ledger.Attempt) ([]string, error) {
	return l.ledger.Awaiting(a, math.MaxInt32)
}
