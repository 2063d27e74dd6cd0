package feed

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// maxErrors bounds the errors listed for one message, which may be a list of millions of entries.
const maxErrors = 1000

// A Reader turns message bodies into parcels. It is safe for concurrent use.
type Reader struct {
	carriers *Carriers
	zone     *time.Location
	mapped   map[field]place
	synonyms map[string]synonym
	keep     []condition
}

// A condition is a value that one of our parcels has.
type condition struct {
	place place
	want  string
}

// A Reading is all that one message said.
type Reading struct {
	// Parcels are resolved, and ready to be sent.
	Parcels []Parcel
	// OtherChannel holds the entries that keep excludes. Their text is clean and bounded, but unchecked.
	OtherChannel []Parcel
	Warnings     []string
	// Errors has one for each unreadable entry, or one for an unreadable body. Past 1,000, one more counts the rest.
	Errors []error
}

// NewReader makes a Reader. The map fields says where a field such as "order_number" is found: at a key, at a
// dotted path, or in "attribute:Name". The map keep gives places of the same kind, each with the value that marks
// a parcel as ours. A time without an offset is read in zone; nil means UTC.
func NewReader(c *Carriers, fields, keep map[string]string, zone *time.Location) (*Reader, error) {
	if c == nil {
		return nil, errors.New("a Reader needs carriers; make them with NewCarriers")
	}
	r := &Reader{carriers: c, zone: cmp.Or(zone, time.UTC), mapped: map[field]place{}}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		f, nameErr := fieldNamed(name)
		p, placeErr := parsePlace(fields[name])
		_, repeated := r.mapped[f]
		switch {
		case nameErr != nil || placeErr != nil:
			errs = append(errs, cmp.Or(nameErr, placeErr))
		case repeated:
			errs = append(errs, fmt.Errorf("%s is mapped twice; remove one", f))
		case p.attribute && f == fieldItems:
			errs = append(errs, errors.New("items cannot come from an attribute; give the path of a list in the body"))
		default:
			r.mapped[f] = p
		}
	}
	for _, name := range slices.Sorted(maps.Keys(keep)) {
		p, err := parsePlace(name)
		if err == nil && clean(keep[name]) == "" {
			err = fmt.Errorf("%s has no value to keep; give the one that Amazon's parcels have", quote(name))
		}
		errs = append(errs, err)
		r.keep = append(r.keep, condition{p, clean(keep[name])})
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	r.synonyms = synonymsBeside(r.mapped)
	return r, nil
}

// Read reads a body that is one parcel or a list of them. An unreadable entry holds back no other.
// A parcel with no despatch time gets sentAt; one in the future is left for [ShipDate] to cap.
func (r *Reader) Read(body string, attributes map[string]string, sentAt time.Time) Reading {
	v, err := parseJSON(body)
	if err != nil {
		return Reading{Errors: []error{err}}
	}
	m := message{Reader: r, attributes: attributes, sentAt: sentAt}
	if !v.isList() {
		if err := m.readEntry(v); err != nil {
			m.Errors = []error{err}
		}
		return m.Reading
	}
	entries, unreadable := 0, 0
	for _, entry := range v.members() {
		entries++
		if err := m.readEntry(entry); err != nil {
			if unreadable++; unreadable <= maxErrors {
				m.Errors = append(m.Errors, fmt.Errorf("entry %d: %w", entries, err))
			}
		}
	}
	switch {
	case entries == 0:
		m.Errors = []error{errors.New("the message is an empty list; send at least one parcel")}
	case unreadable > maxErrors:
		m.Errors = append(m.Errors, fmt.Errorf("%d more entries cannot be read; mend those above first", unreadable-maxErrors))
	}
	return m.Reading
}

// A message is one call of Read.
type message struct {
	*Reader
	Reading
	attributes map[string]string
	sentAt     time.Time
	warned     map[string]bool
}

var errNotAnObject = errors.New("a parcel must be a JSON object, with order_number, carrier and tracking_number; send it so, encoded only once")

func (m *message) readEntry(object value) error {
	if !object.isObject() {
		return errNotAnObject
	}
	e := entry{message: m, said: m.statements(object, m.attributes, false)}
	p := e.parcel()
	if !e.kept(object) {
		m.OtherChannel = append(m.OtherChannel, p.cleaned().detached())
		return nil
	}
	if e.err != nil {
		if IsOrderNumber(p.OrderNumber) {
			return fmt.Errorf("order %s: %w", p.OrderNumber, e.err)
		}
		return e.err
	}
	p, warnings, err := m.carriers.Resolve(p)
	if err != nil {
		return err
	}
	m.Parcels = append(m.Parcels, p.detached())
	for _, doubt := range e.doubts {
		warnings = append(warnings, "order "+p.OrderNumber+": "+doubt)
	}
	for _, warning := range warnings {
		if m.warned == nil {
			m.warned = map[string]bool{}
		}
		if !m.warned[warning] {
			m.warned[warning] = true
			m.Warnings = append(m.Warnings, warning)
		}
	}
	return nil
}

// detached copies a parcel's text out of the body, which may be large and can then be freed.
func (p Parcel) detached() Parcel {
	for _, s := range [...]*string{&p.OrderNumber, &p.Carrier, &p.Service, &p.TrackingNumber, &p.Warehouse, &p.Replaces} {
		*s = strings.Clone(*s)
	}
	for i, item := range p.Items {
		p.Items[i].ID, p.Items[i].SKU = strings.Clone(item.ID), strings.Clone(item.SKU)
	}
	return p
}
