package report_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/report"
	rt "github.com/despatchfeed/despatch/test/reporttest"
)

const noon, evening, nextMorning = 12 * time.Hour, 18 * time.Hour, 33 * time.Hour

func TestWindowsAreWholeDaysAcrossAClockChange(t *testing.T) {
	onBoth(t, func(t *testing.T, s *rt.Shop) {
		s.Due(s.At("2026-09-30 12:00"), 7, "Leeds", noon, 0) // 31 days back
		s.Due(s.At("2026-10-01 12:00"), 2, "Leeds", noon, nextMorning)
		s.Due(s.At("2026-10-20 12:00"), 30, "Leeds", noon, evening) // 11 days back
		s.Due(s.At("2026-10-21 12:00"), 10, "Derby", noon, evening)
		s.Due(s.At("2026-10-25 12:00"), 1, "Derby", nextMorning, nextMorning) // a day of 25 hours
		s.Due(s.At("2026-10-30 12:00"), 9, "", noon, evening)
		s.Due(s.At("2026-10-31 12:00"), 5, "Leeds", noon, 0) // not due yet

		r, err := report.ReadLateRate(s.Ledger, s.Config, s.At("2026-10-31 20:00"), "")
		s.Must(err)
		unnamed := report.Warehouse{Tally: report.Tally{Orders: 9}}
		derby := report.Warehouse{Name: "Derby", Tally: report.Tally{Orders: 11, Late: 1, LeftLate: 1, Rate: 1. / 11}}
		leeds := report.Warehouse{Name: "Leeds", Tally: report.Tally{Orders: 32, Late: 2, ConfirmedLate: 2, Rate: 2. / 32}}
		same(t, "windows", r.Windows, []report.Window{
			{Days: 10, From: "2026-10-21", Tally: report.Tally{Orders: 20, Late: 1, LeftLate: 1, Rate: .05}, Warehouses: []report.Warehouse{unnamed, derby}},
			{Days: 30, From: "2026-10-01", Tally: report.Tally{Orders: 52, Late: 3, LeftLate: 1, ConfirmedLate: 2, Rate: 3. / 52},
				Warehouses: []report.Warehouse{unnamed, derby, leeds}},
		})
		same(t, "days", len(r.Days), 30)
		same(t, "the long day", r.Days[24].Date+" "+r.Days[24].Percent(), "2026-10-25 100.00%")
	})
}

func TestWarehouseNamesThatDifferInLetterCaseAreOneRowUnderTheCommonest(t *testing.T) {
	onBoth(t, func(t *testing.T, s *rt.Shop) {
		earlier, recent := s.At("2026-11-02 00:00"), s.At("2026-11-20 00:00")
		s.Due(earlier, 3, "Leeds", noon, evening)
		s.Due(recent, 2, "LEEDS", noon, evening)
		s.Due(recent, 1, "leeds", noon, nextMorning)
		s.Due(recent, 1, "ŁÓDŹ", noon, evening)
		s.Due(recent, 2, "Łódź", noon, nextMorning)
		s.Due(recent, 1, "Gießen", noon, evening) // A tie goes to the first in byte order.
		s.Due(recent, 1, "GIESSEN", noon, evening)
		s.Orders(1, // PostgreSQL's collations may sort these two either way.
			rt.Leaves(recent.Add(noon), feed.Parcel{TrackingNumber: "A", Warehouse: "derby"}),
			rt.Leaves(recent.Add(noon), feed.Parcel{TrackingNumber: "B", Warehouse: "DERBY"}),
			rt.Read(recent.Add(noon), feed.Order{Status: feed.Unshipped, Deadline: recent.Add(23 * time.Hour)}),
			rt.Accepted(recent.Add(evening), "A"))

		r, err := report.ReadLateRate(s.Ledger, s.Config, s.At("2026-11-25 12:00"), "")
		s.Must(err)
		for i, leeds := range []string{"Leeds 1/3", "Leeds 1/6"} {
			var rows []string
			for _, w := range r.Windows[i].Warehouses {
				rows = append(rows, fmt.Sprintf("%s %d/%d", w.Name, w.Late, w.Orders))
			}
			same(t, "warehouses", rows, []string{"derby 0/1", "GIESSEN 0/2", leeds, "Łódź 2/3"})
		}
	})
}

func TestTodayJoinsTheWindowAtItsCutOff(t *testing.T) {
	s := rt.Open(t, databases["SQLite"](t))
	s.Configure(`{reconcile: {cut_off: "16:00"}, schedule: {reconcile: ["0 15 * * *"]}}`)
	s.Due(s.At("2026-11-01 12:00"), 1, "", noon, noon)
	s.Due(s.At("2026-11-11 12:00"), 3, "", noon, noon)
	for clock, want := range map[string]int{"2026-11-11 15:59": 1, "2026-11-11 16:00": 3} {
		r, err := report.ReadLateRate(s.Ledger, s.Config, s.At(clock), "")
		s.Must(err)
		same(t, clock, []int{r.Windows[0].Orders, len(r.Days)}, []int{want, 30})
	}
}

func TestParcelsWithNoDeadlineAreCountedBesideTheRate(t *testing.T) {
	onBoth(t, func(t *testing.T, s *rt.Shop) {
		day := s.At("2026-11-10 00:00")
		left := rt.Leaves(day.Add(noon), feed.Parcel{TrackingNumber: "A"})
		s.Orders(4, left, rt.Accepted(day.Add(evening), "A"))
		s.Orders(2, left, rt.Accepted(day.Add(nextMorning), "A"))
		s.Orders(1, left, rt.Read(day.Add(noon), feed.Order{Status: feed.Unshipped}))
		s.Orders(1, left, rt.Read(day.Add(noon), feed.Order{Status: feed.NotFound}))
		s.Due(day, 3, "", noon, evening)

		r, err := report.ReadLateRate(s.Ledger, s.Config, s.At("2026-11-25 12:00"), "")
		s.Must(err)
		w := r.Longest()
		same(t, "orders, left out, slow", []int{w.Orders, w.NoDeadline, w.NoDeadlineSlow}, []int{3, 7, 3})
		if !strings.Contains(w.Caveat(), "7 parcels") || r.Windows[0].Caveat() != "" {
			t.Errorf("caveats: %q and %q", r.Windows[0].Caveat(), w.Caveat())
		}
	})
}

func TestARateJustUnderTheLimitIsNotShownAsTheLimit(t *testing.T) {
	under, at := report.Tally{Orders: 25_001, Late: 1000, Rate: 1000. / 25_001}, report.Tally{Orders: 25, Late: 1, Rate: 1. / 25}
	same(t, "under", under.Percent()+" "+report.AmazonLimit.Standing(under), "3.99% past 2%, under the 4% limit")
	same(t, "at", at.Percent()+" "+report.AmazonLimit.Standing(at), "4.00% not under the 4% limit")
}

func TestTheLateRateProblemFollowsTheRate(t *testing.T) {
	onBoth(t, func(t *testing.T, s *rt.Shop) {
		day, now := s.At("2026-11-10 12:00"), s.At("2026-11-12 12:00")
		watch := func(when string, want string) {
			t.Helper()
			s.Must(report.WatchLateRate(s.Ledger, s.Config, now))
			open, err := s.Ledger.OpenProblems()
			s.Must(err)
			if (len(open) == 0) != (want == "") || len(open) > 0 && (open[0].ID != "late-rate" || !strings.Contains(open[0].Detail, want)) {
				t.Errorf("%s: want %q, got %+v", when, want, open)
			}
		}
		watch("a new ledger", "")
		s.Due(day, 2, "", noon, nextMorning)
		s.Due(day, 47, "", noon, evening)
		watch("49 orders", "")
		s.Due(day, 1, "", noon, evening)
		watch("2 of 50", "4.00% over 10 days (2 of 50 orders")
		now = now.AddDate(0, 0, 15)
		watch("in the longer window alone", "we estimate 4.00% over 30 days")
		s.Due(day, 50, "", noon, evening)
		watch("exactly 2%", "")
	})
}
