package mirakl

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

const ordersPath, shipmentsPath = "/api/orders", "/api/shipments"

// An orderList is one reply to OR11.
type orderList struct {
	orders []wireOrder
	// unreadable says why some orders were not understood, by id. The id is empty for an order that has none.
	unreadable map[string]error
	next       string
}

// Orders implements [market.Market].
func (c *Client) Orders(ctx context.Context, numbers []string) ([]feed.Order, error) {
	if len(numbers) > pageSize {
		return nil, fmt.Errorf("%d orders were asked for, and one call reads at most %d", len(numbers), pageSize)
	}
	list, err := c.listByNumber(ctx, numbers)
	if err != nil {
		return nil, err
	}
	read, err := c.withShipments(ctx, list)
	var found []feed.Order
	for _, number := range numbers {
		if i := slices.IndexFunc(read, func(o feed.Order) bool { return o.Number == number }); i >= 0 {
			found = append(found, read[i])
		} else if list.lacks(number) {
			found = append(found, feed.Order{Number: number, Status: feed.NotFound})
		}
	}
	if err == nil {
		err = list.firstUnreadable()
	}
	return found, err
}

// Search implements [market.Market]. An order may come on two pages.
func (c *Client) Search(ctx context.Context, s market.Search) (market.Page, error) {
	position, err := market.NewOffsetPage(s.Token, pageSize)
	if err != nil {
		return market.Page{}, err
	}
	query := url.Values{}
	if !s.UpdatedAfter.IsZero() {
		query.Set("start_update_date", s.UpdatedAfter.UTC().Format(time.RFC3339))
	}
	if codes := stateCodes(s.Statuses); len(codes) > 0 {
		query.Set("order_state_codes", strings.Join(codes, ","))
	} else if len(s.Statuses) > 0 {
		return market.Page{}, nil // Mirakl has no such statuses.
	}
	list, err := c.list(ctx, query, position)
	if err == nil {
		err = list.unreadable[""] // Nobody could ask for it by number, so the page would hide it.
	}
	if err != nil {
		return market.Page{}, err
	}
	orders, err := c.withShipments(ctx, list)
	if err != nil {
		return market.Page{}, err
	}
	orders = slices.DeleteFunc(orders, func(o feed.Order) bool { return len(s.Statuses) > 0 && !slices.Contains(s.Statuses, o.Status) })
	return market.Page{Orders: orders, Unreadable: slices.Sorted(maps.Keys(list.unreadable)), Next: list.next}, nil
}

func stateCodes(statuses []feed.OrderStatus) (codes []string) {
	for _, status := range statuses {
		if status == feed.PartiallyShipped {
			status = feed.Unshipped
		}
		codes = append(codes, states[status]...)
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

func (c *Client) listByNumber(ctx context.Context, numbers []string) (orderList, error) {
	ids := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(numbers))), func(s string) bool { return !isOrderNumber(s) })
	if len(ids) == 0 { // Without ids, the call would list every order.
		return orderList{}, nil
	}
	list, err := c.list(ctx, url.Values{"order_ids": {strings.Join(ids, ",")}}, market.OffsetPage{Size: pageSize})
	notAskedFor := func(w wireOrder) bool {
		return !slices.ContainsFunc(ids, func(id string) bool { return strings.EqualFold(id, w.ID) })
	}
	if err == nil && (list.next != "" || slices.ContainsFunc(list.orders, notAskedFor)) {
		return orderList{}, fmt.Errorf("%s: unexpected reply: it lists orders that were not asked for", listOrders)
	}
	return list, err
}

func (c *Client) list(ctx context.Context, query url.Values, position market.OffsetPage) (list orderList, err error) {
	defer func() {
		if err == nil {
			c.listedAt.Store(new(time.Now()))
		}
	}()
	type reply struct {
		Orders []json.RawMessage // each is decoded alone, so that one bad order does not spoil the rest
		Total  *int              `json:"total_count"`
	}
	query.Set("max", strconv.Itoa(position.Size))
	query.Set("offset", strconv.Itoa(position.Offset))
	err = c.call(ctx, c.reads, market.Request{
		Call: listOrders, Method: http.MethodGet, Path: ordersPath, Query: query,
		Read: market.ReadJSON(func(r reply) error {
			if r.Orders == nil || r.Total == nil {
				return errors.New("no list of orders, or no total")
			}
			next, err := position.Next(len(r.Orders), *r.Total)
			if err != nil {
				return err
			}
			list = orderList{unreadable: map[string]error{}, next: next}
			for _, raw := range r.Orders {
				if w, err := decodeOrder(raw); err != nil {
					list.unreadable[w.ID] = c.notUnderstood(listOrders, err)
				} else {
					list.orders = append(list.orders, w)
				}
			}
			return nil
		}),
	})
	return list, err
}

// lacks reports whether the marketplace certainly did not list an order.
func (l orderList) lacks(number string) bool {
	return l.unreadable[number] == nil && l.unreadable[""] == nil && !slices.ContainsFunc(l.orders, func(w wireOrder) bool { return w.ID == number })
}

func (l orderList) firstUnreadable() error {
	if len(l.unreadable) == 0 {
		return nil
	}
	return l.unreadable[slices.Min(slices.Collect(maps.Keys(l.unreadable)))]
}

func (c *Client) notUnderstood(call market.Call, err error) error {
	return fmt.Errorf("%s: unexpected reply: %s", call, c.api.Redact(err.Error()))
}

// withShipments completes a list's orders. One whose shipments are not understood is added to the list's unreadable ones.
func (c *Client) withShipments(ctx context.Context, list orderList) (orders []feed.Order, err error) {
	if len(list.orders) == 0 {
		return nil, nil
	}
	f, err := c.currentFeatures(ctx)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, w := range list.orders {
		if f.shipments && w.mayHaveShipments() {
			ids = append(ids, w.ID)
		}
	}
	shipments, err := c.shipmentsOf(ctx, ids)
	if c.shipments404.note(err) {
		f.shipments, err = false, nil
	}
	for _, w := range list.orders {
		if why := shipments.unreadable[w.ID]; why != nil {
			list.unreadable[w.ID] = why
		} else if err == nil || !w.mayHaveShipments() {
			orders = append(orders, w.order(shipments.byOrder[w.ID], !f.shipments))
			c.noteCancellations(w, orders[len(orders)-1])
		}
	}
	return orders, err
}
