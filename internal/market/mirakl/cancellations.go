package mirakl

import (
	"context"
	"slices"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

// noteCancellations remembers the lines of an open order from which some units were cancelled.
// Nothing says whether a line's quantity already allows for those. We take it that it does not, which can only confirm too little.
func (c *Client) noteCancellations(w wireOrder, o feed.Order) {
	if o.AwaitsDespatch() && slices.ContainsFunc(w.Lines, func(l wireLine) bool { return l.Cancelations.units() > 0 }) {
		c.partlyCancelled.Store(o.Number, o.Items)
	} else {
		c.partlyCancelled.Delete(o.Number)
	}
}

// checkCancellations reads such an order after a shipment that should have finished one of its lines.
// If it did not, the order would be late with nothing more to send, so the parcel is refused and a person hears at once.
func (c *Client) checkCancellations(ctx context.Context, p feed.Parcel) error {
	noted, partly := c.partlyCancelled.Load(p.OrderNumber)
	if !partly {
		return nil
	}
	after, err := c.Orders(ctx, []string{p.OrderNumber})
	if err != nil || after[0].Status != feed.PartiallyShipped {
		return nil // The shipment stands whatever the reading says, and the reconciliation reads the order again.
	}
	for _, before := range noted.([]feed.OrderItem) {
		finished := slices.Contains(p.Items, feed.Item{ID: before.ID, Quantity: before.Remaining})
		if finished && slices.ContainsFunc(after[0].Items, func(line feed.OrderItem) bool { return line.ID == before.ID && line.Remaining > 0 }) {
			return market.Refuse("its shipment was made, but the operator still counts units of line %s as unshipped after a cancellation; "+
				"if they left too, confirm them on the marketplace's own site", before.ID)
		}
	}
	return nil
}
