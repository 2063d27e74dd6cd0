package upload

import (
	"slices"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

// A candidate is an unconfirmed parcel, with the values that a feed would give it.
type candidate struct {
	feed.Parcel
	// heldBecause is empty if it may go in a file.
	heldBecause string
}

// unconfirmed passes over what needs no confirmation: void labels, dismissed orders and extra boxes.
func unconfirmed(o *order.Order) (all []candidate) {
	if !o.DismissedAt.IsZero() {
		return nil
	}
	sendable := map[string]order.Consignment{}
	for _, c := range slices.Concat(o.Consignments(order.Owed), o.Consignments(order.Sent)) {
		sendable[c.Parcel.Identity] = c
	}
	for _, progress := range o.Progress() {
		if progress.State.Settled() || progress.Spare {
			continue
		}
		p := o.Parcel(progress.Identity)
		consignment, ready := sendable[p.Identity]
		c := candidate{Parcel: p.Parcel}
		switch {
		case p.State == order.Refused:
			c.heldBecause = "it needs a person: " + p.Reason
		case o.Pending():
			c.heldBecause = "the order is pending at Amazon, and cannot be confirmed until it is released"
		case !ready:
			c.heldBecause = "it is part of an order whose lines have not been read from Amazon, so its items cannot be named"
		case progress.CodesUnplaced:
			c.heldBecause = "its Transparency codes go with the order's lines, which have not been read from Amazon"
		case p.State == order.Sent && repeatMayAddUnits(o, consignment.ByFeed.Items):
			c.heldBecause = "it is a part shipment that Amazon may already have, and a repeat could confirm units that have not left"
		default:
			c.Parcel = consignment.ByFeed
		}
		all = append(all, c)
	}
	return all
}

// repeatMayAddUnits is false if the items are all that is left of their lines, since Amazon then refuses a repeat.
func repeatMayAddUnits(o *order.Order, items []feed.Item) bool {
	return slices.ContainsFunc(items, func(item feed.Item) bool {
		return !slices.ContainsFunc(o.Seen.Items, func(line feed.OrderItem) bool { return line.ID == item.ID && line.Remaining <= item.Quantity })
	})
}
