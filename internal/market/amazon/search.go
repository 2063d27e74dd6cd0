package amazon

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

// unlistedPrefix begins the token of a search that lists no marketplaces, so that another process can go on with it.
const unlistedPrefix = "unlisted:"

// listingEvidence is whether a search that lists several marketplaces finds their orders. In Amazon's earlier API one has found nothing.
type listingEvidence struct{ works, fails atomic.Bool }

// Search reads one page of merchant-fulfilled orders, from all of the account's marketplaces. An order's absence proves nothing.
//
// Until a search that lists several marketplaces has found an order, an empty one has a second page, which repeats it with no list.
// So each page is still one call, which the caller can plan for.
func (c *Client) Search(ctx context.Context, s market.Search) (market.Page, error) {
	ids := c.options.marketplaceIDs()
	token, unlisted := strings.CutPrefix(s.Token, unlistedPrefix)
	if unlisted || token == "" && c.listing.fails.Load() && !c.listing.works.Load() {
		s.Token = token
		return c.searchUnlisted(ctx, s, ids)
	}
	page, err := c.searchPage(ctx, s, ids)
	switch {
	case err != nil, len(ids) == 1:
	case len(page.Orders)+len(page.Unreadable) > 0:
		c.listing.works.Store(true)
	case token == "" && page.Next == "" && !c.listing.works.Load():
		page.Next = unlistedPrefix
	}
	return page, err
}

// searchUnlisted searches every marketplace of the region, and drops the orders that are known not to be of these.
func (c *Client) searchUnlisted(ctx context.Context, s market.Search, ids []string) (market.Page, error) {
	page, err := c.searchPage(ctx, s, nil)
	page.Orders = slices.DeleteFunc(page.Orders, func(o feed.Order) bool { return o.Marketplace != "" && !slices.Contains(ids, o.Marketplace) })
	if len(page.Orders) > 0 {
		c.listing.fails.Store(true) // Or the order came between the two calls, and then this way of searching does no harm.
	}
	if page.Next != "" {
		page.Next = unlistedPrefix + page.Next
	}
	return page, err
}

func (c *Client) searchPage(ctx context.Context, s market.Search, marketplaceIDs []string) (market.Page, error) {
	type result struct {
		Orders            []json.RawMessage // each is decoded alone, so that one bad order does not spoil its page
		Pagination        struct{ NextToken string }
		LastUpdatedBefore string
	}
	var found market.Page
	err := c.call(ctx, market.Request{
		Call: market.SearchOrders, Method: http.MethodGet, Path: ordersPath, Query: searchQuery(s, marketplaceIDs),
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

func searchQuery(s market.Search, marketplaceIDs []string) url.Values {
	query := url.Values{
		"lastUpdatedAfter":  {timestamp(s.UpdatedAfter)},
		"fulfilledBy":       {"MERCHANT"},
		"includedData":      {includedData},
		"maxResultsPerPage": {strconv.Itoa(market.PageSize)},
	}
	if len(marketplaceIDs) > 0 {
		query.Set("marketplaceIds", strings.Join(marketplaceIDs, ","))
	}
	if !s.UpdatedBefore.IsZero() {
		query.Set("lastUpdatedBefore", timestamp(s.UpdatedBefore))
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
