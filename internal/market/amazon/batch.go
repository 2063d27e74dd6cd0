package amazon

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

// Share implements [market.Batcher].
func (c *Client) Share(parcels []feed.Parcel) float64 {
	document, taken, _ := c.document(parcels) // Stage meets the same error.
	if 0 < taken && taken < len(parcels) {
		return float64(len(parcels)) / float64(taken)
	}
	return float64(len(document)) / feed.FullDocumentBytes
}

// Stage implements [market.Batcher].
func (c *Client) Stage(ctx context.Context, parcels []feed.Parcel) (documentID string, taken int, err error) {
	document, taken, err := c.document(parcels)
	if err != nil {
		return "", 0, market.Refuse("%v", err)
	}
	documentID, err = c.upload(ctx, document)
	return documentID, taken, err
}

func (c *Client) document(parcels []feed.Parcel) (document []byte, taken int, err error) {
	parcels = slices.Clone(parcels)
	for i, p := range parcels {
		parcels[i].Shipping = shippingOf(p, c.options.Carriers)
	}
	return feed.DocumentFrom(c.options.SellerID, c.warehouses, parcels)
}

// Verdicts implements [market.Batcher].
func (c *Client) Verdicts(ctx context.Context, f market.Feed, sent int) ([]feed.Verdict, error) {
	report, err := c.download(ctx, f.ReportID)
	if err != nil {
		return nil, err
	}
	verdicts, err := feed.ReadReport(bytes.NewReader(report), sent)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", market.ErrUnsoundReport, err)
	}
	return verdicts, nil
}
