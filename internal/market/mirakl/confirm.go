package mirakl

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

// Confirm implements [market.Market]. It sends a shipment where the operator has them, and otherwise ships the whole order.
// It never repeats a write whose outcome is unknown. A number that was set on an order which is still to ship counts as no effect.
func (c *Client) Confirm(ctx context.Context, s market.Shipment) error {
	p := s.Parcel
	shipmentID, ofShipment := strings.CutPrefix(s.Reference, shipmentPrefix)
	switch {
	case !isOrderNumber(p.OrderNumber):
		return market.Refuse("%.80q is not an order number", p.OrderNumber)
	case s.Edit && p.TrackingNumber == "":
		return market.Refuse("a correction needs a tracking number")
	case s.Edit && !ofShipment && s.Reference != wholeOrder:
		return market.Refuse("Mirakl has no call that corrects package %.80q", s.Reference)
	case !s.Edit && (len(p.Items) == 0 || slices.ContainsFunc(p.Items, func(i feed.Item) bool { return i.ID == "" || i.Quantity < 1 })):
		return market.Refuse("a confirmation needs the parcel's items, with an id and a quantity for each")
	}
	f, err := c.currentFeatures(ctx)
	if err != nil {
		return notSent(err)
	}
	t, err := c.trackingFor(ctx, p, f)
	switch {
	case err != nil:
		return err
	case s.Edit && ofShipment:
		return c.correctShipment(ctx, shipmentID, t)
	case !s.Edit && f.shipments:
		if err := c.sendShipment(ctx, p, t); !errors.Is(err, errNoShipments) {
			return err
		}
	}
	return c.sendWhole(ctx, s, t)
}

// saysShipped matches the refusal of an order that is past confirming, in which Mirakl quotes its present state.
var saysShipped = regexp.MustCompile(`'(SHIPPED|TO_COLLECT|RECEIVED)'`)

// explainByOrder reads an order whose write was refused, since an earlier try that seemed lost may be the cause.
// It returns any other failure as it is.
func (c *Client) explainByOrder(ctx context.Context, p feed.Parcel, failure error) error {
	if market.RefusedWith(failure) == 0 {
		return failure
	}
	orders, err := c.Orders(ctx, []string{p.OrderNumber})
	if err != nil {
		return notSent(fmt.Errorf("%s; the order could not then be read: %w", failure.Error(), err))
	}
	switch o := orders[0]; {
	case isShippedAs(o, p):
		return nil
	case isTooEarly(o), o.AwaitsDespatch() && saysShipped.MatchString(failure.Error()): // The reading lags, so a later one must decide.
		return notSent(failure)
	}
	return failure
}

func isShippedAs(o feed.Order, p feed.Parcel) bool {
	return o.Status == feed.Shipped && (o.Shows(p.TrackingNumber) || p.TrackingNumber == "" && len(o.TrackingNumbers()) == 0)
}

// isTooEarly is true of a state that we do not know, too, since that is no reason to give a parcel up.
func isTooEarly(o feed.Order) bool {
	return !o.AwaitsDespatch() && o.Status != feed.Shipped && o.Status != feed.Cancelled && o.Status != feed.NotFound
}
