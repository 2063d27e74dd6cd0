package ledger

import (
	"testing"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

func voids(number string) step { return box{number: number, minute: 5, void: true}.leaves }

func TestAVoidNumberIsClosedForGoodAndTheNextTakesItsPlace(t *testing.T) {
	a, b := boxA.leaves, boxB.leaves
	confirmed := func(then ...step) []step { return append([]step{a, unshipped, send, accept("A1")}, then...) }
	aMugs, bJug, cMugs := box{number: "A1", minute: 1, items: mugs}.leaves, box{number: "B1", minute: 2, items: jug}.leaves, box{number: "C1", minute: 3, items: mugs}.leaves
	const (
		next      = "A voided, B owed; send B by DPD at 12:02"
		corrected = "A voided, B owed; send B by DPD at 12:01"
		flagged   = "A voided; problem voided"
	)
	tell(t, []story{
		{"before it is sent", []step{a, voids("A1"), b}, next},
		{"before its own record", []step{voids("A1"), a, b, a}, next},
		{"by an export", []step{a, b, box{number: "A1", void: true, source: order.FromWarehouse}.leaves}, next},
		{"with no other", []step{a, voids("A1"), unshipped}, "A voided"},
		{"after a refusal", []step{a, send, refuse("A1"), voids("A1")}, "A voided"},
		{"after its feed was withdrawn", []step{a, send, func(o *order.Order) { o.Withdraw("A1", "feed", "cancelled") }, voids("A1"), b}, next},

		{"confirmed, with no other", confirmed(voids("A1")), flagged},
		{"confirmed, and then relabelled", confirmed(voids("A1"), b, read(feed.Shipped, "A1")), corrected},
		{"relabelled before the void came", confirmed(b, read(feed.Shipped, "A1"), voids("A1")), corrected},
		{"and the correction is accepted", confirmed(voids("A1"), b, send, accept("B1"), read(feed.Shipped, "B1")), "A voided, B confirmed"},
		{"and the correction is void too", confirmed(voids("A1"), b, voids("B1")), "A voided, B voided; problem voided"},
		{"and so is one that was accepted", confirmed(voids("A1"), b, send, accept("B1"), voids("B1"), box{number: "C1", minute: 3}.leaves),
			"A voided, B voided, C owed; send C by DPD at 12:01"},
		{"mended in Seller Central", confirmed(voids("A1"), read(feed.Shipped, "Z1")), "A voided"},
		{"confirmed by someone else", []step{voids("A1"), read(feed.Shipped, "A1")}, flagged},
		{"and we have the live one", []step{voids("A1"), b, read(feed.Shipped, "A1")}, next},
		{"dismissed, and said again", confirmed(voids("A1"), dismiss, voids("A1")), "A voided"},

		{"in a feed", []step{a, send, voids("A1")}, "A voided"},
		{"which is accepted", []step{a, send, voids("A1"), accept("A1")}, flagged},
		{"which lands after the live one", []step{a, send, voids("A1"), b, send, accept("B1"), func(o *order.Order) { o.FeedEnded("A1", o.Now()) }}, corrected},

		{"half an order, relabelled", []step{aMugs, bJug, unshipped, send, accept("A1"), accept("B1"), voids("A1"), cMugs},
			"A voided, B confirmed, C owed; send C by DPD at 12:01 with 2 MUG"},
		{"the other half corrects nothing", []step{aMugs, unshipped, send, accept("A1"), voids("A1"), bJug},
			"A voided, B owed; send B by DPD at 12:02 with 1 JUG; problem voided"},

		{"an operator gives the live number", confirmed(voids("A1"), retry(order.Amendment{TrackingNumber: "B1"})), "A replaced, B owed; send B by DPD at 12:01"},
		{"an operator brings it back", []step{a, voids("A1"), retry(order.Amendment{Carrier: "DPD", TrackingNumber: "A1"}), voids("A1"), send}, "A sent"},
	})
}

func TestAReturnLabelIsPassedOver(t *testing.T) {
	returned := box{number: "R1", returned: true}.leaves
	tell(t, []story{
		{"alone", []step{returned, unshipped}, "R return"},
		{"before the parcel", []step{returned, boxA.leaves}, "A owed, R return; send A by DPD at 12:01"},
		{"a parcel that has come back did leave", []step{box{number: "A1", returned: true}.leaves, boxA.leaves}, aIsOwed},
	})
}
