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
	"github.com/despatchfeed/despatch/internal/intake"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/record"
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
	// growing says that the file kept changing.
	growing bool
	// preview, if set, is told of each row.
	preview *preview

	file      *io.SectionReader
	now       time.Time
	row       row
	soundRows soundRows
	// orderHeadings are those that proved to hold order numbers.
	orderHeadings []string
	// hasDay and hasWindow say whether any row is dated within them.
	hasDay, hasWindow bool
	// lastLeft is the date of the last record, if it gave a parcel.
	lastLeft time.Time
	// swapped is the first row that would be of the day, were its day and month the other way round.
	swapped error
	// datesUnder is above 0 for each unknown heading under which most cells are dates. It is nil until that matters.
	datesUnder map[string]int
}

// ErrStoppedPartWay means that the reading was stopped in a file whose headings had been understood.
var ErrStoppedPartWay = errors.New("stopped before its end")

func (e *export) readFile(ctx context.Context, file *io.SectionReader) error {
	var nearest layout
	why, tooWide := lacks(record.OrderNumber), false
	isHeading := func(cells []string) bool {
		l, err := findLayout(cells, e.config, e.rules.Router)
		tooWide = tooWide || errors.Is(err, errTooWide)
		if cmp.Or(len(l.fields)-len(nearest.fields), len(l.headings)-len(nearest.headings)) > 0 {
			nearest, why = l, err
		}
		return err == nil
	}
	e.file = io.NewSectionReader(interruptible{ctx, file}, 0, file.Size())
	err := e.eachRow(isHeading, func(r table.Row) error { return cmp.Or(ctx.Err(), e.add(r)) })
	switch {
	case err != nil && ctx.Err() != nil && e.row.layout != nil:
		err = fmt.Errorf("%w, at line %d: %w", ErrStoppedPartWay, e.row.Line, ctx.Err())
	case err != nil && ctx.Err() != nil:
		err = fmt.Errorf("stopped before its end: %w", ctx.Err())
	case errors.Is(err, table.ErrNoHeading) && tooWide:
		err = fmt.Errorf("%w: %w", err, errTooWide)
	case errors.Is(err, table.ErrNoHeading):
		err = fmt.Errorf("%w: %w. The headings found are %s", err, cmp.Or(why, lacks(record.OrderNumber)), cmp.Or(listHeadings(nearest.headings), "none"))
	}
	return e.finish(err)
}

func (e *export) eachRow(isHeading func([]string) bool, visit func(table.Row) error) error {
	return table.Read(e.file, table.Options{Sheet: e.config.Sheet, IsHeading: isHeading, HoldsRecord: e.holdsRecord}, visit)
}

// lookAhead goes through the whole file beside the reading, and shows visit each row.
func (e *export) lookAhead(visit func(r *row)) {
	isHeading := func(cells []string) bool {
		_, err := findLayout(cells, e.config, e.rules.Router)
		return err == nil
	}
	r := &row{entry: record.Entry{Terms: e.terms()}}
	_ = e.eachRow(isHeading, func(next table.Row) error { // The reading meets the same error, and reports it.
		if r.layout != nil {
			r.load(next)
			if visit(r); !r.mayBeNoRecord() || !r.repeatsHeadings(e.config) {
				return nil
			}
		}
		l, err := findLayout(next.Cells, e.config, e.rules.Router)
		r.layout = &l
		return err
	})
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
	r := &e.row
	if r.layout == nil {
		return e.setHeadings(next.Cells)
	}
	e.preview.beforeRow(e)
	if r.load(next); errors.Is(r.orderErr, record.ErrBooksUnread) {
		return fmt.Errorf("stopped at line %d: %w", r.Line, r.orderErr)
	}
	if r.order.Number != "" && !slices.Contains(e.orderHeadings, r.order.Name) {
		e.orderHeadings = append(e.orderHeadings, r.order.Name)
	}
	if r.mayBeNoRecord() && r.Fault == "" {
		if !e.lastLeft.IsZero() && r.continuesAnother() {
			e.reject(r, e.lastLeft, errContinuation)
			return nil
		}
		if r.repeatsHeadings(e.config) {
			e.preview.passOver(r.Line, "a repeated heading")
			return e.setHeadings(r.Cells)
		}
		if reason := r.nonData(); reason != nil && (r.orderErr != nil || r.order.Channel == "") {
			e.preview.passOver(r.Line, reason.Error())
			return nil
		}
	}
	at, err := e.record(r)
	e.soundRows.note(r)
	if e.lastLeft = at; err != nil {
		e.lastLeft = time.Time{}
	}
	if reason, ok := errors.AsType[skipped](err); ok {
		e.preview.passOver(r.Line, string(reason))
	} else if err != nil {
		e.reject(r, at, err)
	}
	return nil
}

func (e *export) setHeadings(cells []string) error {
	l, err := findLayout(cells, e.config, e.rules.Router)
	if err == nil && !l.has(record.DespatchedAt) && e.day.IsZero() {
		err = fmt.Errorf("%w, or put {date} in the name of a file that holds one day", lacks(record.DespatchedAt))
	}
	if err != nil {
		return fmt.Errorf("%w. The headings found are %s", err, listHeadings(l.headings))
	}
	if e.row.layout == nil {
		e.now, e.row.entry.Terms = time.Now().In(e.shop()).Truncate(time.Second), e.terms()
		e.soundRows.numberLengths = map[feed.Shipping]lengths{}
	}
	e.row.layout, e.soundRows.width, e.soundRows.lastCells = &l, 0, map[string]bool{}
	return nil
}

// record adds a row to the tally, or says why not. It returns the row's date if that can be read.
func (e *export) record(r *row) (at time.Time, err error) {
	if r.OpenEnded && e.growing {
		return at, errors.New("the row is still being written; run again when the export has finished")
	}
	left, dateErr := e.date(r)
	if r.order.Forwarded() && r.Fault == "" {
		return left.at, skipped("of the account " + r.account() + ", which another program confirms")
	}
	if err := e.soundRows.damage(r, e.dateOrder); err != nil {
		if r.OpenEnded {
			left.at = time.Time{} // Its date may be cut off too.
		}
		return left.at, err
	}
	leftOut := r.leftOut()
	kind, why := r.entry.Standing()
	if kind == record.Voided {
		if r.orderErr != nil && r.router.ReadsChannels() && (leftOut == nil || r.order.Claimed) && !record.NoTrackingNumber(r.value(record.TrackingNumber)) {
			return left.at, fmt.Errorf("the row is marked void, but does not say which order's label is: %w", r.orderErr)
		}
		// A void counts even where keep leaves it out, since keep often names the status that means "left".
		return left.at, cmp.Or(e.void(r, kind, left.at), leftOut, error(skipped(why)))
	}
	if kind == record.Inbound {
		_ = e.void(r, kind, left.at) // A return is never a bad row.
	}
	switch {
	case leftOut != nil:
		err = leftOut
	case kind == record.Inbound, kind == record.NotYet:
		err = skipped(why)
	case dateErr != nil || r.orderErr != nil:
		err = cmp.Or(dateErr, r.orderErr)
	case e.outside(left.at):
		return left.at, skipped("of another day")
	case kind == record.Unclear:
		err = errors.New(why)
	default:
		err = e.addParcels(r, left)
	}
	if err != nil && r.order.Number != "" && kind != record.Inbound && r.itemName() != "" && !e.tooOld(left.at) {
		e.tally.hold(r.orderID(), r.value(record.TrackingNumber), r.itemName())
	}
	return left.at, err
}

func (e *export) tooOld(at time.Time) bool {
	return !at.IsZero() && e.outside(at) && at.Before(e.window.from)
}

func (e *export) addParcels(r *row, left despatch) error {
	first := record.Record{Account: r.account(), OrderNumber: r.order.Number, DespatchedAt: left.at, Warehouse: e.config.Name}
	if record.NoTrackingNumber(r.value(record.TrackingNumber)) {
		first.StatedTime = left.stamp.Stated(left.at, e.shop())
	}
	switch item, err := r.entry.Item(); {
	case errors.Is(err, record.ErrNoneLeft):
		return skipped(err.Error())
	case err != nil:
		return err
	case item != record.Item{}:
		first.Items = []record.Item{item}
	}
	boxes, err := r.entry.Records(first)
	if err = cmp.Or(r.entry.CheckOneDate(), err); err != nil {
		return err
	}
	parcels, warnings := make([]order.Record, len(boxes)), r.entry.Warnings()
	for i, box := range boxes {
		p, doubts, err := e.rules.Resolve(box, order.FromWarehouse)
		switch {
		case err != nil && !r.has(record.TrackingNumber):
			return fmt.Errorf("%w; %w", err, lacks(record.TrackingNumber))
		case err != nil:
			return err
		case e.soundRows.numberLooksCut(r, p.Parcel, e.rules.Carriers):
			return mayBeCut(p.TrackingNumber)
		}
		parcels[i], warnings = p, append(warnings, doubts...)
	}
	if err := e.tally.add(e.name, r.Cells, parcels); err != nil {
		return err
	}
	for _, warning := range warnings {
		e.preview.warn("line %d: %s", r.Line, warning)
	}
	return nil
}

// void adds a row's void labels, or return labels, to the tally. A row with no label, or with no order of ours, has nothing to void.
func (e *export) void(r *row, kind record.Kind, at time.Time) error {
	if r.order.Number == "" || e.tooOld(at) || record.NoTrackingNumber(r.value(record.TrackingNumber)) {
		return nil
	}
	first := record.Record{Kind: kind, Account: r.account(), OrderNumber: r.order.Number, DespatchedAt: cmp.Or(at, e.day), Warehouse: e.config.Name}
	if item, err := r.entry.Item(); err == nil && item != (record.Item{}) {
		first.Items = []record.Item{item}
	}
	labels, err := r.entry.Records(first)
	if err != nil {
		return fmt.Errorf("the row is marked void, but does not say which label is: %w", err)
	}
	for _, label := range labels {
		switch void, _, _ := e.rules.Resolve(label, order.FromWarehouse); {
		case void.Void:
			e.tally.withdraw(void, r.itemName())
		case void.ReturnLabel:
			e.tally.withdraw(void, "")
		}
	}
	return nil
}

func (e *export) reject(r *row, at time.Time, reason error) {
	// With no date of its own, a row is no newer than its file.
	when := cmp.Or(e.day, at, e.changed, e.window.day)
	if e.outside(when) && (!at.IsZero() || when.Before(e.window.from)) {
		return
	}
	bad := intake.BadRow{Source: e.name, Line: r.Line, Account: r.account(), OrderNumber: r.order.Number, Reason: reason.Error()}
	if r.order.Forwarded() {
		bad.Account = ""
	}
	if r.Fault != "" && bad.OrderNumber == "" {
		number := findOrderNumber(strings.Join(r.Cells, " "), r.router)
		accounts := r.router.ByShape(number)
		if bad.Account == "" && len(accounts) == 1 {
			bad.Account = accounts[0]
		}
		if r.router.HasShape(number) && slices.Contains(accounts, bad.Account) {
			bad.OrderNumber = number
		}
	}
	e.tally.bad = append(e.tally.bad, bad)
}
