package record

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/plain"
)

// A Value is what one key or one column says.
type Value struct {
	// Name is the key or the heading, as it is written.
	Name string
	// Text is as [Clean] leaves it.
	Text string
	// Fault says why the value cannot be trusted. One that has no Text matters only if its field has no other value.
	Fault error
	// Inexact says why a numeric cell may have lost digits. It matters only for an order number that no shape can check.
	Inexact error
	// Kept is set when keep asks for this very value, which is the user's word that it means "left".
	Kept bool
	// Mapped is set when the configuration names this key or column for its field.
	Mapped bool
}

// An Entry is the named fields of one row, or of one box in a message.
type Entry struct {
	Terms
	// HasDateColumn is set for the rows of an export that has a despatch date.
	HasDateColumn bool
	// Epoch1904 is set for the rows of a workbook whose serial dates count from 1904.
	Epoch1904 bool

	values [fieldCount][]Value
	// A message is itself the news that a parcel left. So it needs no date, and a status that is not known does not hold it back.
	message  bool
	warnings []string
}

// Reset empties the entry for the next row.
func (e *Entry) Reset() {
	for f := range e.values {
		e.values[f] = e.values[f][:0]
	}
	e.warnings = nil
}

// Add gives a field one more value, less trusted than those before it. An empty one is dropped.
func (e *Entry) Add(f Field, v Value) {
	if IsNothing(v.Text) {
		if v.Text = ""; v.Fault == nil {
			return
		}
	}
	e.values[f] = append(e.values[f], v)
}

// Text is a field's most trusted value, as it is written.
func (e *Entry) Text(f Field) string {
	v, _ := e.says(f, hasText)
	return v.Text
}

// Warnings are about things that hold nothing back.
func (e *Entry) Warnings() []string { return e.warnings }

func (e *Entry) warn(err error) {
	if err != nil {
		e.warnings = append(e.warnings, err.Error())
	}
}

func hasText(v Value) bool { return v.Text != "" }

// texts returns those of a field's values that have text, or the fault of one that cannot be trusted.
func (e *Entry) texts(f Field) ([]Value, error) {
	values := prefer(e.values[f], hasText)
	for _, v := range values {
		if v.Fault != nil {
			return nil, v.Fault
		}
	}
	return values, nil
}

// prefer keeps only the values that look right, if any does.
func prefer(values []Value, right func(Value) bool) []Value {
	if len(values) < 2 || !slices.ContainsFunc(values, right) {
		return values
	}
	return slices.DeleteFunc(slices.Clone(values), func(v Value) bool { return !right(v) })
}

// agreed returns the first value's text, and an error if another differs from it by key.
func (e *Entry) agreed(f Field, values []Value, key func(string) string) (string, error) {
	if len(values) == 0 {
		return "", nil
	}
	for _, v := range values[1:] {
		if key(v.Text) != key(values[0].Text) {
			return values[0].Text, e.disagree(f, values[0], v)
		}
	}
	return values[0].Text, nil
}

func (e *Entry) disagree(f Field, a, b Value) error {
	return fmt.Errorf("%s is %s and %s is %s: both could be the %s, and they differ; send one, or %s",
		plain.Quote(a.Name), plain.Quote(a.Text), plain.Quote(b.Name), plain.Quote(b.Text), f, e.mappingAdvice(f))
}

// setting spells a key of the configuration as it applies to this kind of entry.
func (e *Entry) setting(key string) string {
	if e.message {
		return "message." + key
	}
	return key
}

func (e *Entry) mappingAdvice(f Field) string {
	if e.message {
		return "name the right key as message.fields." + f.String()
	}
	return fmt.Sprintf("name the right heading, as in columns: {%s: HEADING}", f)
}

func (e *Entry) ignoreAdvice(v Value) string {
	return fmt.Sprintf("list %s under %s", plain.Quote(v.Name), e.setting("ignore"))
}

func isOther(carrier string) bool { return strings.EqualFold(carrier, "Other") }

// carrier takes a carrier that is known over one that is not, such as a broker's name. Two known ones must be one company.
func (e *Entry) carrier() (string, error) {
	values, err := e.texts(Carrier)
	values = prefer(values, func(v Value) bool { return !isOther(v.Text) })
	switch name := e.Text(CarrierName); {
	case name != "" && (len(values) == 0 || isOther(values[0].Text)):
		return name, nil
	case len(values) == 0:
		return "", err
	case len(values) == 1 && e.isBesideCarriersService(values[0]):
		return e.Text(Service), nil
	case len(values) == 1:
		return values[0].Text, nil
	}
	known := prefer(values, func(v Value) bool { return e.Carriers.Company(v.Text) != "" })
	name, err := e.agreed(Carrier, known, e.Carriers.Company)
	if len(known) < len(values) || e.Carriers.Company(name) == "" {
		_, doubt := e.agreed(Carrier, values, plain.Fold)
		e.warn(doubt)
	}
	return name, err
}

// isBesideCarriersService reports whether a value is a service's vendor that is no known carrier, where the service names one.
func (e *Entry) isBesideCarriersService(vendor Value) bool {
	service := e.Text(Service)
	return service != "" && hasTier(vendor.Name, Carrier, serviceVendorTier) && e.Carriers.Company(vendor.Text) == "" && e.Carriers.Company(service) != ""
}

// remark reads a field that is not worth holding an order back for.
func (e *Entry) remark(f Field) string {
	_, fault := e.texts(f)
	e.warn(fault)
	return e.Text(f)
}

// trackingNumbers returns one number for each box. With none it returns the text that stands in their place, which may be empty.
func (e *Entry) trackingNumbers(r Record) ([]string, error) {
	values, err := e.texts(TrackingNumber)
	values = prefer(values, func(v Value) bool { return !NoTrackingNumber(v.Text) })
	if err != nil || len(values) == 0 || NoTrackingNumber(values[0].Text) {
		return []string{e.Text(TrackingNumber)}, err
	}
	fits := func(number string) bool { return e.Carriers.Fits(r.Carrier, r.Service, number) }
	numbers, err := trackingNumbers(values[0].Text, fits)
	for i := 1; i < len(values) && err == nil; i++ {
		// One key may name the first box, and another list them all.
		var others []string
		others, err = trackingNumbers(values[i].Text, fits)
		all := distinctNumbers(slices.Concat(numbers, others))
		if err == nil && len(all) > max(len(numbers), len(others)) {
			err = e.disagree(TrackingNumber, values[0], values[i])
		}
		numbers = all
	}
	return distinctNumbers(numbers), err
}

func distinctNumbers(numbers []string) []string {
	if len(numbers) < 2 {
		return numbers
	}
	seen := make(map[string]bool, len(numbers))
	return slices.DeleteFunc(numbers, func(number string) bool {
		key := TrackingKey(number)
		repeat := seen[key]
		seen[key] = true
		return repeat
	})
}

func (e *Entry) replaces() (string, error) {
	values, err := e.texts(Replaces)
	values = prefer(values, func(v Value) bool { return !NoTrackingNumber(v.Text) })
	old, differs := e.agreed(Replaces, values, TrackingKey)
	if err = cmp.Or(err, differs); err != nil || NoTrackingNumber(old) {
		return "", err
	}
	return unformatted("replaced number", old)
}

// Records completes r, which has its kind, order, time and items, and returns a record for each box.
func (e *Entry) Records(r Record) ([]Record, error) {
	var carrierErr, replacesErr, codesErr error
	r.Carrier, carrierErr = e.carrier()
	r.Service, r.Warehouse = e.remark(Service), cmp.Or(e.remark(Warehouse), r.Warehouse)
	numbers, err := e.trackingNumbers(r)
	switch r.Kind {
	case Left:
		r.Replaces, replacesErr = e.replaces()
		r.Codes, codesErr = e.codes(r)
		err = cmp.Or(err, carrierErr, replacesErr, codesErr, e.checkPart(r.Items))
	case Voided: // An error here would leave the void label live.
		if old, err := e.replaces(); err == nil {
			r.Replaces = old
		}
	case Inbound:
		r.ReturnLabel = e.isReturnLabel()
	case NotYet, Unclear:
	}
	if err != nil {
		return nil, err
	}
	records := make([]Record, len(numbers))
	for i, number := range numbers {
		r.TrackingNumber = number
		records[i] = r
		// The items were counted once for all the boxes, and only one number can take the old one's place.
		if r.Replaces = ""; len(r.Items) > 0 {
			r.FirstBox = numbers[0]
		}
	}
	return records, nil
}

// checkPart refuses to let a part shipment stand for its whole order.
func (e *Entry) checkPart(items []Item) error {
	v, partial := e.partial()
	lacking := "no items are named"
	switch {
	case !partial:
		return nil
	case slices.ContainsFunc(items, func(item Item) bool { return item.Quantity == 0 }):
		lacking = "an item has no quantity"
	case len(items) > 0:
		return nil
	}
	return fmt.Errorf("%s is %s, but %s, so nothing says which part left; give each item's SKU and quantity, or %s",
		plain.Quote(v.Name), plain.Quote(v.Text), lacking, e.ignoreAdvice(v))
}
