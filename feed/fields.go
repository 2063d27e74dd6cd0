package feed

import (
	"fmt"
	"slices"
	"strings"
)

// A field is one thing that a message can say.
type field int

const (
	fieldOrder field = iota
	fieldCarrier
	fieldService
	fieldTracking
	fieldDespatched
	fieldWarehouse
	fieldReplaces
	fieldItems
	// The rest are read within each item.
	fieldItemID
	fieldSKU
	fieldQuantity
	fieldCount
)

// fieldKeys gives each field's own name and then its synonyms, the most trusted first.
var fieldKeys = [fieldCount][]string{
	fieldOrder: {"order_number", "amazon_order_id", "amazon_order_number", "order_id", "order_no", "order_ref", "order_reference",
		"marketplace_order_id", "channel_order_id", "channel_reference", "order"},
	fieldCarrier: {"carrier", "courier", "shipping_carrier", "carrier_name", "courier_name", "tracking_company", "carrier_code", "courier_code"},
	fieldService: {"service", "shipping_service", "shipping_method", "ship_method", "service_name", "carrier_service", "courier_service", "delivery_service"},
	fieldTracking: {"tracking_number", "tracking", "tracking_no", "tracking_num", "tracking_id", "tracking_code", "tracking_ref",
		"tracking_reference", "tracking_numbers", "shipper_tracking_number"},
	fieldDespatched: {"despatched_at", "dispatched_at", "shipped_at", "despatch_date", "dispatch_date", "despatched_date", "dispatched_date",
		"ship_date", "shipped_date", "despatched", "dispatched"},
	fieldWarehouse: {"warehouse", "warehouse_name", "warehouse_code", "warehouse_id"},
	fieldReplaces:  {"replaces", "replaces_tracking_number", "previous_tracking_number", "old_tracking_number"},
	fieldItems:     {"items", "order_items"},
	fieldItemID:    {"item_id", "order_item_id", "amazon_order_item_id", "amazon_order_item_code"},
	fieldSKU:       {"sku", "seller_sku"},
	fieldQuantity:  {"quantity", "qty", "quantity_shipped"},
}

func (f field) String() string { return fieldKeys[f][0] }

func (f field) inItem() bool { return f >= fieldItemID }

func fieldNamed(name string) (field, error) {
	var names []string
	for f := range fieldCount {
		if fold(name) == fold(f.String()) {
			return f, nil
		}
		names = append(names, f.String())
	}
	return 0, fmt.Errorf("%s is not a field of a parcel; use one of %s", quote(name), strings.Join(names, ", "))
}

// A place is where a value is found: a dotted path in the body, or a message attribute.
type place struct {
	written   string
	name      string // folded
	attribute bool
}

func parsePlace(written string) (place, error) {
	name, attribute := strings.CutPrefix(fold(written), "attribute:")
	if slices.Contains(strings.Split(name, "."), "") {
		return place{}, fmt.Errorf(`%s names no place in a message; write a key, a dotted path such as order.reference, or "attribute:Name"`, quote(written))
	}
	return place{written: clean(written), name: name, attribute: attribute}, nil
}

// A statement is one value that a message gives for a field.
type statement struct {
	key  string // as written
	rank int    // the key's place in fieldKeys
	text string // clean; empty if the value is null
	// odd is the value if it is neither text nor a number.
	odd    value
	number bool
}

func newStatement(key string, rank int, v value) statement {
	s := statement{key: key, rank: rank, number: v.isNumber()}
	switch {
	case v.isString(), s.number:
		s.text = clean(v.text())
	case v != "null":
		s.odd = v
	}
	return s
}

func (p place) find(object value, attributes map[string]string) []statement {
	var found []statement
	if !p.attribute {
		for _, v := range object.at(p.name, nil) {
			found = append(found, newStatement(p.written, 0, v))
		}
		return found
	}
	for name, text := range attributes {
		if fold(name) == p.name {
			found = append(found, statement{key: p.written, text: clean(text)})
		}
	}
	slices.SortFunc(found, func(a, b statement) int { return strings.Compare(a.text, b.text) })
	return found
}

// A synonym is what a key means without configuration.
type synonym struct {
	field field
	rank  int
}

// synonymsBeside indexes the keys that keep their usual meaning. A mapped field keeps only its
// own name, and a key that is mapped to one field no longer stands for another.
func synonymsBeside(mapped map[field]place) map[string]synonym {
	synonyms := map[string]synonym{}
	for f := range fieldCount {
		for rank, key := range fieldKeys[f] {
			if _, ok := mapped[f]; !ok || rank == 0 {
				synonyms[fold(key)] = synonym{f, rank}
			}
		}
	}
	for f, p := range mapped {
		if !p.attribute && synonyms[p.name].field.inItem() == f.inItem() {
			delete(synonyms, p.name)
		}
	}
	return synonyms
}

// statements gathers what an entry, or one of its items, says of each field, the most trusted first.
func (r *Reader) statements(object value, attributes map[string]string, inItem bool) (said [fieldCount][]statement) {
	for key, v := range object.members() {
		if s, ok := r.synonyms[fold(key)]; ok && s.field.inItem() == inItem {
			said[s.field] = append(said[s.field], newStatement(key, s.rank, v))
		}
	}
	for f, p := range r.mapped {
		if f.inItem() != inItem {
			continue
		}
		if found := p.find(object, attributes); len(found) > 0 {
			said[f] = found
		}
	}
	for _, statements := range said {
		slices.SortStableFunc(statements, func(a, b statement) int { return a.rank - b.rank })
	}
	return said
}
