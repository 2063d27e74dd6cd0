package amazon

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

const (
	ordersPath = "/orders/2026-01-01/orders"
	// includedData leaves out BUYER and RECIPIENT, so no personal data ever arrives.
	includedData = "FULFILLMENT,PACKAGES,CANCELLATION"
)

// Search reads one page of the marketplace's merchant-fulfilled orders. An order's absence proves nothing.
func (c *Client) Search(ctx context.Context, s market.Search) (market.Page, error) {
	type result struct {
		Orders     []wireOrder
		Pagination struct{ NextToken string }
	}
	var found market.Page
	err := c.call(ctx, request{
		op: searchOrders, method: http.MethodGet, path: ordersPath, query: c.searchQuery(s),
		read: readJSON(func(r result) error {
			if r.Orders == nil {
				return errors.New("no list of orders")
			}
			page := market.Page{Next: r.Pagination.NextToken}
			for _, w := range r.Orders {
				order, err := w.order()
				if err != nil {
					return err
				}
				page.Orders = append(page.Orders, order)
			}
			found = page
			return nil
		}),
	})
	return found, err
}

func (c *Client) searchQuery(s market.Search) url.Values {
	query := url.Values{
		"lastUpdatedAfter":  {timestamp(s.UpdatedAfter)},
		"marketplaceIds":    {c.options.MarketplaceID},
		"fulfilledBy":       {"MERCHANT"},
		"includedData":      {includedData},
		"maxResultsPerPage": {strconv.Itoa(market.PageSize)},
	}
	var statuses []string
	for _, status := range s.Statuses {
		statuses = append(statuses, string(status))
	}
	if len(statuses) > 0 {
		query.Set("fulfillmentStatuses", strings.Join(statuses, ","))
	}
	if s.Token != "" {
		query.Set("paginationToken", s.Token)
	}
	return query
}

// Order reads one order. One that the marketplace does not know has the status feed.NotFound.
func (c *Client) Order(ctx context.Context, number string) (feed.Order, error) {
	unknown := feed.Order{Number: number, Status: feed.NotFound}
	if !isID(number) {
		return unknown, nil
	}
	var found feed.Order
	err := c.call(ctx, request{
		op: getOrder, method: http.MethodGet, path: ordersPath + "/" + url.PathEscape(number),
		query: url.Values{"includedData": {includedData}},
		read: readJSON(func(r struct{ Order wireOrder }) (err error) {
			if r.Order.OrderID != number {
				return fmt.Errorf("asked for order %s and got %q", number, r.Order.OrderID)
			}
			found, err = r.Order.order()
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
	r, ok := refusedByAPI(err)
	return ok && (r.Status == http.StatusNotFound ||
		r.Status == http.StatusBadRequest && (strings.Contains(r.Reason, number) || blamesOrder.MatchString(r.Reason)))
}
