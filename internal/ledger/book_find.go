package ledger

import (
	"slices"
	"time"
)

// ReportedShipped returns, for those of the orders that a report has shown as shipped, [Copy.ReportedAt].
func (l *Ledger) ReportedShipped(ids []string) (map[string]time.Time, error) {
	type row struct {
		id string
		at time.Time
	}
	found := map[string]time.Time{}
	for batch := range slices.Chunk(ids, batchRows) {
		err := l.read(func(c conn) error {
			list, args := c.listOf(batch)
			return each(c, func(r *row) []any { return []any{&r.id, millis{&r.at}} }, func(r *row) error { found[r.id] = r.at; return nil },
				`SELECT order_number, reported_at FROM book WHERE order_number IN `+list+` AND reported_at <> 0`, args...)
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// An OpenOrder is one that the book has as open, and of which the ledger has no parcel.
type OpenOrder struct {
	ID, Marketplace string
	// Deadline is zero if it is not known, and ReadAt if the order was never read.
	Deadline, ReadAt time.Time
}

// unrecorded must spell the state as the book_open index does.
const unrecorded = `book.state = 'open' AND NOT EXISTS (SELECT 1 FROM parcel WHERE parcel.order_number = book.order_number AND parcel.state <> 'closed')`

// OpenUnrecorded lists an account's open orders that are due by a time, or have no deadline, and have no live parcel.
func (l *Ledger) OpenUnrecorded(account string, dueBy time.Time) ([]OpenOrder, error) {
	return list(l, func(o *OpenOrder) []any { return []any{&o.ID, &o.Marketplace, millis{&o.Deadline}, millis{&o.ReadAt}} },
		`SELECT order_number, marketplace, deadline, read_at FROM book WHERE account = $1 AND deadline <= $2 AND `+unrecorded, account, ms(dueBy))
}

// OpenPartlyShipped lists an account's orders that are due by a time, and were partly shipped when last read.
func (l *Ledger) OpenPartlyShipped(account string, dueBy time.Time) ([]string, error) {
	return l.texts(`SELECT order_number FROM book WHERE state = 'open' AND account = $1 AND deadline <= $2 AND seen LIKE '%"status":"PARTIALLY_SHIPPED"%'`, account, ms(dueBy))
}

// OpenConfirmedBefore lists an account's orders that are due in [from, dueBy] and still open by the book, though a parcel that left before from is confirmed.
func (l *Ledger) OpenConfirmedBefore(account string, from, dueBy time.Time) ([]string, error) {
	return l.texts(`SELECT order_number FROM book WHERE book.state = 'open' AND account = $1 AND deadline BETWEEN $2 AND $3
		AND EXISTS (SELECT 1 FROM parcel WHERE parcel.order_number = book.order_number AND parcel.state = 'confirmed' AND despatched_at < $2)`, account, ms(from), ms(dueBy))
}

// DoubtfulCopies lists, up to a limit, an account's open orders with no live parcel that are worth reading by number:
// those never read, those not read since their deadline passed, and those that the last listing of all open orders lacked.
func (l *Ledger) DoubtfulCopies(account string, now, listedAt time.Time, limit int) ([]string, error) {
	return l.texts(`SELECT order_number FROM book WHERE account = $1 AND (read_at = 0 OR read_at < deadline AND deadline < $2 OR read_at < $3)
		AND `+unrecorded+` ORDER BY deadline LIMIT $4`, account, ms(now), ms(listedAt), limit)
}

// CountDueUnrecorded counts, by their deadline in Unix milliseconds, an account's open orders with no live parcel that are due in [from, to].
func (l *Ledger) CountDueUnrecorded(account string, from, to time.Time) (map[int64]int, error) {
	type row struct {
		deadline int64
		n        int
	}
	rows, err := list(l, func(r *row) []any { return []any{&r.deadline, &r.n} },
		`SELECT deadline, COUNT(*) FROM book WHERE account = $1 AND deadline BETWEEN $2 AND $3 AND `+unrecorded+` GROUP BY deadline`, account, ms(from), ms(to))
	counts := map[int64]int{}
	for _, r := range rows {
		counts[r.deadline] = r.n
	}
	return counts, err
}

// CountOpen returns how many open orders of an account have no live parcel, and how many of those were never read, and so have no deadline.
func (l *Ledger) CountOpen(account string) (open, unread int, err error) {
	err = l.read(func(c conn) error {
		return c.scan(`SELECT COUNT(*), COUNT(CASE WHEN read_at = 0 THEN 1 END) FROM book WHERE account = $1 AND `+unrecorded, []any{account}, &open, &unread)
	})
	return open, unread, err
}

// SizeOfBook counts an account's open copies, up to a limit. It is quick, since it does not ask which have parcels.
func (l *Ledger) SizeOfBook(account string, limit int) (n int, err error) {
	err = l.read(func(c conn) error {
		return c.scan(`SELECT COUNT(*) FROM (SELECT 1 FROM book WHERE state = 'open' AND account = $1 LIMIT $2) AS copies`, []any{account, limit}, &n)
	})
	return n, err
}

// CountUnaudited counts an account's parcels that left since a time, up to a limit, whose orders no reconciliation has checked.
func (l *Ledger) CountUnaudited(account string, since time.Time, limit int) (n int, err error) {
	ours, pattern := ofAccount("p.order_number", account, "$2")
	err = l.read(func(c conn) error {
		return c.scan(`SELECT COUNT(*) FROM (SELECT 1 FROM parcel p WHERE p.despatched_at >= $1 AND p.state <> 'closed' AND `+ours+`
			AND NOT EXISTS (SELECT 1 FROM marketplace_order o WHERE o.order_number = p.order_number AND o.audited_at <> 0) LIMIT $3) AS unaudited`,
			[]any{ms(since), pattern, limit}, &n)
	})
	return n, err
}
