package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/feed"
)

var itemID = regexp.MustCompile(`^\d{14}$`)

// A share is the part of its order that a live parcel stands for.
type share struct {
	*Parcel
	origin *Parcel
	// lines is empty for the whole order.
	lines []feed.Item
	// spare is set when earlier parcels leave it nothing. Sending it would overwrite their numbers.
	spare bool
	// unread is set when its lines cannot be known until the order is read.
	unread bool
	// mismatch says why its items do not fit the order.
	mismatch string
	// covered is set when the order's shipped quantities include its lines.
	covered bool
}

// shares divides the order among its live parcels, best claim first.
func (o *Order) shares() []share {
	var shares []share
	for _, p := range o.Parcels {
		if p.live() {
			shares = append(shares, share{Parcel: p, origin: o.origin(p)})
		}
	}
	slices.SortFunc(shares, func(a, b share) int {
		return cmp.Or(trueFirst(a.wentOut() || a.origin.wentOut(), b.wentOut() || b.origin.wentOut()), compareParcels(a.origin, b.origin))
	})

	left := map[string]int{}
	for _, item := range o.Seen.Items {
		left[item.ID] = item.Ordered
	}
	taken := false // an earlier parcel stands for all that was left
	for i := range shares {
		s := &shares[i]
		if s.spare = taken || o.repeatsUntracked(s.Parcel); !s.spare {
			taken = o.allot(s, i == 0, left)
		}
	}
	return shares
}

// repeatsUntracked reports whether p is a warehouse's row for untracked post that a better source describes.
// With no number to tell them apart, believing both could confirm goods that never left.
func (o *Order) repeatsUntracked(p *Parcel) bool {
	return p.Source == FromWarehouse && p.TrackingNumber == "" && !p.wentOut() &&
		o.find(func(other *Parcel) bool {
			return other.Source != FromWarehouse && other.TrackingNumber == "" && other.live()
		}) != nil
}

// allot gives a parcel its lines out of what is left, and reports whether it takes all the rest.
func (o *Order) allot(s *share, first bool, left map[string]int) (all bool) {
	items := s.Items
	switch {
	case len(s.Lines) > 0:
		items = s.Lines
	case len(items) == 0:
		items = s.origin.Items
	}
	if len(o.Seen.Items) == 0 {
		s.lines = items
		s.unread = !first && len(items) == 0 ||
			slices.ContainsFunc(items, func(item feed.Item) bool { return !itemID.MatchString(item.ID) || item.Quantity == 0 })
		return len(items) == 0
	}
	if s.mismatch = o.mismatch(items); s.mismatch != "" {
		if s.Source != FromWarehouse && s.State == Owed {
			return false
		}
		items, s.mismatch = nil, "" // a warehouse's own stock codes say nothing about the order's lines
	}
	// Someone else confirmed it as a part of the order, so it stands for what is shipped and no more.
	if len(items) == 0 && s.State == Confirmed && s.SentAt.IsZero() && o.Seen.Status == feed.PartiallyShipped {
		for _, line := range o.Seen.Items {
			left[line.ID] = min(left[line.ID], line.Remaining)
		}
		s.covered = true
		return false
	}
	// Only a number that is new to the marketplace is limited to what is still unshipped.
	fresh := s.State == Owed && s.Route != Again && !s.origin.wentOut() && !o.showsAny(o.corrected(s.Parcel))
	if first && len(items) == 0 && (!fresh || o.Seen.Status != feed.PartiallyShipped) {
		return true
	}
	s.lines, s.covered = o.take(items, left, fresh && o.Seen.AwaitsDespatch())
	s.spare = len(s.lines) == 0
	if first && !slices.ContainsFunc(slices.Collect(maps.Values(left)), func(n int) bool { return n > 0 }) {
		s.lines = nil // without items a repeat or a correction is an edit; with them it is an error
		return true
	}
	return len(items) == 0
}

// take removes items from left, or all of it if there are none, and returns them as order lines.
func (o *Order) take(items []feed.Item, left map[string]int, onlyUnshipped bool) (lines []feed.Item, covered bool) {
	items = slices.Clone(items)
	covered = true
	for _, line := range o.Seen.Items {
		free := left[line.ID]
		if onlyUnshipped {
			free = min(free, line.Remaining)
		}
		n := 0
		if len(items) == 0 {
			n = free
		}
		for i, item := range items {
			switch {
			case !names(item, line):
			case item.Quantity == 0:
				n = free
			case item.Quantity > 0: // a SKU can be on several lines
				part := min(item.Quantity, free-n)
				n += part
				if items[i].Quantity -= part; items[i].Quantity == 0 {
					items[i].Quantity = -1 // used up
				}
			}
		}
		if n > 0 {
			left[line.ID] -= n
			lines = append(lines, feed.Item{ID: line.ID, Quantity: n})
			covered = covered && line.Remaining <= left[line.ID]
		}
	}
	return lines, covered
}

func (o *Order) mismatch(items []feed.Item) string {
	for _, item := range items {
		if !slices.ContainsFunc(o.Seen.Items, func(line feed.OrderItem) bool { return names(item, line) }) {
			return fmt.Sprintf("the order has no item %q; send the message again with Amazon's item id or your seller SKU", cmp.Or(item.ID, item.SKU))
		}
	}
	return ""
}

func names(item feed.Item, line feed.OrderItem) bool {
	if item.ID != "" {
		return item.ID == line.ID
	}
	return strings.EqualFold(item.SKU, line.SKU)
}

func (o *Order) showsAny(parcels []*Parcel) bool {
	return slices.ContainsFunc(parcels, func(p *Parcel) bool { return o.Seen.Shows(p.TrackingNumber) })
}
