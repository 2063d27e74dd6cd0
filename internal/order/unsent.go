package order

import (
	"slices"

	"github.com/despatchfeed/despatch/feed"
)

// StillToLeave reports whether the order is wanted and lacks a record that all of it has left. Its items are those not accounted for, if they are known.
func (o *Order) StillToLeave() (items []feed.Item, awaited bool) {
	// The marketplace shows an order as shipped though its only label is void.
	onlyVoid := o.Seen.Status == feed.Shipped && o.Trouble == LabelVoided
	if !o.Seen.AwaitsDespatch() && !onlyVoid || o.notOurs() || !o.DismissedAt.IsZero() {
		return nil, false
	}
	shares := o.sharesOfAllThatLeft()
	if len(shares) > 0 && len(o.Seen.Items) == 0 {
		return nil, false
	}
	recorded, unshown := map[string]int{}, map[string]int{}
	for _, s := range shares {
		if !s.spare && len(s.lines) == 0 && !s.covered { // It stands for the whole order, or has a problem of its own.
			return nil, false
		}
		for _, line := range s.lines {
			if recorded[line.ID] += line.Quantity; !s.covered || !s.sent() || s.SentAt.After(o.SeenAt) {
				unshown[line.ID] += line.Quantity
			}
		}
	}
	for _, line := range o.Seen.Items {
		n := line.Ordered - recorded[line.ID]
		if !onlyVoid {
			n = min(n, line.Remaining-unshown[line.ID])
		}
		if n > 0 {
			items = append(items, feed.Item{ID: line.ID, SKU: line.SKU, Quantity: n})
		}
	}
	return items, len(items) > 0 || len(shares) == 0
}

// sharesOfAllThatLeft is [Order.shares] with the refused parcels too, since they have left all the same.
func (o *Order) sharesOfAllThatLeft() []share {
	all := Order{Account: o.Account, Number: o.Number, Seen: o.Seen, Parcels: slices.Clone(o.Parcels)}
	for i, p := range all.Parcels {
		if p.State == Refused {
			owed := *p
			owed.State, all.Parcels[i] = Owed, &owed
		}
	}
	return all.shares()
}
