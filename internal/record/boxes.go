package record

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/plain"
)

// A box is what a message says of one parcel: an object's own fields, over those of the objects around it.
type box struct {
	values [fieldCount][]Value
	mapped [fieldCount]bool
	// keep holds the values found for each of the shape's conditions.
	keep [][]string
	// goods is shared by the boxes that inherit it, and nil if no items are named.
	goods *goods
	// says is set if the innermost object has any field of its own.
	says bool
	// ownNumber, ownGoods and ownCodes are set if the innermost object has a tracking number, items or Transparency codes of its own.
	ownNumber, ownGoods, ownCodes bool
	// orderGoods is set if the box is in a list of shipments, and its goods are listed outside that, and so may be the whole order's.
	orderGoods bool
	err        error
}

type goods struct {
	items []Item
	codes []Code
	err   error
	// firstBox is the tracking number of the first box that these items were given for.
	firstBox string
}

// maxItems bounds a parcel's lines, so that any one parcel fits in a feed.
const maxItems = 1000

// A walk finds the boxes in one entry of a message.
type walk struct {
	*shape
	attributes map[string]string
	// unused, unless nil, is told of each key that was not read.
	unused func(path string)

	// These are room that one entry after another is read in, which spares each field an allocation.
	members   []member
	values    []Value
	itemEntry Entry
}

// A role is how an object was reached, which decides the keys that are read in it.
type role int

const (
	wholeObject   role = iota // the entry, or one of a list that a mapped path goes through
	passedObject              // on a mapped path
	packageObject             // in a list of packages
)

var shipmentsName = whole(`shipments?|fulfill?ments?`)

// boxes appends those at or below a node that lies so many steps along the shape's path to them. name is its own path.
func (w *walk) boxes(found []box, n node, depth int, name string, outer box) []box {
	var inner []node
	if depth < len(w.toBoxes) {
		inner = slices.DeleteFunc(n.at(w.toBoxes[depth], nil), func(value node) bool { return !value.isNested() })
	}
	// An object that a plain path only passes through may hold a parcel back, but its other keys may be about something else.
	as := passedObject
	if depth == 0 || w.toBoxes[depth-1] == "*" {
		as = wholeObject
	}
	b, packages := w.read(n, depth, name, outer, as, len(inner) == 0)
	if len(inner) == 0 {
		return w.packages(found, b, packages, depth, name)
	}
	for _, value := range inner {
		found = w.boxes(found, value, depth+1, name+w.toBoxes[depth]+".", b)
	}
	return found
}

// packages appends a box for each package of b, or b itself if it has none.
func (w *walk) packages(found []box, b box, lists []member, depth int, name string) []box {
	start := len(found)
	for _, list := range lists {
		before, within, says := len(found), name+list.key+".", false
		for _, n := range list.node.objects() {
			outer := b
			outer.orderGoods = b.orderGoods || list.node.isList() && shipmentsName.MatchString(Letters(list.key))
			inner, nested := w.read(n, depth, within, outer, packageObject, true)
			found, says = w.packages(found, inner, nested, depth, within), says || inner.says
		}
		if !says { // It gives only weights and sizes.
			found = found[:before]
		}
	}
	if len(found) == start || b.standsBeside(found[start:]) {
		return slices.Insert(found, start, b)
	}
	return found
}

// standsBeside reports whether an object has a tracking number that none of its packages has, as a consignment may.
// It is left out where live packages name their own items, since it would stand for the rest of the order.
func (b box) standsBeside(packages []box) bool {
	own := b.values[TrackingNumber]
	if len(own) == 0 || NoTrackingNumber(own[0].Text) || len(b.values[Carrier])+len(b.values[Service]) == 0 {
		return false
	}
	key := TrackingKey(own[0].Text)
	return !slices.ContainsFunc(packages, func(inner box) bool {
		return TrackingKey(inner.values[TrackingNumber][0].Text) == key || inner.goods != b.goods && inner.isLive()
	})
}

// isLive reports whether the box is neither void nor a return.
func (b *box) isLive() bool {
	kind, _ := (&Entry{message: true, values: b.values}).Standing()
	return kind != Voided && kind != Inbound
}

// objects returns the objects in a list, or the one object that stands in place of a list.
func (v node) objects() (all []node) {
	if v.isObject() {
		return []node{v}
	}
	for _, n := range v.members() {
		if n.isObject() {
			all = append(all, n)
		}
	}
	return all
}

// read lays one object's fields over those around it, and returns its lists of packages. last is set if the path to the boxes ends here.
func (w *walk) read(n node, depth int, name string, b box, as role, last bool) (box, []member) {
	here := func(p place) bool { return w.depthOf(p) == depth || last && w.depthOf(p) > depth }
	o := w.gather(n, func(f Field) bool {
		return as != passedObject || f.holdsBack() || f.inItem() || f == Items || f == Packages || f == Channel || f == TransparencyCodes
	}, w.noteUnused(n, name, depth))
	for f, p := range w.mapped {
		// An item's fields are mapped from the item, and one item may stand beside the order.
		from := depth
		switch {
		case f.inItem() && as == packageObject && b.goods != nil: // A key such as "id" is the package's own here.
			continue
		case f.inItem() && w.depthOf(p) < depth:
			from = 0
		case !here(p):
			continue
		}
		if found := p.find(n, from, w.attributes); len(found) > 0 {
			o.members[f], b.mapped[f] = found, true
		}
	}
	if own := o.members[TrackingNumber]; len(own) > 0 && b.hasUsualNumber() && own[0].row != mappedRow && spellings[own[0].row].tier == parcelNumberTier {
		o.members[TrackingNumber] = nil // Under a tracking number, a parcel number is usually the warehouse's own.
	}
	b.says, b.ownNumber, b.ownCodes = o.unlisted != "", len(o.members[TrackingNumber]) > 0, len(o.members[TransparencyCodes]) > 0
	for f, members := range &o.members {
		b.says = b.says || len(members) > 0 && Field(f) != Channel
		if f := Field(f); len(members) > 0 && f != Items && f != Packages && !f.inItem() {
			start := len(w.values)
			w.values = appendValues(w.values, f, members)
			b.overlay(f, slices.Clip(w.values[start:]), members[0].row == mappedRow)
		}
	}
	g := w.goods(&o)
	if b.ownGoods = g != nil; b.ownGoods {
		b.goods, b.orderGoods = g, false
	}
	b.keep = slices.Clone(b.keep)
	for i, c := range w.keep {
		if here(c.place) {
			b.setKeep(i, c, c.find(n, depth, w.attributes))
		}
	}
	return b, o.members[Packages]
}

// hasUsualNumber reports whether the box has a tracking number under a name that can mean nothing else.
func (b *box) hasUsualNumber() bool {
	return slices.ContainsFunc(b.values[TrackingNumber], func(v Value) bool {
		return !NoTrackingNumber(v.Text) && (v.Mapped || hasTier(v.Name, TrackingNumber, 0) || hasTier(v.Name, TrackingNumber, 1))
	})
}

func (b *box) overlay(f Field, own []Value, mapped bool) {
	switch {
	case len(own) == 0, b.mapped[f] && !mapped && !f.holdsBack():
	case f.holdsBack(), f == OrderNumber, f == Channel:
		// A void around a package voids it too, and a package's own reference or store does not hide its order's.
		b.values[f] = append(own, b.values[f]...)
	case len(b.values[f]) == 0, slices.ContainsFunc(own, hasText):
		b.values[f] = own
	}
}

func (b *box) setKeep(i int, c condition, found []member) {
	var texts []string
	for _, m := range found {
		if !slices.Contains(c.path, "*") && !strings.EqualFold(m.node.text(), found[0].node.text()) {
			b.err = fmt.Errorf("%s is given twice, with different values; send it once", plain.Quote(c.written))
		}
		nodes := []node{m.node}
		if m.node.isList() {
			nodes = m.node.at("*", nil)
		}
		for _, n := range nodes {
			if text := Clean(n.text()); text != "" && !n.isNested() {
				texts = append(texts, text)
			}
		}
	}
	switch {
	case texts == nil:
	case !slices.ContainsFunc(b.keep[i], c.want.Match) || slices.ContainsFunc(texts, c.want.Match):
		b.keep[i] = texts
	// The object around this one is kept, and a package's own "type" is another matter. Its own status is not.
	case hasTier(found[0].key, Status, 0) || hasTier(found[0].key, Status, 1):
		if meaningOf(texts[0]) == unknown {
			b.err = fmt.Errorf("a package's %s is %s, which does not say whether it has left; if it has, add that value to message.keep",
				plain.Quote(c.written), plain.Quote(texts[0]))
		}
	}
}

// noteUnused returns the function that reports an object's unread keys, apart from those through which a mapped place goes.
func (w *walk) noteUnused(n node, name string, depth int) func(string) {
	return func(key string) {
		if w.unused == nil || !n.isObject() {
			return
		}
		through := func(p place) bool {
			return !p.attribute && slices.ContainsFunc([]int{0, depth}, func(from int) bool {
				return from < len(p.path) && (p.path[from] == "*" || strings.HasPrefix(strings.Join(p.path[from:], ".")+".", plain.Fold(key)+"."))
			})
		}
		for _, p := range w.mapped {
			if through(p) {
				return
			}
		}
		if !slices.ContainsFunc(w.keep, func(c condition) bool { return through(c.place) }) {
			w.unused(name + key)
		}
	}
}

// entry fills the one Entry that serves all of a walk's items in turn.
func (w *walk) entry(o *object) *Entry {
	e := &w.itemEntry
	e.Reset()
	e.message = true
	for f := range o.members {
		if members := o.members[f]; len(members) > 0 {
			e.values[f] = appendValues(e.values[f], Field(f), members)
		}
	}
	return e
}

// goods reads an object's list of items, or else the one item beside its order. It returns nil if it names none.
func (w *walk) goods(o *object) *goods {
	var g *goods
	lists := o.members[Items]
	for len(lists) > 0 {
		// The members at one mapped place are one list.
		n := 1
		if lists[0].row == mappedRow {
			n = len(lists)
		}
		next := w.list(lists[:n])
		switch lists = lists[n:]; {
		case next == nil:
		case g == nil || next.err != nil:
			g = next
		case g.err == nil && !slices.Equal(g.items, next.items):
			g.err = errors.New("items are given twice, with different values; send one list, or name the right one as message.fields.items")
		case len(g.codes) == 0:
			g.codes = next.codes
		}
	}
	if g == nil && o.namesItem() {
		if item, err := w.entry(o).Item(); err != nil || item != (Item{}) {
			g = &goods{items: []Item{item}, err: err}
		}
	}
	if g == nil && o.unlisted != "" {
		g = &goods{err: fmt.Errorf("%s looks like a list of items; if it is what the parcel holds, name it as message.fields.items, and if not, list it under message.ignore",
			plain.Quote(o.unlisted))}
	}
	return g
}

// namesItem reports whether an object may have one item beside its order. A product code with no quantity is usually the carrier's product.
func (o *object) namesItem() bool {
	return len(o.members[ItemID])+len(o.members[Quantity]) > 0 ||
		slices.ContainsFunc(o.members[SKU], func(m member) bool { return m.row == mappedRow || plain.Fold(m.key) != "productcode" })
}

// list never passes over a line that it cannot read: without it, the parcel would confirm something else.
func (w *walk) list(members []member) *goods {
	key := members[0].key
	var lines []node
	for _, m := range members {
		switch {
		case m.node.isList():
			lines = m.node.at("*", lines)
		case m.node.isObject():
			lines = append(lines, m.node)
		case m.node != `""`:
			return &goods{err: fmt.Errorf(`%s is not a list; send one like [{"sku": "MUG-1", "quantity": 2}], or leave it out to confirm the whole order`, plain.Quote(key))}
		}
	}
	switch {
	case len(lines) == 0:
		return nil
	case len(lines) > maxItems:
		return &goods{err: fmt.Errorf("%s has over %d lines; leave it out to confirm the whole order", plain.Quote(key), maxItems)}
	}
	g := &goods{}
	for i, line := range lines {
		item, left, err := w.item(line, key+".")
		if err == nil && left {
			g.codes, err = w.itemEntry.addCodes(g.codes, item)
		}
		switch {
		case err != nil:
			return &goods{err: fmt.Errorf("item %d of %s: %w", i+1, plain.Quote(key), err)}
		case left:
			g.items = append(g.items, item)
		}
	}
	if len(g.items) == 0 {
		g.err = fmt.Errorf("none of the items in %s has left, by their quantities and statuses; send the message once one has, or name their status in message.keep%s", plain.Quote(key), keepDeletes)
	}
	return g
}

var errUnnamedItem = errors.New("it has neither item_id nor sku; give one, name its key as message.fields.sku, or list the items' key under message.ignore to confirm the whole order")

// item reads one line of a list, and reports whether any of it left. It leaves the line in itemEntry.
func (w *walk) item(line node, name string) (item Item, left bool, err error) {
	ofItem := func(f Field) bool { return f.inItem() || f == TransparencyCodes }
	o := w.gather(line, func(f Field) bool { return ofItem(f) || f.holdsBack() && f != RecordType }, w.noteUnused(line, name, 0))
	for f, p := range w.mapped {
		if found := p.find(line, 0, w.attributes); ofItem(f) && len(found) > 0 {
			o.members[f] = found
		}
	}
	e := w.entry(&o)
	for _, c := range w.keep { // A status that means "left" for the parcel means so for its items too.
		e.markKept(c.want, nil)
	}
	kind, why := e.Standing()
	switch item, err = e.Item(); {
	case kind == Unclear:
		return item, false, errors.New(why)
	case kind != Left, errors.Is(err, ErrNoneLeft):
		return item, false, nil
	case err == nil && item == (Item{}):
		err = errUnnamedItem
	case err == nil && item.Quantity == 0:
		err = e.checkPart([]Item{item})
	}
	return item, true, err
}
