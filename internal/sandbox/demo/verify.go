package demo

import (
	"fmt"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// A Check is a claim about the evening, held against the simulators' state and not despatch's own account.
type Check struct {
	Claim string `json:"claim"`
	Held  bool   `json:"held"`
}

// countEarlyDelete counts a message that leaves the queue before its parcel is shipped or it is safe in the dead-letter queue.
func (e *Evening) countEarlyDelete(_ *awssim.Queue, m awssim.Message) {
	if strings.Contains(m.Body, voidLabel) { // A void label is never sent, so its messages wait for nothing.
		return
	}
	p, isParcel := e.messages[m.Body]
	if shipped := isParcel && len(e.orderFor(p).Packages) > 0; !shipped && !slices.Contains(e.deadLetters.Bodies(), m.Body) {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.early++
	}
}

// Verify says whether the run and the reconciliation left the simulators as they should have.
func (e *Evening) Verify() []Check {
	var onTime int
	confirmedOnce := map[string]int{} // orders, by account
	var repaired, relabelled, partly bool
	wantDead := []string{unreadableBody}
	for _, p := range e.parcels {
		order := e.orderFor(p)
		if p.OrderNumber == e.Script.Refused {
			wantDead = append(wantDead, messageOf(p))
			continue
		}
		shipped := order.Status == ordersim.Shipped && !order.ShippedAt.After(order.Deadline) &&
			len(order.Packages) == 1 && order.Packages[0].TrackingNumber == p.TrackingNumber
		if shipped {
			onTime++
		}
		if len(order.Confirmations) == 1 {
			confirmedOnce[p.account]++
		}
		repaired = repaired || shipped && p.OrderNumber == e.Script.Lost
		relabelled = relabelled || shipped && p.OrderNumber == e.Script.Relabelled && len(order.Confirmations) == 1
		partly = partly || p.OrderNumber == e.Script.Part && order.Status == ordersim.PartiallyShipped &&
			len(order.Packages) == 1 && slices.EqualFunc(order.Packages[0].Items, order.Items[:1], func(sent, line ordersim.Item) bool {
			return sent.ID == line.ID && sent.Quantity == line.Quantity
		})
	}
	onceEach := func(account string, orders int) bool {
		return confirmedOnce[account] == orders && len(e.markets[account].Violations()) == 0
	}
	orders := e.Script.Accounts
	dead, heard := e.deadLetters.Bodies(), strings.Join(e.Alerts(), "\n")
	slices.Sort(dead)
	slices.Sort(wantDead)

	e.mu.Lock()
	defer e.mu.Unlock()
	return []Check{
		{fmt.Sprintf("%d of %d orders are shipped on time, each with its own tracking number", len(e.parcels)-2, len(e.parcels)), onTime == len(e.parcels)-2},
		{"the parcel whose message was lost is among them", repaired},
		{"so is the relabelled one, and its void number was never sent", relabelled},
		{"the part shipment confirmed its two mugs, and not the teapot that stayed", partly},
		{"Amazon got one valid feed, and none of those orders twice", len(e.amazon.Feeds()) == 1 && onceEach(Amazon, orders[Amazon]-1)},
		{fmt.Sprintf("eBay's %d orders and Mirakl's %d each got one valid confirmation", orders[Ebay], orders[Mirakl]), onceEach(Ebay, orders[Ebay]) && onceEach(Mirakl, orders[Mirakl])},
		{"no message was deleted before it was accepted or dead-lettered", e.early == 0},
		{"the queue is empty; the unreadable and refused messages are dead-lettered", e.queue.Counts().Total() == 0 && slices.Equal(dead, wantDead)},
		{"a person was told of both", strings.Contains(heard, e.Script.Refused) && strings.Contains(heard, "(unreadable)")},
	}
}
