package report_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/report"
	rt "github.com/despatchfeed/despatch/test/reporttest"
)

func monthOf(s *rt.Shop, now time.Time) report.Window {
	rate, err := report.ReadLateRate(s.Ledger, s.Config, now, "")
	s.Must(err)
	return rate.Longest()
}

func TestAnOrderThatOnlyTheBookKnowsIsJudgedOnEvidenceAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, s *rt.Shop) {
		before, deadline, after, now := s.At("2026-11-08 12:00"), s.At("2026-11-08 23:59"), s.At("2026-11-09 12:00"), s.At("2026-11-10 12:00")
		type reading struct {
			at   time.Time
			seen feed.Order
		}
		open := func(at time.Time) reading { return reading{at, feed.Order{Status: feed.Unshipped}} }
		changed := func(at time.Time) reading { return reading{at, feed.Order{Status: feed.Shipped, Updated: at}} }
		shipped := func(at time.Time) reading {
			return reading{now, feed.Order{Status: feed.Shipped, Updated: now, Packages: []feed.Package{{Created: at}}}}
		}
		for i, c := range []struct {
			want     report.Verdict
			readings []reading
			reported time.Time
		}{
			{want: report.OnTime, readings: []reading{shipped(before)}},
			{want: report.OnTime, readings: []reading{changed(before), changed(now)}},
			{want: report.OnTime, readings: []reading{open(before)}, reported: before.Add(time.Hour)},
			{want: report.LeftLate, readings: []reading{shipped(after)}},
			{want: report.LeftLate, readings: []reading{open(after), changed(now)}},
			{want: report.Unconfirmed, readings: []reading{open(after)}},
			{want: report.NotKnown, readings: []reading{open(before)}},
			{want: report.NotKnown, readings: []reading{open(before), changed(now)}},
			{want: report.NotKnown, readings: []reading{open(before)}, reported: after},
			{want: report.NotCounted, readings: []reading{open(after), {now, feed.Order{Status: feed.Cancelled}}}},
		} {
			var id string
			for _, r := range c.readings {
				r.seen.Number, r.seen.Deadline = id, deadline
				id = s.Booked(r.at, r.seen)
			}
			if !c.reported.IsZero() {
				monthOf(s, now)
				s.Must(s.Ledger.SaveReported(now, "amazon", []feed.Order{{Number: id, Status: feed.Shipped, Updated: c.reported}}))
			}
			found, err := report.FindOrders(s.Ledger, s.Config, now, id, "")
			if err != nil || len(found) != 1 || found[0].Verdict != c.want {
				t.Errorf("case %d: want %s; got %+v, %v", i, c.want, found, err)
			}
		}
		same(t, "the rate", monthOf(s, now).Tally, report.Tally{Orders: 6, Late: 3, LeftLate: 2, Unconfirmed: 1, Rate: 0.5})
	})
}

func TestADayIsCountedAgainWheneverOneOfItsOrdersChanges(t *testing.T) {
	onBoth(t, func(t *testing.T, s *rt.Shop) {
		day, now := s.At("2026-11-02 12:00"), s.At("2026-11-10 12:00")
		want := func(what string, orders, late, noDeadline int) {
			t.Helper()
			w := monthOf(s, now)
			same(t, what, [3]int{w.Orders, w.Late, w.NoDeadline}, [3]int{orders, late, noDeadline})
		}
		want("at first", 0, 0, 0)
		ids := s.Due(day, 3, "Leeds", time.Hour, 0)
		want("with three unconfirmed", 3, 3, 0)
		s.Numbered(ids[:2], rt.Accepted(day, rt.Tracking))
		want("with two accepted in time", 3, 1, 0)
		s.Booked(day, feed.Order{Number: ids[0], Status: feed.Unshipped, Deadline: s.At("2026-11-02 23:59")})
		s.Booked(day, feed.Order{Number: ids[1], Status: feed.Unshipped, Deadline: s.At("2026-11-04 23:59")})
		want("with copies in the book, one of them with a new deadline", 3, 1, 0)
		s.Booked(now, feed.Order{Number: ids[1], Status: feed.Unshipped, Deadline: now.AddDate(0, 0, 1)})
		want("with that deadline put off again", 2, 1, 0)
		s.Numbered(ids[2:], rt.Read(now, feed.Order{Status: feed.Unshipped, Deadline: now.AddDate(0, 0, 1)}))
		want("with the late one's put off by its own reading", 1, 0, 0)

		undated := s.Orders(2, rt.Leaves(day.AddDate(0, 0, -5), feed.Parcel{TrackingNumber: "A"}), rt.Accepted(day, "A"))
		want("with two that were never read", 1, 0, 2)
		s.Booked(now, feed.Order{Number: undated[0], Status: feed.Shipped, Deadline: day.AddDate(0, 0, 1)})
		want("with the book dating one", 2, 0, 1)
		s.Numbered(undated[1:], rt.Read(now, feed.Order{Status: feed.Shipped, Deadline: day.AddDate(0, 0, -1)}))
		want("with the other read", 3, 1, 0)
	})
}

func TestADayThatHasNotChangedIsNotReadAgainAndAChangeWhileCountingIsNotLost(t *testing.T) {
	path := databases["SQLite"](t)
	s := rt.Open(t, path)
	day, now := s.At("2026-11-02 00:00"), s.At("2026-11-10 12:00")
	empty, err := s.Ledger.NewTally(day, day.AddDate(0, 0, 1))
	s.Must(err)
	s.Due(day, 3, "Leeds", time.Hour, 2*time.Hour)
	s.Must(s.Ledger.SaveTallies([]*ledger.Tally{empty}))
	s.Must(report.RefreshTallies(s.Ledger, s.Config, now))

	db, err := sql.Open("sqlite", path)
	s.Must(err)
	defer db.Close()
	_, err = db.Exec(`DELETE FROM marketplace_order`)
	s.Must(err)
	same(t, "orders", monthOf(s, now).Orders, 3)
}
