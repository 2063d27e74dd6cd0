package job

import (
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// A source ends the id of an incomplete day's problem. Each has its own, so that a person who has
// heard of a missing export, or has dismissed it, still hears of an outage.
type source string

const (
	fromMarketplace source = ""
	fromQueue       source = "-queue"
	fromWarehouse   source = "-warehouse"
	// tooEarly stands for them all before the day's first slot, when a failure says nothing about the night.
	tooEarly source = "-early"

	incompletePrefix = "incomplete-"
)

func (r *reconciliation) incompleteID(s source) string {
	return incompletePrefix + r.date() + string(s)
}

func (r *reconciliation) hasAsked(s source) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, asked := r.gaps[s]
	return asked
}

// sourceGaps is what the queue and the warehouse could not give.
func (r *reconciliation) sourceGaps() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Concat(r.gaps[fromQueue], r.gaps[fromWarehouse])
}

// noteGaps records what a source could not give, and at once opens or closes its problem.
func (r *reconciliation) noteGaps(s source, gaps []string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.gaps[s] = gaps
	first := r.job.Config.Calendar.Next(schedule.Reconcile, r.night.Day)
	if first.Before(r.night.Until) && r.pass.started.Add(r.job.MinTimeBeforeReconcile()).Before(first) {
		if gaps = slices.Concat(r.gaps[fromQueue], r.gaps[fromWarehouse], r.gaps[fromMarketplace]); len(gaps) == 0 && s != fromMarketplace {
			return nil // The sources that are still to be asked may fail as they did before.
		}
		s = tooEarly
	} else if err := r.job.Ledger.Resolve(time.Now(), r.incompleteID(tooEarly)); err != nil {
		return err
	}
	if len(gaps) == 0 {
		return r.job.Ledger.Resolve(time.Now(), r.incompleteID(s))
	}
	return r.job.Ledger.Raise(time.Now(), ledger.Problem{ID: r.incompleteID(s), Kind: ledger.Incomplete, Deadline: r.night.CutOff,
		Detail: "the reconciliation of " + r.date() + " is incomplete: " + strings.Join(gaps, "; ")})
}

// unreadDays lists the earlier days whose warehouse records are still a problem, by the problem's id.
func (r *reconciliation) unreadDays() (map[string]time.Time, error) {
	open, err := r.job.Ledger.OpenProblems()
	days, calendar := map[string]time.Time{}, r.job.Config.Calendar
	for _, p := range open {
		// Noon, because some zones have no midnight on the day that their clocks change.
		noon, err := time.ParseInLocation(incompletePrefix+time.DateOnly+string(fromWarehouse)+" 15", p.ID+" 12", calendar.Zone())
		if err == nil && noon.Before(r.night.Day) {
			days[p.ID] = calendar.Day(noon)
		}
	}
	return days, err
}

// resolveEarlier closes the problems of earlier tries and days, since what they missed was among the unshipped orders just searched.
// An export that was never read stays a problem: only it can say that such an order has left.
func (r *reconciliation) resolveEarlier() error {
	open, err := r.job.Ledger.OpenProblems()
	if err != nil {
		return err
	}
	ids := []string{r.incompleteID(fromQueue)}
	for _, p := range open {
		if p.Kind == ledger.Incomplete && p.ID < r.incompleteID(fromMarketplace) && !strings.HasSuffix(p.ID, string(fromWarehouse)) {
			ids = append(ids, p.ID)
		}
	}
	return r.job.Ledger.Resolve(time.Now(), ids...)
}
