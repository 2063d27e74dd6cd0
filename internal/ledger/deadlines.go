package ledger

import (
	"strings"
	"time"
)

// accountPrefix is the start of an order's id, as in "bq:". It is empty for the amazon account.
const accountPrefix = `CASE WHEN ` + hasAccount + ` THEN SUBSTR(order_number, 1, LENGTH(order_number) - LENGTH(` + afterAccount + `) + 1) ELSE '' END`

// An OnTime counts the orders of one marketplace and warehouse that have no problem, and whose every parcel was confirmed by the deadline.
type OnTime struct {
	Account, Marketplace, Warehouse string
	Orders                          int
}

// DueOrders are the orders whose deadline falls in some span.
type DueOrders struct {
	// OnTime holds nearly all of them.
	OnTime []OnTime
	// Others need a closer look. So does an order whose parcels name different warehouses, since databases differ in how they sort names.
	// Some may prove to have another deadline, where the book and the order's own reading differ.
	Others []string
}

// These queries use scalar subqueries, since PostgreSQL would read the whole of a joined table to count one day.

// dueQuery sorts each order into "+" and its warehouse, if it is plainly on time, or else "?" and its id.
const dueQuery = `
	SELECT ` + accountPrefix + `, marketplace, COALESCE(
		CASE WHEN trouble = '' AND COALESCE((SELECT b.deadline FROM book b WHERE b.order_number = o.order_number AND b.read_at <> 0), deadline) = deadline THEN (
			SELECT CASE WHEN MIN(p.warehouse) = MAX(p.warehouse) AND MIN(CASE WHEN p.state = 'confirmed' AND p.confirmed_at <= o.deadline THEN 1 ELSE 0 END) = 1
				THEN '+' || MAX(p.warehouse) END
			FROM parcel p WHERE p.order_number = o.order_number AND p.closure <> 'extra_box'
		) END, '?' || order_number), COUNT(*)
	FROM marketplace_order o WHERE deadline >= $1 AND deadline < $2 GROUP BY 1, 2, 3`

// dueByBookQuery finds the orders that only the book gives a deadline in the span.
const dueByBookQuery = `SELECT order_number FROM book b WHERE deadline >= $1 AND deadline < $2
	AND (SELECT 1 FROM marketplace_order o WHERE o.order_number = b.order_number AND o.deadline >= $1 AND o.deadline < $2) IS NULL`

// OrdersDue sifts every account's orders whose deadline is in [from, to). Ask for a day at most: SQLite serves nobody else meanwhile.
func (l *Ledger) OrdersDue(from, to time.Time) (due DueOrders, err error) {
	type row struct {
		OnTime
		sorted string
	}
	rows, err := list(l, func(r *row) []any {
		return []any{orderID{&r.Account, new(string)}, &r.Marketplace, &r.sorted, &r.Orders}
	}, dueQuery, ms(from), ms(to))
	if err == nil {
		due.Others, err = l.texts(dueByBookQuery, ms(from), ms(to))
	}
	for _, r := range rows {
		if warehouse, onTime := strings.CutPrefix(r.sorted, "+"); onTime {
			r.Warehouse = warehouse
			due.OnTime = append(due.OnTime, r.OnTime)
		} else {
			due.Others = append(due.Others, r.sorted[1:])
		}
	}
	return due, err
}

// A NoDeadline counts the parcels of one marketplace that were confirmed at one time, or not at all, and whose order's deadline was never read.
type NoDeadline struct {
	Account, Marketplace string
	ConfirmedAt          time.Time
	Parcels              int
}

// An audited order takes no deadline from the book.
const noDeadlineQuery = `
	SELECT ` + accountPrefix + `, COALESCE((SELECT marketplace FROM marketplace_order o WHERE o.order_number = p.order_number), ''), confirmed_at, COUNT(*)
	FROM parcel p WHERE despatched_at >= $1 AND despatched_at < $2 AND state <> 'closed' AND COALESCE(
		(SELECT CASE WHEN deadline <> 0 OR trouble = 'unknown_order' THEN FALSE WHEN audited_at <> 0 THEN TRUE END FROM marketplace_order o WHERE o.order_number = p.order_number),
		(SELECT deadline = 0 FROM book b WHERE b.order_number = p.order_number), TRUE)
	GROUP BY 1, 2, 3`

// CountWithoutDeadline counts every account's such parcels that left in [from, to).
func (l *Ledger) CountWithoutDeadline(from, to time.Time) ([]NoDeadline, error) {
	return list(l, func(n *NoDeadline) []any {
		return []any{orderID{&n.Account, new(string)}, &n.Marketplace, millis{&n.ConfirmedAt}, &n.Parcels}
	}, noDeadlineQuery, ms(from), ms(to))
}
