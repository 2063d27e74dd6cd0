package amazon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

const (
	ordersPath = "/orders/2026-01-01/orders"
	// includedData leaves out BUYER and RECIPIENT, so no personal data ever arrives.
	includedData = "FULFILLMENT,PACKAGES,CANCELLATION"
)

// Orders implements [market.Market].
func (c *Client) Orders(ctx context.Context, numbers []string) (found []feed.Order, err error) {
	for _, number := range numbers {
		o, err := c.Order(ctx, number)
		if err != nil {
			return found, err
		}
		found = append(found, o)
	}
	return found, nil
}

// Order reads one order. One that the marketplace does not know has the status feed.NotFound.
func (c *Client) Order(ctx context.Context, number string) (feed.Order, error) {
	unknown := feed.Order{Number: number, Status: feed.NotFound}
	if !market.IsID(number) {
		return unknown, nil
	}
	var found feed.Order
	err := c.call(ctx, market.Request{
		Call: market.GetOrder, Method: http.MethodGet, Path: ordersPath + "/" + url.PathEscape(number),
		Query: url.Values{"includedData": {includedData}},
		Read: market.ReadJSON(func(r struct{ Order json.RawMessage }) error {
			order, err := readOrder(r.Order)
			if order.Number != number {
				return fmt.Errorf("asked for order %s and got %q", number, order.Number)
			}
			if err == nil {
				found = order
			}
			return err
		}),
	})
	if noSuchOrder(err, number) {
		return unknown, nil
	}
	return found, err
}

var blamesOrder = regexp.MustCompile(`(?i)order ?id|not found`)

// noSuchOrder takes a 400 for an answer only if it blames the order. One that faults
// the request would otherwise have every order refused, when each could have been sent.
func noSuchOrder(err error, number string) bool {
	r, ok := errors.AsType[*market.Refusal](err)
	return ok && (r.Status == http.StatusNotFound ||
		r.Status == http.StatusBadRequest && (strings.Contains(r.Reason, number) || blamesOrder.MatchString(r.Reason)))
}
