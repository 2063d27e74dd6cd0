package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market/amazon"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// checkDeadlines compares each of the account's cut-offs with the deadlines of real orders.
// One page of orders is only a sample, so a difference is never more than a warning.
func (a account) checkDeadlines(n *notes, orders []feed.Order) {
	before, cutOffs := len(n.found), a.calendar.CutOffs()
	for i, c := range cutOffs {
		// How many deadlines fall at each time of day. 23:59:59 stands for 24:00.
		counts := map[string]int{}
		for _, o := range orders {
			if !o.Deadline.IsZero() && (o.Marketplace == c.Marketplace || len(cutOffs) == 1) {
				counts[endOfDayClock(o.Deadline.Add(time.Minute-time.Nanosecond).Truncate(time.Minute).In(c.Zone))]++
			}
		}
		if len(counts) > 0 {
			a.compareDeadlines(n, c, counts, i == 0)
		}
	}
	if len(n.found) == before {
		n.ok("no unshipped order of the last day shows a deadline to compare with the cut-off")
	}
}

func (a account) compareDeadlines(n *notes, c schedule.CutOff, counts map[string]int, isHome bool) {
	total := 0
	for _, count := range counts {
		total += count
	}
	usual := slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(x, y string) int { return counts[x] - counts[y] })
	own := endOfDayClock(a.calendar.OfMarketplace(c.Marketplace).CutOff(time.Now()).In(c.Zone))
	sample := plain.Count(total, "unshipped order")
	if c.Marketplace != "" {
		sample += " at " + countryOf(c.Marketplace)
	}
	switch {
	case 2*counts[own] >= total:
		n.ok("the cut-off of %s %s time is the deadline of %d of %s", own, c.Zone, counts[own], sample)
	case 2*counts[usual] < total:
		n.add(Warning, fmt.Sprintf("the deadlines of %s fall at many times of day, and not at the cut-off of %s %s time", sample, own, c.Zone),
			"put reconciliations in schedule.reconcile through the working day, so that a lost message is found before its own deadline")
	default:
		fix := fmt.Sprintf("put a reconciliation in schedule.reconcile about an hour before %s %s time", usual, c.Zone)
		if isHome {
			fix = fmt.Sprintf("set %s to %q, or mend %s", a.Key("cut_off"), usual, a.Key("timezone"))
		}
		n.add(Warning, fmt.Sprintf("%s %s time is the deadline of %d of %s, but the cut-off is %s, so reconciliations are planned for the wrong hour",
			usual, c.Zone, counts[usual], sample, own), fix)
	}
}

// countryOf gives an Amazon marketplace's id back if its country is not known.
func countryOf(marketplaceID string) string {
	m, _ := amazon.FindMarketplace(marketplaceID)
	return cmp.Or(m.Country, marketplaceID)
}
