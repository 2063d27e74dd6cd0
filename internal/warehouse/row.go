package warehouse

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/record"
	"github.com/despatchfeed/despatch/internal/warehouse/table"
)

// A skipped is the reason for passing over a row that has nothing wrong with it.
type skipped string

func (s skipped) Error() string { return string(s) }

var (
	orderNumberAnywhere = regexp.MustCompile(`\b\w{3}-\d{7}-\d{7}\b`)
	nearlyOrderNumber   = regexp.MustCompile(`^\d{3}\D?\d{5,8}\D?\d{5,8}$|\d{3}-\d{7}-\d{7}`)
)

// A row is a table's row under its headings. One value serves all the rows of a table in turn.
type row struct {
	table.Row
	*layout
	entry record.Entry
}

// load gives the reader the next row's cells, by field.
func (r *row) load(next table.Row) {
	r.Row = next
	r.entry.Reset()
	r.entry.HasDateColumn, r.entry.Epoch1904 = r.has(record.DespatchedAt), next.Epoch1904
	for _, f := range r.fields {
		for _, column := range r.columns[f] {
			v := record.Value{Name: r.headings[column], Text: r.cell(column)}
			switch f {
			case record.TrackingNumber, record.ItemID, record.Replaces:
				exact, err := r.Identifier(column)
				v.Text, v.Fault = record.Clean(exact), err
			case record.Quantity:
				v.Mapped = r.mapped[f]
			case record.Status, record.LabelStatus, record.Held:
				v.Kept = r.keep[column].Match(v.Text)
			}
			r.entry.Add(f, v)
		}
	}
	// With no column for the carrier, the service stands for it. Beside an empty one, it counts only if it names a known carrier.
	if !r.has(record.Carrier) {
		r.entry.Add(record.CarrierName, record.Value{Text: r.entry.Text(record.Service)})
	}
}

func (r *row) cell(column int) string {
	if column >= len(r.Cells) {
		return ""
	}
	return record.Clean(r.Cells[column])
}

func (r *row) value(f record.Field) string { return r.entry.Text(f) }

// order returns the row's order number with its heading, or says what to do about there being none.
func (r *row) order() (record.Value, error) {
	order, err := r.entry.OrderNumber()
	if !errors.Is(err, record.ErrNoOrderNumber) {
		return order, err
	}
	malformed := plain.Quote(order.Text)
	switch i := slices.IndexFunc(r.Cells, func(cell string) bool { return feed.IsOrderNumber(record.Clean(cell)) }); {
	case i >= 0 && i < len(r.headings):
		err = fmt.Errorf("%s is not an Amazon order number, but there is one under %s; if that is the order, set columns: {order_number: %[2]s}",
			malformed, plain.Quote(r.headings[i]))
	case order.Text == "":
		err = errors.New("the row has no order number; add it")
	case nearlyOrderNumber.MatchString(order.Text) || record.IsRuined(order.Text):
		err = fmt.Errorf("%s is not an Amazon order number, which has 3, 7 and 7 digits between hyphens; correct it", malformed)
	default:
		err = fmt.Errorf("%s is not an Amazon order number; if it is another channel's, leave those rows out, as in keep: {Channel: Amazon}", malformed)
	}
	return record.Value{}, err
}

// repeatsHeadings reports whether a row with no order number is the headings again. Exports joined end to end may differ in their columns.
func (r *row) repeatsHeadings(source config.Source) bool {
	// A date is the quickest sign that this is a record of another channel.
	if record.HasDigit(r.value(record.DespatchedAt)) && record.HasDigit(r.value(record.OrderNumber)) {
		return false
	}
	_, err := findLayout(r.Cells, source)
	return err == nil
}

func (r *row) stamp(order string) (record.Stamp, error) {
	s, err := r.entry.Stamp(order)
	if errors.Is(err, record.ErrNoDate) {
		err = skipped(err.Error())
	}
	return s, err
}

// otherChannel is the reason why the row is not Amazon's, if keep or its own words say so.
func (r *row) otherChannel(hasOrderNumber bool) error {
	if len(r.keep) == 0 {
		if !hasOrderNumber && r.entry.NamesOtherChannel() {
			return skipped("of another sales channel")
		}
		return nil
	}
	for column, heading := range r.headings {
		if want, ok := r.keep[column]; ok && !want.Match(r.cell(column)) {
			return skipped(fmt.Sprintf("%s is %s, and keep asks for %s", heading, plain.Quote(r.cell(column)), want))
		}
	}
	return nil
}

// itemName is how the rows of one label tell their items apart. It is empty for a row of the whole parcel.
func (r *row) itemName() string {
	if sku := r.value(record.SKU); sku != "" {
		return sku
	}
	return r.value(record.ItemID)
}
