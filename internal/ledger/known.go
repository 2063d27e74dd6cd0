package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// A Known is an order as a person is shown it. Unlike [Ledger.View]'s, its status may be the word of a report, which is too weak to send by.
type Known struct {
	*order.Order
	// Copy is nil if the book has none.
	Copy *Copy
	// OnlyInBook is set if the order has a copy, and has had neither a parcel nor a problem.
	OnlyInBook bool
}

// ViewKnown shows each of the orders to look, in the order given, until it returns an error.
func (l *Ledger) ViewKnown(now time.Time, ids []string, look func(Known) error) error {
	for batch := range batches(ids) {
		var loaded []*order.Order
		copyOf := map[string]*Copy{}
		err := l.read(func(c conn) (err error) {
			if loaded, _, err = c.loadOwn(now, batch); err != nil {
				return err
			}
			return copies.eachOf(c, batch, func(row *Copy) { copyOf[row.ID()] = row })
		})
		for i := 0; i < len(loaded) && err == nil; i++ {
			err = look(knownOf(loaded[i], copyOf[batch[i]]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func knownOf(o *order.Order, c *Copy) Known {
	if c == nil || !wantsCopy(o) {
		return Known{Order: o, Copy: c}
	}
	k := Known{o, c, len(o.Parcels) == 0 && o.Seen.Status == "" && o.Trouble == "" && o.DismissedAt.IsZero()}
	if c.offerTo(o); o.Seen.Status == "" && (k.OnlyInBook || c.Seen.Status != feed.NotFound) {
		o.Seen = c.Seen
	}
	if !o.Seen.AwaitsDespatch() && !o.Pending() || o.SeenAt.After(plain.Later(c.ReadAt, c.ReportedAt)) {
		return k
	}
	switch {
	case c.State == BookShipped:
		o.Seen.Status, o.Seen.Updated, o.Seen.Packages, o.SeenAt = feed.Shipped, cmp.Or(c.ReportedAt, c.ShippedBy), nil, time.Time{}
	case c.State == BookClosed && !o.Seen.FulfilledByAmazon && !o.Seen.NeedsNoConfirmation:
		o.Seen.Status, o.SeenAt = feed.Cancelled, time.Time{}
	}
	return k
}

// idsByDeadline runs a query for deadlines and ids, and sorts them here, since databases differ in how they sort text.
func (l *Ledger) idsByDeadline(query string, args ...any) ([]string, error) {
	type row struct {
		deadline int64
		id       string
	}
	rows, err := list(l, func(r *row) []any { return []any{&r.deadline, &r.id} }, query, args...)
	slices.SortFunc(rows, func(a, b row) int { return cmp.Or(cmp.Compare(a.deadline, b.deadline), cmp.Compare(a.id, b.id)) })
	ids := make([]string, len(rows))
	for i, r := range rows {
		ids[i] = r.id
	}
	return distinct(ids), err
}

const listedQuery = `SELECT deadline, order_number FROM marketplace_order WHERE deadline >= $1 AND deadline < $2
	UNION ALL SELECT deadline, order_number FROM book WHERE deadline >= $1 AND deadline < $2`

// OrdersWithDeadlineIn lists, by deadline, the orders to which their own reading or the book gives one in [from, to). Ask for a day at most.
func (l *Ledger) OrdersWithDeadlineIn(from, to time.Time) ([]string, error) {
	return l.idsByDeadline(listedQuery, ms(from), ms(to))
}

// FirstDeadline is the earliest that any order has at or after a time, or zero.
func (l *Ledger) FirstDeadline(from time.Time) (first time.Time, err error) {
	err = l.read(func(c conn) error {
		return c.scan(`SELECT COALESCE(MIN(first), 0) FROM (SELECT MIN(deadline) AS first FROM marketplace_order WHERE deadline >= $1
			UNION ALL SELECT MIN(deadline) FROM book WHERE deadline >= $1) AS firsts`, []any{max(ms(from), 1)}, millis{&first})
	})
	return first, err
}

// mayNotHaveLeftQuery passes over the usual order, whose parcels name no items and so stand for all of it.
// A shop with no book knows only the orders that a reconciliation has flagged.
const mayNotHaveLeftQuery = `SELECT deadline, order_number FROM book WHERE state = 'open' AND account = $1 AND deadline BETWEEN 1 AND $2
		AND (seen LIKE '%"status":"PARTIALLY_SHIPPED"%' OR NOT (
			SELECT COUNT(CASE WHEN p.state <> 'closed' THEN 1 END) > 0 AND COUNT(CASE WHEN p.items <> 'null' THEN 1 END) = 0
			FROM parcel p WHERE p.order_number = book.order_number))
	UNION ALL SELECT deadline, id FROM problem WHERE closed_at = 0 AND account = $1 AND kind IN ('not_despatched', 'voided')`

// OrdersThatMayNotHaveLeft lists, by deadline, an account's open orders that may be due by a time, apart from those that have plainly left.
func (l *Ledger) OrdersThatMayNotHaveLeft(account string, dueBy time.Time) ([]string, error) {
	return l.idsByDeadline(mayNotHaveLeftQuery, account, ms(dueBy))
}

// CountOpenWithoutDeadline counts an account's open orders that have no live parcel and no known deadline.
func (l *Ledger) CountOpenWithoutDeadline(account string) (n int, err error) {
	err = l.read(func(c conn) error {
		return c.scan(`SELECT COUNT(*) FROM book WHERE account = $1 AND deadline = 0 AND `+unrecorded, []any{account}, &n)
	})
	return n, err
}
