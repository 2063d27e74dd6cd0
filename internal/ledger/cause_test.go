package ledger

import (
	"testing"

	"github.com/despatchfeed/despatch/internal/order"
)

func TestRefusalsThatDifferOnlyByTheirNumbersAreOneCause(t *testing.T) {
	refusal := func(id, reason, carrier string) Problem {
		account, number := order.SplitID(id)
		return Problem{ID: id, Account: account, OrderNumber: number, Kind: ParcelRefused, Detail: order.DescribeRefusal(reason, carrier)}
	}
	first := refusal("203-1234567-1234567", "HTTP 400: tracking JD0002 of 203-1234567-1234567 is invalid (the feed said: feed 501: error 18021)", "DPD24")
	expect(t, "the cause", first.Cause(), "HTTP 400: tracking … of … is invalid (the feed said: error 18021); carrier: DPD24")
	second := refusal("400-7", "HTTP 400: tracking 15501234567 of 400-7 is invalid (the feed said: feed 502: error 18021)", "DPD24")
	expect(t, "another order's", second.CauseID(), first.CauseID())
	expect(t, "with a short number", refusal("bq:40", "HTTP 400 for 40", "").Cause(), "HTTP 400 for …")

	ids := map[string]bool{}
	others := []Problem{refusal("1", "error 18021", "DPD24"), refusal("1", "error 18028", "DPD24"), refusal("1", "error 18021", "DPD48"), refusal("bq:1", "error 18021", "DPD24")}
	for _, p := range others {
		ids[p.CauseID()] = true
	}
	expect(t, "causes", len(ids), len(others))

	s := openShop(t, sqliteFile(t))
	check(t, s.Raise(s.now, first, second, others[0]))
	expect(t, "open", len(must(s.OpenProblemsOfCause(first.CauseID()))), 2)
	expect(t, "of no cause", must(s.OpenProblemsOfCause("\x00'")), nil)
}
