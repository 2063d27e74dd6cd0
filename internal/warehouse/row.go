package warehouse

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/warehouse/table"
)

// A skipped is the reason for passing over a row that has nothing wrong with it.
type skipped string

func (s skipped) Error() string { return string(s) }

var (
	orderNumberAnywhere = regexp.MustCompile(`\b\w{3}-\d{7}-\d{7}\b`)
	nearlyOrderNumber   = regexp.MustCompile(`^\d{3}\D?\d{5,8}\D?\d{5,8}$`)
	amazonItemID        = regexp.MustCompile(`^\d{14}$`)
)

// A row is a table's row under its headings. It keeps the first fault met in reading its values.
type row struct {
	table.Row
	*layout
	fault error
}

func (r *row) cell(column int) string {
	if column >= len(r.Cells) {
		return ""
	}
	return clean(r.Cells[column])
}

func (r *row) value(f field) string {
	value, from := "", 0
	for _, column := range r.columns[f] {
		cell := r.cell(column)
		if f == trackingNumber || f == itemID || f == replaces {
			exact, err := r.Identifier(column)
			cell, r.fault = clean(exact), cmp.Or(r.fault, err)
		}
		switch {
		case isNothing(cell):
		case value == "":
			value, from = cell, column
		case cell != value && (f == trackingNumber || f == despatchedAt):
			r.fault = cmp.Or(r.fault, r.disagree(f, from, column))
		}
	}
	return value
}

func (r *row) disagree(f field, a, b int) error {
	return fmt.Errorf("both %s and %s could be the %s, and they differ; name the right one, as in columns: {%[3]s: HEADING}",
		quote(r.headings[a]), quote(r.headings[b]), f)
}

// order finds the one well-formed order number among the columns that could hold it.
func (r *row) order() (order string, column int, err error) {
	malformed := ""
	for _, i := range r.columns[orderNumber] {
		switch value := strings.ReplaceAll(strings.TrimPrefix(r.cell(i), "#"), " ", ""); {
		case !feed.IsOrderNumber(value):
			if malformed == "" || nearlyOrderNumber.MatchString(value) {
				malformed = r.cell(i)
			}
		case order == "":
			order, column = value, i
		case order != value:
			return "", 0, r.disagree(orderNumber, column, i)
		}
	}
	if order != "" {
		return order, column, nil
	}
	if i := slices.IndexFunc(r.Cells, func(cell string) bool { return feed.IsOrderNumber(clean(cell)) }); i >= 0 && i < len(r.headings) {
		return "", 0, fmt.Errorf("%s is not an Amazon order number, but there is one under %s; if that is the order, set columns: {order_number: %[2]s}",
			quote(malformed), quote(r.headings[i]))
	}
	switch {
	case malformed == "":
		return "", 0, errors.New("the row has no order number; add it")
	case nearlyOrderNumber.MatchString(malformed) || ruined.MatchString(malformed):
		return "", 0, fmt.Errorf("%s is not an Amazon order number, which has 3, 7 and 7 digits between hyphens; correct it", quote(malformed))
	}
	return "", 0, fmt.Errorf("%s is not an Amazon order number; if it is another channel's, leave those rows out, as in keep: {Channel: Amazon}", quote(malformed))
}

func (r *row) stamp(order string) (stamp, error) {
	text := strings.Join(strings.Fields(r.value(despatchedAt)), " ")
	if text == "" || noDate.MatchString(strings.ToLower(text)) {
		return stamp{}, skipped("not despatched: it has no despatch date")
	}
	s, err := parseStamp(text, order, r.Epoch1904)
	if clock := r.value(despatchedTime); err == nil && clock != "" && s.dateOnly() {
		if whole, err := parseStamp(clock, order, r.Epoch1904); err == nil && whole.wall.Year() > 2000 {
			return whole, nil
		}
		return s.withTime(clock)
	}
	return s, err
}

func (r *row) items() ([]feed.Item, error) {
	item := feed.Item{ID: r.value(itemID), SKU: r.value(sku)}
	if item.ID != "" && item.SKU != "" && !amazonItemID.MatchString(item.ID) {
		item.ID = "" // It is the warehouse's own id, or a damaged one.
	}
	if item == (feed.Item{}) {
		return nil, nil
	}
	var err error
	if item.ID, err = unformatted("item id", item.ID); err != nil {
		return nil, err
	}
	if count := r.value(quantity); count != "" {
		if item.Quantity, err = parseQuantity(count); err != nil {
			return nil, err
		}
		if item.Quantity <= 0 {
			return nil, skipped("nothing left: its quantity is " + count)
		}
	}
	return []feed.Item{item}, nil
}

// parcels completes p from the row, once for each tracking number.
func (r *row) parcels(p feed.Parcel, carriers *feed.Carriers) (parcels []feed.Parcel, warnings []string, err error) {
	p.Carrier, p.Service = r.value(carrier), r.value(service)
	if p.Carrier == "" || strings.EqualFold(p.Carrier, "other") {
		p.Carrier = cmp.Or(r.value(carrierName), p.Carrier)
	}
	if p.Carrier == "" && !r.has(carrier) { // Beside an empty cell, a service counts only if it names a known carrier.
		p.Carrier = p.Service
	}
	p.Warehouse = cmp.Or(r.value(site), p.Warehouse)
	if p.Replaces, err = unformatted("replaced number", r.value(replaces)); err != nil {
		return nil, nil, err
	}
	if p.Items, err = r.items(); err != nil {
		return nil, nil, err
	}
	numbers, err := trackingNumbers(r.value(trackingNumber), fitsCarrier(p, carriers))
	if err = cmp.Or(r.fault, err); err != nil {
		return nil, nil, err
	}
	for _, p.TrackingNumber = range numbers {
		resolved, doubts, err := carriers.Resolve(p)
		if err != nil && !r.has(trackingNumber) {
			err = fmt.Errorf("%w; %w", err, lacks(trackingNumber))
		}
		if err != nil {
			return nil, nil, err
		}
		parcels, warnings = append(parcels, resolved), append(warnings, doubts...)
	}
	return parcels, warnings, nil
}

// fitsCarrier returns a test of whether the parcel's carrier is known, and finds nothing odd in a number.
func fitsCarrier(p feed.Parcel, carriers *feed.Carriers) func(number string) bool {
	return func(number string) bool {
		trial := p
		trial.TrackingNumber = number
		_, doubts, err := carriers.Resolve(trial)
		return err == nil && len(doubts) == 0
	}
}
