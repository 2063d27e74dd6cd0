package ledger

import (
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

const aIsOwed = "A owed; send A by DPD at 12:01"

func TestAParcelMovesOnlyAsTheStateTableSays(t *testing.T) {
	a := boxA.leaves
	withdraw := func(attempt string) step { return func(o *order.Order) { o.Withdraw("A1", attempt, "cancelled") } }
	reject := func(attempt string) step { return func(o *order.Order) { o.Reject("A1", attempt, "error 18028") } }
	tell(t, []story{
		{"recorded", []step{a}, aIsOwed},
		{"sent", []step{a, send}, "A sent"},
		{"accepted", []step{a, send, accept("A1")}, "A confirmed"},
		{"refused", []step{a, send, refuse("A1")}, "A refused; problem refused"},
		{"not applied", []step{a, send, withdraw("feed")}, aIsOwed},
		{"a feed's error is not yet a refusal", []step{a, send, reject("feed")}, aIsOwed},
		{"another attempt's news moves nothing", []step{a, send, withdraw("older"), reject("older"), func(o *order.Order) { o.Refuse("A1", "older", "no") }}, "A sent"},
		{"late bad news unconfirms nothing", []step{a, send, accept("A1"), withdraw("feed"), reject("feed"), refuse("A1")}, "A confirmed"},
		{"a dismissal cannot recall what is sent", []step{a, send, dismiss}, "A sent"},
		{"so a feed that lands confirms it", []step{a, send, dismiss, accept("A1")}, "A confirmed"},
		{"and one that is not applied leaves it dismissed", []step{a, send, dismiss, withdraw("feed")}, "A dismissed"},
		{"as does a feed's error", []step{a, send, dismiss, reject("feed")}, "A dismissed"},
		{"another channel's", []step{box{number: "A1", otherChannel: true}.leaves}, "A other_channel"},
		{"and then ours", []step{box{number: "A1", otherChannel: true}.leaves, a}, aIsOwed},
		{"ours is not closed by another channel's", []step{a, box{number: "A1", otherChannel: true}.leaves}, aIsOwed},
	})
}

func TestAReadingOfTheOrderIsBelievedOverTheLedger(t *testing.T) {
	a := boxA.leaves
	stale := func(o *order.Order) { o.Observe(shown(o.Number, feed.Unshipped), o.SeenAt.Add(-time.Second), 0) }
	byAmazon := func(o *order.Order) {
		o.Observe(feed.Order{Status: feed.Unshipped, FulfilledByAmazon: true}, o.Now(), 0)
	}
	tell(t, []story{
		{"shipped with our number", []step{a, read(feed.Shipped, "a1")}, "A confirmed"},
		{"shipped while in doubt", []step{a, send, read(feed.Shipped, "A1")}, "A confirmed"},
		{"shipped with no number shown", []step{a, read(feed.Shipped)}, "A confirmed"},
		{"shipped with another", []step{a, read(feed.Shipped, "Z1")}, "A shipped_elsewhere; problem tracking_differs"},
		{"and then with ours", []step{a, read(feed.Shipped, "Z1"), read(feed.Shipped, "A1")}, "A confirmed"},
		{"cancelled", []step{a, read(feed.Cancelled)}, "A refused; problem cancelled"},
		{"unknown", []step{a, read(feed.NotFound)}, "A refused; problem unknown_order"},
		{"fulfilled by Amazon", []step{a, byAmazon, a}, "A other_channel"},
		{"unshipped while in doubt", []step{a, send, readSettled(feed.Unshipped)}, "A sent"},
		{"accepted, and not shown yet", []step{a, send, accept("A1"), unshipped}, "A confirmed"},
		{"accepted, and never shown", []step{a, send, accept("A1"), readSettled(feed.Unshipped)}, aIsOwed},
		{"an older reading is ignored", []step{a, read(feed.Shipped, "A1"), read(feed.Shipped, "A1"), stale}, "A confirmed"},
		{"refused, then confirmed by hand", []step{a, send, refuse("A1"), read(feed.Shipped, "A1")}, "A confirmed"},
	})
}

func TestARefusedParcelIsOwedAgainOnlyForAReason(t *testing.T) {
	refused := func(then ...step) []step { return append([]step{boxA.leaves, send, refuse("A1")}, then...) }
	revive := func(o *order.Order) { o.ReopenRefused(o.Now()) }
	reroute := func(rules map[string]feed.CarrierRule) step {
		return func(o *order.Order) { o.Reroute(must(feed.NewCarriers(rules)), nil) }
	}
	const still = "A refused; problem refused"
	tell(t, []story{
		{"the same message", refused(boxA.leaves), still},
		{"a later one with other values", refused(box{number: "A1", carrier: "UPS", minute: 9}.leaves), "A owed; send A by UPS at 12:01; problem refused"},
		{"an earlier one with other values", refused(box{number: "A1", carrier: "UPS"}.leaves), still},
		{"an export's other values", refused(box{number: "A1", carrier: "UPS", minute: 9, source: order.FromWarehouse}.leaves), still},
		{"the same carrier rule", refused(reroute(nil)), still},
		{"a new carrier rule", refused(reroute(map[string]feed.CarrierRule{"DPD": {Code: "UPS"}})), "A owed; send A by UPS at 12:01; problem refused"},
		{"a reconciliation reads it as unshipped", refused(unshipped, revive), aIsOwed + "; problem refused"},
		{"that reconciliation refused it", refused(unshipped, func(o *order.Order) { o.ReopenRefused(evening) }), still},
		{"it is cancelled", refused(read(feed.Cancelled), revive), still},
		{"its problem closes once it is accepted", refused(unshipped, revive, send, accept("A1")), "A confirmed"},
	})
}

func TestASecondRecordIsADuplicateACorrectionASplitOrAnExtraBox(t *testing.T) {
	a, b := boxA.leaves, boxB.leaves
	aMugs, bJug := box{number: "A1", minute: 1, items: mugs}.leaves, box{number: "B1", minute: 2, items: jug}.leaves
	const (
		corrected = "A replaced, B owed; send B by DPD at 12:01"
		split     = "A owed, B owed; send A by DPD at 12:01 with 2 MUG; send B by DPD at 12:02 with 1 JUG"
	)
	tell(t, []story{
		{"a duplicate", []step{a, a}, aIsOwed},
		{"a duplicate spelt otherwise", []step{box{number: "AB12", minute: 1}.leaves, box{number: "ab-1 2", minute: 2}.leaves}, "AB12 owed; send AB12 by DPD at 12:01"},
		{"a duplicate of what is sent", []step{a, send, a}, "A sent"},
		{"a duplicate of what is confirmed", []step{a, send, accept("A1"), box{number: "A1", carrier: "UPS", minute: 9}.leaves}, "A confirmed"},
		{"a message for each item of a box", []step{unshipped, aMugs, box{number: "A1", minute: 2, items: jug}.leaves, unshipped}, aIsOwed},

		{"a correction", []step{a, bForA.leaves}, corrected},
		{"a correction seen first", []step{bForA.leaves, a}, corrected},
		{"the old number again", []step{a, bForA.leaves, a}, corrected},
		{"of what is confirmed", []step{a, send, accept("A1"), bForA.leaves, read(feed.Shipped, "A1")}, corrected},
		{"of what is in a feed", []step{a, send, bForA.leaves, accept("A1")}, corrected},
		{"of a number that only the marketplace has", []step{bForA.leaves, read(feed.Shipped, "A1")}, "A replaced, B owed; send B by DPD at 12:02"},
		{"of a correction", []step{box{number: "C1", minute: 3, replaces: "B1"}.leaves, a, bForA.leaves}, "A replaced, B replaced, C owed; send C by DPD at 12:01"},
		{"two of one number", []step{a, box{number: "C1", minute: 3, replaces: "A1"}.leaves, bForA.leaves}, "A replaced, B replaced, C owed; send C by DPD at 12:01"},
		{"of itself", []step{box{number: "A1", minute: 1, replaces: "a1"}.leaves}, aIsOwed},
		{"overwritten by a late feed", []step{a, send, bForA.leaves, send, accept("B1"), func(o *order.Order) { o.FeedEnded("A1", o.Now()) }, read(feed.Shipped, "B1")}, corrected},
		{"not by an earlier one", []step{a, send, bForA.leaves, send, accept("B1"), func(o *order.Order) { o.FeedEnded("A1", evening) }}, "A replaced, B confirmed"},

		{"a split", []step{aMugs, bJug, unshipped}, split},
		{"the remainder", []step{b, aMugs, unshipped}, split},
		{"a split waits for the order's items", []step{aMugs, b}, "A owed, B owed"},
		{"its second half, later", []step{aMugs, unshipped, send, accept("A1"), b, read(feed.PartiallyShipped, "A1")}, "A confirmed, B owed; send B by DPD at 12:02 with 1 JUG"},
		{"a corrected half keeps its items", []step{aMugs, bJug, box{number: "C1", minute: 3, replaces: "B1"}.leaves, unshipped},
			"A owed, B replaced, C owed; send A by DPD at 12:01 with 2 MUG; send C by DPD at 12:02 with 1 JUG"},
		{"an item that was not ordered", []step{box{number: "A1", items: []feed.Item{{SKU: "RUG"}}}.leaves, unshipped}, "A refused; problem refused"},

		{"an extra box", []step{b, a}, "A owed, B owed; send A by DPD at 12:01"},
		{"waits for the first", []step{b, a, send}, "A sent, B owed"},
		{"is closed once that is confirmed", []step{b, a, send, accept("A1")}, "A confirmed, B extra_box"},
		{"takes its place if that is refused", []step{b, a, send, refuse("A1")}, "A refused, B owed; send B by DPD at 12:02; problem refused"},
		{"never overwrites a later box that has gone", []step{b, send, a, accept("B1")}, "A extra_box, B confirmed"},
		{"a message beats an export", []step{box{number: "A1", source: order.FromWarehouse}.leaves, b}, "A owed, B owed; send B by DPD at 12:02"},
	})
}

func TestACorrectionGoesByFeedAndAFirstNumberMayGoDirectly(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		c := s.play(first, boxA.leaves, unshipped).Consignments(order.Owed)[0]
		expect(t, "the items of a direct confirmation", c.Direct.Items, []feed.Item{{ID: mugID, Quantity: 2}, {ID: jugID, Quantity: 1}})
		if again := s.play(first, send).Consignments(order.Sent)[0]; c.Reference == "" || again.Reference != c.Reference {
			t.Errorf("the reference is %q, and %q for a repeat", c.Reference, again.Reference)
		}
		expect(t, "the reference of a correction of a number not yet shown", s.play(first, accept("A1"), bForA.leaves).Consignments(order.Owed)[0].Reference, "")
		edit := s.play(first, read(feed.Shipped, "Z1", "A1")).Consignments(order.Owed)[0]
		expect(t, "once it is shown, the correction is an edit", edit.Edit, true)
		expect(t, "of that package", edit.Reference, "2")
	})
}

func TestHistoryTellsEachMoveInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		o := s.play(first, boxA.leaves, func(o *order.Order) { send(o); refuse("A1")(o) }, retry(order.Amendment{}), send, accept("A1"))
		var told []string
		for _, e := range must(s.History(o)) {
			told = append(told, e.What)
		}
		expect(t, "history", told, []string{"recorded", "sent", "refused", "needs a person", "owed", "sent", "confirmed", "problem closed"})
		expect(t, "confirmed at", o.Parcel("A1").ConfirmedAt, s.now)
	})
}
