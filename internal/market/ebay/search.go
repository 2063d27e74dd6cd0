package ebay

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// eBay supports only these two combinations of statuses.
	unshippedFilter = ",orderfulfillmentstatus:{NOT_STARTED|IN_PROGRESS}"
	shippedFilter   = ",orderfulfillmentstatus:{FULFILLED|IN_PROGRESS}"
	// pageSize is the most that eBay gives.
	pageSize = 200
	// oldestSearch is just inside the two years that eBay allows.
	oldestSearch = 725 * 24 * time.Hour
)

// Search implements [market.Market]. Pages overlap, so an order may be on more than one.
func (c *Client) Search(ctx context.Context, s market.Search) (market.Page, error) {
	at, err := market.NewOffsetPage(s.Token, pageSize)
	if err != nil {
		return market.Page{}, err
	}
	from := plain.Later(s.UpdatedAfter, time.Now().Add(-oldestSearch))
	if latest := c.latestPast(); from.After(latest) { // eBay refuses a time that is ahead of its clock.
		from = latest
	}
	filter := "lastmodifieddate:[" + timestamp(from) + "..]" + statusFilter(s.Statuses)
	reply, err := c.list(ctx, market.SearchOrders, url.Values{"filter": {filter}, "limit": {strconv.Itoa(at.Size)}, "offset": {strconv.Itoa(at.Offset)}})
	if errorID(err) == badOffset && at.Offset > 0 { // The list may have shrunk to below the offset. Then the page is empty, and only the total is needed.
		reply, err = c.list(ctx, market.SearchOrders, url.Values{"filter": {filter}, "limit": {"1"}})
		reply.Orders = nil
	}
	if err != nil {
		return market.Page{}, err
	}
	next, err := at.Next(len(reply.Orders), *reply.Total)
	if err != nil {
		return market.Page{}, fmt.Errorf("%s: unexpected reply: %w", market.SearchOrders, err)
	}
	page, err := c.readPage(ctx, reply, s.Statuses)
	if err != nil {
		return market.Page{}, fmt.Errorf("%s: %w", market.SearchOrders, err)
	}
	page.Next = next
	return page, nil
}

// statusFilter is the narrowest of eBay's filters that holds all of these statuses.
func statusFilter(statuses []feed.OrderStatus) string {
	within := func(held ...feed.OrderStatus) bool {
		return len(statuses) > 0 && !slices.ContainsFunc(statuses, func(s feed.OrderStatus) bool { return !slices.Contains(held, s) })
	}
	switch {
	case within(feed.Unshipped, feed.PartiallyShipped, feed.Pending, feed.PendingAvailability):
		return unshippedFilter
	case within(feed.Shipped, feed.PartiallyShipped):
		return shippedFilter
	}
	return ""
}

// readPage keeps the orders that have one of the statuses, since eBay's filters let cancelled and unpaid orders through.
func (c *Client) readPage(ctx context.Context, reply wirePage, statuses []feed.OrderStatus) (page market.Page, err error) {
	wanted := func(s feed.OrderStatus) bool { return len(statuses) == 0 || slices.Contains(statuses, s) }
	var numbers []string
	listed := map[string]wireOrder{}
	for _, raw := range reply.Orders {
		switch w, err := decodeOrder(raw); {
		case err != nil && !canBeID(w.OrderID): // Nobody could ask for it by number, so the page would hide it.
			return page, errors.New("unexpected reply: " + c.api.Redact(err.Error()))
		case err != nil:
			page.Unreadable = append(page.Unreadable, w.OrderID)
		case wanted(w.status()):
			numbers, listed[w.OrderID] = append(numbers, w.OrderID), w
		}
	}
	found, unread, err := c.readEach(ctx, numbers, listed)
	if stopsEveryCall(ctx, err) {
		return page, err
	}
	page.Orders = slices.DeleteFunc(found, func(o feed.Order) bool { return !wanted(o.Status) })
	page.Unreadable = append(page.Unreadable, unread...)
	return page, nil
}
