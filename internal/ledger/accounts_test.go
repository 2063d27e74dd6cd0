package ledger

import (
	"testing"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

func TestTwoAccountsMayUseOneNumber(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		bq, tesco := order.ID("bq", first), order.ID("bq-2", first)
		s.play(first, boxA.leaves)
		s.play(bq, boxB.leaves, unshipped, send, refuse("B1"))
		o := s.play(tesco, boxA.leaves, send, accept("A1"))
		expect(t, "an order", []string{o.Account, o.Number, o.Parcels[0].OrderNumber, outcome(o)}, []string{"bq-2", first, first, "A confirmed"})

		expect(t, "unsettled at Amazon", must(s.UnsettledOrders(order.FirstAccount)), []string{first})
		expect(t, "unsettled at bq", must(s.UnsettledOrders("bq")), []string{bq})
		expect(t, "accounts with unsettled parcels", must(s.UnsettledAccounts()), []string{order.FirstAccount, "bq"})
		expect(t, "in trouble at Amazon", must(s.OrdersInTrouble(order.FirstAccount)), nil)
		expect(t, "in trouble at bq", must(s.OrdersInTrouble("bq")), []string{bq})
		expect(t, "despatched", must(s.OrdersDespatched("bq-2", noon, midnight)), []string{tesco})
		expect(t, "the latest", must(s.LatestOrder("bq", noon)), bq)
		problem := must(s.Problem(bq))
		expect(t, "the problem", []string{problem.Account, problem.OrderNumber, problem.Topic()}, []string{"bq", first, "bq:refused"})
	})
}

func TestACopyIsRememberedForAsLongAsItsMessageCanComeBack(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		check(t, s.SaveForwarded(s.now, "shop", []string{"m1"}))
		expect(t, "forwarded", must(s.Forwarded("shop", []string{"m1", "m2"})), []string{"m1"})
		expect(t, "to another account", must(s.Forwarded("etsy", []string{"m1"})), nil)
		check(t, s.SaveForwarded(s.now.AddDate(0, 0, 15), "shop", []string{"m2"}))
		expect(t, "after 15 days", must(s.Forwarded("shop", []string{"m1", "m2"})), []string{"m2"})
	})
}

// readAs is a reading with something changed.
func readAs(status feed.OrderStatus, change func(*feed.Order), trackingNumbers ...string) step {
	return func(o *order.Order) {
		seen := shown(o.Number, status, trackingNumbers...)
		change(&seen)
		o.Observe(seen, o.Now(), settleTime)
	}
}

func TestAnOrderThatTakesNoParts(t *testing.T) {
	wholeOnly := func(o *feed.Order) { o.WholeOnly = true }
	awaiting, shipped := readAs(feed.Unshipped, wholeOnly), readAs(feed.Shipped, wholeOnly, "A1")
	jugCancelled := readAs(feed.Unshipped, func(o *feed.Order) { o.WholeOnly, o.Items[1].Remaining = true, 0 })
	a, b := box{number: "A1", minute: 1, items: mugs}.leaves, box{number: "B1", minute: 2, items: jug}.leaves
	tell(t, []story{
		{"a part waits", []step{a, awaiting}, "A owed"},
		{"with the rest, the earliest number stands for all of it", []step{b, awaiting, a}, "A owed, B owed; send A by DPD at 12:01"},
		{"the other box is then settled too", []step{a, b, awaiting, send, accept("A1"), shipped}, "A confirmed, B extra_box"},
		{"a box that names no items is the rest", []step{a, awaiting, boxB.leaves}, "A owed, B owed; send A by DPD at 12:01"},
		{"a void part has not left", []step{a, b, voids("B1"), awaiting}, "A owed, B voided"},
		{"nor does a refused one let the other go", []step{a, b, awaiting, send, refuse("A1")}, "A refused, B owed; problem refused"},
		{"what is cancelled is not waited for", []step{a, jugCancelled}, "A owed; send A by DPD at 12:01"},
	})
}

func TestAWholeOrderThatIsShownAsPartlyShippedNeedsAPerson(t *testing.T) {
	tell(t, []story{
		{"sent as all of it", []step{boxA.leaves, unshipped, send, read(feed.PartiallyShipped, "A1")}, "A confirmed; problem missing"},
		{"sent as a part", []step{box{number: "A1", items: mugs}.leaves, unshipped, send, read(feed.PartiallyShipped, "A1")}, "A confirmed"},
	})
}

func TestTransparencyCodesGoWithTheirLines(t *testing.T) {
	enrolled := readAs(feed.Unshipped, func(o *feed.Order) { o.Items[0].Transparency = true })
	coded := func(b box, codes ...feed.TransparencyCode) step {
		return func(o *order.Order) {
			r := b.record(o.Number)
			r.TransparencyCodes = codes
			o.Record(r)
		}
	}
	one, two := feed.TransparencyCode{Code: "AZ:1"}, feed.TransparencyCode{SKU: "mug", Code: "AZ:2"}
	placed := []feed.TransparencyCode{{ItemID: mugID, Code: "AZ:1"}, {ItemID: mugID, Code: "AZ:2"}}
	onBoth(t, func(t *testing.T, s *shop) {
		c := s.play(first, coded(boxA, one), coded(boxA, two, one), enrolled).Consignments(order.Owed)[0]
		expect(t, "in a feed, from two messages", c.ByFeed.TransparencyCodes, placed)
		expect(t, "with every line named", len(c.ByFeed.Items), 2)
		expect(t, "directly", c.Direct.TransparencyCodes, placed)
		s.play(first, send, accept("A1"))
		expect(t, "problems", s.openProblemIDs(), nil)

		c = s.play(second, coded(boxA, one, two), enrolled, bForA.leaves).Consignments(order.Owed)[0]
		expect(t, "a new label keeps them", c.Direct.TransparencyCodes, placed)

		s.play(third, coded(boxA, one), enrolled, send, accept("A1"))
		expect(t, "with one code for two units", s.openProblemIDs(), []string{LackingCodesID(third)})
		s.take(Request{Verb: DismissProblem, Target: LackingCodesID(third)})
		s.play(third, readAs(feed.Shipped, func(o *feed.Order) { o.Items[0].Transparency = true }, "A1"))
		expect(t, "a person hears once", s.openProblemIDs(), nil)
	})
}
