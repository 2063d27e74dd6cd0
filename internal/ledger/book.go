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
