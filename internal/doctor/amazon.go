package doctor

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/plain"
)

// A feedLister is the [Marketplace] of an Amazon account.
type feedLister interface {
	FeedsSince(ctx context.Context, since time.Time) ([]market.Feed, error)
}

func (a account) checkFeeds(ctx context.Context, n *notes) {
	if feeds, ok := a.market.(feedLister); ok {
		if _, err := feeds.FeedsSince(ctx, time.Now().Add(-time.Hour)); a.answered(n, err) {
			n.ok("Amazon accepts the credentials for feeds")
		}
	}
}

func (a account) checkShipFrom(_ context.Context, n *notes) {
	for _, warehouse := range slices.Sorted(maps.Keys(a.ShipFrom)) {
		switch from, key := a.ShipFrom[warehouse], a.Key("ship_from."+warehouse); {
		case from.SupplySourceID == "":
			n.add(Warning, warehouse+" has only an address, which a direct confirmation cannot carry, so Amazon then takes the account's default address for VAT",
				"add "+key+".supply_source_id")
		case from.Address == config.Address{}:
			n.add(Warning, warehouse+" has only a supply source id, whose place in a feed Amazon's published schema does not confirm",
				"add "+key+".address, which feeds then carry instead")
		}
	}
	if len(n.found) == 0 && len(a.ShipFrom) > 0 {
		n.ok("there is an address and a supply source id for %s", plain.Count(len(a.ShipFrom), "warehouse"))
	}
}
