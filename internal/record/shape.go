package record

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/plain"
)

// A Shape says where one kind of message keeps its fields, and which values mark it as ours.
type Shape struct {
	// Fields gives a field such as "order_number" a key, a dotted path, or "attribute:Name".
	Fields map[string]string
	// Keep has places of the same kind, each with its [Patterns].
	Keep map[string][]string
}

// A place is where a value is found: a dotted path in the body, or a message attribute.
type place struct {
	written   string
	path      []string // folded
	attribute bool
}

func parsePlace(written string) (place, error) {
	name, attribute := strings.CutPrefix(plain.Fold(written), "attribute:")
	p := place{written: Clean(written), path: strings.Split(name, "."), attribute: attribute}
	if slices.Contains(p.path, "") {
		return p, fmt.Errorf(`%s names no place in a message; write a key, a dotted path such as order.reference, or "attribute:Name"`, plain.Quote(written))
	}
	return p, nil
}

// boxLevels counts the lists that the place goes through. A * at its end gives several values, and not several boxes.
func (p place) boxLevels() int { return strings.Count(strings.Join(p.path, "."), "*.") }

// A condition is a value that one of our parcels has.
type condition struct {
	place
	want Patterns
	// shared marks a condition of all shapes, which a particular one need not have a value for.
	shared bool
}

// A shape is a [Shape] made ready for reading.
type shape struct {
	name   string
	mapped map[Field]place
	keep   []condition
	// toBoxes is the path from a message to each object that describes one box.
	toBoxes []string
	ignored []string // folded keys
	// routed is set if the router reads channels.
	routed bool
}

func newShape(name string, written Shape, sharedKeep map[string][]string, ignore []string, router *Router) (*shape, error) {
	s := &shape{name: name, mapped: map[Field]place{}, routed: router.ReadsChannels()}
	errs := []error{s.mapFields(written.Fields), s.addConditions(written.Keep, false), s.addConditions(sharedKeep, true)}
	for _, key := range ignore {
		s.ignored = append(s.ignored, plain.Fold(key))
	}
	boxes := s.mapped[TrackingNumber]
	if order := s.mapped[OrderNumber]; order.boxLevels() > boxes.boxLevels() {
		boxes = order
	}
	if len(boxes.path) > 0 && !boxes.attribute {
		s.toBoxes = boxes.path[:len(boxes.path)-1]
	}
	return s, errors.Join(errs...)
}

func (s *shape) mapFields(fields map[string]string) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		f, known := FieldNamed(name)
		p, err := parsePlace(fields[name])
		_, repeated := s.mapped[f]
		switch {
		case !known:
			err = fmt.Errorf("%s is not a field of a parcel; use one of %s", plain.Quote(name), strings.Join(fieldNames[:Packages+1], ", "))
		case err != nil:
		case repeated:
			err = fmt.Errorf("%s is mapped twice; remove one", f)
		case p.attribute && (f == Items || f == Packages):
			err = fmt.Errorf("%s cannot come from an attribute; give the path of a list in the body", f)
		default:
			s.mapped[f] = p
		}
		errs = append(errs, err)
	}
	return cmp.Or(errors.Join(errs...), s.splitItemPaths())
}

// splitItemPaths turns a path such as lines.*.code into the list of items, and a place within each item.
func (s *shape) splitItemPaths() error {
	for _, f := range []Field{ItemID, SKU, Quantity} {
		p := s.mapped[f]
		if p.boxLevels() == 0 {
			continue
		}
		last := len(p.path) - 2
		for p.path[last] != "*" {
			last--
		}
		list := place{written: p.written, path: p.path[:last+1]}
		if items, given := s.mapped[Items]; given && !slices.Equal(items.path, list.path) && !slices.Equal(items.path, list.path[:last]) {
			return fmt.Errorf("%s goes through another list than the items' own; give each item's fields in one list", plain.Quote(p.written))
		}
		p.path = p.path[last+1:]
		s.mapped[Items], s.mapped[f] = list, p
	}
	// Codes may also be a box's, so their path is an item's only if it goes through the items.
	if items, given := s.mapped[Items]; given {
		codes := s.mapped[TransparencyCodes]
		list := strings.TrimSuffix(strings.Join(items.path, "."), ".*")
		if within, found := strings.CutPrefix(strings.Join(codes.path, "."), list+".*."); found {
			codes.path = strings.Split(within, ".")
			s.mapped[TransparencyCodes] = codes
		}
	}
	return nil
}

func (s *shape) addConditions(keep map[string][]string, shared bool) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(keep)) {
		p, err := parsePlace(name)
		c := condition{p, NewPatterns(keep[name]), shared}
		if err == nil && c.want.Empty() {
			err = fmt.Errorf("%s has no value to keep; give the one that the parcels to be confirmed have", plain.Quote(name))
		}
		errs = append(errs, err)
		// A shape's own condition on a place comes first, and stands instead of the shared one.
		if !slices.ContainsFunc(s.keep, func(own condition) bool {
			return shared && !own.shared && own.attribute == p.attribute && slices.Equal(own.path, p.path)
		}) {
			s.keep = append(s.keep, c)
		}
	}
	return errors.Join(errs...)
}

// meaning finds the row of the table for a key. A mapped field keeps only its own name, and a key that is mapped stands for no other field.
func (s *shape) meaning(key string) (row int, known bool) {
	row, known = keyMeaning(key)
	if !s.routed && (spellings[row].use == routedOnly || spellings[row].field == Channel) {
		return 0, false
	}
	if !known || len(s.mapped)+len(s.ignored) == 0 {
		return row, known
	}
	field, folded := spellings[row].field, plain.Fold(key)
	for f, p := range s.mapped {
		if f == field && folded != plain.Fold(f.String()) || f.inItem() == field.inItem() && !p.attribute && slices.Equal(p.path, []string{folded}) {
			return 0, false
		}
	}
	return row, !slices.Contains(s.ignored, folded)
}

// fits reports whether a message has an order number where the shape expects one.
func (s *shape) fits(object node, attributes map[string]string) bool {
	if p, mapped := s.mapped[OrderNumber]; mapped {
		return slices.ContainsFunc(p.find(object, 0, attributes), func(m member) bool { return !m.node.isNested() && !IsNothing(Clean(m.node.text())) })
	}
	for key := range object.members() {
		if row, known := s.meaning(key); known && spellings[row].field == OrderNumber {
			return true
		}
	}
	return false
}

// depthOf is how far along toBoxes a place goes. It is looked for from there, so that each box gets its own value.
func (s *shape) depthOf(p place) (depth int) {
	for !p.attribute && depth < len(s.toBoxes) && depth < len(p.path)-1 && p.path[depth] == s.toBoxes[depth] {
		depth++
	}
	return depth
}
