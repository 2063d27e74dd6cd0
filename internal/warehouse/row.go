package warehouse

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/order"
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
	// order has a Number only if orderErr is nil. That says what to do about there being none.
	order    record.Order
	orderErr error
}

// load gives the reader the next row's cells, by field, and finds its order.
func (r *row) load(next table.Row) {
	r.Row = next
	r.entry.Reset()
	r.entry.HasDateColumn, r.entry.Epoch1904 = r.has(record.DespatchedAt), next.Epoch1904
	for _, f := range r.fields {
		for _, column := range r.columns[f] {
			v := record.Value{Name: r.headings[column], Text: r.cell(column)}
			switch f {
			case record.TrackingNumber, record.ItemID, record.Replaces, record.TransparencyCodes:
				exact, err := r.Identifier(column)
				v.Text, v.Fault = record.Clean(exact), err
			case record.Quantity, record.Channel:
				v.Mapped = r.mapped[f]
			case record.OrderNumber:
				if r.router.ReadsChannels() {
					exact, err := r.Identifier(column)
					v.Mapped, v.Inexact = r.mapped[f], err
					if err == nil {
						v.Text = record.Clean(exact)
					}
				}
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
	if r.order, r.orderErr = r.entry.Order(); errors.Is(r.orderErr, record.ErrNoOrderNumber) {
		r.orderErr = r.notAmazons(r.order.Number)
	}
	if r.orderErr != nil {
		r.order.Number = ""
	}
}

func (r *row) cell(column int) string {
	if column >= len(r.Cells) {
		return ""
	}
	return record.Clean(r.Cells[column])
}

func (r *row) value(f record.Field) string { return r.entry.Text(f) }

// account is empty if the row's is not known.
func (r *row) account() string {
	if r.order.Account == nil {
		return ""
	}
	return r.order.Account.Name
}

// orderID tells the row's order from those of all accounts. It is empty if the row has none.
func (r *row) orderID() string {
	if r.order.Number == "" {
		return ""
	}
	return order.ID(r.account(), r.order.Number)
}

// mayBeNoRecord reports whether the row may be a title, a total or the headings again. An account with no shape takes any word for its number.
func (r *row) mayBeNoRecord() bool { return !record.HasDigit(r.order.Number) }

// notAmazons says what to do about a row with no Amazon order number, where Amazon's is the only account.
func (r *row) notAmazons(nearest string) error {
	malformed := plain.Quote(nearest)
	switch i := slices.IndexFunc(r.Cells, func(cell string) bool { return r.router.HasShape(record.Clean(cell)) }); {
	case i >= 0 && i < len(r.headings):
		return fmt.Errorf("%s is not an Amazon order number, but there is one under %s; if that is the order, set columns: {order_number: %[2]s}",
			malformed, plain.Quote(r.headings[i]))
	case nearest == "":
		return errors.New("the row has no order number; add it")
	case nearlyOrderNumber.MatchString(nearest) || record.IsRuined(nearest):
		return fmt.Errorf("%s is not an Amazon order number, which has 3, 7 and 7 digits between hyphens; correct it", malformed)
	}
	return fmt.Errorf("%s is not an Amazon order number; if it is another channel's, leave those rows out, as in keep: {Channel: Amazon}", malformed)
}

// repeatsHeadings reports whether a row with no order number is the headings again. Exports joined end to end may differ in their columns.
func (r *row) repeatsHeadings(source config.Source) bool {
	// A date is the quickest sign that this is a record of another channel.
	if record.HasDigit(r.value(record.DespatchedAt)) && record.HasDigit(r.value(record.OrderNumber)) {
		return false
	}
	_, err := findLayout(r.Cells, source, r.router)
	return err == nil
}

func (r *row) stamp(order string) (record.Stamp, error) {
	s, err := r.entry.Stamp(order)
	if errors.Is(err, record.ErrNoDate) {
		err = skipped(err.Error())
	}
	return s, err
}

// leftOut is the reason why the row is not for any account, if keep or its own words say so.
func (r *row) leftOut() error {
	if len(r.keep) == 0 {
		if !r.order.Claimed && r.entry.NamesOtherChannel() {
			return skipped("of another sales channel")
		}
		return nil
	}
	for column, heading := range r.headings {
		if want, ok := r.keep[column]; ok && !want.Match(r.cell(column)) {
			reason := fmt.Sprintf("%s is %s, and keep asks for %s", heading, plain.Quote(r.cell(column)), want)
			if r.order.Channel != "" && r.order.Channel == r.cell(column) {
				reason += "; add that channel to keep, or the rows of the account " + r.account() + " are never read"
			}
			return skipped(reason)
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
