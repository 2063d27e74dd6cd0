package report_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
	rt "github.com/despatchfeed/despatch/test/reporttest"
)

func TestEachAccountSaysWhetherAnythingIsAtRiskAndByWhen(t *testing.T) {
	withAccounts(t, func(t *testing.T, s *rt.Shop) {
		now := s.At("2026-11-10 15:00")
		left := rt.Leaves(now, feed.Parcel{TrackingNumber: "A"})
		due := func(clock string) rt.Step {
			return rt.Read(now, feed.Order{Status: feed.Unshipped, Deadline: s.At("2026-11-" + clock)})
		}
		s.Orders(2, left, due("10 20:00"), rt.Refused(now, "A", "no"))
		s.Orders(1, left, due("09 20:00"), rt.Refused(now, "A", "no"))
		s.Of("bq", "").Booked(now, mugsAndJug(s.At("2026-11-10 16:00")))
		s.Of("ebay", "").Booked(now, mugsAndJug(s.At("2026-11-11 00:00")))
		s.Of("ebay", "").Orders(1, left, due("10 22:00"))
		s.Of("decathlon", "").Orders(1, left, due("09 20:00"), rt.Refused(now, "A", "no"))
		s.Must(s.Ledger.Raise(now, ledger.Problem{ID: "row-1", Kind: ledger.BadRecord}))

		status, err := report.ReadStatus(s.Ledger, s.Config, now, 0)
		s.Must(err)
		causes, err := report.ReadCauses(s.Ledger, s.Config, now)
		s.Must(err)
		notLeft, err := report.ReadNotLeft(s.Ledger, s.Config, now)
		s.Must(err)
		risks, err := report.ReadRisks(s.Ledger, s.Config, status, causes, notLeft)
		s.Must(err)
		var got []string
		for _, r := range risks {
			got = append(got, fmt.Sprintf("%s: %s by %s; %d unconfirmed, %d overdue, %d not left", r.Name, r.Level, plain.DeadlineClock(r.By), r.Unconfirmed.Count, r.Unconfirmed.Overdue, r.NotLeft.Count))
		}
		same(t, "the accounts", got, []string{
			"bq: at_risk by 15:59; 0 unconfirmed, 0 overdue, 1 not left",
			": at_risk by 15:59; 0 unconfirmed, 0 overdue, 0 not left",
			"amazon: at_risk by 19:59; 3 unconfirmed, 1 overdue, 0 not left",
			"decathlon: needs_look by 23:59; 1 unconfirmed, 1 overdue, 0 not left",
			"ebay: in_progress by 21:59; 1 unconfirmed, 0 overdue, 1 not left",
			"amazon-us: clear by 07:59; 0 unconfirmed, 0 overdue, 0 not left",
			"shop: clear by –; 0 unconfirmed, 0 overdue, 0 not left",
		})
	})
}

func TestASearchThatRunsOutOfTimeSaysHowFarItCame(t *testing.T) {
	onBoth(t, func(t *testing.T, s *rt.Shop) {
		s.Due(s.At("2026-11-01 12:00"), 2, "", noon, evening)
		s.Due(s.At("2026-11-05 12:00"), 1, "", noon, evening)
		found := 0
		err := report.ListOrders(s.Ledger, s.Config, s.At("2026-11-10 12:00"), report.Filter{StopAt: time.Unix(1, 0)}, func(report.Listed) error { found++; return nil })
		same(t, "the search", fmt.Sprint(found, " ", err), "2 the search stopped at Thu 5 Nov 23:59")
	})
}
