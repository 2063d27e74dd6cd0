package confirm

import (
	"context"
	"fmt"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

var errDryRun = fmt.Errorf("a dry run sends nothing: %w", market.ErrNotApplied)

// readOnly makes sure that no mistake elsewhere lets a dry run change the marketplace.
func readOnly(m market.Market, feeds market.Batcher) (market.Market, market.Batcher) {
	if feeds != nil {
		feeds = readOnlyFeeds{feeds}
	}
	return readOnlyMarket{m}, feeds
}

type readOnlyMarket struct{ market.Market }

func (readOnlyMarket) Confirm(context.Context, market.Shipment) error { return errDryRun }

type readOnlyFeeds struct{ market.Batcher }

func (readOnlyFeeds) Stage(context.Context, []feed.Parcel) (string, int, error) {
	return "", 0, errDryRun
}
func (readOnlyFeeds) CreateFeed(context.Context, string) (string, error) { return "", errDryRun }
func (readOnlyFeeds) CancelFeed(context.Context, string) error           { return errDryRun }
