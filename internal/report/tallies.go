package report

import (
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
)

// RefreshTallies counts again the days of the late rate that have ended or changed, so that its next reader need not.
func RefreshTallies(l *ledger.Ledger, cfg *config.Config, now time.Time) error {
	_, err := endedTallies(l, now, newCounters(cfg, now, Period{}).edges())
	return err
}

// endedTallies has a tally for each span between two edges that has ended, in order. It counts only those that the ledger lacks.
func endedTallies(l *ledger.Ledger, now time.Time, edges []time.Time) (all []*ledger.Tally, err error) {
	if len(edges) == 0 {
		return nil, nil
	}
	kept, err := l.Tallies(edges[0], now)
	if err != nil {
		return nil, err
	}
	var counted []*ledger.Tally
	for i := 1; i < len(edges) && !edges[i].After(now); i++ {
		if at := slices.IndexFunc(kept, func(t ledger.Tally) bool { return t.From.Equal(edges[i-1]) && t.To.Equal(edges[i]) }); at >= 0 {
			all = append(all, &kept[at])
			continue
		}
		t, err := countSpan(l, now, edges[i-1], edges[i])
		if err != nil {
			return nil, err
		}
		all, counted = append(all, t), append(counted, t)
	}
	_ = l.SaveTallies(counted) // A ledger that can only be read still has a late rate.
	return all, nil
}

func countSpan(l *ledger.Ledger, now, from, to time.Time) (*ledger.Tally, error) {
	t, err := l.NewTally(from, to)
	if err == nil {
		t.Due, err = countVerdicts(l, now, from, to)
	}
	if err == nil {
		t.NoDeadline, err = l.CountWithoutDeadline(from, to)
	}
	return t, err
}

// countVerdicts counts the orders in the late rate that were due in [from, to), which must be a day at most.
func countVerdicts(l *ledger.Ledger, now, from, to time.Time) (all []ledger.VerdictCount, err error) {
	due, err := l.OrdersDue(from, to)
	if err != nil {
		return nil, err
	}
	counts := map[ledger.VerdictCount]int{}
	for _, row := range due.OnTime {
		counts[ledger.VerdictCount{Account: row.Account, Marketplace: row.Marketplace, Warehouse: row.Warehouse, Verdict: string(OnTime)}] += row.Orders
	}
	err = l.ViewKnown(now, due.Others, func(o ledger.Known) error {
		if v, warehouse := judge(o, now); isDueIn(o, from, to) && (v == OnTime || v.Late()) {
			counts[ledger.VerdictCount{Account: o.Account, Marketplace: o.Seen.Marketplace, Warehouse: warehouse, Verdict: string(v)}]++
		}
		return nil
	})
	for row, n := range counts {
		row.Orders = n
		all = append(all, row)
	}
	return all, err
}

// isDueIn keeps an order to one span, though its own reading and its copy in the book may have different deadlines.
func isDueIn(o ledger.Known, from, to time.Time) bool {
	return !o.Seen.Deadline.Before(from) && o.Seen.Deadline.Before(to)
}
