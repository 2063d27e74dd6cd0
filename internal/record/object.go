package record

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/plain"
)

// A member is a key of a JSON object with its value, which is not null.
type member struct {
	key  string
	node node
	// row is the key's row in the table of names, or mappedRow.
	row int
}

const mappedRow = -1

// find looks for the place from an object that lies so many steps along its path.
func (p place) find(object node, depth int, attributes map[string]string) (found []member) {
	path := strings.Join(p.path[depth:], ".")
	if p.attribute {
		for name, text := range attributes {
			if plain.Fold(name) == path {
				quoted, _ := json.Marshal(text) // Text cannot fail.
				found = append(found, member{p.written, node(quoted), mappedRow})
			}
		}
		slices.SortFunc(found, func(a, b member) int { return cmp.Compare(a.node, b.node) })
		return found
	}
	for _, n := range object.at(path, nil) {
		if n != "null" {
			found = append(found, member{p.written, n, mappedRow})
		}
	}
	return found
}

// An object is the members of one JSON object, sorted by field.
type object struct {
	members [fieldCount][]member
	// unlisted is a key that is not known, and holds a list of items.
	unlisted string
}

// gather sorts an object's keys by their usual meanings. It tells unused of each key for which wanted is false, or that means nothing.
func (w *walk) gather(n node, wanted func(Field) bool, unused func(key string)) (o object) {
	for key, value := range n.members() {
		row, known := w.meaning(key)
		f := spellings[row].field
		if f == DespatchedAt && isFlag(Value{Name: key, Text: value.text()}) {
			f = Shipped
		}
		// Beside a SKU, a small number under "shipped" is a count as often as it is a flag.
		if (f == Shipped || f == DespatchedAt) && wanted(SKU) && !wanted(Carrier) && isCount(key, value) {
			f = handledQuantity
		}
		switch {
		case !known && value.isObject() && w.gatherLabel(&o, key, value):
		case !known && value.isNested() && w.listsItems(key, value):
			o.unlisted = key
			fallthrough
		case !known, !wanted(f), !suits(row, value):
			unused(key)
		case value == "null":
		case o.members[f] == nil:
			w.members = append(w.members, member{key, value, row})
			o.members[f] = slices.Clip(w.members[len(w.members)-1:])
		default:
			o.members[f] = append(o.members[f], member{key, value, row})
		}
	}
	for f, members := range &o.members {
		if len(members) > 1 {
			if Field(f) == Quantity { // A packed quantity gives way to a plain one, but must not be smaller.
				o.members[handledQuantity] = slices.Concat(o.members[handledQuantity],
					slices.DeleteFunc(slices.Clone(members), func(m member) bool { return !hasTier(m.key, handledQuantity, 0) }))
			}
			o.members[f] = best(Field(f), members)
		}
	}
	return o
}

// gatherLabel adds the marks and the status of an object that describes the parcel's label, and reports whether it has any.
func (w *walk) gatherLabel(o *object, key string, label node) (found bool) {
	if name := plain.Fold(key); name != "label" && name != "shippinglabel" || slices.Contains(w.ignored, name) {
		return false
	}
	for inner, value := range label.members() {
		row, known := w.meaning(inner)
		f := spellings[row].field
		if f == Status {
			f = LabelStatus
		}
		if known && value != "null" && (f == LabelStatus || f == Void || f == Return) {
			o.members[f], found = append(o.members[f], member{inner, value, row}), true
		}
	}
	return found
}

// suits reports whether a value is of the kind that its key's field takes. Under a less usual key, one that is not means something else.
func suits(row int, value node) bool {
	switch s := spellings[row]; {
	case s.field == Items && s.tier == 1: // A number is a count of the lines, but text is the lines in a form that cannot be read.
		return value.isNested() || value.isString() && !allDigits(value.text()) && !IsNothing(value.text())
	case s.field == Packages, s.field == Items && s.tier > 1:
		return value.isNested()
	case s.field == Channel:
		return !value.isList()
	case s.use != fallback, s.field.inItem():
		return true
	case s.field == TrackingNumber:
		return value.isList() || !value.isObject() && len(value.text()) >= shortestOfSeveral
	}
	return value.isString() || value.isNumber()
}

// best sorts a field's members, the most trusted first, and drops those that count only where there is no better.
func best(f Field, members []member) []member {
	slices.SortStableFunc(members, func(a, b member) int {
		own := func(m member) int { return strings.Count(plain.Fold(m.key), plain.Fold(f.String())) }
		return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(own(b), own(a)))
	})
	members = slices.DeleteFunc(members, func(m member) bool { return m.node == `""` })
	if slices.ContainsFunc(members, func(m member) bool { return spellings[m.row].use == always || spellings[m.row].use == routedOnly }) {
		return slices.DeleteFunc(members, func(m member) bool { return spellings[m.row].use == fallback })
	}
	return slices.DeleteFunc(slices.Clone(members), func(m member) bool { return spellings[m.row].tier > spellings[members[0].row].tier })
}

// listsItems reports whether a key that is not known holds a list whose first entry has a SKU, an item id or a quantity.
// A lone object needs both a name and a quantity, since it may describe the carrier's product or the packaging.
func (s *shape) listsItems(key string, value node) bool {
	first := value
	if value.isList() {
		for _, first = range value.members() {
			break
		}
	}
	var named, counted bool
	for name := range first.members() {
		if row, known := keyMeaning(name); known {
			f := spellings[row].field
			named, counted = named || f == SKU || f == ItemID, counted || f == Quantity
		}
	}
	return (named && counted || value.isList() && (named || counted)) && !slices.Contains(s.ignored, plain.Fold(key))
}

func isCount(key string, value node) bool {
	const mostDigits = 3
	text := value.text()
	return len(text) <= mostDigits && allDigits(text) && text != "0" && shippedFlagName.MatchString(Letters(key))
}

// appendValues turns a field's members into what an entry holds.
func appendValues(all []Value, f Field, members []member) []Value {
	add := func(v Value) {
		if IsNothing(v.Text) {
			if f == Quantity && v.Text != "" { // A program that writes NaN has lost count.
				_, v.Fault = parseQuantity(v.Text)
			}
			v.Text = ""
		}
		if v.Text != "" || v.Fault != nil {
			all = append(all, v)
		}
	}
	// Several values at one mapped place are a list.
	if f == TrackingNumber && len(members) > 1 && members[0].row == mappedRow {
		add(numberList(members[0].key, members))
		return all
	}
	for _, m := range members {
		switch {
		case f == TrackingNumber && m.node.isList():
			add(numberList(m.key, []member{m}))
		case f == TransparencyCodes && m.node.isList():
			for _, code := range m.node.members() {
				add(valueOf(f, m.key, code))
			}
		case (f == Status || f == LabelStatus || f == Channel) && m.node.isObject():
			for _, key := range []string{"code", "name", "value", "status"} {
				for _, inner := range m.node.at(key, nil) {
					add(valueOf(f, m.key, inner))
				}
			}
		default:
			v := valueOf(f, m.key, m.node)
			v.Mapped = m.row == mappedRow
			add(v)
		}
	}
	return all
}

func valueOf(f Field, key string, n node) Value {
	v := Value{Name: key}
	switch {
	case n.isString(), f.holdsBack() && !n.isNested():
		v.Text = Clean(n.text())
	case n.isNumber():
		if v.Text = string(n); (f == TrackingNumber || f == Replaces) && !allDigits(v.Text) {
			v.Fault = fmt.Errorf("%s is the number %s, which may have lost digits; send it as a string", plain.Quote(key), plain.Quote(v.Text))
		}
	case n == "false", n == "null":
	case f == Void, f == Return:
		for _, detail := range n.members() { // The details of a void say that there is one.
			if !IsNothing(detail.text()) {
				v.Text = strings.Join(strings.Fields(plain.Clip(string(n), maxName)), " ")
				break
			}
		}
	case !f.holdsBack():
		v.Fault = fmt.Errorf("%s is %s, not text; send text, or give its path as message.fields.%s", plain.Quote(key), plain.Quote(string(n)), f)
	}
	return v
}

// numberList writes several tracking numbers as one value, as a cell of an export would hold them.
func numberList(key string, members []member) Value {
	list := Value{Name: key}
	var numbers []string
	add := func(n node) {
		v := valueOf(TrackingNumber, key, n)
		if list.Fault = cmp.Or(list.Fault, v.Fault); !NoTrackingNumber(v.Text) {
			numbers = append(numbers, v.Text)
		}
	}
	for _, m := range members {
		if !m.node.isList() {
			add(m.node)
			continue
		}
		for _, n := range m.node.members() {
			add(n)
		}
	}
	list.Text = strings.Join(numbers, "\n")
	return list
}
