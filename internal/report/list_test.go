package report_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/report"
	rt "github.com/despatchfeed/despatch/test/reporttest"
)

// mugsAndJug is an open order of two mugs and a jug.
func mugsAndJug(deadline time.Time) feed.Order {
	return feed.Order{Status: feed.Unshipped, Deadline: deadline, Items: []feed.OrderItem{
		{ID: "11111111111111", SKU: "MUG", Ordered: 2, Remaining: 2}, {ID: "22222222222222", SKU: "JUG", Ordered: 1, Remaining: 1}}}
}

func listed(s *rt.Shop, now time.Time, f report.Filter) (all []report.Listed) {
	s.Must(report.ListOrders(s.Ledger, s.Config, now, f, func(o report.Listed) error { all = append(all, o); return nil }))
	return all
}

func idsOf(orders []report.Listed) (ids []string) {
	for _, o := range orders {
		ids = append(ids, o.ID())
	}
	return ids
}

func TestDueListsWhatHasNoRecordOfHavingAllLeft(t *testing.T) {
	onBoth(t, func(t *testing.T, s *rt.Shop) {
		s.Configure(rt.Accounts)
		read, left, now, tonight := s.At("2026-11-10 09:00"), s.At("2026-11-10 12:00"), s.At("2026-11-10 15:00"), s.At("2026-11-10 23:59")
		want := map[string]string{}
		add := func(s *rt.Shop, awaited string, seen feed.Order, steps ...rt.Step) string {
			id := s.Booked(read, seen)
			_, number := order.SplitID(id)
			if s.Numbered([]string{number}, steps...); awaited != "" {
				want[id] = awaited
			}
			return number
		}
		const whole = "2 x MUG, 1 x JUG"
		open := mugsAndJug(tonight)
		box, mug := feed.Parcel{TrackingNumber: "A"}, feed.Parcel{TrackingNumber: "A", Items: []feed.Item{{SKU: "MUG", Quantity: 1}}}
		rest := feed.Parcel{TrackingNumber: "B", Items: []feed.Item{{SKU: "MUG", Quantity: 1}, {SKU: "JUG", Quantity: 1}}}
		void := rt.Step{At: left.Add(time.Hour), Do: func(o *order.Order) {
			o.Record(order.Record{Parcel: feed.Parcel{OrderNumber: o.Number, TrackingNumber: "A"}, Void: true, Source: order.FromMessage, Sequence: order.SequenceOf(now, 0)})
		}}
		asked, cancelled, pending, partly := open, open, open, mugsAndJug(tonight)
		asked.CancellationRequested, cancelled.Status, pending.Status = true, feed.Cancelled, feed.Pending
		partly.Status, partly.Items[0].Remaining = feed.PartiallyShipped, 0

		add(s, whole, open)
		add(s, whole, mugsAndJug(tonight.AddDate(0, 0, -3)))
		add(s, "the buyer has asked to cancel; "+whole, asked)
		add(s, "1 x JUG (the rest has left)", partly)
		add(s, "1 x MUG, 1 x JUG (the rest has left)", open, rt.Leaves(left, mug), rt.Accepted(left, "A"))
		add(s, whole, open, rt.Leaves(left, box), void)
		add(s.Of("bq", ""), whole, mugsAndJug(s.At("2026-11-10 16:00")))
		add(s.Of("amazon", rt.Germany), whole, mugsAndJug(s.At("2026-11-10 22:59")))
		flagged := rt.Step{At: left, Do: func(o *order.Order) {
			o.Observe(open, left, time.Minute)
			o.Flag(order.NotDespatched, "nothing has left")
		}}
		want[s.Orders(1, flagged)[0]] = whole

		add(s, "", open, rt.Leaves(left, box))
		add(s, "", open, rt.Leaves(left, box), rt.Refused(left, "A", "bad carrier"))
		add(s, "", open, rt.Leaves(left, mug), rt.Leaves(left, rest))
		add(s, "", partly, rt.Leaves(left, box))
		add(s, "", open, flagged, rt.Step{At: left, Do: (*order.Order).Dismiss})
		add(s, "", cancelled)
		add(s, "", pending)
		add(s, "", mugsAndJug(tonight.AddDate(0, 0, 1)))
		add(s.Of("bq", ""), "", open)
		add(s.Of("amazon", rt.Germany), "", open)
		s.Must(s.Ledger.SaveReported(now, "amazon", []feed.Order{{Number: add(s, "", open, flagged), Status: feed.Shipped}, {Number: "203-0000000-0000000", Status: feed.Unshipped}}))

		due, err := report.ReadDue(s.Ledger, s.Config, now)
		s.Must(err)
		got := map[string]string{}
		for _, o := range due.Orders {
			got[o.ID()] += o.AwaitedText()
		}
		same(t, "due", got, want)
		same(t, "Amazon's book", due.Books[0], report.Book{Account: "amazon", WithoutDeadline: 1})
	})
}

func TestAListGoesByTheDayOfTheDeadlineAtEachMarketplace(t *testing.T) {
	onBoth(t, func(t *testing.T, s *rt.Shop) {
		s.Configure(rt.Accounts)
		now := s.At("2026-12-05 12:00")
		october := s.Due(s.At("2026-10-31 12:00"), 1, "Leeds", time.Hour, 2*time.Hour)[0]
		late := s.Due(s.At("2026-11-01 12:00"), 1, "Hull", time.Hour, 25*time.Hour)[0]
		moved := s.Due(s.At("2026-11-02 12:00"), 1, "Leeds", time.Hour, 2*time.Hour)[0]
		s.Booked(now, feed.Order{Number: moved, Status: feed.Shipped, Deadline: s.At("2026-11-20 23:59")})
		american := s.Of("amazon-us", "").Booked(now, mugsAndJug(s.At("2026-12-01 07:59")))
		december := s.Booked(s.At("2026-12-01 09:00"), mugsAndJug(s.At("2026-12-01 23:59")))
		november, err := report.ParsePeriod("", "", "Nov 2026")
		s.Must(err)

		same(t, "all", idsOf(listed(s, now, report.Filter{})), []string{october, late, moved, american, december})
		same(t, "November", idsOf(listed(s, now, report.Filter{Period: november})), []string{late, moved, american})
		same(t, "late", idsOf(listed(s, now, report.Filter{Late: true})), []string{late, american})
		same(t, "from Leeds", idsOf(listed(s, now, report.Filter{Warehouse: "LEEDS"})), []string{october, moved})
		same(t, "one account's", idsOf(listed(s, now, report.Filter{Account: "amazon-us"})), []string{american})
	})
}

func TestARowNamesTheFeedAndTheAnswer(t *testing.T) {
	s := rt.Open(t, databases["SQLite"](t))
	left, sent, answered := s.At("2026-11-10 12:00"), s.At("2026-11-10 17:30"), s.At("2026-11-10 17:40")
	attempt := ledger.NewAttempt(sent, order.FirstAccount, false)
	attempt.FeedID = "50012"
	s.Must(s.Ledger.SaveAttempt(attempt))
	then := func(do func(*order.Order)) rt.Step { return rt.Step{At: answered, Do: do} }
	rejected := then(func(o *order.Order) { o.Reject("A", attempt.ID, "feed 50012: bad carrier") })
	for answer, steps := range map[string][]rt.Step{
		"":                       nil,
		"accepted in feed 50012": {then(func(o *order.Order) { o.Accept("A", answered, "accepted in feed 50012") })}, // as format 1 has it
		"bad carrier":            {rejected},
		"no such carrier":        {rejected, rt.Refused(answered, "A", "no such carrier")},
		"B": {rt.Accepted(answered, "A"), {At: answered.Add(time.Hour), Do: func(o *order.Order) {
			o.Record(order.Record{Parcel: feed.Parcel{OrderNumber: o.Number, TrackingNumber: "B", Replaces: "A"}, Source: order.FromMessage, Sequence: order.SequenceOf(answered, 0)})
		}}},
	} {
		id := s.Orders(1, append([]rt.Step{rt.Leaves(left, feed.Parcel{TrackingNumber: "A"}),
			{At: sent, Do: func(o *order.Order) { o.Intend(o.Consignments(order.Owed)[0], attempt.ID, false) }}}, steps...)...)[0]
		s.Booked(left, feed.Order{Number: id, Status: feed.Unshipped, Deadline: s.At("2026-11-10 23:59")})
		for _, o := range listed(s, answered, report.Filter{}) {
			if r := o.Rows()[0]; o.Number == id && (r.FeedID != "50012" || !r.DespatchedAt.Equal(left) || !r.SentAt.Equal(sent) ||
				!strings.Contains(r.Answer, answer) || r.AnsweredAt.Equal(answered) != (answer != "")) {
				t.Errorf("want the answer %q; got %+v", answer, r.Despatch)
			}
		}
	}
	same(t, "orders", len(listed(s, answered, report.Filter{})), 5)
}

func TestADigestFitsAChatMessageAndNamesSomeOfEveryAccount(t *testing.T) {
	s := rt.Open(t, databases["SQLite"](t))
	now := s.At("2026-11-10 15:00")
	due := report.Due{At: now, Books: []report.Book{{Account: "amazon", Synced: true, CurrentTo: now, WithoutDeadline: 12}, {Account: "bq"}}}
	add := func(account string, deadline time.Time) {
		due.Orders = append(due.Orders, report.Listed{Account: account, Number: fmt.Sprint(1000 + len(due.Orders)), Deadline: deadline,
			Awaited: report.Awaited{ToLeave: []feed.Item{{SKU: "MUG\n" + strings.Repeat("é", 300), Quantity: 2}}}})
	}
	add("amazon", now.Add(-time.Hour))
	for range 5000 {
		add("amazon", s.At("2026-11-11 00:00"))
	}
	for i := range 50 {
		add("bq", now.Add(time.Duration(i+1)*time.Minute))
	}
	_, body := due.Digest("")
	for _, want := range []string{"5,051 orders due", "Due by Tue 10 Nov 23:59: 5,000 orders\n- 1001: 2 x MUG é", "Overdue: 1 order\n- 1000", "12 open orders with no known deadline",
		"bq: The order book has never been synced", "Due from Tue 10 Nov 15:02 to Tue 10 Nov 15:49: 48 orders\n- bq:6003", "despatch orders --due"} {
		if !strings.Contains(body, want) || len(body) > 4000 {
			t.Fatalf("want %q within 4,000 bytes; got %d:\n%s", want, len(body), body)
		}
	}
	if due.Orders = nil; !strings.Contains(first(due.Digest("")), "cannot tell") {
		t.Error("an empty list from a book that was never synced reads as good news")
	}
}

func first(a, _ string) string { return a }
