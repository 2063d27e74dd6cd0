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
func (o *Order) ItemsOf(p *Parcel) []feed.Item { return itemsOf(p, o.corrected(p)) }

func itemsOf(p *Parcel, olds []*Parcel) []feed.Item {
	if !p.namesItems() && len(olds) > 0 {
		p = slices.MinFunc(olds, func(a, b *Parcel) int { return cmp.Or(trueFirst(a.namesItems(), b.namesItems()), compareParcels(a, b)) })
	}
	return p.SKUs.Apply(p.Items)
}

func (p *Parcel) namesItems() bool { return len(p.Items) > 0 }

// linesOf turns items into the order's lines, where the order has been read and they fit it.
func (o *Order) linesOf(items []feed.Item) (lines []feed.Item, known bool) {
	left := o.ordered()
	matched, unknown := o.matchItems(items)
	if len(unknown) > 0 && o.addUp(matched, unknown, left, false) {
		matched, unknown = nil, nil
	}
	if len(left) == 0 || len(unknown) > 0 {
		return items, false
	}
	lines, _ = o.take(matched, left, false)
	return lines, true
}

// goodsOf is the same for two lists of the same things, however their records name them.
func (o *Order) goodsOf(items []feed.Item) string {
	lines, _ := o.linesOf(items)
	return feed.Parcel{Items: lines}.Identity()
}

// mayBeSameGoods reports whether two sources' lists could be of one parcel. Sources seldom give a despatch the same time,
// so equal goods are enough. At the same time, only lists that are known to share no line are of two parcels.
func (o *Order) mayBeSameGoods(a, b []feed.Item, sameTime bool) bool {
	a, knownA := o.linesOf(a)
	b, knownB := o.linesOf(b)
	return slices.Equal(a, b) || sameTime && (!knownA || !knownB ||
		slices.ContainsFunc(a, func(x feed.Item) bool { return slices.ContainsFunc(b, func(y feed.Item) bool { return x.ID == y.ID }) }))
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
// It can if its other items leave nothing, or if it has no others and they are exactly as many units.
// Beside an item that has the marketplace's name, one that has not may be a leaflet, and so makes up for nothing.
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
	return rest == 0 || len(matched) == 0 && rest == units(unknown)
}

// noSuchItem starts the reason of a parcel that is refused for its items.
const noSuchItem = "the order has no item "

func (o *Order) describeMismatch(unknown []feed.Item) string {
	var lines []feed.Item
	for _, line := range o.Seen.Items {
		lines = append(lines, feed.Item{ID: line.ID, SKU: line.SKU, Quantity: line.Remaining})
	}
	lines = slices.DeleteFunc(lines, func(line feed.Item) bool { return line.Quantity == 0 })
	return fmt.Sprintf(noSuchItem+"%q, and the parcel's items do not add up to what remains (%s); "+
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
