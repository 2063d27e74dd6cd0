package confirm

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// WarnWithin is how long before an order is due a person hears that its confirmation is held up.
	WarnWithin = 8 * time.Minute
	// lastWarning is when a person hears of any that is still unconfirmed, however well the work is going.
	lastWarning = 2 * time.Minute
	// minAgeToWarn is how long the lane may have an order before it warns of it.
	minAgeToWarn = 20 * time.Second
)

// isAtRisk reports whether a person must hear now of a parcel that is unconfirmed and not yet late. The mutex is held.
func (l *Lane) isAtRisk(e *entry, p *order.Progress, step order.Step, now time.Time) bool {
	left := step.Due.Sub(now)
	if left > WarnWithin || e.troubled || p.RowOnly || now.Sub(e.since) < min(minAgeToWarn, left) {
		return false
	}
	waiting := step.Do == order.Wait && p.State != order.Sent || p.State == order.Sent && (!l.facts.MayGoDirect(p) || l.attempts[p.AttemptID].Phase == order.OutcomeUnknown)
	return left <= lastWarning || waiting || l.beyondLimits[step.Due.UnixMilli()] || l.routes.failing
}

// askPeople refuses the parcels that no route can carry, and opens a problem for each order that is at risk. The mutex is held.
func (l *Lane) askPeople(p *plan) error {
	ids := slices.Collect(maps.Keys(p.atRisk))
	for key := range p.refuse {
		ids = append(ids, key.OrderID)
	}
	if len(ids) == 0 || l.settings.DryRun {
		return nil
	}
	p.toSend, p.next = p.toSend+len(p.refuse), time.Now() // Another box may now take a refused one's place.
	return l.ledger.Update(time.Now(), ids, func(o *order.Order) {
		for _, parcel := range o.Parcels {
			if why, refuse := p.refuse[parcel.Key()]; refuse {
				if parcel.Route == order.Rejected {
					why = parcel.Reason
				}
				o.Refuse(parcel.Identity, "", why)
			}
		}
		if why, atRisk := p.atRisk[o.ID()]; atRisk && o.Trouble == "" {
			o.Flag(order.Missing, "the parcel left, and is due soon and not confirmed; "+why)
		}
	}, l.committed)
}

// Left is what a lane leaves to later commands.
type Left struct {
	// Pending counts those of the owed parcels that are not yet urgent, and whose orders are pending or await their other parts.
	Owed, Sent, Pending int
	// Failures says how the marketplace was failing at the end, if that held anything back.
	Failures []string
}

// OnlyPending reports whether nothing is left but to wait for such orders, if even that.
func (l Left) OnlyPending() bool { return l.Owed+l.Sent == l.Pending }

// Add counts in what another lane leaves.
func (l *Left) Add(more Left) {
	l.Owed, l.Sent, l.Pending, l.Failures = l.Owed+more.Owed, l.Sent+more.Sent, l.Pending+more.Pending, append(l.Failures, more.Failures...)
}

// left counts what is not settled, and plans a warning for each order that is due before a time. The mutex is held.
func (l *Lane) left(warnBefore time.Time) (left Left, p *plan) {
	now := time.Now()
	p = &plan{atRisk: map[string]string{}}
	if l.facts.Shadow { // What waits for the old job is not this command's work.
		return left, p
	}
	for id, e := range l.orders {
		for i := range e.parcels {
			parcel := &e.parcels[i]
			if parcel.State != order.Owed && parcel.State != order.Sent || parcel.RowOnly {
				continue
			}
			step := l.next(id, e, parcel, now)
			if parcel.State == order.Sent {
				left.Sent++
			} else if left.Owed++; (parcel.Pending || parcel.AwaitsRest) && !parcel.ReadAt.Before(l.started) && !step.Urgent {
				left.Pending++
			}
			if awaitsConfirming(parcel) && !step.Due.Before(now) {
				if p.due = plain.Earlier(cmp.Or(p.due, step.Due), step.Due); !e.troubled && !step.Due.After(warnBefore) {
					p.atRisk[id] = step.Why
				}
			}
		}
	}
	return left, p
}

// Finish is called once the lane has stopped. It warns of what is unconfirmed and due before a time, since no command may be at work then, and of an outage.
// wanted says that the command needed the marketplace even if no parcel did.
func (l *Lane) Finish(warnBefore time.Time, wanted bool) (left Left, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	left, p := l.left(warnBefore)
	if err := l.askPeople(p); err != nil {
		return left, err
	}
	unreached := wanted && !l.routes.answered
	if unreached || !left.OnlyPending() {
		left.Failures, _ = l.routes.failures()
	}
	if outage := unreached || len(left.Failures) > 0; outage || l.routes.answered && (!l.routes.outage || l.audit == nil) {
		err = l.noteOutage(outage, p.due)
	}
	if err == nil && l.routes.answered && !l.routes.refused {
		err = l.ledger.Resolve(now, order.ID(l.account, credentialsID))
	}
	if err == nil && left.OnlyPending() {
		err = l.ledger.Resolve(now, order.ID(l.account, feedErrorsID))
	}
	return left, err
}

// NextUrgent is when a parcel in the ledger next becomes urgent, or zero if none will as things stand. It makes no call.
func NextUrgent(from *ledger.Ledger, accounts []Account, s Settings) (first time.Time, err error) {
	for _, l := range New(from, accounts, s) {
		at, err := l.nextUrgent()
		if err != nil {
			return first, err
		}
		first = plain.Earlier(cmp.Or(first, at), cmp.Or(at, first))
	}
	return first, nil
}

func (l *Lane) nextUrgent() (at time.Time, err error) {
	if l.facts.Shadow {
		return at, nil
	}
	now := time.Now()
	ids, err := l.ledger.UnsettledOrders(l.account)
	if err != nil || len(ids) == 0 {
		return at, err
	}
	if err := cmp.Or(l.loadAttempts(), l.openBook(), l.ledger.View(now, ids, l.track), l.countExpected(now)); err != nil {
		return at, err
	}
	l.measureLoad(now)
	for id, e := range l.orders {
		for i := range e.parcels {
			switch step := l.next(id, e, &e.parcels[i], now); {
			case !awaitsConfirming(&e.parcels[i]) || step.Due.Before(now):
			case e.troubled && step.Do == order.Wait && step.At.IsZero(): // Nothing can be done for it, and a person knows.
			case step.Urgent:
				return now, nil
			default:
				at = plain.Earlier(cmp.Or(at, step.Due), step.Due.Add(-order.UrgentWithin))
			}
		}
	}
	return at, nil
}
