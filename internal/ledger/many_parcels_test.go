package ledger

import (
	"fmt"
	"testing"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

// manyBoxes are n parcels of one order, numbered from T1.
func manyBoxes(number string, n int, items []feed.Item) []order.Record {
	records := make([]order.Record, n)
	for i := range records {
		records[i] = box{number: fmt.Sprint("T", i+1), items: items}.record(number)
		records[i].Sequence += int64(i)
	}
	return records
}

func TestAnOrderWithTooManyParcelsKeepsItsFirstAndNeedsAPerson(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		records, keys := manyBoxes(first, order.MaxParcels+1, nil), make([]order.Key, order.MaxParcels+1)
		most := order.Recorder(records[:order.MaxParcels], nil)
		s.play(first, most, most)
		expect(t, "problems at the limit, after repeats", s.openProblemIDs(), nil)

		o := s.play(first, order.Recorder(records, keys))
		expect(t, "parcels", len(o.Parcels), order.MaxParcels)
		expect(t, "the last two keys", keys[order.MaxParcels-1:], []order.Key{{OrderID: first, Identity: "T200"}, {OrderID: first, Identity: ""}})
		id := TooManyParcelsID(first)
		expect(t, "problems", s.openProblemIDs(), []string{id})
		expect(t, "its kind", must(s.Problem(id)).Kind, "too_many_parcels")
		expect(t, "its order", must(s.Problem(id)).OrderNumber, first)

		expect(t, "settled", s.play(first, send, accept("T1")).Settled(), true)
		expect(t, "problems once it is confirmed", s.openProblemIDs(), []string{id})

		s.take(Request{Verb: DismissOrder, Target: first})
		expect(t, "problems once it is dismissed", s.openProblemIDs(), nil)
		s.play(first, order.Recorder(records, nil))
		expect(t, "problems when the same records come again", s.openProblemIDs(), nil)
	})
}

// BenchmarkParcelsOfOneOrder records, intends and accepts, in a commit each. Boxes that list no items are extra, so only one is sent.
func BenchmarkParcelsOfOneOrder(b *testing.B) {
	for name, create := range databases {
		for kind, items := range map[string][]feed.Item{"extra boxes": nil, "a mug each": {{ID: mugID, Quantity: 1}}} {
			for _, n := range []int{10, 50, 200, 2100} {
				b.Run(fmt.Sprintf("%s/%s/%d", name, kind, n), func(b *testing.B) {
					l := must(Open(create(b)))
					defer l.Close()
					orders := 0
					for b.Loop() {
						orders++
						confirmMany(l, fmt.Sprintf("204-0000000-%07d", orders), n, items)
					}
					each := float64(b.Elapsed().Microseconds()) / float64(orders)
					b.ReportMetric(each/float64(n), "µs/offered")
					b.ReportMetric(each/float64(min(n, order.MaxParcels)), "µs/recorded")
				})
			}
		}
	}
}

func confirmMany(l *Ledger, number string, n int, items []feed.Item) {
	seen := shown(number, feed.Unshipped)
	seen.Items = []feed.OrderItem{{ID: mugID, Ordered: n, Remaining: n}}
	record := func(o *order.Order) {
		order.Recorder(manyBoxes(number, n, items), nil)(o)
		o.Observe(seen, o.Now(), settleTime)
	}
	acceptSent := func(o *order.Order) {
		for _, c := range o.Consignments(order.Sent) {
			accept(c.Parcel.Identity)(o)
		}
	}
	for _, do := range []step{record, send, acceptSent} {
		must(0, l.Update(evening, []string{number}, do, func(o *order.Order) { o.Progress() })) // as a lane does after each commit
	}
}
