package ledger

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

var oneMug = []feed.Item{{SKU: "MUG", Quantity: 1}}

func labelled(number string, minute int, items ...feed.Item) step {
	return box{number: number, minute: minute, items: items}.leaves
}

func acceptAll(o *order.Order) {
	for _, p := range o.Parcels {
		if p.State == order.Sent {
			accept(p.Identity)(o)
		}
	}
}

func sendAndAccept(o *order.Order) { send(o); acceptAll(o) }

func permutations(steps []step) (all [][]step) {
	if len(steps) < 2 {
		return [][]step{steps}
	}
	for i, head := range steps {
		for _, rest := range permutations(slices.Delete(slices.Clone(steps), i, i+1)) {
			all = append(all, append([]step{head}, rest...))
		}
	}
	return all
}

// tellInAnyOrder gives each story's records in every order, before the order is read and also, with repeats, after. The same must be sent.
func tellInAnyOrder(t *testing.T, stories []story) {
	s := openShop(t, sqliteFile(t))
	s.lock("run")
	numbers := numbered(2000)
	for _, c := range stories {
		for i, steps := range permutations(c.steps) {
			for _, steps := range [][]step{slices.Concat(steps, []step{unshipped}), slices.Concat(steps[:1], []step{unshipped}, steps, steps)} {
				s.now = evening
				_, got, _ := strings.Cut(outcome(s.play(numbers[0], steps...)), "; ")
				numbers = numbers[1:]
				expect(t, fmt.Sprintf("%s, in order %d, in %d steps", c.name, i, len(steps)), strings.TrimSuffix(got, "; problem refused"), c.want)
			}
		}
	}
}

func TestANumberWithNoItemsTakesOverThoseOfAVoidLabel(t *testing.T) {
	a, b, c := labelled("A1", 1, mugs...), labelled("B1", 2), labelled("C1", 3)
	const bHasMugs = "send B by DPD at 12:02 with 2 MUG"
	tellInAnyOrder(t, []story{
		{"relabelled", []step{a, voids("A1"), b}, bHasMugs},
		{"corrected, void, and relabelled", []step{a, bForA.leaves, voids("B1"), c}, "send C by DPD at 12:03 with 2 MUG"},
		{"only the void names them", []step{labelled("A1", 1), box{number: "A1", minute: 5, void: true, items: mugs}.leaves, b}, bHasMugs},
		{"the rest goes with a third", []step{a, voids("A1"), b, c}, bHasMugs + "; send C by DPD at 12:03 with 1 JUG"},
		{"a relabel that names them", []step{a, voids("A1"), labelled("B1", 2, mugs...), c}, bHasMugs + "; send C by DPD at 12:03 with 1 JUG"},
		{"an earlier parcel is no relabel", []step{labelled("Z1", 0, oneMug...), labelled("A1", 1, oneMug...), voids("A1"), b},
			"send B by DPD at 12:02 with 1 MUG; send Z by DPD at 12:00 with 1 MUG"},
		{"items that match no line", []step{labelled("A1", 1, feed.Item{SKU: "BIN-7", Quantity: 2}), voids("A1"), b}, "problem refused"},
	})
	relabelled := func(then ...step) []step { return append([]step{a, voids("A1"), b, unshipped}, then...) }
	tell(t, []story{
		{"and so does the one after it", relabelled(sendAndAccept, voids("B1"), c), "A voided, B voided, C owed; send C by DPD at 12:02 with 2 MUG"},
		{"a correction of a correction that was sent", []step{a, bForA.leaves, unshipped, sendAndAccept, box{number: "C1", minute: 3, replaces: "B1"}.leaves},
			"A replaced, B replaced, C owed; send C by DPD at 12:01 with 2 MUG"},
		{"it overwrites nobody's number", relabelled(read(feed.Shipped, "Z1")), "A voided, B shipped_elsewhere; problem tracking_differs"},
		{"an operator says that it is the whole order", relabelled(retry(order.Amendment{WholeOrder: true})), "A voided, B owed; send B by DPD at 12:02"},
		{"an operator brings the void one back", []step{a, voids("A1"), retry(order.Amendment{Carrier: "DPD", TrackingNumber: "A1"}), unshipped},
			"A owed; send A by DPD at 17:33 with 2 MUG"},
	})
}

func TestBoxesThatAnyRecordListsTogetherCountTheirItemsOnce(t *testing.T) {
	listed := func(source order.Source, items []feed.Item, numbers ...string) step {
		return func(o *order.Order) {
			for i, number := range numbers {
				box{number: number, minute: 1, source: source, items: items, details: order.Details{FirstBox: []string{"", numbers[0]}[min(i, 1)]}}.leaves(o)
			}
		}
	}
	message := func(numbers ...string) step { return listed(order.FromMessage, oneMug, numbers...) }
	row, all := listed(order.FromWarehouse, oneMug, "A1", "B1"), listed(order.FromWarehouse, slices.Concat(mugs, jug), "A1", "B1")
	const once = "send A by DPD at 12:01 with 1 MUG"
	tellInAnyOrder(t, []story{
		{"in two orders", []step{message("A1", "B1"), message("B1", "A1")}, once},
		{"a row, and a message for its second box", []step{row, message("B1")}, "send B by DPD at 12:01 with 1 MUG"},
		{"lists that overlap", []step{message("A1", "B1"), message("C1", "D1"), message("B1", "D1")}, once},
		{"a message says which box has the jug", []step{all, labelled("B1", 1, jug...)}, "send A by DPD at 12:01 with 2 MUG; send B by DPD at 12:01 with 1 JUG"},
		{"two boxes in place of one", []step{labelled("A1", 1, oneMug...), message("B1", "C1"), box{number: "B1", minute: 1, replaces: "A1"}.leaves},
			"send B by DPD at 12:01 with 1 MUG"},
	})
	tell(t, []story{{"the second box has gone", []step{message("B1"), unshipped, sendAndAccept, row}, "A extra_box, B confirmed"}})
}

func TestARecordWithNoItemsKeepsThoseOfAnother(t *testing.T) {
	bare, row := labelled("A1", 1), func(items ...feed.Item) step { return holding(order.FromWarehouse, items...) }
	const sent = "send A by DPD at 12:01"
	tellInAnyOrder(t, []story{
		{"a row's", []step{bare, row(mugs...)}, sent + " with 2 MUG"},
		{"an export that gains a row", []step{bare, row(oneMug...), row(oneMug[0], jug[0])}, sent + " with 1 MUG with 1 JUG"},
		{"a message's own beat the row's", []step{bare, row(feed.Item{ID: mugID, Quantity: 1}, jug[0]), labelled("A1", 1, oneMug...)}, sent + " with 1 MUG"},
		{"ones that match no line", []step{bare, row(feed.Item{SKU: "BIN-7", Quantity: 2})}, "problem refused"},
	})
	tell(t, []story{{"an operator's word stands", []step{bare, retry(order.Amendment{WholeOrder: true}), row(mugs...), unshipped}, aIsOwed}})
}

func TestUntrackedPostThatTwoSourcesNameDifferentlyIsOneParcel(t *testing.T) {
	post := func(source order.Source, stated string, items ...feed.Item) step {
		return box{minute: 1, source: source, items: items, details: order.Details{StatedTime: stated}}.leaves
	}
	const at11, at15 = "2026-11-10 11:00:00", "2026-11-10 15:00:00"
	row := post(order.FromWarehouse, at11, feed.Item{ID: mugID, Quantity: 1})
	s := openShop(t, sqliteFile(t))
	s.lock("run")
	numbers := numbered(20)
	for name, c := range map[string]struct {
		message step
		want    map[string]int
	}{
		"at one time":       {post(order.FromMessage, at11, oneMug...), map[string]int{mugID: 1}},
		"at two times":      {post(order.FromMessage, at15, oneMug...), map[string]int{mugID: 1}},
		"with no time":      {post(order.FromMessage, "", oneMug...), map[string]int{mugID: 1}},
		"with no items":     {post(order.FromMessage, at11), map[string]int{mugID: 1}},
		"with another item": {post(order.FromMessage, at11, jug...), nil},
	} {
		stories := [][]step{{row, unshipped, sendAndAccept, c.message}, {row, c.message}, {c.message, row}, {row, unshipped, c.message}}
		if c.want == nil {
			stories, c.want = stories[:1], map[string]int{mugID: 1, jugID: 1}
		}
		for i, steps := range stories {
			got := map[string]int{}
			for _, p := range s.play(numbers[0], append(steps, c.message, row, unshipped, send)...).Parcels {
				for _, line := range p.Lines {
					got[line.ID] += line.Quantity
				}
			}
			numbers = numbers[1:]
			expect(t, fmt.Sprint(name, ", story ", i), got, c.want)
		}
	}
}

func TestAnItemThatMatchesNoLineIsJudgedTheSameInAnyOrder(t *testing.T) {
	unknown := func(n int) feed.Item { return feed.Item{SKU: "BIN-8", Quantity: n} }
	tellInAnyOrder(t, []story{
		{"a leaflet is not the jug", []step{labelled("A1", 1, mugs[0], feed.Item{SKU: "LEAFLET", Quantity: 1})}, "problem refused"},
		{"the rest, after the mugs", []step{labelled("A1", 1, mugs...), labelled("B1", 2, unknown(1))}, "send A by DPD at 12:01 with 2 MUG; send B by DPD at 12:02 with 1 JUG"},
		{"the rest, before them", []step{labelled("A1", 1, mugs...), labelled("B1", 0, unknown(1))}, "send A by DPD at 12:01 with 2 MUG; send B by DPD at 12:00 with 1 JUG"},
		{"more than the rest", []step{labelled("A1", 1, mugs...), labelled("B1", 0, unknown(3))}, "send A by DPD at 12:01 with 2 MUG"},
	})
	tell(t, []story{{"the problem closes once both have gone", []step{labelled("B1", 0, unknown(1)), unshipped, labelled("A1", 1, mugs...), sendAndAccept}, "A confirmed, B confirmed"}})
}

func TestAReturnLabelIsClosedForGood(t *testing.T) {
	label := func(o *order.Order) {
		r := box{number: "A1", returned: true}.record(o.Number)
		r.ReturnLabel = true
		o.Record(r)
	}
	row := holding(order.FromWarehouse)
	tellInAnyOrder(t, []story{
		{"against a row", []step{label, row}, ""},
		{"against a message", []step{label, boxA.leaves, boxB.leaves}, "send B by DPD at 12:02"},
		{"but a parcel that has come back did leave", []step{box{number: "A1", returned: true}.leaves, row}, "send A by DPD at 12:01"},
	})
	tell(t, []story{
		{"one that was confirmed needs a person", []step{row, sendAndAccept, label}, "A voided; problem voided"},
		{"or is corrected", []step{row, sendAndAccept, boxB.leaves, label}, "A voided, B owed; send B by DPD at 12:01"},
		{"an operator brings it back", []step{label, retry(order.Amendment{Carrier: "DPD", TrackingNumber: "A1"}), label, send}, "A sent"},
	})
}

func TestAVoidClosesTheNumberThatItReplaces(t *testing.T) {
	void := box{number: "B1", minute: 9, replaces: "A1", void: true}.leaves
	tellInAnyOrder(t, []story{
		{"alone", []step{boxA.leaves, void}, ""},
		{"the next number has the items", []step{labelled("A1", 1, mugs...), void, labelled("C1", 3)}, "send C by DPD at 12:03 with 2 MUG"},
	})
	tell(t, []story{
		{"a live correction beats it", []step{boxA.leaves, void, box{number: "C1", minute: 3, replaces: "A1"}.leaves}, "A replaced, B replaced, C owed; send C by DPD at 12:01"},
		{"one that is confirmed", []step{boxA.leaves, sendAndAccept, void}, "A replaced, B voided; problem voided"},
		{"an operator brings it back", []step{boxA.leaves, void, retry(order.Amendment{Carrier: "DPD", TrackingNumber: "A1"}), void, send}, "A sent, B voided"},
	})
}

// BenchmarkRelabelledParcelsOfOneOrder has half of an order's parcels void, and the other half take over their items.
func BenchmarkRelabelledParcelsOfOneOrder(b *testing.B) {
	for _, n := range []int{20, order.MaxParcels} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			seen := shown(first, feed.Unshipped)
			seen.Items = []feed.OrderItem{{ID: mugID, SKU: "MUG", Ordered: n, Remaining: n}}
			records := manyBoxes(first, n, nil)
			for i := range n / 2 {
				records[i].Void, records[i].Items = true, oneMug
			}
			for b.Loop() {
				o := &order.Order{Number: first}
				o.Begin(evening)
				order.Recorder(records, nil)(o)
				o.Observe(seen, evening, settleTime)
				o.Conclude()
				o.Progress()
			}
		})
	}
}
