package ledger

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

// BookState is what the order book last heard of an order.
type BookState string

// The states of a copy.
const (
	BookOpen    BookState = "open" // it awaits despatch, payment or stock
	BookShipped BookState = "shipped"
	BookClosed  BookState = "closed" // it is cancelled, or needs no confirmation
)

// A Copy is one order in the order book. Anyone may write one, without the lock, and the newest reading wins.
type Copy struct {
	Account string
	Seen    feed.Order
	// ReadAt is zero if the order is still to be read. If only a report has named it, it has no deadline.
	ReadAt time.Time
	// State may be newer than Seen, by a report.
	State BookState
	// ReportedAt is the order's last change in the first report that showed it as shipped. It is zero if none has.
	ReportedAt time.Time
	// OpenAt is when it was last read as awaiting despatch, and ShippedBy its last change when it was first read as shipped.
	// They are the late rate's evidence, which a later reading would overwrite.
	OpenAt, ShippedBy time.Time
}

var copies = table[Copy]{
	name: "book", keys: 1,
	columns: []string{"order_number", "seen", "read_at", "state", "reported_at", "deadline", "marketplace", "account", "open_at", "shipped_by"},
	fields: func(c *Copy) []any {
		return []any{orderID{&c.Account, &c.Seen.Number}, asJSON(&c.Seen), millis{&c.ReadAt}, (*string)(&c.State), millis{&c.ReportedAt},
			millis{&c.Seen.Deadline}, &c.Seen.Marketplace, &c.Account, millis{&c.OpenAt}, millis{&c.ShippedBy}}
	},
}

// ID is that of its order.
func (c *Copy) ID() string { return order.ID(c.Account, c.Seen.Number) }

func copiesOf(account string, seen []feed.Order, readAt time.Time) []*Copy {
	byNumber := make(map[string]*Copy, len(seen)) // One statement cannot write a row twice.
	for _, o := range seen {
		c := &Copy{Account: account, Seen: o, ReadAt: readAt, State: BookOpen}
		switch {
		case o.FulfilledByAmazon, o.NeedsNoConfirmation, o.Status == feed.Cancelled, o.Status == feed.Unfulfillable, o.Status == feed.NotFound:
			c.State = BookClosed
		case o.Status == feed.Shipped:
			c.State, c.ShippedBy = BookShipped, cmp.Or(o.Updated, readAt)
		case o.AwaitsDespatch():
			c.OpenAt = readAt
		}
		byNumber[o.Number] = c
	}
	// Two writers that take rows in the same order cannot deadlock.
	return slices.SortedFunc(maps.Values(byNumber), func(a, b *Copy) int { return cmp.Compare(a.Seen.Number, b.Seen.Number) })
}

// SaveReadings puts into the book the orders that were asked for at a time.
func (l *Ledger) SaveReadings(account string, seen []feed.Order, readAt time.Time) error {
	if len(seen) == 0 {
		return nil
	}
	return l.write(func(c conn) error {
		return c.saveCopies(copiesOf(account, seen, readAt), `ON CONFLICT (order_number) DO UPDATE SET
			seen = excluded.seen, read_at = excluded.read_at, state = excluded.state, deadline = excluded.deadline, marketplace = excluded.marketplace,
			reported_at = CASE WHEN excluded.state = 'shipped' THEN book.reported_at ELSE 0 END,
			open_at = CASE WHEN excluded.open_at = 0 THEN book.open_at ELSE excluded.open_at END,
			shipped_by = CASE WHEN excluded.state = 'shipped' AND book.shipped_by <> 0 THEN book.shipped_by ELSE excluded.shipped_by END
			WHERE excluded.read_at >= book.read_at`)
	})
}

// SaveReported puts into the book what a report says. A report lags, so it adds orders and closes them, and never opens one again.
func (l *Ledger) SaveReported(now time.Time, account string, reported []feed.Order) error {
	if len(reported) == 0 {
		return nil
	}
	rows := copiesOf(account, reported, time.Time{})
	for _, c := range rows {
		if c.State == BookShipped {
			c.ReportedAt = cmp.Or(c.Seen.Updated, now)
		}
	}
	return l.write(func(c conn) error {
		return c.saveCopies(rows, `ON CONFLICT (order_number) DO UPDATE SET state = excluded.state, reported_at = excluded.reported_at
			WHERE excluded.state <> 'open' AND book.state <> 'closed' AND book.reported_at = 0`)
	})
}

// SaveUnreadable notes orders that have changed in a way that was not understood, so that they are read by number.
func (l *Ledger) SaveUnreadable(account string, numbers []string) error {
	if len(numbers) == 0 {
		return nil
	}
	unread := make([]feed.Order, len(numbers))
	for i, number := range numbers {
		unread[i] = feed.Order{Number: number, Status: feed.Unshipped}
	}
	return l.write(func(c conn) error {
		return c.saveCopies(copiesOf(account, unread, time.Time{}), `ON CONFLICT (order_number) DO UPDATE SET read_at = 0 WHERE book.state = 'open'`)
	})
}

// Copies returns what the book has of some orders.
func (l *Ledger) Copies(ids []string) (found []*Copy, err error) {
	err = l.read(func(c conn) error { return copies.eachOf(c, ids, func(row *Copy) { found = append(found, row) }) })
	return found, err
}

// wantsCopy reports whether an order could use a newer reading.
func wantsCopy(o *order.Order) bool {
	return o.Seen.Status != feed.Shipped && o.Seen.Status != feed.Cancelled
}

// adoptCopies gives the book's copy to each order that wants one.
func (c conn) adoptCopies(loaded []*order.Order, byID map[string]*order.Order) error {
	var ids []string
	for _, o := range loaded {
		if wantsCopy(o) {
			ids = append(ids, o.ID())
		}
	}
	if len(ids) > batchRows { // A shop that keeps no book should not pay for one.
		var some bool
		if err := c.scan(`SELECT EXISTS (SELECT 1 FROM book)`, nil, &some); err != nil || !some {
			return err
		}
	}
	return copies.eachOf(c, ids, func(row *Copy) {
		if o := byID[row.ID()]; o != nil {
			row.offerTo(o)
		}
	})
}

func (c *Copy) offerTo(o *order.Order) {
	switch {
	case c.Seen.Status == feed.NotFound: // The order may have appeared since, and only a fresh read may refuse its parcel.
	case c.State != BookOpen && c.ReadAt.IsZero(): // A report says too little of an order that is no longer open.
	case !c.ReportedAt.IsZero() && c.Seen.AwaitsDespatch() && o.Seen.Status == "":
		// A report has overtaken the reading. Its lines and deadline stand, but the order counts as unread.
		o.Adopt(c.Seen, time.Time{})
	default:
		o.Adopt(c.Seen, c.ReadAt)
	}
}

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
