package report

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

const lateRateID = "late-rate"

// WatchLateRate keeps a problem open for each rate that is past half its limit in a window of enough orders.
// It may read a month of orders, so call it after the sending and not before.
func WatchLateRate(l *ledger.Ledger, cfg *config.Config, now time.Time) error {
	all := newCounters(cfg, now, Period{})
	if err := all.count(l, now); err != nil {
		return err
	}
	var past []ledger.Problem
	for i, c := range all {
		detail := c.warning()
		if detail == "" {
			continue
		}
		if len(all) > 1 {
			detail = "at " + c.Name() + " " + detail
		}
		id := lateRateID
		if !c.home {
			id += "-" + strings.ToLower(c.Country)
		}
		if i > 0 {
			id = order.ID(c.Account, id)
		}
		past = append(past, ledger.Problem{ID: id, Account: c.Account, Kind: ledger.LateRate, Detail: detail})
	}
	return errors.Join(l.Raise(now, past...), resolveOthers(l, now, past))
}

// warning is empty if no window is past the line.
func (r Rate) warning() string {
	var past []string
	for _, w := range r.Windows {
		// A window has enough orders once a single late one would not take it past the line.
		if r.Limit.Near(w.Tally) && !r.Limit.Near(Tally{Rate: 1 / float64(w.Orders)}) {
			past = append(past, fmt.Sprintf("%s over %d days (%d of %s: %d left late, %d confirmed late, %d unconfirmed)",
				w.Percent(), w.Days, w.Late, plain.Count(w.Orders, "order"), w.LeftLate, w.ConfirmedLate, w.Unconfirmed))
		}
	}
	if len(past) == 0 {
		return ""
	}
	return fmt.Sprintf("we estimate %s; %s's limit is %s", strings.Join(past, " and "), r.Company, r.Limit)
}

// resolveOthers also closes the problem of an account, a marketplace or a limit that is no longer configured.
func resolveOthers(l *ledger.Ledger, now time.Time, past []ledger.Problem) error {
	ids, err := l.DismissedProblems(ledger.LateRate)
	if err != nil {
		return err
	}
	open, err := l.OpenProblemsOf(ledger.LateRate, math.MaxInt32)
	if err != nil {
		return err
	}
	for _, p := range open {
		ids = append(ids, p.ID)
	}
	return l.Resolve(now, slices.DeleteFunc(ids, func(id string) bool {
		return slices.ContainsFunc(past, func(p ledger.Problem) bool { return p.ID == id })
	})...)
}
