package ledger

import (
	"maps"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
)

// A Tally is what the late rate needs of one span of time. Those of spans that have ended are kept, since counting a month takes seconds.
//
// Every commit that changes an order raises the revision of the hours in which it counts. A tally holds the sum of its hours' revisions
// from before it was counted, so anyone may save one without the lock: a change made meanwhile leaves it invalid, and never wrong.
type Tally struct {
	From, To time.Time
	Counts
	revision int64
}

// Counts are of the orders that were due in a span, and of the parcels that left in it with no deadline.
type Counts struct {
	Due        []VerdictCount `json:"due,omitempty"`
	NoDeadline []NoDeadline   `json:"no_deadline,omitempty"`
}

// A VerdictCount is the number of one marketplace's and warehouse's orders that have a verdict.
type VerdictCount struct {
	Account, Marketplace, Warehouse, Verdict string
	Orders                                   int
}

var tallies = table[Tally]{
	name: "tally", keys: 2,
	columns: []string{"starts_at", "ends_at", "revision", "counts"},
	fields:  func(t *Tally) []any { return []any{millis{&t.From}, millis{&t.To}, &t.revision, asJSON(&t.Counts)} },
}

type hourRevision struct{ start, revision int64 }

var hourRevisions = table[hourRevision]{
	name: "hour_revision", keys: 1,
	columns: []string{"starts_at", "revision"},
	fields:  func(h *hourRevision) []any { return []any{&h.start, &h.revision} },
}

const hourMillis = "3600000"

// revisionOf is the SQL for the sum of the revisions of the hours that overlap a span.
func revisionOf(from, to string) string {
	return `(SELECT CAST(COALESCE(SUM(h.revision), 0) AS BIGINT) FROM hour_revision h
		WHERE h.starts_at > CAST(` + from + ` AS BIGINT) - ` + hourMillis + ` AND h.starts_at < ` + to + `)`
}

// Tallies lists the kept tallies that lie within [from, to) and are still valid.
func (l *Ledger) Tallies(from, to time.Time) ([]Tally, error) {
	return tallies.list(l, `WHERE starts_at >= $1 AND ends_at <= $2 AND revision = `+revisionOf("tally.starts_at", "tally.ends_at"), ms(from), ms(to))
}

// NewTally begins one. Call it before reading the orders.
func (l *Ledger) NewTally(from, to time.Time) (*Tally, error) {
	t := &Tally{From: from, To: to}
	return t, l.read(func(c conn) error {
		return c.scan(`SELECT `+revisionOf("$1", "$2"), []any{ms(from), ms(to)}, &t.revision)
	})
}

// SaveTallies keeps them, and needs no lock. They must be in order of time.
func (l *Ledger) SaveTallies(counted []*Tally) error {
	if len(counted) == 0 {
		return nil
	}
	return l.write(func(c conn) error {
		_, err := tallies.insert(c, tallies.overwrite()+` WHERE excluded.revision >= tally.revision`, counted...)
		return err
	})
}

// hours is a set of their starts, in Unix milliseconds.
type hours map[int64]bool

func (h hours) add(times ...time.Time) {
	for _, t := range times {
		if !t.IsZero() {
			h[ms(t.Truncate(time.Hour))] = true
		}
	}
}

// appendCountedAt appends the times by which an order falls into tallies.
func appendCountedAt(times []time.Time, o *order.Order) []time.Time {
	if !o.Seen.Deadline.IsZero() {
		return append(times, o.Seen.Deadline)
	}
	for _, p := range o.Parcels {
		times = append(times, p.DespatchedAt)
	}
	return times
}

// revise makes the tallies that overlap some hours invalid. It takes the rows in order, so that two writers cannot deadlock.
func (c conn) revise(changed hours) error {
	var rows []*hourRevision
	for _, start := range slices.Sorted(maps.Keys(changed)) {
		rows = append(rows, &hourRevision{start, 1})
	}
	_, err := hourRevisions.insert(c, `ON CONFLICT (starts_at) DO UPDATE SET revision = hour_revision.revision + 1`, rows...)
	return err
}

// saveCopies writes to the book, and revises the hours in which the orders counted before and count now.
func (c conn) saveCopies(rows []*Copy, onConflict string) error {
	ids, changed := make([]string, len(rows)), hours{}
	for i, row := range rows {
		ids[i] = row.ID()
	}
	var err error
	if slices.ContainsFunc(rows, func(row *Copy) bool { return !row.ReadAt.IsZero() }) { // Only a reading can move a deadline.
		err = c.addHoursOfCopies(changed, ids)
	}
	if err == nil {
		_, err = copies.insert(c, onConflict, rows...)
	}
	if err == nil {
		err = c.addHoursOfCopies(changed, ids)
	}
	if err != nil {
		return err
	}
	return c.revise(changed)
}

// addHoursOfCopies passes over audited orders, which take nothing from the book.
func (c conn) addHoursOfCopies(changed hours, ids []string) error {
	for batch := range slices.Chunk(ids, batchRows) {
		list, args := c.listOf(batch)
		err := each(c, func(t *[3]time.Time) []any { return []any{millis{&t[0]}, millis{&t[1]}, millis{&t[2]}} },
			func(t *[3]time.Time) error { changed.add(t[:]...); return nil }, `
			SELECT DISTINCT b.deadline, COALESCE(o.deadline, 0), COALESCE(p.despatched_at, 0) FROM book b
			LEFT JOIN marketplace_order o ON o.order_number = b.order_number
			LEFT JOIN parcel p ON COALESCE(o.deadline, 0) = 0 AND p.order_number = b.order_number
			WHERE b.order_number IN `+list+` AND COALESCE(o.audited_at, 0) = 0`, args...)
		if err != nil {
			return err
		}
	}
	return nil
}
