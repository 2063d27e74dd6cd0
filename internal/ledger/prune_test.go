package ledger

import (
	"slices"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/feed"
)

func TestPruneTakesSettledHistoryAndNothingElse(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.fill()
		before := s.everyRow()
		expect(t, "orders pruned while all is recent", must(s.Prune(noon.AddDate(0, 0, -1))), 0)
		expect(t, "rows", s.everyRow(), before)

		var kept, gone []string
		want := s.contents()
		for _, o := range want.Orders {
			if o.Order.Settled() && o.Order.Trouble == "" {
				gone = append(gone, o.Order.Number)
			} else {
				kept = append(kept, o.Order.Number)
			}
		}
		expect(t, "orders pruned", must(s.Prune(evening.AddDate(2, 0, 0))), len(gone))

		after, got := s.everyRow(), s.contents()
		for _, name := range []string{"parcel", "marketplace_order", "event"} {
			expect(t, name, after[name], slices.DeleteFunc(before[name], func(row string) bool {
				number, _, _ := strings.Cut(row, "|")
				return !slices.Contains(kept, number)
			}))
		}
		want.Open.Alerts = nil // An alert that old is of no use, delivered or not.
		expect(t, "open work", got.Open, want.Open)
		for name, rows := range map[string]int{"problem": len(got.Open.Problems), "unreadable": len(got.Open.Messages), "attempt": len(got.Open.Attempts),
			"request": len(got.Open.Requests), "alert": len(got.Open.Alerts), "pass": 0} {
			expect(t, "rows left of "+name, len(after[name]), rows)
		}
	})
}

func TestPruneKeepsAnOldOrderWholeIfAnyOfItIsUnsettledOrRecent(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.play(first, append(splitOrder[:3:3], send, accept("A1"))...)
		s.play(second, boxA.leaves, send)
		s.play(third, boxA.leaves, read(feed.Shipped, "Z1"))
		s.now = evening.AddDate(2, 0, 0)
		s.play(second, accept("A1"))
		s.play(third, dismiss)
		before := s.everyRow()
		expect(t, "orders pruned", must(s.Prune(evening.AddDate(1, 0, 0))), 0)
		after := s.everyRow()
		before[hourRevisions.name] = after[hourRevisions.name] // They go with the tallies of their days.
		expect(t, "rows", after, before)
	})
}
