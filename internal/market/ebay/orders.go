package ebay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/plain"
)

// Orders implements [market.Market]. Fifty plain orders cost one call.
func (c *Client) Orders(ctx context.Context, numbers []string) (found []feed.Order, err error) {
	for batch := range slices.Chunk(numbers, readsPerCall) {
		var ids []string
		for _, number := range batch {
			if canBeID(number) && !slices.Contains(ids, number) {
				ids = append(ids, number)
			}
		}
		listed, listErr := c.listByID(ctx, ids, false)
		if listErr != nil { // Only what was listed can be read: the absence of the others proves nothing.
			batch = slices.DeleteFunc(slices.Clone(batch), func(number string) bool { return listed[number].OrderID == "" })
		}
		read, _, readErr := c.readEach(ctx, batch, listed)
		if found, err = append(found, read...), cmp.Or(err, listErr, readErr); listErr != nil {
			break
		}
	}
	return found, err
}

// listByID returns the orders that getOrders shows and that can be decoded. eBay does not say what one bad id does to the call,
// so a call that fails is split in two, provided that getOrders is otherwise working.
func (c *Client) listByID(ctx context.Context, ids []string, working bool) (map[string]wireOrder, error) {
	listed := map[string]wireOrder{}
	if len(ids) == 0 {
		return listed, nil
	}
	page, err := c.list(ctx, market.GetOrder, url.Values{"orderIds": {strings.Join(ids, ",")}})
	for _, raw := range page.Orders {
		if w, err := decodeOrder(raw); err == nil {
			listed[w.OrderID] = w
		}
	}
	if status := failedWith(err); status != http.StatusBadRequest && status != http.StatusNotFound && errorID(err) != systemError {
		return listed, err
	}
	if !working {
		if _, err := c.list(ctx, market.GetOrder, url.Values{"limit": {"1"}}); err != nil {
			return listed, err
		}
	}
	if len(ids) == 1 {
		return listed, nil
	}
	for half := range slices.Chunk(ids, (len(ids)+1)/2) {
		part, err := c.listByID(ctx, half, true)
		if maps.Copy(listed, part); err != nil {
			return listed, err
		}
	}
	return listed, nil
}

// list calls getOrders. The page that it returns with no error has a total.
func (c *Client) list(ctx context.Context, call market.Call, query url.Values) (page wirePage, err error) {
	err = c.call(ctx, market.Request{
		Call: call, Method: http.MethodGet, Path: ordersPath, Query: query,
		Read: market.ReadJSON(func(p wirePage) error {
			if p.Total == nil || *p.Total < 0 {
				return errors.New("no total of orders")
			}
			page = p
			return nil
		}),
	})
	return page, err
}

// readEach makes a whole reading of each order, in the order given. It also returns those that it could not read, and a reason.
func (c *Client) readEach(ctx context.Context, numbers []string, listed map[string]wireOrder) (found []feed.Order, unread []string, err error) {
	var (
		group   errgroup.Group
		stopped atomic.Pointer[error]
		orders  = make([]feed.Order, len(numbers))
		tested  = c.ids.idsAreNumbers()
	)
	group.SetLimit(callsAtOnce / 2) // The other half is left for confirmations.
	for i, number := range numbers {
		w, isListed := listed[number]
		if isListed && !c.needsFulfilments(w) {
			orders[i] = w.order(w.linkedFulfilments())
			continue
		}
		group.Go(func() error {
			if stopped.Load() != nil {
				return nil
			}
			var err error
			if isListed {
				orders[i], err = c.complete(ctx, w)
			} else {
				orders[i], err = c.readUnlisted(ctx, number)
			}
			if stopsEveryCall(ctx, err) {
				stopped.Store(&err)
			} else if err != nil {
				return fmt.Errorf("order %s: %w", number, err)
			}
			return nil
		})
		if isListed && w.status() == feed.Shipped && !tested {
			_, tested = group.Wait(), true // This one may show that the others need no call. Its error is kept for the last Wait.
		}
	}
	if err = group.Wait(); stopped.Load() != nil {
		err = *stopped.Load()
	}
	for i, o := range orders {
		if o.Status == "" {
			unread = append(unread, numbers[i])
		} else {
			found = append(found, o)
		}
	}
	return found, unread, err
}

// stopsEveryCall reports whether a failure has nothing to do with the order that was asked for.
func stopsEveryCall(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || errors.Is(err, market.ErrCredentials) || errors.Is(err, market.ErrRateLimited))
}

// readUnlisted asks for an order that a working getOrders did not show. So a 404 is about the order, and not about the endpoint.
func (c *Client) readUnlisted(ctx context.Context, number string) (feed.Order, error) {
	unknown := feed.Order{Number: number, Status: feed.NotFound}
	if !canBeID(number) {
		return unknown, nil
	}
	var (
		w          wireOrder
		unreadable error
	)
	err := c.call(ctx, market.Request{
		Call: market.GetOrder, Method: http.MethodGet, Path: orderPath(number),
		Read: func(body []byte) error {
			if w, unreadable = decodeOrder(body); w.OrderID != number {
				return fmt.Errorf("it is for order %s", plain.Quote(w.OrderID))
			}
			return nil // Asking again would not make it readable.
		},
	})
	switch status := failedWith(err); {
	case status == http.StatusNotFound, status == http.StatusBadRequest && errorID(err) == unknownOrder:
		return unknown, nil
	case err != nil:
		return feed.Order{}, err
	case unreadable != nil:
		return feed.Order{}, errors.New("unexpected reply: " + c.api.Redact(unreadable.Error()))
	}
	return c.complete(ctx, w)
}
