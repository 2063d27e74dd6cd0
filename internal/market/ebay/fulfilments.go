package ebay

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

const getFulfilments market.Call = "getShippingFulfillments"

// untrackedID stands in for the tracking number, as the id of untracked post.
const untrackedID = "999"

// numberShape is loose. It only keeps out of the tracking numbers what is plainly none, such as another stand-in.
var numberShape = regexp.MustCompile(`^[A-Za-z0-9]{8,}$`)

type wireFulfilment struct {
	FulfillmentID, ShipmentTrackingNumber string
	LineItems                             []packedLine
}

func (f wireFulfilment) trackingNumber() string {
	if f.ShipmentTrackingNumber == untrackedID {
		return ""
	}
	return market.Printable(f.ShipmentTrackingNumber)
}

// idEvidence is whether fulfilments' ids are their tracking numbers. eBay's examples suggest so, which would save a call for each
// shipped order, but it makes no promise. So ids are believed once one has been seen to match, and never after one has differed.
type idEvidence struct{ matched, differed atomic.Bool }

func (e *idEvidence) idsAreNumbers() bool { return e.matched.Load() && !e.differed.Load() }

func (e *idEvidence) learn(linked, read []wireFulfilment) {
	shown := feed.Order{}
	for _, f := range read {
		shown.Packages = append(shown.Packages, feed.Package{TrackingNumber: f.trackingNumber()})
	}
	for _, f := range linked {
		switch {
		case f.ShipmentTrackingNumber == "":
		case shown.Shows(f.ShipmentTrackingNumber):
			e.matched.Store(true)
		default:
			e.differed.Store(true)
		}
	}
}

// linkedFulfilments is what the order's links suggest, if each id that has the shape of a tracking number is one.
func (w wireOrder) linkedFulfilments() (linked []wireFulfilment) {
	for _, href := range slices.Compact(slices.Sorted(slices.Values(w.FulfillmentHrefs))) {
		f := wireFulfilment{FulfillmentID: href[strings.LastIndex(href, "/")+1:]}
		if numberShape.MatchString(f.FulfillmentID) {
			f.ShipmentTrackingNumber = f.FulfillmentID
		}
		linked = append(linked, f)
	}
	return linked
}

// needsFulfilments reports whether the order alone leaves its quantities or its tracking numbers in doubt.
func (c *Client) needsFulfilments(w wireOrder) bool {
	switch status := w.status(); {
	case status == feed.PartiallyShipped:
		return true
	case status == feed.Shipped && len(w.FulfillmentHrefs) == 0:
		return !w.needsNoDespatch()
	}
	return slices.ContainsFunc(w.linkedFulfilments(), func(f wireFulfilment) bool {
		return f.FulfillmentID != untrackedID && (f.ShipmentTrackingNumber == "" || !c.ids.idsAreNumbers())
	})
}

// complete makes a whole reading of an order, with one more call if it needs one.
func (c *Client) complete(ctx context.Context, w wireOrder) (feed.Order, error) {
	linked := w.linkedFulfilments()
	if !c.needsFulfilments(w) {
		return w.order(linked), nil
	}
	type reply struct {
		Total        *int
		Fulfillments []wireFulfilment
	}
	var o feed.Order
	err := c.call(ctx, market.Request{
		Call: getFulfilments, Method: http.MethodGet, Path: fulfilmentsPath(w.OrderID),
		Read: market.ReadJSON(func(r reply) error {
			// A list that lags behind the order would make a parcel look unsent.
			if r.Total == nil || len(r.Fulfillments) < max(*r.Total, len(linked)) {
				return errors.New("some of the order's fulfilments are missing")
			}
			c.ids.learn(linked, r.Fulfillments)
			o = w.order(r.Fulfillments)
			return nil
		}),
	})
	return o, err
}
