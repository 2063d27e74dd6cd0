package report_test

import (
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/report"
	rt "github.com/despatchfeed/despatch/test/reporttest"
)

// The rate sifts most orders in SQL and the history judges in Go, so each case is put to both.
func TestTheRateAndTheHistoryJudgeEachOrderAlike(t *testing.T) {
	onBoth(t, func(t *testing.T, s *rt.Shop) {
		noon, evening, morning, now := s.At("2026-11-10 12:00"), s.At("2026-11-10 18:00"), s.At("2026-11-11 09:00"), s.At("2026-11-11 15:00")
		deadline := s.At("2026-11-11 00:00").Add(-time.Second)
		read := func(at time.Time, status feed.OrderStatus, shown ...feed.Package) rt.Step {
			return rt.Read(at, feed.Order{Status: status, Deadline: deadline, Packages: shown,
				Items: []feed.OrderItem{{ID: "1", Ordered: 1, Remaining: 1}, {ID: "2", Ordered: 1, Remaining: 1}}})
		}
		leaves := func(at time.Time, number string, items ...feed.Item) rt.Step {
			return rt.Leaves(at, feed.Parcel{TrackingNumber: number, Items: items})
		}
		left, unshipped := leaves(noon, "A"), read(noon, feed.Unshipped)
		firstHalf, corrected := leaves(noon, "A", feed.Item{ID: "1"}), rt.Leaves(morning, feed.Parcel{TrackingNumber: "C", Replaces: "A"})
		flagged := func(status feed.OrderStatus) rt.Step {
			return rt.Step{At: evening, Do: func(o *order.Order) {
				read(evening, status).Do(o)
				o.Flag(order.NotDespatched, "nothing says that it left")
			}}
		}

		var want report.Tally
		for _, c := range []struct {
			name  string
			want  report.Verdict
			steps []rt.Step
		}{
			{"confirmed that evening", report.OnTime, []rt.Step{left, unshipped, rt.Accepted(evening, "A")}},
			{"confirmed at the very deadline", report.OnTime, []rt.Step{left, unshipped, rt.Accepted(deadline, "A")}},
			{"confirmed just after it", report.ConfirmedLate, []rt.Step{left, unshipped, rt.Accepted(deadline.Add(time.Millisecond), "A")}},
			{"left the next day", report.LeftLate, []rt.Step{leaves(morning, "A"), read(morning, feed.Unshipped), rt.Accepted(morning, "A")}},
			{"left the next day, still owed", report.LeftLate, []rt.Step{leaves(morning, "A"), read(morning, feed.Unshipped)}},
			{"still owed", report.Unconfirmed, []rt.Step{left, unshipped}},
			{"refused", report.Unconfirmed, []rt.Step{left, unshipped, rt.Refused(evening, "A", "no")}},
			{"dismissed", report.Unconfirmed, []rt.Step{left, unshipped, {At: evening, Do: (*order.Order).Dismiss}}},
			{"never left", report.Unconfirmed, []rt.Step{flagged(feed.Unshipped)}},
			{"no record, and shipped by someone the next day", report.LeftLate, []rt.Step{flagged(feed.Unshipped), read(morning, feed.Shipped)}},
			{"with an extra box the next day", report.OnTime, []rt.Step{left, unshipped, rt.Accepted(evening, "A"), leaves(morning, "B")}},
			{"on time, and corrected the next day", report.OnTime, []rt.Step{left, unshipped, rt.Accepted(evening, "A"), corrected, rt.Accepted(morning, "C")}},
			{"confirmed only by its correction", report.ConfirmedLate, []rt.Step{left, unshipped, corrected, rt.Accepted(morning, "C")}},
			{"split, one half late", report.LeftLate,
				[]rt.Step{firstHalf, unshipped, rt.Accepted(evening, "A"), leaves(morning, "B", feed.Item{ID: "2"}), rt.Accepted(morning, "B")}},
			{"split, on time, one half corrected", report.OnTime, []rt.Step{firstHalf, leaves(noon, "B", feed.Item{ID: "2"}), unshipped,
				rt.Accepted(evening, "A"), rt.Accepted(evening, "B"), corrected, rt.Accepted(morning, "C")}},
			{"split, one half never left", report.Unconfirmed, []rt.Step{firstHalf, unshipped, rt.Accepted(evening, "A"), flagged(feed.PartiallyShipped)}},
			{"shipped in time by someone else", report.OnTime, []rt.Step{left, read(morning, feed.Shipped, feed.Package{TrackingNumber: "Z", Created: evening})}},
			{"accepted, and then read as unshipped", report.Unconfirmed, []rt.Step{left, unshipped, rt.Accepted(evening, "A"), read(morning, feed.Unshipped)}},
			{"cancelled", report.NotCounted, []rt.Step{left, read(evening, feed.Cancelled)}},
			{"fulfilled by Amazon", report.NotCounted, []rt.Step{left, rt.Read(noon, feed.Order{Status: feed.Shipped, Deadline: deadline, FulfilledByAmazon: true})}},
			{"never read", report.NoDeadline, []rt.Step{left, rt.Accepted(evening, "A")}},
			{"due tonight", report.NotYetDue, []rt.Step{left, rt.Read(noon, feed.Order{Status: feed.Unshipped, Deadline: deadline.AddDate(0, 0, 1)})}},
		} {
			found, err := report.FindOrders(s.Ledger, s.Config, now, s.Orders(1, c.steps...)[0], "")
			s.Must(err)
			same(t, c.name, found[0].Verdict, c.want)

			if n := map[report.Verdict]*int{report.LeftLate: &want.LeftLate, report.ConfirmedLate: &want.ConfirmedLate, report.Unconfirmed: &want.Unconfirmed}[c.want]; n != nil {
				*n, want.Late = *n+1, want.Late+1
			}
			if c.want == report.OnTime || c.want.Late() {
				want.Orders++
			}
			want.Rate = float64(want.Late) / float64(want.Orders)
			rate, err := report.ReadLateRate(s.Ledger, s.Config, now, "")
			s.Must(err)
			if got := rate.Windows[0].Tally; got != want {
				t.Fatalf("the rate after %q:\n got %+v\nwant %+v", c.name, got, want)
			}
		}
	})
}
