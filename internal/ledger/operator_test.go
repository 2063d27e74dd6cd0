package ledger

import (
	"testing"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

var splitOrder = []step{box{number: "A1", minute: 1, items: mugs}.leaves, box{number: "B1", minute: 2, items: jug}.leaves, unshipped}

func TestAnOperatorCanMendCorrectOrDismissAnOrder(t *testing.T) {
	a := boxA.leaves
	refused := func(then ...step) []step { return append([]step{a, send, refuse("A1")}, then...) }
	confirmed := func(then ...step) []step {
		return append([]step{a, send, accept("A1"), read(feed.Shipped, "A1")}, then...)
	}
	toB := retry(order.Amendment{TrackingNumber: "B1"})
	tell(t, []story{
		{"as it was", refused(retry(order.Amendment{})), aIsOwed + "; problem refused"},
		{"with another carrier", refused(retry(order.Amendment{Carrier: "UPS"})), "A owed; send A by UPS at 12:01; problem refused"},
		{"which a late message does not undo", refused(retry(order.Amendment{Carrier: "UPS"}), box{number: "A1", minute: 999}.leaves), "A owed; send A by UPS at 12:01; problem refused"},
		{"with another number", refused(toB), "A replaced, B owed; send B by DPD at 12:01; problem refused"},
		{"what is confirmed is not sent again", confirmed(retry(order.Amendment{}), retry(order.Amendment{Carrier: "DPD", TrackingNumber: "A1"})), "A confirmed"},
		{"but can be corrected", confirmed(toB, read(feed.Shipped, "A1")), "A replaced, B owed; send B by DPD at 12:01"},
		{"even in its carrier alone", confirmed(retry(order.Amendment{Carrier: "UPS"}), read(feed.Shipped, "A1")), "A owed; send A by UPS at 12:01"},
		{"a replaced number is brought back", []step{a, bForA.leaves, retry(order.Amendment{TrackingNumber: "A1"}), bForA.leaves, send}, "A sent, B replaced"},
		{"ours in place of the marketplace's", []step{a, read(feed.Shipped, "Z1"), retry(order.Amendment{TrackingNumber: "A1"}), read(feed.Shipped, "Z1")},
			"A owed, Z replaced; send A by DPD at 12:01; problem tracking_differs"},
		{"an order with no record", []step{retry(order.Amendment{Carrier: "UPS", TrackingNumber: "A1"})}, "A owed; send A by UPS at 17:30"},
		{"one half of a split", append(splitOrder[:3:3], retry(order.Amendment{TrackingNumber: "C1", Replaces: "b1"})),
			"A owed, B replaced, C owed; send A by DPD at 12:01 with 2 MUG; send C by DPD at 12:02 with 1 JUG"},

		{"dismissed", refused(dismiss), "A dismissed"},
		{"and not reopened by the same news", refused(dismiss, a, unshipped, func(o *order.Order) { o.ReopenRefused(o.Now()); o.Flag(order.Missing, "unshipped") }), "A dismissed"},
		{"but by a retry", refused(dismiss, retry(order.Amendment{})), aIsOwed},
		{"or by a new parcel", refused(dismiss, boxB.leaves, send, refuse("B1")), "A dismissed, B refused; problem refused"},
		{"a dismissal leaves what is confirmed", confirmed(dismiss), "A confirmed"},
	})
}

func TestARetryThatCannotBeAppliedSaysWhyAndChangesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.play(second, splitOrder...)
		for _, c := range []struct {
			order     string
			amendment order.Amendment
			want      string
		}{
			{first, order.Amendment{}, "nothing says that order " + first + " left"},
			{first, order.Amendment{TrackingNumber: "A1"}, "--carrier"},
			{first, order.Amendment{Carrier: "DPD"}, "tracking number"},
			{second, order.Amendment{TrackingNumber: "C1"}, "several parcels (A1, B1); say which with --replaces"},
			{second, order.Amendment{TrackingNumber: "C1", Replaces: "Z1"}, "has no parcel Z"},
		} {
			before := s.everyRow()["parcel"]
			s.play(c.order, func(o *order.Order) { expectError(t, o.Retry(c.amendment, builtIn, nil), c.want) })
			expect(t, "parcels", s.everyRow()["parcel"], before)
		}
	})
}

func TestARequestNeedsNoLockAndWaitsForItsHolder(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.lock("reconcile")
		s.play(first, boxA.leaves, send, refuse("A1"))
		s.play(second, boxA.leaves, send, refuse("A1"))
		operator := s.another()
		made := []*Request{
			{Verb: RetryOrder, Target: first, Details: RequestDetails{Amendment: order.Amendment{Carrier: "Our van"},
				Carriers: map[string]feed.CarrierRule{"Our van": {Code: "UPS"}}, Seen: shown(first, feed.Unshipped), SeenAt: s.now}},
			{Verb: DismissOrder, Target: second},
			{Verb: RetryOrder, Target: third},
			{Verb: "teleport", Target: first},
		}
		var a Action
		check(t, operator.Submit(s.tick(), &a, made...))
		expect(t, "before it is taken", outcome(s.play(first)), "A refused; problem refused")

		for i, r := range must(s.PendingRequests()) {
			expect(t, "the request", r, *made[i])
			must(s.Take(s.tick(), &r))
		}
		expect(t, "pending", len(must(s.PendingRequests())), 0)
		expect(t, "by the operator's rules", outcome(s.play(first)), "A owed; send A by UPS at 12:01; problem refused")
		expect(t, "dismissed", outcome(s.play(second)), "A dismissed")
		for i, failed := range []bool{false, false, true, true} {
			if r := must(operator.RequestsOf(a))[i]; r.TakenAt.IsZero() || (r.Error != "") != failed {
				t.Errorf("the operator sees %+v", r)
			}
		}
	})
}

func TestAKeptMessageStaysOpenUntilAllOfItIsReadOrItIsDismissed(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		kept := Unreadable{ID: UnreadableID("?"), MessageID: "m1", Body: []byte("?"), Reason: "not JSON"}
		keep := func() []string { return must(s.KeepUnreadable(s.tick(), []Unreadable{kept})) }
		isOpen := func(what string, want bool) {
			t.Helper()
			expect(t, what+": open", len(must(s.OpenUnreadableIDs())) == 1, want)
		}
		keep()
		s.take(Request{Verb: Reread, Target: kept.ID, Details: RequestDetails{Records: []order.Record{boxA.record(first)}}})
		expect(t, "its parcel", outcome(s.play(first)), aIsOwed)
		isOpen("partly read", true)

		s.take(Request{Verb: DismissProblem, Target: kept.ID})
		expect(t, "dismissed messages", keep(), []string{"m1"})
		isOpen("dismissed", false)

		kept.MessageID = "m2"
		expect(t, "dismissed messages", keep(), nil)
		isOpen("a new message with that body", true)

		s.take(Request{Verb: Reread, Target: kept.ID, Details: RequestDetails{Whole: true}})
		isOpen("wholly read", false)
	})
}
