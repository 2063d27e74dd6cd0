package amazon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

const (
	ordersPath = "/orders/2026-01-01/orders"
	// includedData leaves out BUYER and RECIPIENT, so no personal data ever arrives.
	includedData = "FULFILLMENT,PACKAGES,CANCELLATION"
)

// Search reads one page of merchant-fulfilled orders, from all of the account's marketplaces. An order's absence proves nothing.
//
// Amazon's earlier API sometimes found nothing when it was asked for several marketplaces at once, which would read as "all clear".
// So until such a search has found an order, an empty one goes on to search each marketplace alone.
func (c *Client) Search(ctx context.Context, s market.Search) (market.Page, error) {
	ids := c.options.marketplaceIDs()
	for i, id := range ids {
		token, alone := strings.CutPrefix(s.Token, aloneToken(id))
		if !alone {
			continue
		}
		s.Token = token
		page, err := c.searchPage(ctx, s, ids[i:i+1])
		page.Through = time.Time{} // Only the first page's holds for every marketplace.
		if page.Next != "" {
			page.Next = aloneToken(id) + page.Next
		} else if err == nil && i+1 < len(ids) {
			page.Next = aloneToken(ids[i+1])
		}
		return page, err
	}
	page, err := c.searchPage(ctx, s, ids)
	if len(page.Orders)+len(page.Unreadable) > 0 {
		c.searchesTogether.Store(true)
	}
	if err == nil && page.Next == "" && len(ids) > 1 && !c.searchesTogether.Load() {
		page.Next = aloneToken(ids[0])
	}
	return page, err
}

// aloneToken comes before Amazon's own token, if there is one yet, in the search of one marketplace alone.
func aloneToken(marketplace string) string { return "alone " + marketplace + " " }

func (c *Client) searchPage(ctx context.Context, s market.Search, marketplaces []string) (market.Page, error) {
	type result struct {
		Orders            []json.RawMessage // each is decoded alone, so that one bad order does not spoil its page
		Pagination        struct{ NextToken string }
		LastUpdatedBefore string
	}
	var found market.Page
	err := c.call(ctx, market.Request{
		Call: market.SearchOrders, Method: http.MethodGet, Path: ordersPath, Query: searchQuery(s, marketplaces),
		Read: market.ReadJSON(func(r result) error {
			if r.Orders == nil {
				return errors.New("no list of orders")
			}
			page := market.Page{Next: r.Pagination.NextToken, Through: c.pastTime(r.LastUpdatedBefore)}
			for _, raw := range r.Orders {
				order, err := readOrder(raw)
				switch {
				case err == nil:
					page.Orders = append(page.Orders, order)
				case market.IsID(order.Number):
					page.Unreadable = append(page.Unreadable, order.Number)
				default: // Nobody could ask for it by number, so the page would hide it.
					return err
				}
			}
			found = page
			return nil
		}),
	})
	return found, err
}

// pastTime reads a time in a reply. It is zero if the time is unreadable, or ahead of the server's own clock.
func (c *Client) pastTime(text string) time.Time {
	now, _, known := c.ServerTime()
	if !known {
		now = time.Now()
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil || at.Truncate(time.Second).After(now) {
		return time.Time{}
	}
	return at
}

func searchQuery(s market.Search, marketplaces []string) url.Values {
	query := url.Values{
		"lastUpdatedAfter":  {timestamp(s.UpdatedAfter)},
		"marketplaceIds":    {strings.Join(marketplaces, ",")},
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
