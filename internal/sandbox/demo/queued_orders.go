package demo

import (
	"context"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/record"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/sqsdrain"
)

// placeQueuedOrders gives the marketplaces an order, with the right items, for each new order number on the queue.
// They would invent them anyway when asked, but a search would miss them and they would hold one unnamed item.
func (s *Sandbox) placeQueuedOrders(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	byOrder := map[string][]feed.Parcel{}
	for _, m := range s.queue.Messages() {
		if s.read[m.ID] {
			continue
		}
		s.read[m.ID] = true
		inner, _ := sqsdrain.Unwrapper{}.Unwrap(ctx, sqsdrain.Message{Body: m.Body, Attributes: m.Attributes})
		for _, p := range s.config.Reader.Read(record.Message{Body: inner.Body, Attributes: inner.Attributes, SentAt: m.SentAt}).Records {
			id := p.OrderID()
			if p.Left() && p.FirstBox == "" && !slices.ContainsFunc(byOrder[id], func(other feed.Parcel) bool { return other.Identity() == p.Identity() }) {
				byOrder[id] = append(byOrder[id], p.Parcel)
			}
		}
	}
	for id, parcels := range byOrder {
		account, number := order.SplitID(id)
		// It is old enough for any likely despatch date.
		s.markets[account].placeIfNew(ordersim.Order{Number: number, Items: itemsOf(parcels), Created: time.Now().AddDate(0, 0, -30), Deadline: s.tonight()})
	}
}

// placeIfNew reports whether the number was free. The order counts as just changed, which puts it in a search of recent ones.
func (m marketplace) placeIfNew(o ordersim.Order) bool {
	now := m.Lock()
	defer m.Unlock()
	if m.Find(o.Number) != nil {
		return false
	}
	m.Add(o, now).Updated = now
	return true
}

// itemsOf adds up what an order's parcels hold.
func itemsOf(parcels []feed.Parcel) (items []ordersim.Item) {
	for _, p := range parcels {
		for _, item := range p.Items {
			at := slices.IndexFunc(items, func(known ordersim.Item) bool { return known.ID == item.ID && known.SKU == item.SKU })
			if at < 0 {
				at, items = len(items), append(items, ordersim.Item{ID: item.ID, SKU: item.SKU})
			}
			items[at].Quantity += max(item.Quantity, 1)
		}
	}
	return items
}
