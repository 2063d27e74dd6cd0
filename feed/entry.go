package feed

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An entry is one parcel of a message, as it is being read. A fault in what reaches
// the buyer is an error; any other is a doubt, which holds nothing back.
type entry struct {
	*message
	said   [fieldCount][]statement
	err    error // the first
	doubts []string
}

func (e *entry) fail(format string, args ...any) {
	if e.err == nil {
		e.err = fmt.Errorf(format, args...)
	}
}

func (e *entry) doubt(format string, args ...any) {
	e.doubts = append(e.doubts, fmt.Sprintf(format, args...))
}

func (e *entry) parcel() Parcel {
	return Parcel{
		OrderNumber:    e.orderNumber(),
		Carrier:        e.carrier(),
		Service:        e.preferred(fieldService),
		TrackingNumber: e.trackingNumber(fieldTracking),
		DespatchedAt:   e.despatchedAt(),
		Warehouse:      e.preferred(fieldWarehouse),
		Items:          e.items(),
		Replaces:       e.trackingNumber(fieldReplaces),
	}
}

// kept reports whether the entry is ours. One that does not say is ours, and stands or falls by its order number.
func (e *entry) kept(object value) bool {
	for _, c := range e.keep {
		ours, others := false, false
		for _, s := range c.place.find(object, e.attributes) {
			if s.odd == "true" || s.odd == "false" {
				s.text = string(s.odd)
			}
			if s.text != "" {
				same := strings.EqualFold(s.text, c.want)
				ours, others = ours || same, others || !same
			}
		}
		switch {
		case ours && others:
			e.fail("%s is given twice, with different values; send it once", quote(c.place.written))
		case others:
			return false
		case !ours:
			e.doubt("%s has no value, so the parcel is taken for Amazon's by its order number; check message.keep", quote(c.place.written))
		}
	}
	return true
}

// texts keeps the statements that have text. If none has, an object or the like in its place is reported.
func texts(f field, said []statement, report func(string, ...any)) []statement {
	var odd statement
	said = slices.DeleteFunc(said, func(s statement) bool {
		if s.odd != "" && s.odd != "false" {
			odd = s
		}
		return s.text == ""
	})
	if len(said) == 0 && odd.odd != "" {
		report("%s is %s, not text; send text, or give its path as message.fields.%s", quote(odd.key), quote(string(odd.odd)), f)
	}
	return said
}

// prefer keeps only the statements that look right, if any does.
func prefer(said []statement, right func(text string) bool) []statement {
	if len(said) < 2 || !slices.ContainsFunc(said, func(s statement) bool { return right(s.text) }) {
		return said
	}
	return slices.DeleteFunc(slices.Clone(said), func(s statement) bool { return !right(s.text) })
}

// agreed returns the first statement's text, and reports any other that differs from it by key.
func agreed(f field, said []statement, key func(string) string, report func(string, ...any)) string {
	if len(said) == 0 {
		return ""
	}
	first := said[0]
	for _, s := range said[1:] {
		if key(s.text) != key(first.text) {
			report("%s is %s but %s is %s; send one, or name the right key as message.fields.%s",
				quote(first.key), quote(first.text), quote(s.key), quote(s.text), f)
			break
		}
	}
	return first.text
}

// preferred reads a field that is not worth holding an order back for.
func (e *entry) preferred(f field) string {
	said := texts(f, e.said[f], e.doubt)
	// A warehouse's name beside its id is no disagreement.
	if f == fieldWarehouse {
		said = slices.DeleteFunc(slices.Clone(said), func(s statement) bool { return s.rank > said[0].rank })
	}
	return agreed(f, said, fold, e.doubt)
}

func (e *entry) orderNumber() string {
	said := texts(fieldOrder, e.said[fieldOrder], e.fail)
	// Many systems send their own number beside Amazon's.
	said = prefer(said, func(s string) bool { return IsOrderNumber(plainOrderNumber(s)) })
	return plainOrderNumber(agreed(fieldOrder, said, plainOrderNumber, e.fail))
}

func (e *entry) carrier() string {
	said := texts(fieldCarrier, e.said[fieldCarrier], e.fail)
	said = prefer(said, func(s string) bool { return !isBlank(s) && !strings.EqualFold(s, otherCode) })
	if len(said) < 2 {
		return agreed(fieldCarrier, said, fold, e.fail)
	}
	company := func(s string) string { return companyOf(e.carriers.route(tidy(s), "").shipping.Code) }
	listed := prefer(said, func(s string) bool { return company(s) != otherCode })
	name := agreed(fieldCarrier, listed, company, e.fail)
	if len(listed) < len(said) || company(name) == otherCode {
		agreed(fieldCarrier, said, fold, e.doubt)
	}
	return name
}

func (e *entry) trackingNumber(f field) string {
	var said []statement
	for _, s := range e.said[f] {
		if s.odd == "" || !s.odd.isList() {
			said = append(said, s)
			continue
		}
		for _, v := range s.odd.members() {
			if said = append(said, newStatement(s.key, s.rank, v)); len(said) > maxItems {
				e.fail("%s is a long list; send each parcel as an entry of its own", quote(s.key))
				return ""
			}
		}
	}
	said = prefer(texts(f, said, e.fail), func(s string) bool { return !isPlaceholder(s) && !strings.Contains(s, "://") })
	if len(said) > 0 && said[0].number && !allDigits(said[0].text) {
		e.fail("%s is the number %s, which may have lost digits; send it as a string", quote(said[0].key), quote(said[0].text))
	}
	return agreed(f, said, TrackingKey, e.fail)
}

func (e *entry) despatchedAt() time.Time {
	// Some systems use the bare word as a flag. Under any other key, false is only a way of writing null.
	e.said[fieldDespatched] = slices.DeleteFunc(e.said[fieldDespatched], func(s statement) bool {
		flag := fold(s.key) == "despatched" || fold(s.key) == "dispatched"
		if flag && s.odd == "false" {
			e.fail("%s is false; send the message once it has left", quote(s.key))
		}
		return flag && s.odd == "true"
	})
	text := e.preferred(fieldDespatched)
	if text == "" {
		return e.sentAt
	}
	t, ok := readTime(text, e.zone, e.sentAt)
	if !ok {
		e.doubt("the despatch time %s is not clear, so the message's own is used; write it like 2026-12-03T16:05:00Z", quote(text))
		return e.sentAt
	}
	return t
}

// maxItems bounds a parcel's lines, so that any one parcel fits in a feed.
const maxItems = 1000

// items never passes over a line that it cannot read: without it, the parcel would confirm something else.
func (e *entry) items() []Item {
	var items []Item
	for _, s := range e.said[fieldItems] {
		if s.odd == "" && s.text == "" {
			continue
		}
		if s.odd == "" || !s.odd.isList() {
			e.fail(`%s is not a list; send one like [{"sku": "MUG-1", "quantity": 2}], or leave it out to confirm the whole order`, quote(s.key))
			return nil
		}
		var list []Item
		for _, v := range s.odd.members() {
			if len(list) == maxItems {
				e.fail("%s has over %d lines; leave it out to confirm the whole order", quote(s.key), maxItems)
				return nil
			}
			list = append(list, e.item(len(list)+1, v))
		}
		if items != nil && !slices.Equal(items, list) {
			e.fail("items are given twice, with different values; send one list")
		}
		if list != nil {
			items = list
		}
	}
	return items
}

func (e *entry) item(position int, object value) Item {
	said := e.statements(object, e.attributes, true)
	read := func(f field) string {
		return agreed(f, texts(f, said[f], e.fail), strings.TrimSpace, e.fail)
	}
	item := Item{ID: read(fieldItemID), SKU: read(fieldSKU)}
	if item.ID == "" && item.SKU == "" {
		e.fail("item %d has neither item_id nor sku; give one, or leave items out to confirm the whole order", position)
	}
	if text := read(fieldQuantity); text != "" {
		n, err := strconv.ParseFloat(text, 64)
		if err != nil || n < 1 || n > 1e6 || n != math.Trunc(n) {
			e.fail("item %d has the quantity %s; give a whole number from 1", position, quote(text))
			return item
		}
		item.Quantity = int(n)
	}
	return item
}
