package mirakl

import (
	"context"
	"fmt"
	"slices"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

var errMayBeShort = fmt.Errorf("after a cancellation only the order can say whether the shipment holds every unit; %w", market.ErrUnclear)

// noteCancellations remembers an open order from which some units were cancelled.
// Nothing says whether a line's quantity already allows for those. We take it that it does not, which can only confirm too little.
func (c *Client) noteCancellations(w wireOrder, o feed.Order) {
	if o.AwaitsDespatch() && slices.ContainsFunc(w.Lines, func(l wireLine) bool { return l.Cancelations.units() > 0 }) {
		c.partlyCancelled.Store(o.Number, true)
	} else {
		c.partlyCancelled.Delete(o.Number)
	}
}

// checkCancellations leaves the outcome of such an order's shipment unknown, unless the order is shipped.
// The lane then reads it until it shows the shipment, and tells a person if that left it short.
func (c *Client) checkCancellations(ctx context.Context, p feed.Parcel) error {
	if _, partly := c.partlyCancelled.Load(p.OrderNumber); !partly {
		return nil
	}
	if after, err := c.Orders(ctx, []string{p.OrderNumber}); err == nil && after[0].Status == feed.Shipped {
		return nil
	}
	return errMayBeShort
}
