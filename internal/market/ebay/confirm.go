package ebay

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/plain"
)

type newFulfilment struct {
	LineItems      []packedLine `json:"lineItems"`
	ShippedDate    string       `json:"shippedDate,omitempty"`
	CarrierCode    string       `json:"shippingCarrierCode,omitempty"`
	TrackingNumber string       `json:"trackingNumber,omitempty"`
}

type packedLine struct {
	LineItemID string `json:"lineItemId"`
	Quantity   int    `json:"quantity"`
}

var lettersAndDigits = regexp.MustCompile(`^[A-Za-z0-9]+$`)

// Confirm implements [market.Market]. It sends again only after eBay has refused, which shows that nothing was applied.
func (c *Client) Confirm(ctx context.Context, s market.Shipment) error {
	if s.Edit {
		return market.Refuse("eBay has no call that changes a tracking number; correct it in Seller Hub")
	}
	p := s.Parcel
	body, err := c.fulfilmentOf(p)
	if err != nil {
		return err
	}
	for {
		err := c.call(ctx, market.Request{
			Call: market.ConfirmShipment, Method: http.MethodPost, Path: fulfilmentsPath(p.OrderNumber), Write: true, Body: body, Read: readCreated,
		})
		refusal, refused := errors.AsType[*market.Refusal](err)
		switch id := errorID(err); {
		case !refused:
			return err
		case refusal.Status == http.StatusConflict, id == alreadyFulfilled, id == tooManyNumbers:
			// Any of these may be eBay's answer to a parcel that it already has, which only a read can tell.
			return fmt.Errorf("%s; %w", err.Error(), market.ErrUnclear)
		case id < firstFulfilmentError:
			return fmt.Errorf("%w: %s; check %s", market.ErrNotApplied, err.Error(), c.setting("endpoint"))
		case id == badDate && body.ShippedDate != "":
			body.ShippedDate = ""
		case id == badNumberOrCarrier && c.guessedCarrier(p, body):
			c.options.Log.Warn("eBay refused a built-in carrier code or the number; sending it as Other. Set the code under "+c.setting("carriers"),
				zap.String("order", p.OrderNumber), zap.String("code", body.CarrierCode))
			body.CarrierCode = otherCarrier
		default:
			return err
		}
	}
}

// guessedCarrier reports whether the code is from the built-in table, which may be out of date. The shop's own code is never replaced.
func (c *Client) guessedCarrier(p feed.Parcel, sent newFulfilment) bool {
	return sent.CarrierCode != "" && sent.CarrierCode != otherCarrier && c.options.Carriers.For(p) == ""
}

func (c *Client) fulfilmentOf(p feed.Parcel) (f newFulfilment, err error) {
	switch {
	case !canBeID(p.OrderNumber):
		return f, market.Refuse("%s is not an eBay order number; give eBay's own, such as 03-12345-67890", plain.Quote(p.OrderNumber))
	case len(p.Items) == 0:
		return f, market.Refuse("eBay needs the parcel's items")
	}
	for _, item := range p.Items {
		if item.ID == "" || item.Quantity < 1 {
			return f, market.Refuse("eBay needs an id and a quantity for each item")
		}
		// eBay refuses a line that is named twice.
		if i := slices.IndexFunc(f.LineItems, func(l packedLine) bool { return l.LineItemID == item.ID }); i >= 0 {
			f.LineItems[i].Quantity += item.Quantity
		} else {
			f.LineItems = append(f.LineItems, packedLine{item.ID, item.Quantity})
		}
	}
	// Without a date eBay takes its own time, which is right for a parcel that has only just left.
	if !p.DespatchedAt.IsZero() && !p.DespatchedAt.After(c.latestPast()) {
		f.ShippedDate = timestamp(p.DespatchedAt)
	}
	if p.TrackingNumber == "" { // The carrier and the number go together or not at all.
		return f, nil
	}
	// Dropping any other character would make a number that neither the carrier nor a later read would recognise.
	if f.TrackingNumber = feed.TrackingKey(p.TrackingNumber); !lettersAndDigits.MatchString(f.TrackingNumber) {
		return f, market.Refuse("eBay takes only letters and digits in a tracking number; check %s against the label", plain.Quote(p.TrackingNumber))
	}
	f.CarrierCode = cmp.Or(c.options.Carriers.For(p), carrierCodes[p.Shipping.Code], otherCarrier)
	return f, nil
}

// readCreated takes no body, or any JSON that lists no errors. A web page is a proxy's answer, and not eBay's.
func readCreated(body []byte) error {
	var reply struct{ Errors []json.RawMessage }
	if len(bytes.TrimSpace(body)) > 0 && (json.Unmarshal(body, &reply) != nil || len(reply.Errors) > 0) {
		return errors.New("it is not an acceptance")
	}
	return nil
}
