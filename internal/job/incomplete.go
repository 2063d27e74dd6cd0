package job

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// A source is an account, or one of the things that all accounts share. Each has its own problem for an incomplete day,
// so that a person who has heard of a missing export, or has dismissed it, still hears of an outage.
type source struct{ account, suffix string }

var (
	fromQueue     = source{suffix: "-queue"}
	fromWarehouse = source{suffix: "-warehouse"}
	// tooEarly stands for them all before the day's first slot, when a failure says nothing about the night.
	tooEarly = source{suffix: "-early"}
)

func fromAccount(name string) source { return source{account: name} }

const incompletePrefix = "incomplete-"

func (r *reconciliation) incompleteID(s source) string {
	return order.ID(s.account, incompletePrefix+r.date()+s.suffix)
}

func (r *reconciliation) hasAsked(s source) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, asked := r.gaps[s]
	return asked
}

func (r *reconciliation) gapsOf(s source) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.gaps[s]
}

// sourceGaps is what the queue and the warehouse could not give.
func (r *reconciliation) sourceGaps() []string {
	return slices.Concat(r.gapsOf(fromQueue), r.gapsOf(fromWarehouse))
}

// noteGaps records what a source could not give, and at once opens or closes its problem.
func (r *reconciliation) noteGaps(s source, gaps []string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.gaps[s] = gaps
	first := r.job.Config.Calendar.Next(schedule.Reconcile, r.job.Config.Calendar.NightStart(r.night.Day))
	if first.Before(r.night.Until) && r.pass.started.Add(r.job.MinTimeBeforeReconcile()).Before(first) {
		gaps = slices.Concat(r.gaps[fromQueue], r.gaps[fromWarehouse])
		for _, lane := range r.pass.lanes {
			gaps = append(gaps, r.gaps[fromAccount(lane.Account())]...)
		}
		if len(gaps) == 0 && s.account != r.pass.lanes[len(r.pass.lanes)-1].Account() {
			return nil // The sources that are still to be asked may fail as they did before.
		}
		s = tooEarly
	} else if err := r.job.Ledger.Resolve(time.Now(), r.incompleteID(tooEarly)); err != nil {
		return err
	}
	if len(gaps) == 0 {
		return r.job.Ledger.Resolve(time.Now(), r.incompleteID(s))
	}
	return r.job.Ledger.Raise(time.Now(), ledger.Problem{ID: r.incompleteID(s), Account: s.account, Kind: ledger.Incomplete, Deadline: r.cutOff(s.account),
		Detail: "the reconciliation of " + r.date() + " is incomplete: " + strings.Join(gaps, "; ")})
}

// unreadDays lists the earlier days whose warehouse records are still a problem, by the problem's id.
func (r *reconciliation) unreadDays() (map[string]time.Time, error) {
	open, err := r.job.Ledger.OpenProblems()
	days := map[string]time.Time{}
	for _, p := range open {
		date, isExport := strings.CutSuffix(strings.TrimPrefix(p.ID, incompletePrefix), fromWarehouse.suffix)
		if day, err := r.job.Config.Calendar.ParseDay(date); err == nil && isExport && day.Before(r.night.Day) {
			days[p.ID] = day
		}
	}
	return days, err
}

// resolveEarlier closes the problems of earlier tries and days, since what they missed was among the unshipped orders just searched.
// An export that was never read stays a problem: only it can say that such an order has left. So does what an account that is still incomplete may have missed.
func (r *reconciliation) resolveEarlier(incomplete map[string]bool) error {
	open, err := r.job.Ledger.OpenProblems()
	if err != nil {
		return err
	}
	var ids []string
	if incomplete[""] = slices.Contains(slices.Collect(maps.Values(incomplete)), true); !incomplete[""] {
		ids = append(ids, r.incompleteID(fromQueue))
	}
	for _, p := range open {
		_, name := order.SplitID(p.ID)
		if p.Kind == ledger.Incomplete && !incomplete[p.Account] && name < incompletePrefix+r.date() && !strings.HasSuffix(name, fromWarehouse.suffix) {
			ids = append(ids, p.ID)
		}
	}
	return r.job.Ledger.Resolve(time.Now(), ids...)
}
