package warehouse

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/record"
)

var (
	footer = regexp.MustCompile(`(?i)^\W*((grand |sub-? ?)?totals?|sum|count|end of|(report )?(generated|printed|exported|created)|page \d|\d+ (rows?|records?|orders?|parcels?|shipments?))\b`)
	// startOfOrderNumber is what a cut leaves of one.
	startOfOrderNumber = regexp.MustCompile(`^\d{1,3}(-\d*){0,2}$`)
)

const blank = skipped("blank")

// findOrderNumber returns the first word of a text that looks like an order number, or "".
func findOrderNumber(text string, router *record.Router) string {
	if number := orderNumberAnywhere.FindString(text); number != "" {
		return number
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if router.HasShape(word) {
			return word
		}
	}
	return ""
}

// holdsRecord reports whether the lines inside a quoted cell may be rows: they have an order number, or an account's channel as a cell.
func (s *Source) holdsRecord(text string) bool {
	cells := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",;|\t\r\n\"", r) })
	return findOrderNumber(text, s.rules.Router) != "" || slices.ContainsFunc(cells, func(cell string) bool { return s.rules.Router.IsChannel(record.Clean(cell)) })
}

// nonData is the reason why a row is no record at all, if it is not: a rule, a title, a total.
func (r *row) nonData() error {
	var filled []string
	for column := range r.Cells {
		if cell := r.cell(column); record.Letters(cell) != "" {
			filled = append(filled, cell)
		}
	}
	switch {
	case slices.ContainsFunc(filled, func(cell string) bool { return findOrderNumber(cell, r.router) != "" }):
		return nil
	case len(filled) > 0 && footer.MatchString(filled[0]):
		return skipped("a total or a footer")
	case r.uncomputed() != nil:
		return nil
	case len(filled) == 0:
		return blank
	case len(filled) == 1 && !r.OpenEnded && !startOfOrderNumber.MatchString(filled[0]) && record.Letters(r.cell(0)) != "":
		return skipped("a title or a note")
	}
	return nil
}

var errContinuation = errors.New("the row has an item or a tracking number, but no order number or date; repeat them on every row, and do not merge cells")

// continuesAnother is true of a row that leaves its order and date to be understood from the row above.
func (r *row) continuesAnother() bool {
	filled := func(column int) bool { return r.cell(column) != "" }
	// A short number under the tracking numbers is a count of them.
	return (record.Letters(r.value(record.SKU)+r.value(record.ItemID)) != "" || len(record.Letters(r.value(record.TrackingNumber))) > 6) &&
		r.value(record.OrderNumber) == "" && r.value(record.DespatchedAt) == "" && !slices.ContainsFunc(r.Cells, footer.MatchString) &&
		r.value(record.Channel) == "" && !slices.ContainsFunc(slices.Collect(maps.Keys(r.keep)), filled) && r.uncomputed() == nil
}

// uncomputed is the reason why a cell that is used cannot be read, if it is a formula with no stored result.
func (r *row) uncomputed() error {
	if i := slices.IndexFunc(r.Uncomputed, r.uses); i >= 0 {
		return r.UncomputedError(r.Uncomputed[i])
	}
	return nil
}

// soundRows is what the sound rows of a file look like, by which a damaged one is known.
type soundRows struct {
	// width is the number of cells in the first row, which may end in a separator that the headings lack.
	width int
	// lastCells are the values seen in the last column, up to a limit.
	lastCells map[string]bool
	// numberLengths are those of each carrier's tracking numbers, where they end the row.
	numberLengths map[feed.Shipping]lengths
}

type lengths struct{ shortest, longest int }

func (p *soundRows) note(r *row) {
	if !r.Delimited || r.OpenEnded {
		return
	}
	if p.width == 0 {
		p.width = len(r.Cells)
	}
	if len(p.lastCells) < 1000 {
		p.lastCells[r.cell(len(r.headings)-1)] = true
	}
}

// damage is the reason why a row's cells may be cut off or under the wrong headings, if there is one.
func (p *soundRows) damage(r *row, dateOrder string) error {
	if r.Fault != "" {
		return errors.New(r.Fault)
	}
	if !r.Delimited {
		return r.uncomputed()
	}
	have, want := len(r.Cells), len(r.headings)
	if have > want && (p.width != 0 && have != p.width || record.Letters(strings.Join(r.Cells[want:], "")) != "") {
		return fmt.Errorf("the row has %d cells under %d headings, so values may be in the wrong columns; quote any cell that holds the separator", have, want)
	}
	for want > have && r.headings[want-1] == "" {
		want--
	}
	if have < want && !r.lacksOnlyRemarks(dateOrder) {
		return fmt.Errorf("the row is cut short, with %d of %d cells; export the file again", have, want)
	}
	if r.OpenEnded && have == len(r.headings) && r.uses(have-1) && p.lastCellLooksCut(r, dateOrder) {
		return mayBeCut(r.cell(have - 1))
	}
	return nil
}

// lacksOnlyRemarks allows for the programs that leave out empty cells at the end of a row.
func (r *row) lacksOnlyRemarks(dateOrder string) bool {
	last := len(r.Cells) - 1
	for column := last + 1; column < len(r.headings); column++ {
		if r.uses(column) {
			return false
		}
	}
	if slices.Contains(r.columns[record.DespatchedAt], last) {
		s, err := r.stamp(dateOrder)
		return !r.OpenEnded && err == nil && !s.DateOnly()
	}
	return !r.OpenEnded && !r.uses(last)
}

func (p *soundRows) lastCellLooksCut(r *row, dateOrder string) bool {
	column := len(r.Cells) - 1
	cell := r.cell(column)
	switch {
	case p.lastCells[cell], slices.Contains(r.columns[record.TrackingNumber], column): // See numberLooksCut.
		return false
	case cell != "" && cell == r.order.Number && !r.router.HasShape(cell): // What a cut leaves may be another order's number.
		return true
	case slices.Contains(r.columns[record.DespatchedAt], column):
		if s, err := r.stamp(dateOrder); err != nil || !s.DateOnly() {
			return cell == ""
		}
		for seen := range p.lastCells {
			if seen != "" && len(seen) <= len(cell) {
				return false
			}
		}
		return len(p.lastCells) > 0
	}
	for seen := range p.lastCells {
		if strings.HasPrefix(seen, cell) {
			return true
		}
	}
	return false
}

// numberLooksCut judges a tracking number that the file ends in. It is whole if it ends in a country,
// or is as long as all of the carrier's others, or has a form of the carrier's that starts no longer one.
func (p *soundRows) numberLooksCut(r *row, parcel feed.Parcel, carriers *feed.Carriers) bool {
	key, who := feed.TrackingKey(parcel.TrackingNumber), feed.Shipping{Code: parcel.Shipping.Code, Name: parcel.Shipping.Name}
	if key == "" || !slices.Contains(r.columns[record.TrackingNumber], len(r.Cells)-1) {
		return false
	}
	seen := p.numberLengths[who]
	if !r.OpenEnded {
		p.numberLengths[who] = lengths{min(cmp.Or(seen.shortest, len(key)), len(key)), max(seen.longest, len(key))}
		return false
	}
	fits := func(number string) bool { return carriers.Fits(parcel.Carrier, parcel.Service, number) }
	switch {
	case record.IsPostal(key):
		return false
	case len(key) < seen.longest:
		return true
	case len(key) == seen.shortest:
		return who.Name == "" && !fits(key) // A carrier that goes by name has no form to fit.
	}
	for more := 2; more <= 8; more++ { // One more is only a check character.
		if fits(key + strings.Repeat("0", more)) {
			return true
		}
	}
	return !fits(key)
}

func mayBeCut(cell string) error {
	return fmt.Errorf("the file ends in %s with no line end, so it may be cut off; export it again, or end the line if it is whole", plain.Quote(cell))
}
