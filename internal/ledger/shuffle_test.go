package ledger

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

// someBoxes invents one order's records: whole and split boxes, their corrections, and second records and voids of any of them.
func someBoxes(random *rand.Rand) (boxes []box) {
	pick := random.IntN
	for i := range 1 + pick(4) {
		b := box{number: string(rune('A'+i)) + "1", minute: 10 * i, items: [][]feed.Item{nil, nil, mugs, jug}[pick(4)]}
		if i > 0 && pick(2) == 0 {
			b.replaces, b.items = boxes[pick(i)].number, nil
		}
		boxes = append(boxes, b)
	}
	for _, b := range slices.Clone(boxes) {
		corrected := slices.ContainsFunc(boxes, func(c box) bool { return c.replaces == b.number })
		if !corrected && b.replaces == "" && pick(2) == 0 {
			b.minute, b.carrier, b.source = b.minute+1+pick(30), "UPS", []order.Source{order.FromMessage, order.FromWarehouse}[pick(2)]
			boxes = append(boxes, b)
		}
	}
	for _, b := range slices.Clone(boxes) {
		if pick(4) == 0 {
			boxes = append(boxes, box{number: b.number, minute: 50, void: true, source: []order.Source{order.FromMessage, order.FromWarehouse}[pick(2)]})
		}
	}
	return boxes
}

func TestNeitherTheOrderOfRecordsNorTheirRepeatsChangeAnOutcome(t *testing.T) {
	const seeds, shuffles = 400, 4
	onBoth(t, func(t *testing.T, s *shop) {
		numbers, arrivals := numbered(seeds*shuffles), map[string][]box{}
		for seed := range seeds {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			boxes := someBoxes(random)
			// On some orders the first box has already been sent, or confirmed, when the rest arrive.
			start := [][]step{nil, nil, {boxes[0].leaves, unshipped, send}, {boxes[0].leaves, unshipped, send, accept("A1")}}[seed%4]
			check(t, s.Update(s.now, numbers[seed*shuffles:][:shuffles], func(o *order.Order) {
				for _, do := range start {
					do(o)
				}
			}, nil))
			for _, number := range numbers[seed*shuffles:][:shuffles] {
				arrivals[number] = slices.Clone(boxes)
				boxes = append(boxes, boxes[random.IntN(len(boxes))])
				random.Shuffle(len(boxes), func(i, j int) { boxes[i], boxes[j] = boxes[j], boxes[i] })
			}
		}
		// Each commit takes the next one or two records of every order.
		waiting := map[string][]box{}
		for number, boxes := range arrivals {
			waiting[number] = boxes
		}
		for round := 0; len(waiting) > 0; round++ {
			var records []order.Record
			for number, boxes := range waiting {
				n := min(1+round%2, len(boxes))
				for _, b := range boxes[:n] {
					records = append(records, b.record(number))
				}
				if waiting[number] = boxes[n:]; n == len(boxes) {
					delete(waiting, number)
				}
			}
			check(t, s.Update(s.tick(), order.IDs(records), order.Recorder(records, nil), nil))
		}

		var outcomes []string
		check(t, s.Update(s.tick(), numbers, unshipped, func(o *order.Order) {
			outcomes = append(outcomes, outcome(o))
			for _, c := range o.Consignments(order.Owed) {
				if slices.ContainsFunc(arrivals[o.Number], func(b box) bool { return b.void && b.number == c.Parcel.Identity }) {
					t.Errorf("the void number %s would be sent: %+v", c.Parcel.Identity, arrivals[o.Number])
				}
			}
		}))
		for i, number := range numbers {
			expect(t, fmt.Sprintf("seed %d, arriving as %v", i/shuffles, arrivals[number]), outcomes[i], outcomes[i-i%shuffles])
		}
	})
}
