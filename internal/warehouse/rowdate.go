package warehouse

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/record"
)

// A despatch is when a row's parcel left, and how the row puts that.
type despatch struct {
	at    time.Time
	stamp record.Stamp
}

// shop is the zone whose calendar the days are counted in.
func (e *export) shop() *time.Location {
	if e.window.day.IsZero() {
		return e.zone
	}
	return e.window.day.Location()
}

// date reads when the row's parcel left.
func (e *export) date(r *row) (despatch, error) {
	zone, s := e.zone, record.Day(e.day)
	var err error
	if r.has(record.DespatchedAt) {
		if s, err = r.stamp(e.dateOrder); record.IsUTC(r.headings[r.columns[record.DespatchedAt][0]]) {
			zone = time.UTC
		}
	} else {
		err = e.checkNoUnknownDates(r)
	}
	if err != nil {
		return despatch{}, err
	}
	left := despatch{s.Instant(zone, e.shop(), e.now), s}
	switch {
	case e.window.holds(left.at):
		e.hasWindow, e.hasDay = true, e.hasDay || !left.at.Before(e.window.day)
	case !e.window.day.IsZero() && (!e.hasWindow || !e.day.IsZero()):
		if err := e.checkSwapped(r, zone); err != nil {
			return despatch{}, err
		}
	}
	if left.at.Truncate(time.Second).After(e.now) {
		return left, skipped("dated in the future: " + left.at.Format(time.RFC3339))
	}
	return left, nil
}

// checkNoUnknownDates keeps a file's day from standing for a despatch date that is there under a heading which is not known.
// The rows that have not left would be taken for ones that have, and they may come first, so the whole file is looked at.
func (e *export) checkNoUnknownDates(r *row) error {
	if len(r.unknown) > 0 && e.datesUnder == nil {
		e.datesUnder = map[string]int{}
		e.lookAhead(func(ahead *row) {
			for _, column := range ahead.unknown {
				switch cell := ahead.cell(column); {
				case ahead.order.Number == "" || record.StandsForNoDate(cell):
				case record.LooksLikeDate(cell, e.day):
					e.datesUnder[ahead.headings[column]]++
				default:
					e.datesUnder[ahead.headings[column]]--
				}
			}
		})
	}
	for _, column := range r.unknown {
		if heading := r.headings[column]; e.datesUnder[heading] > 0 {
			return fmt.Errorf("no heading is known as the despatch date, and %s holds dates; if it is when each parcel left, set columns: {despatched_at: %[1]s}, and if not, ignore: [%[1]s]",
				plain.Quote(heading))
		}
	}
	return nil
}

// checkSwapped catches a wrong date_order on the days when it gives a possible date.
func (e *export) checkSwapped(r *row, zone *time.Location) error {
	others := []string{"DMY", "MDY", "YMD"}
	i := slices.IndexFunc(others, func(other string) bool {
		if other == e.dateOrder {
			return false
		}
		s, err := r.stamp(other)
		return err == nil && e.window.holds(s.Instant(zone, e.shop(), e.now))
	})
	if i < 0 {
		return nil
	}
	err := fmt.Errorf("%s is outside the days being read in %s order, and inside them in %s order; if the export's dates are %[3]s, set date_order: %[3]s",
		plain.Quote(r.value(record.DespatchedAt)), e.dateOrder, others[i])
	if !e.day.IsZero() {
		return err
	}
	// A file of many days may rightly hold that date, so it matters only if nothing else is found.
	if !e.changed.Before(e.window.from) {
		e.swapped = cmp.Or(e.swapped, fmt.Errorf("line %d: %w", r.Line, err))
	}
	return nil
}

// outside reports whether a date puts its row out of this reading. A file named for a day is read whole.
func (e *export) outside(at time.Time) bool {
	return !e.window.day.IsZero() && e.day.IsZero() && !e.window.holds(at)
}
