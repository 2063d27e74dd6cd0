package warehouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/outbound"
	"github.com/despatchfeed/despatch/internal/warehouse/table"
)

// A window is the days being read: from the first of the look-back to the end of the day itself.
type window struct{ from, day, until time.Time }

func (w window) holds(at time.Time) bool { return !at.Before(w.from) && at.Before(w.until) }

// An export is one file, or one query's result, as it is being read into a tally.
type export struct {
	*Source
	tally *tally
	name  string
	// window is zero in a preview.
	window window
	// day is the {date} in the file's name, if it has one.
	day time.Time
	// changed is when the file last did; zero for a query.
	changed time.Time
	// growing says that the file would not stand still.
	growing bool
	// preview, if set, is told of all that is not a parcel or a bad row.
	preview *Preview

	now       time.Time
	layout    *layout
	precedent precedent
	// orderColumns are those that proved to hold order numbers.
	orderColumns []int
	// hasDay and hasWindow say whether any row is dated within them.
	hasDay, hasWindow bool
	// lastLeft is the date of the last record, if it gave a parcel.
	lastLeft time.Time
	// swapped is the first row that would be of the day, were its day and month the other way round.
	swapped error
}

func (e *export) readFile(ctx context.Context, file *io.SectionReader) error {
	var nearest layout
	why := lacks(orderNumber)
	isHeading := func(cells []string) bool {
		l, err := findLayout(cells, e.config)
		if cmp.Or(len(l.columns)-len(nearest.columns), len(l.headings)-len(nearest.headings)) > 0 {
			nearest, why = l, err
		}
		return err == nil
	}
	file = io.NewSectionReader(interruptible{ctx, file}, 0, file.Size())
	err := table.Read(file, table.Options{Sheet: e.config.Sheet, IsHeading: isHeading, Key: orderNumberAnywhere}, func(r table.Row) error {
		return cmp.Or(ctx.Err(), e.add(r))
	})
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("stopped before its end: %w", ctx.Err())
	}
	if errors.Is(err, table.ErrNoHeading) {
		err = fmt.Errorf("%w: %w. The headings found are %s", err, cmp.Or(why, lacks(orderNumber)), cmp.Or(listHeadings(nearest.headings), "none"))
	}
	return e.finish(err)
}

func (e *export) finish(err error) error {
	if err == nil && !e.hasWindow {
		err = e.swapped
	}
	if err != nil {
		return fmt.Errorf("%s: %w", e.name, err)
	}
	return nil
}

// add takes the headings first, and then each row. An error stops the whole export.
func (e *export) add(next table.Row) error {
	if e.layout == nil {
		return e.setHeadings(next.Cells)
	}
	r := &row{Row: next, layout: e.layout}
	order, column, orderErr := r.order()
	if orderErr == nil && !slices.Contains(e.orderColumns, column) {
		e.orderColumns = append(e.orderColumns, column)
	}
	if orderErr != nil && r.Fault == "" {
		if !e.lastLeft.IsZero() && r.continuesAnother() {
			e.reject(r, "", e.lastLeft, errContinuation)
			return nil
		}
		if e.isRepeatedHeading(r) {
			e.passOver(r, "a repeated heading")
			return e.setHeadings(r.Cells) // Exports joined end to end may differ in their columns.
		}
		if reason := r.furniture(); reason != nil {
			e.passOver(r, reason.Error())
			return nil
		}
	}
	at, err := e.record(r, order, orderErr)
	e.precedent.note(r)
	if e.lastLeft = at; err != nil {
		e.lastLeft = time.Time{}
	}
	if reason, ok := errors.AsType[skipped](err); ok {
		e.passOver(r, string(reason))
	} else if err != nil {
		e.reject(r, order, at, err)
	}
	return nil
}

func (e *export) isRepeatedHeading(r *row) bool {
	// A date is the quickest sign that this is a record of another channel.
	if hasDigit(r.value(despatchedAt)) && hasDigit(r.value(orderNumber)) {
		return false
	}
	_, err := findLayout(r.Cells, e.config)
	return err == nil
}

func (e *export) setHeadings(cells []string) error {
	l, err := findLayout(cells, e.config)
	if err == nil && !l.has(despatchedAt) && e.day.IsZero() {
		err = fmt.Errorf("%w, or put {date} in the name of a file that holds one day", lacks(despatchedAt))
	}
	if err != nil {
		return fmt.Errorf("%w. The headings found are %s", err, listHeadings(l.headings))
	}
	if e.layout == nil {
		e.now = time.Now()
		e.precedent.numberLengths = map[feed.Shipping]lengths{}
	}
	e.layout, e.precedent.width, e.precedent.lastCells = &l, 0, map[string]bool{}
	return nil
}

// record adds a row's parcels to the tally, or says why not. It returns the row's date if that can be read.
func (e *export) record(r *row, order string, orderErr error) (at time.Time, err error) {
	if r.OpenEnded && e.growing {
		return at, errors.New("the row is still being written; run again when the export has finished")
	}
	at, dateErr := e.date(r)
	if err := e.precedent.damage(r, e.dateOrder); err != nil {
		if r.OpenEnded {
			at = time.Time{} // Its date may be cut off too.
		}
		return at, err
	}
	if err := r.otherChannel(order != ""); err != nil {
		return at, err
	}
	if err := r.withdrawn(); err != nil {
		e.tally.withdraw(order, r.value(trackingNumber), cmp.Or(r.value(sku), r.value(itemID)))
		return at, err
	}
	if err := cmp.Or(r.notOutbound(), dateErr, orderErr); err != nil {
		return at, err
	}
	if e.outside(at) {
		return at, skipped("of another day")
	}
	parcels, warnings, err := r.parcels(feed.Parcel{OrderNumber: order, DespatchedAt: at, Warehouse: e.config.Name}, e.carriers)
	if err != nil {
		return at, err
	}
	for _, p := range parcels {
		if e.precedent.numberLooksCut(r, p, e.carriers) {
			return at, mayBeCut(p.TrackingNumber)
		}
	}
	if err := e.tally.add(e.name, r.Cells, parcels); err != nil {
		return at, err
	}
	for _, warning := range warnings {
		e.warn("line %d: %s", r.Line, warning)
	}
	return at, nil
}

// date is when the row's parcel left.
func (e *export) date(r *row) (time.Time, error) {
	shop, zone := e.zone, e.zone
	if !e.window.day.IsZero() {
		shop = e.window.day.Location()
	}
	s := stamp{wall: time.Date(e.day.Year(), e.day.Month(), e.day.Day(), 0, 0, 0, 0, time.UTC)}
	if r.has(despatchedAt) {
		var err error
		if s, err = r.stamp(e.dateOrder); err != nil {
			return time.Time{}, err
		}
		if strings.HasSuffix(fold(r.headings[r.columns[despatchedAt][0]]), "utc") {
			zone = time.UTC
		}
	}
	at := s.instant(zone, shop, e.now)
	switch {
	case e.window.holds(at):
		e.hasWindow, e.hasDay = true, e.hasDay || !at.Before(e.window.day)
	case !e.window.day.IsZero() && (!e.hasWindow || !e.day.IsZero()):
		if err := e.checkSwapped(r, zone, shop); err != nil {
			return time.Time{}, err
		}
	}
	if at.After(e.now) {
		return at, skipped("dated in the future: " + at.Format(time.RFC3339))
	}
	return at, nil
}

// checkSwapped catches a wrong date_order on the days when it gives a possible date.
func (e *export) checkSwapped(r *row, zone, shop *time.Location) error {
	others := []string{"DMY", "MDY", "YMD"}
	i := slices.IndexFunc(others, func(other string) bool {
		if other == e.dateOrder {
			return false
		}
		s, err := r.stamp(other)
		return err == nil && e.window.holds(s.instant(zone, shop, e.now))
	})
	if i < 0 {
		return nil
	}
	err := fmt.Errorf("%s is outside the days being read in %s order, and inside them in %s order; if the export's dates are %[3]s, set date_order: %[3]s",
		quote(r.value(despatchedAt)), e.dateOrder, others[i])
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
	return e.preview == nil && e.day.IsZero() && !e.window.holds(at)
}

func (e *export) reject(r *row, order string, at time.Time, reason error) {
	// With no date of its own, a row is no newer than its file.
	when := cmp.Or(e.day, at, e.changed, e.window.day)
	if e.outside(when) && (!at.IsZero() || when.Before(e.window.from)) {
		return
	}
	if r.Fault != "" && order == "" {
		order = orderNumberAnywhere.FindString(strings.Join(r.Cells, " "))
	}
	if !feed.IsOrderNumber(order) {
		order = ""
	}
	e.tally.bad = append(e.tally.bad, outbound.BadRow{
		Source: e.name, Line: r.Line, OrderNumber: order, Reason: reason.Error(),
	})
}

func (e *export) passOver(r *row, reason string) {
	if e.preview != nil && reason != "blank" {
		e.preview.Skipped = append(e.preview.Skipped, Skip{r.Line, reason})
	}
}

func (e *export) warn(format string, args ...any) {
	if e.preview != nil {
		e.preview.Warnings = append(e.preview.Warnings, fmt.Sprintf(format, args...))
	}
}
