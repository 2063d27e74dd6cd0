package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/report"
	rt "github.com/despatchfeed/despatch/test/reporttest"
)

func TestEachUnsettledParcelSaysWhatHappensNext(t *testing.T) {
	onBoth(t, func(t *testing.T, s *rt.Shop) {
		at := s.At("2026-07-10 21:00")
		left := rt.Leaves(at, feed.Parcel{TrackingNumber: "A1"})
		read := func(status feed.OrderStatus) rt.Step {
			return rt.Read(at, feed.Order{Status: status, Deadline: at.Add(time.Hour), Items: []feed.OrderItem{{ID: "1", Ordered: 1, Remaining: 1}}})
		}
		unshipped := read(feed.Unshipped)
		sent := func(a ledger.Attempt) rt.Step {
			a.ID, a.IntentAt = ledger.NewAttempt(at, order.FirstAccount, a.Direct).ID, at
			s.Must(s.Ledger.SaveAttempt(&a))
			return rt.Step{At: at, Do: func(o *order.Order) { o.Intend(o.Consignments(order.Owed)[0], a.ID, a.Direct) }}
		}
		inFeed, inCall := sent(ledger.Attempt{FeedID: "5012"}), sent(ledger.Attempt{Direct: true})
		inDoubt := sent(ledger.Attempt{Direct: true, EndedAt: at, Doubt: "no answer"})

		for _, c := range []struct {
			name, clock string
			steps       []rt.Step
			// want has a phrase for each parcel, which is empty if it has no reason.
			want []string
		}{
			{"owed", "21:01", []rt.Step{left}, []string{"next feed"}},
			{"near its own deadline", "21:55", []rt.Step{left, unshipped}, []string{"urgent"}},
			{"near the cut-off, and never read", "23:55", []rt.Step{left}, []string{"read first"}},
			{"pending", "21:01", []rt.Step{left, read(feed.Pending)}, []string{"pending"}},
			{"in a feed, with a second box", "21:01", []rt.Step{left, unshipped, inFeed, rt.Leaves(at, feed.Parcel{TrackingNumber: "B1"})}, []string{"in a feed", "earlier parcel"}},
			{"in a feed near its deadline", "21:55", []rt.Step{left, unshipped, inFeed}, []string{"whether it must go again"}},
			{"in a call", "21:01", []rt.Step{left, unshipped, inCall}, []string{"being sent"}},
			{"in the call of a command that was killed", "21:46", []rt.Step{left, unshipped, inCall}, []string{"outcome is unknown"}},
			{"in doubt", "21:01", []rt.Step{left, unshipped, inDoubt}, []string{"outcome is unknown"}},
			{"refused", "21:01", []rt.Step{left, rt.Refused(at, "A1", "no")}, []string{"needs a person"}},
			{"confirmed, with a correction owed", "21:01", []rt.Step{left, rt.Accepted(at, "A1"), rt.Leaves(at, feed.Parcel{TrackingNumber: "B1", Replaces: "A1"})}, []string{"", "next feed"}},
			{"confirmed, and not yet shown", "21:01", []rt.Step{left, unshipped, rt.Accepted(at, "A1")}, []string{""}},
		} {
			found, err := report.FindOrders(s.Ledger, s.Config, s.At("2026-07-10 "+c.clock), s.Orders(1, c.steps...)[0], "")
			s.Must(err)
			for i, want := range c.want {
				if got := found[0].Parcels[i].Next; !strings.Contains(got, want) || want == "" && got != "" {
					t.Errorf("%s: parcel %d says %q, want %q", c.name, i, got, want)
				}
			}
		}
	})
}
