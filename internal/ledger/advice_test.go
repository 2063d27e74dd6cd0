package ledger_test

import (
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/internal/ledger"
)

func TestAShadowNeverAdvisesRetryingAnOrder(t *testing.T) {
	for _, kind := range ledger.ProblemKinds {
		p := ledger.Problem{ID: "1", OrderNumber: "1", Kind: kind, Shadow: true}
		advice := p.Advice() + " " + strings.Join(ledger.CommandsFor([]ledger.Problem{p, p}), "; ")
		// A message can be read again in a shadow, since that only records its parcels.
		if kind != ledger.UnreadableMessage && strings.Contains(strings.ToLower(advice), "retry") || strings.Contains(advice, "{") {
			t.Errorf("%s: %s", kind, advice)
		}
	}
}
