package order

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/record"
)

// SKUs maps a warehouse's stock codes, in lower case, to the SKUs at the marketplace.
type SKUs map[string]string

// For returns the part of the map that bears on some items.
func (s SKUs) For(items []feed.Item) (some SKUs) {
	if len(s) == 0 {
		return nil
	}
	for _, item := range items {
		code := strings.ToLower(item.SKU)
		if sku, mapped := s[code]; mapped {
			if some == nil {
				some = SKUs{}
			}
			some[code] = sku
		}
	}
	return some
}

// Apply returns the items under their SKUs at the marketplace.
func (s SKUs) Apply(items []feed.Item) []feed.Item {
	if len(s) == 0 {
		return items
	}
	items = slices.Clone(items)
	for i, item := range items {
		items[i].SKU = cmp.Or(s[strings.ToLower(item.SKU)], item.SKU)
	}
	return items
}

// ItemsOf lists what a parcel holds, under the marketplace's SKUs. A correction that names nothing keeps the items of the number that it replaces.
func (o *Order) ItemsOf(p *Parcel) []feed.Item {
	if len(p.Items) == 0 {
		p = o.origin(p)
	}
	return p.SKUs.Apply(p.Items)
}

// ordered counts the units of each of the order's lines.
func (o *Order) ordered() map[string]int {
	units := make(map[string]int, len(o.Seen.Items))
	for _, line := range o.Seen.Items {
		units[line.ID] = line.Ordered
	}
	return units
}

// matchItems leaves each item with only the name by which the order knows it. An id that is the warehouse's own gives way to the SKU.
func (o *Order) matchItems(items []feed.Item) (matched, unknown []feed.Item) {
	for _, item := range items {
		known := func(name feed.Item) bool {
			return slices.ContainsFunc(o.Seen.Items, func(line feed.OrderItem) bool { return names(name, line) })
		}
		switch byID, bySKU := (feed.Item{ID: item.ID, Quantity: item.Quantity}), (feed.Item{SKU: item.SKU, Quantity: item.Quantity}); {
		case known(byID):
			matched = append(matched, byID)
		case known(bySKU):
			matched = append(matched, bySKU)
		default:
			unknown = append(unknown, item)
		}
	}
	return matched, unknown
}

func names(item feed.Item, line feed.OrderItem) bool {
	if item.ID != "" { // A spreadsheet drops an id's leading zeros.
		return strings.TrimLeft(item.ID, "0") == strings.TrimLeft(line.ID, "0")
	}
	return item.SKU != "" && strings.EqualFold(record.Clean(item.SKU), record.Clean(line.SKU))
}

// addUp reports whether a parcel with items that match no line can stand for all that is left of the order.
// It can if they are exactly the units that its other items do not account for, or if there are no such units.
func (o *Order) addUp(matched, unknown []feed.Item, left map[string]int, onlyUnshipped bool) bool {
	left = maps.Clone(left)
	units := func(items []feed.Item) (n int) {
		for _, item := range items {
			n += max(item.Quantity, 1)
		}
		return n
	}
	all, _ := o.take(nil, maps.Clone(left), onlyUnshipped)
	var taken []feed.Item
	if len(matched) > 0 {
		taken, _ = o.take(matched, left, onlyUnshipped)
	}
	rest := units(all) - units(taken)
	return rest == 0 || rest == units(unknown)
}

func (o *Order) describeMismatch(unknown []feed.Item) string {
	var lines []feed.Item
	for _, line := range o.Seen.Items {
		lines = append(lines, feed.Item{ID: line.ID, SKU: line.SKU, Quantity: line.Remaining})
	}
	lines = slices.DeleteFunc(lines, func(line feed.Item) bool { return line.Quantity == 0 })
	return fmt.Sprintf("the order has no item %q, and the parcel's quantities do not add up to what remains (%s); "+
		"map the code under skus, or use despatch retry with --item SKU=QUANTITY or --whole-order", cmp.Or(unknown[0].SKU, unknown[0].ID), DescribeItems(lines))
}

// DescribeItems writes items as "2 x MUG-1, PEN".
func DescribeItems(items []feed.Item) string {
	names := make([]string, len(items))
	for i, item := range items {
		if names[i] = cmp.Or(item.SKU, item.ID); item.Quantity > 0 {
			names[i] = fmt.Sprintf("%d x %s", item.Quantity, names[i])
		}
	}
	return strings.Join(names, ", ")
}

// take removes matched items from left, or all of it if there are none, and returns them as order lines.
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
