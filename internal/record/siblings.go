package record

import (
	"fmt"
	"slices"

	"github.com/despatchfeed/despatch/internal/plain"
)

// A boxRecord is a record with the box that it was read from.
type boxRecord struct {
	Record
	box    *box
	doubts []string
}

// readBoxes reads the boxes of one entry. What one says can bear on another, so all are read before any is taken.
func (t *messageReading) readBoxes(s *shape, boxes []box) {
	var (
		found  = t.scratch.found[:0]
		counts = map[string]int{}
		// stayed has the orders with a box that has yet to leave, by its own word or by keep.
		stayed map[string]bool
		last   string
	)
	// Packages that inherit a fault would each report it.
	fail := func(err error) {
		if err.Error() != last {
			last = err.Error()
			t.fail(err)
		}
	}
	for i := range boxes {
		b := &boxes[i]
		e := &Entry{Terms: t.reader.terms, message: true, values: b.values}
		order, orderErr := e.OrderNumber()
		var records []Record
		if counts[order.Text]++; counts[order.Text] <= maxBoxes {
			var err error
			if records, err = t.records(b, e, Record{OrderNumber: order.Text, LeftOut: e.applyKeep(s.keep, b.keep)}, orderErr); err != nil {
				fail(err)
			}
			counts[order.Text] += max(len(records)-1, 0)
		}
		if counts[order.Text] > maxBoxes {
			fail(fmt.Errorf("order %s has over %d boxes, and only the first were read; check what the warehouse sent", plain.Clip(order.Text, 60), maxBoxes))
		}
		if len(boxes) > 1 && (e.isNotYet() || len(records) > 0 && records[0].LeftOut && records[0].Kind == Left) {
			if stayed == nil {
				stayed = map[string]bool{}
			}
			stayed[order.Text] = true
		}
		for _, r := range records[:min(len(records), maxBoxes)] {
			found = append(found, boxRecord{r, b, e.warnings})
		}
	}
	if t.scratch.found = found; len(boxes) > 1 {
		found = joinBoxes(found)
	}
	for _, r := range found {
		if stayed[r.OrderNumber] && r.Kind == Left && !r.LeftOut && !r.box.ownGoods {
			fail(fmt.Errorf("order %s has a package that has not left, and nothing says which items are in the others; give each package its own items, or send the message once all have left",
				plain.Clip(r.OrderNumber, 60)))
		} else if err := t.take(r.Record, r.box.goods, r.doubts); err != nil {
			fail(err)
		}
	}
}

// A sameBox identifies the records that packages with no tracking number of their own would repeat.
type sameBox struct {
	order, number string
	kind          Kind
	leftOut       bool
	goods         *goods
}

// joinBoxes drops repeats, and makes one parcel of the packages that name their own items under one tracking number around them.
func joinBoxes(found []boxRecord) []boxRecord {
	seen, replaced, joined := map[sameBox]int{}, map[string]bool{}, found[:0]
	for _, r := range found {
		key := sameBox{r.OrderNumber, TrackingKey(r.TrackingNumber), r.Kind, r.LeftOut, r.box.goods}
		carton := r.box.ownGoods && !r.box.ownNumber && key.number != "" && len(r.Items) > 0
		if carton {
			key.goods = nil
		}
		if i, repeated := seen[key]; repeated && (!carton || len(joined[i].Items)+len(r.Items) <= maxItems) {
			if carton {
				joined[i].Items = addItems(joined[i].Items, r.Items)
			}
			continue
		}
		old := r.Replaces
		if replaced[old] { // Only one number can take the old one's place.
			r.Replaces = ""
		}
		seen[key], replaced[old], joined = len(joined), true, append(joined, r)
	}
	return joined
}

// addItems sums the quantities of two lists. It changes neither, since other records may share them.
func addItems(items, more []Item) []Item {
	items = slices.Clone(items)
	for _, item := range more {
		i := slices.IndexFunc(items, func(have Item) bool {
			return have.ID == item.ID && have.SKU == item.SKU && have.Quantity > 0 && item.Quantity > 0
		})
		if i < 0 {
			items = append(items, item)
		} else {
			items[i].Quantity += item.Quantity
		}
	}
	return items
}
