package record

import (
	"errors"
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

// An orderKey tells orders apart, since two accounts may use one number.
type orderKey struct{ account, number string }

func (r Record) order() orderKey { return orderKey{r.Account, r.OrderNumber} }

// readBoxes reads the boxes of one entry. What one says can bear on another, so all are read before any is taken.
func (t *messageReading) readBoxes(s *shape, boxes []box) {
	var (
		found  = t.scratch.found[:0]
		counts = map[orderKey]int{}
		// stayed has the orders with a box that has yet to leave, by its own word or by keep.
		stayed map[orderKey]bool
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
		e.Books = t.message.Books
		order, orderErr := e.Order()
		if errors.Is(orderErr, ErrBooksUnread) {
			t.result.Postponed = orderErr
			return
		}
		if order.Forwarded() { // Whatever keep says, since the other program has its own rules and a deletion cannot be undone.
			t.forward(order.Account)
			continue
		}
		first := Record{OrderNumber: order.Number, Claimed: order.Claimed}
		if orderErr == nil {
			first.Account = order.Account.Name
		}
		var records []Record
		key := first.order()
		if counts[key]++; counts[key] <= maxBoxes {
			if first.LeftOut = e.applyKeep(s.keep, b.keep); first.LeftOut {
				t.warnOfChannelLeftOut(order, s.keep, b.keep)
			}
			var err error
			if records, err = t.records(b, e, first, orderErr); err != nil {
				fail(err)
			}
			counts[key] += max(len(records)-1, 0)
		}
		if counts[key] > maxBoxes {
			fail(fmt.Errorf("order %s has over %d boxes, and only the first were read; check what the warehouse sent", plain.Clip(order.Number, 60), maxBoxes))
		}
		if len(boxes) > 1 && (e.isNotYet() || len(records) > 0 && records[0].LeftOut && records[0].Kind == Left) {
			if stayed == nil {
				stayed = map[orderKey]bool{}
			}
			stayed[key] = true
		}
		for _, r := range records[:min(len(records), maxBoxes)] {
			found = append(found, boxRecord{r, b, e.warnings})
		}
	}
	if t.scratch.found = found; len(boxes) > 1 {
		found = joinBoxes(found)
	}
	for _, r := range found {
		switch sent := r.Kind == Left && !r.LeftOut; {
		case sent && stayed[r.order()] && !r.box.ownGoods:
			fail(fmt.Errorf("order %s has a package that has not left, and nothing says which items are in the others; give each package its own items, or send the message once all have left",
				plain.Clip(r.OrderNumber, 60)))
		case sent && len(found) > 1 && r.box.ownGoods && !r.box.ownCodes && len(r.Codes) > len(r.box.goods.codes):
			fail(fmt.Errorf("order %s has Transparency codes outside its packages, and nothing says which package holds each; give them on each package or item",
				plain.Clip(r.OrderNumber, 60)))
		case len(r.Codes) > MaxCodes:
			fail(fmt.Errorf("order %s: %w", plain.Clip(r.OrderNumber, 60), ErrTooManyCodes))
		default:
			if err := t.take(r.Record, r.box.goods, r.doubts); err != nil {
				fail(err)
			}
		}
	}
}

// warnOfChannelLeftOut tells of a keep that refuses the very channel which picked an account, as one written before that account would.
func (t *messageReading) warnOfChannelLeftOut(order Order, conditions []condition, found [][]string) {
	for i, c := range conditions {
		if order.Channel != "" && slices.Contains(found[i], order.Channel) && !slices.ContainsFunc(found[i], c.want.Match) {
			t.warn(fmt.Sprintf("message.keep leaves out the channel %s, so this parcel of the account %s is not sent; add that channel to keep, or remove %s from keep",
				plain.Quote(order.Channel), order.Account.Name, plain.Quote(c.written)))
		}
	}
}

// A sameBox identifies the records that packages with no tracking number of their own would repeat.
type sameBox struct {
	order   orderKey
	number  string
	kind    Kind
	leftOut bool
	goods   *goods
}

// joinBoxes drops repeats, and makes one parcel of the packages that name their own items under one tracking number around them.
func joinBoxes(found []boxRecord) []boxRecord {
	seen, replaced, joined := map[sameBox]int{}, map[string]bool{}, found[:0]
	for _, r := range found {
		key := sameBox{r.order(), TrackingKey(r.TrackingNumber), r.Kind, r.LeftOut, r.box.goods}
		carton := r.box.ownGoods && !r.box.ownNumber && key.number != "" && len(r.Items) > 0
		if carton {
			key.goods = nil
		}
		if i, repeated := seen[key]; repeated && (!carton || len(joined[i].Items)+len(r.Items) <= maxItems) {
			if carton {
				joined[i].Items = addItems(joined[i].Items, r.Items)
				joined[i].Codes = joinCodes(joined[i].Codes, r.Codes)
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
