package ledger

import (
	"testing"

	"github.com/despatchfeed/despatch/feed"
)

func TestAnOrderIsHeldByItsCopyOrItsParcelButNotIfTheMarketplaceLacksIt(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.play(first, boxA.leaves)
		check(t, s.SaveReadings("bq", []feed.Order{{Number: "7-A", Status: feed.Shipped}, {Number: "8-A", Status: feed.NotFound}}, s.now))
		for id, want := range map[string]bool{first: true, "bq:7-A": true, "bq:8-A": false, "7-A": false} {
			expect(t, id, must(s.Holds(id)), want)
		}
		expect(t, "at Amazon", must(s.HeldOrders("amazon")), map[string]bool{first: true})
		expect(t, "at bq", must(s.HeldOrders("bq")), map[string]bool{"bq:7-A": true})
	})
}
