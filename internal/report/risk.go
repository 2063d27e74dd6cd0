package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
)

// A Backlog counts things that are not done, and holds them against their deadlines.
type Backlog struct {
	Count int
	// Overdue counts those whose deadline has passed, and Next is the earliest deadline of the others.
	Overdue int
	Next    time.Time
}

func (b *Backlog) add(deadline, now time.Time) {
	if b.Count++; deadline.Before(now) {
		b.Overdue++
	} else {
		b.Next = earliest(b.Next, deadline.In(now.Location()))
	}
}

// ReadNotLeft counts, for each account, the orders that [Filter.Due] lists.
func ReadNotLeft(l *ledger.Ledger, cfg *config.Config, now time.Time) (map[string]Backlog, error) {
	all := map[string]Backlog{}
	err := ListOrders(l, cfg, now, Filter{Due: true}, func(o Listed) error {
		b := all[o.Account]
		b.add(o.Deadline, now.In(cfg.Calendar.Zone()))
		all[o.Account] = b
		return nil
	})
	return all, err
}

// A Level is how an account stands.
type Level string

// The levels, the most pressing first.
const (
	// AtRisk means that an order may be late unless someone acts.
	AtRisk Level = "at_risk"
	// NeedsLook means that it has a problem or a late order, and nothing that can still be saved is in danger.
	NeedsLook Level = "needs_look"
	// InProgress means that parcels have yet to leave or to be confirmed, and nothing is in their way.
	InProgress Level = "in_progress"
	Clear      Level = "clear"
)

var levels = []Level{AtRisk, NeedsLook, InProgress, Clear}

// Title is the level in words.
func (l Level) Title() string {
	return map[Level]string{AtRisk: "At risk", NeedsLook: "Needs a look", InProgress: "In progress", Clear: "No known risk"}[l]
}

// A Risk says of one account whether anything may be late, by when, and why.
// One with no name has the problems of the queue, the messages and the exports, which may be about any account's orders.
type Risk struct {
	Account
	Level Level
	// By is the next deadline of anything open, or else the account's next cut-off.
	By time.Time
	// Failures has the account's own, and the queue's. Behind is set if scheduled work was missed.
	Failures []Failure
	Behind   bool
	Causes   []Cause
	// Unconfirmed counts parcels, and NotLeft orders.
	Unconfirmed, NotLeft Backlog
	// Book is nil for an account that despatch does not confirm for.
	Book *Book
}

// ReadRisks has one for each account of a status, the most pressing first. The costly readings are the caller's, so that it may keep them.
func ReadRisks(l *ledger.Ledger, cfg *config.Config, s Status, causes []Cause, notLeft map[string]Backlog) ([]Risk, error) {
	books, err := ReadBooks(l, cfg, "")
	if err != nil {
		return nil, err
	}
	parcels, err := l.UnsettledParcels()
	if err != nil {
		return nil, err
	}
	risks := make([]Risk, len(s.Accounts))
	for i, a := range s.Accounts {
		r := Risk{Account: a, NotLeft: notLeft[a.Name], Behind: len(s.Overdue) > 0}
		if at := slices.IndexFunc(books, func(b Book) bool { return b.Account == a.Name }); at >= 0 {
			r.Book = &books[at]
		}
		r.Failures = slices.DeleteFunc(slices.Clone(s.Failures), func(f Failure) bool { return f.Account != "" && f.Account != a.Name })
		for _, p := range parcels {
			if account, _ := order.SplitID(p.OrderID); account == a.Name {
				r.Unconfirmed.add(cmp.Or(p.Deadline, a.CutOff), s.At)
			}
		}
		r.judge(causes, s.At)
		risks[i] = r
	}
	shared := Risk{Account: Account{CutOff: s.CutOff}}
	if shared.judge(causes, s.At); len(shared.Causes) > 0 {
		risks = append(risks, shared)
	}
	slices.SortStableFunc(risks, func(a, b Risk) int {
		return cmp.Or(slices.Index(levels, a.Level)-slices.Index(levels, b.Level), compareDeadlines(a.By, b.By, s.At))
	})
	return risks, nil
}

// leavingTime is how near its deadline an order that has not left is taken to be at risk, and no longer just the day's work.
const leavingTime = 2 * time.Hour

func (r *Risk) judge(causes []Cause, now time.Time) {
	var endangered Backlog
	for _, c := range causes {
		if c.First().Account != r.Name {
			continue
		}
		if r.Causes = append(r.Causes, c); c.PutsOrdersAtRisk() {
			endangered.add(cmp.Or(c.First().Deadline, r.CutOff), now)
		}
	}
	r.By = cmp.Or(earliest(endangered.Next, earliest(r.Unconfirmed.Next, r.NotLeft.Next)), r.CutOff)
	unconfigured := r.Name != "" && r.Kind == ""
	// A problem that is not one order's stays a danger after its deadline, since it may hold up the next day's orders too.
	general := slices.ContainsFunc(r.Causes, func(c Cause) bool { return c.PutsOrdersAtRisk() && c.First().OrderNumber == "" })
	stopped := len(r.Failures) > 0 || r.Behind || unconfigured || general
	switch {
	case stopped, !endangered.Next.IsZero(), !r.NotLeft.Next.IsZero() && r.NotLeft.Next.Sub(now) <= leavingTime:
		r.Level = AtRisk
	case len(r.Causes)+r.Unconfirmed.Overdue+r.NotLeft.Overdue+r.Parcels.Refused > 0:
		r.Level = NeedsLook
	case r.Unconfirmed.Count+r.NotLeft.Count > 0:
		r.Level = InProgress
	default:
		r.Level = Clear
	}
}
