package record

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// maxErrors bounds the errors listed for one message, which may be a list of millions of entries.
	maxErrors = 1000
	// maxBoxes bounds what one entry can make of one order, since each of its packages inherits all that is around it.
	maxBoxes = 1000
)

// MessageSettings say how the bodies on one queue are read.
type MessageSettings struct {
	// Shapes are tried in order, and Usual reads what none of them fits. Usual's Keep applies to them all.
	Shapes []Shape
	Usual  Shape
	// Ignore lists keys that are never read under their usual meaning.
	Ignore []string
	// Zone is that of a time with no offset; nil means UTC.
	Zone *time.Location
}

// A MessageReader turns message bodies into records. It is safe for concurrent use.
type MessageReader struct {
	terms  Terms
	zone   *time.Location
	shapes []*shape
	usual  *shape
}

// NewMessageReader checks the settings.
func NewMessageReader(terms Terms, settings MessageSettings) (*MessageReader, error) {
	r := &MessageReader{terms: terms, zone: cmp.Or(settings.Zone, time.UTC)}
	name := "the usual names"
	if len(settings.Usual.Fields) > 0 {
		name = "message.fields"
	}
	var err error
	r.usual, err = newShape(name, settings.Usual, nil, settings.Ignore, terms.Router)
	for i, written := range settings.Shapes {
		s, shapeErr := newShape(fmt.Sprintf("message.shapes[%d]", i+1), written, settings.Usual.Keep, settings.Ignore, terms.Router)
		r.shapes, err = append(r.shapes, s), cmp.Or(err, shapeErr)
	}
	return r, err
}

// A Message is one body as it was received.
type Message struct {
	Body       string
	Attributes map[string]string
	// SentAt stands for a despatch time that the body does not give.
	SentAt time.Time
	// Explain asks for [Reading.Entries].
	Explain bool
	// Books may be nil.
	Books Books
}

// A Reading is all that one message said, apart from its records.
type Reading struct {
	Warnings []string
	// Errors has one for each unreadable box or entry, or one for an unreadable body. Past 1,000, one more counts the rest.
	Errors  []error
	Entries []Explanation
	// Forward names, once each, the forward accounts that any entry is for. Those entries have no records.
	Forward []string
	// Postponed, unless nil, is an [ErrBooksUnread]. Nothing of the reading may then be used.
	Postponed error
}

// An Explanation says how one entry of a message was read.
type Explanation struct {
	Shape  string
	Unused []string
}

// Accept takes a record in the marketplace's terms, or says why it cannot. It does not refuse a return, or what is left out.
type Accept func(Record) (warnings []string, err error)

// Read reads a body that is one entry or a list of them, and gives accept each record. An unreadable box holds back no other.
// A record's order number is not always well formed: refusing it, in the marketplace's words, is for accept.
func (r *MessageReader) Read(m Message, accept Accept) Reading {
	t := messageReading{reader: r, message: m, accept: accept, scratch: scratches.Get().(*scratch)}
	defer scratches.Put(t.scratch)
	if t.forwardByAttribute() {
		return t.result
	}
	body, err := parseJSON(m.Body)
	if err != nil {
		return Reading{Errors: []error{err}}
	}
	if !body.isList() {
		t.readEntry(body)
	} else {
		for _, entry := range body.members() {
			t.position++
			t.readEntry(entry)
		}
		if t.position == 0 {
			t.fail(errors.New("the message is an empty list; send at least one parcel"))
		}
	}
	if t.failures > maxErrors {
		t.result.Errors = append(t.result.Errors, fmt.Errorf("%d more entries cannot be read; mend those above first", t.failures-maxErrors))
	}
	return t.result
}

// A messageReading is one call of Read.
type messageReading struct {
	reader  *MessageReader
	message Message
	accept  Accept
	result  Reading
	// position is that of the entry being read, from 1, or 0 if the body is not a list.
	position int
	failures int
	warned   map[string]bool
	scratch  *scratch
}

// A scratch is the room in which an entry is read. It is large beside a message, so it is used again.
type scratch struct {
	walk  walk
	boxes []box
	found []boxRecord
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (t *messageReading) fail(err error) {
	if t.failures++; t.failures > maxErrors {
		return
	}
	if t.position > 0 {
		err = fmt.Errorf("entry %d: %w", t.position, err)
	}
	t.result.Errors = append(t.result.Errors, err)
}

func (t *messageReading) warn(warning string) {
	if t.warned == nil {
		t.warned = map[string]bool{}
	}
	if !t.warned[warning] {
		t.warned[warning] = true
		t.result.Warnings = append(t.result.Warnings, warning)
	}
}

func (t *messageReading) forward(account *Account) {
	if !slices.Contains(t.result.Forward, account.Name) {
		t.result.Forward = append(t.result.Forward, account.Name)
	}
}

// forwardByAttribute forwards a message whose channel is an attribute that picks a forward account. Its body need not even be JSON.
func (t *messageReading) forwardByAttribute() bool {
	p := t.reader.usual.mapped[Channel]
	if !p.attribute {
		return false
	}
	e := Entry{Terms: t.reader.terms, message: true}
	e.values[Channel] = appendValues(nil, Channel, p.find("{}", 0, t.message.Attributes))
	account, _, _ := e.accountByChannel() // Reading the body meets the same error, and reports it.
	if account == nil || !account.Forward {
		return false
	}
	t.forward(account)
	return true
}

var errNotAnObject = errors.New("a parcel must be a JSON object, with order_number, carrier and tracking_number; send it so, encoded only once")

func (t *messageReading) readEntry(object node) {
	if !object.isObject() {
		t.fail(errNotAnObject)
		return
	}
	w := &t.scratch.walk
	w.shape, w.attributes, w.unused = t.reader.usual, t.message.Attributes, nil
	w.members, w.values = w.members[:0], w.values[:0]
	if i := slices.IndexFunc(t.reader.shapes, func(s *shape) bool { return s.fits(object, w.attributes) }); i >= 0 {
		w.shape = t.reader.shapes[i]
	}
	var unused []string
	if t.message.Explain {
		w.unused = func(path string) { unused = append(unused, plain.Clip(path, 60)) }
	}
	boxes := w.boxes(t.scratch.boxes[:0], object, 0, "", box{keep: make([][]string, len(w.keep))})
	if t.message.Explain {
		slices.Sort(unused)
		t.result.Entries = append(t.result.Entries, Explanation{w.name, slices.Compact(unused)})
	}
	t.readBoxes(w.shape, boxes)
	t.scratch.boxes = boxes
}

func (t *messageReading) take(r Record, g *goods, doubts []string) error {
	if len(r.Items) > 0 && !NoTrackingNumber(r.TrackingNumber) {
		r.FirstBox = g.firstBox
		g.firstBox = cmp.Or(g.firstBox, r.TrackingNumber)
	}
	warnings, err := t.accept(r.detached())
	if err != nil || r.Kind != Left || r.LeftOut {
		return err
	}
	for _, warning := range warnings {
		t.warn(warning)
	}
	for _, doubt := range doubts {
		t.warn("order " + r.OrderNumber + ": " + doubt)
	}
	return nil
}

// records reads one box. A return is never an error, nor is what is left out, unless it is a void whose account is not clear.
func (t *messageReading) records(b *box, e *Entry, r Record, orderErr error) ([]Record, error) {
	kind, why := e.Standing()
	r.Kind = kind
	r.DespatchedAt, r.StatedTime = e.messageTime(t.reader.zone, t.message.SentAt)
	if errors.Is(orderErr, ErrNoOrderNumber) {
		orderErr = nil
	}
	err := cmp.Or(orderErr, b.err)
	switch {
	case kind == NotYet:
		err = cmp.Or(err, fmt.Errorf("%s; send the message once it has left, or use message.keep to say which messages mean that%s", why, keepDeletes))
	case kind == Unclear:
		err = cmp.Or(err, errors.New(why))
	case b.orderGoods && e.isPartial(): // Records refuses it, as a part that names no items.
	case b.goods != nil && b.goods.err == nil:
		r.Items, r.Codes = b.goods.items, b.goods.codes
	case b.goods != nil && kind == Left:
		err = cmp.Or(err, b.goods.err)
	}
	records, recordsErr := e.Records(r)
	switch err = cmp.Or(err, recordsErr); {
	case err == nil:
		return records, nil
	case kind == Voided && r.Claimed && r.Account == "" && !NoTrackingNumber(e.Text(TrackingNumber)): // Passing over it would leave a label live at one of the accounts.
	case r.LeftOut, kind == Inbound:
		if kind != Inbound {
			r.Kind = Unclear
		}
		r.Carrier, r.TrackingNumber = e.Text(Carrier), e.Text(TrackingNumber)
		return []Record{r}, nil
	case r.Account != "":
		err = fmt.Errorf("order %s: %w", r.OrderNumber, err)
	}
	return nil, err
}

// applyKeep reports whether keep leaves the entry out. One with no value at a place is not left out, since a deletion cannot be undone.
func (e *Entry) applyKeep(conditions []condition, found [][]string) (leftOut bool) {
	for i, c := range conditions {
		switch {
		case slices.ContainsFunc(found[i], c.want.Match):
			e.markKept(c.want, found[i])
		case len(found[i]) > 0:
			leftOut = true
		case !c.shared:
			e.warn(fmt.Errorf("%s has no value, so the message is not left out; check message.keep", plain.Quote(c.written)))
		}
	}
	return leftOut
}

// markKept marks the statuses that keep asks for. They must be among found, or where that is nil, be written out in full.
func (e *Entry) markKept(want Patterns, found []string) {
	for _, f := range []Field{Status, LabelStatus, Held, RecordType} {
		e.values[f] = slices.Clone(e.values[f]) // Other boxes may have inherited them.
		for i, v := range e.values[f] {
			e.values[f][i].Kept = v.Kept || found == nil && want.names(v.Text) || slices.Contains(found, v.Text) && want.Match(v.Text)
		}
	}
}

// detached copies a record's text out of the body, which may be large and can then be freed.
func (r Record) detached() Record {
	for _, s := range [...]*string{&r.OrderNumber, &r.Carrier, &r.Service, &r.TrackingNumber, &r.Warehouse, &r.Replaces, &r.FirstBox} {
		*s = strings.Clone(*s)
	}
	r.Items = slices.Clone(r.Items)
	for i, item := range r.Items {
		r.Items[i].ID, r.Items[i].SKU = strings.Clone(item.ID), strings.Clone(item.SKU)
	}
	r.Codes = slices.Clone(r.Codes)
	for i, c := range r.Codes {
		r.Codes[i] = Code{strings.Clone(c.ItemID), strings.Clone(c.SKU), strings.Clone(c.Code)}
	}
	return r
}
