package demo

import (
	"context"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/record"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/sqsdrain"
)

// placeQueuedOrders gives the marketplace an order, with the right items, for each new order number on the queue.
// It would invent them anyway when asked, but a search would miss them and they would hold one unnamed item.
func (s *Sandbox) placeQueuedOrders(ctx context.Context) {
	byOrder := map[string][]feed.Parcel{}
	for _, m := range s.queue.Messages() {
		if s.read[m.ID] {
			continue
		}
		s.read[m.ID] = true
		inner, _ := sqsdrain.Unwrapper{}.Unwrap(ctx, sqsdrain.Message{Body: m.Body, Attributes: m.Attributes})
		for _, p := range s.defaults.Reader.Read(record.Message{Body: inner.Body, Attributes: inner.Attributes, SentAt: m.SentAt}).Records {
			if p.Left() && p.FirstBox == "" && !slices.ContainsFunc(byOrder[p.OrderNumber], func(other feed.Parcel) bool { return other.Identity() == p.Identity() }) {
				byOrder[p.OrderNumber] = append(byOrder[p.OrderNumber], p.Parcel)
			}
		}
	}
	now := time.Now()
	for number, parcels := range byOrder {
		if _, known := s.market.Order(number); !known {
			// It is old enough for any likely despatch date. The change of status puts it in a search of recent orders.
			s.market.Place(ordersim.Order{Number: number, Status: ordersim.Pending, Items: itemsOf(parcels),
				Created: now.AddDate(0, 0, -30), Deadline: s.defaults.Calendar.CutOff(now).Add(-time.Second)})
			s.market.SetStatus(number, ordersim.Unshipped)
		}
	}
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
