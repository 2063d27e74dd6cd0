package ledger

import (
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

func holding(source order.Source, items ...feed.Item) step {
	return box{number: "A1", minute: 1, source: source, items: items}.leaves
}

func TestItemsThatMatchNoLineAreTheWholeOrderOnlyIfTheyAddUp(t *testing.T) {
	const (
		refused  = "A refused; problem refused"
		withMugs = aIsOwed + " with 2 MUG"
	)
	bin := func(n int) feed.Item { return feed.Item{SKU: "BIN-7", Quantity: n} }
	mapped := order.SKUs{"bin-7": "mug"}
	for _, source := range []order.Source{order.FromMessage, order.FromWarehouse} {
		part := func(then ...step) []step { return append([]step{holding(source, bin(2)), unshipped}, then...) }
		tell(t, []story{
			{"too few", part(), refused},
			{"too many", []step{holding(source, bin(4)), unshipped}, refused},
			{"no quantity", []step{holding(source, bin(0)), unshipped}, refused},
			{"all of it", []step{holding(source, bin(2), feed.Item{SKU: "BIN-8", Quantity: 1}), unshipped}, aIsOwed},
			{"all of it, with a line that matches", []step{holding(source, bin(2), jug[0]), unshipped}, refused},
			{"too few beside a line that matches", []step{holding(source, bin(1), jug[0]), unshipped}, refused},
			{"a leaflet beside every line", []step{holding(source, mugs[0], jug[0], bin(1)), unshipped}, aIsOwed},
			{"all that remains", []step{holding(source, bin(1)), read(feed.PartiallyShipped, "Z1")}, aIsOwed + " with 1 JUG"},
			{"it is not sent before the order is read", []step{holding(source, bin(3))}, "A owed"},

			{"through skus", []step{box{number: "A1", minute: 1, source: source, items: []feed.Item{bin(2)}, details: order.Details{SKUs: mapped}}.leaves, unshipped}, withMugs},
			{"skus is mended", part(func(o *order.Order) { o.Reroute(builtIn, mapped) }), withMugs + "; problem refused"},
			{"an operator names the items", part(retry(order.Amendment{Items: mugs}), holding(source, bin(2))), withMugs + "; problem refused"},
			{"an operator drops them", part(retry(order.Amendment{WholeOrder: true}), holding(source, bin(2))), aIsOwed + "; problem refused"},
			{"and gives another number", part(retry(order.Amendment{WholeOrder: true, TrackingNumber: "B1"})), "A replaced, B owed; send B by DPD at 12:01; problem refused"},

			{"the warehouse's own id beside the SKU", []step{holding(source, feed.Item{ID: "77", SKU: "MUG", Quantity: 2}), unshipped}, withMugs},
			{"an id beside a stock code", []step{holding(source, feed.Item{ID: mugID, SKU: "BIN-7", Quantity: 2}), unshipped}, withMugs},
			{"a wrong id that went unread", []step{holding(source, feed.Item{ID: "99999999999999", SKU: "MUG", Quantity: 2}), send,
				func(o *order.Order) { o.Reject("A1", "feed", "error 25") }, unshipped}, withMugs},
		})
	}
}

func TestTheItemsOfASentParcelCannotBeChanged(t *testing.T) {
	o := openShop(t, sqliteFile(t)).play(first, holding(order.FromMessage, jug...), unshipped, send, accept("A1"))
	expectError(t, o.Retry(order.Amendment{WholeOrder: true}, builtIn, nil), "already been sent")
}

func TestItemsListedOnceForSeveralBoxesCountOnce(t *testing.T) {
	mug := []feed.Item{{SKU: "MUG", Quantity: 1}}
	a, b := box{number: "A1", minute: 1, items: mug}.leaves, box{number: "B1", minute: 2, items: mug, details: order.Details{FirstBox: "A1"}}.leaves
	tell(t, []story{
		{"the first has them", []step{b, a, unshipped}, "A owed, B owed; send A by DPD at 12:01 with 1 MUG"},
		{"the second is an extra box", []step{a, b, unshipped, send, accept("A1")}, "A confirmed, B extra_box"},
		{"unless the first is void", []step{a, b, voids("A1"), unshipped}, "A voided, B owed; send B by DPD at 12:02 with 1 MUG"},
	})
}

func TestUntrackedParcelsOfOneItemAreToldApartByTheirStatedTimes(t *testing.T) {
	post := func(source order.Source, minute int, stated string) step {
		return box{minute: minute, source: source, items: []feed.Item{{SKU: "MUG", Quantity: 1}}, details: order.Details{StatedTime: stated}}.leaves
	}
	const day = "2026-11-10"
	early, late, third := post(order.FromMessage, 1, day+" 12:01:00"), post(order.FromMessage, 2, day+" 12:02:00"), post(order.FromMessage, 3, day+" 12:03:00")
	onBoth(t, func(t *testing.T, s *shop) {
		for i, c := range []struct {
			name  string
			steps []step
			mugs  int
		}{
			{"two times", []step{early, late}, 2},
			{"each sent again", []step{late, early, late, early}, 2},
			{"the second after the first has gone", []step{early, unshipped, send, late}, 2},
			{"more than were ordered", []step{early, late, third}, 2},
			{"no time stated", []step{post(order.FromMessage, 1, ""), post(order.FromMessage, 2, "")}, 1},
			{"one with no time, and the two that it may be", []step{post(order.FromMessage, 1, ""), early, late}, 2},
			{"a bare date, and a time of that day", []step{post(order.FromMessage, 1, day), early}, 1},
			{"an export's time for the same parcel", []step{early, post(order.FromWarehouse, 2, day+" 12:02:00")}, 1},
			{"two rows", []step{post(order.FromWarehouse, 1, day+" 12:01:00"), post(order.FromWarehouse, 2, day+" 12:02:00")}, 2},
		} {
			mugs := 0
			for _, p := range s.play(numbered(i + 1)[i], append(c.steps, unshipped, send)...).Parcels {
				for _, line := range p.Lines {
					mugs += line.Quantity
				}
			}
			expect(t, c.name, mugs, c.mugs)
		}
	})
}

func TestARecordThatWasLeftOutCanBeSentByAnOperator(t *testing.T) {
	leftOut := func(b box) step { b.otherChannel = true; return b.leaves }
	tell(t, []story{
		{"with its items", []step{leftOut(box{number: "A1", minute: 1, items: jug}), retry(order.Amendment{}), unshipped}, aIsOwed + " with 1 JUG"},
		{"with its correction", []step{leftOut(boxA), leftOut(bForA), retry(order.Amendment{})}, "A replaced, B owed; send B by DPD at 12:01"},
		{"not beside one that was kept", []step{leftOut(boxB), boxA.leaves, retry(order.Amendment{})}, "A owed, B other_channel; send A by DPD at 12:01"},
	})
}

func TestAnEntryOfTheHistoryKeepsItsOwnValues(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		var before []order.Event
		for _, do := range []step{
			holding(order.FromWarehouse, jug...), box{number: "A1", minute: 2, carrier: "Yodel"}.leaves, send, refuse("A1"),
			retry(order.Amendment{Carrier: "UPS", Items: mugs}), unshipped, send, accept("A1"), voids("A1"),
		} {
			history := must(s.History(s.play(first, do)))
			expect(t, "the earlier entries", history[:len(before)], append([]order.Event{}, before...))
			before = history
		}
		var told []string
		for _, e := range before {
			told = append(told, e.Detail)
		}
		for _, want := range []string{"source: warehouse; carrier: DPD; service: Next Day; items: 1 x JUG", "source: message; carrier: Yodel", "source: operator; carrier: UPS"} {
			if !strings.Contains(strings.Join(told, "\n"), want) {
				t.Errorf("no entry has %q: %q", want, told)
			}
		}
	})
}
