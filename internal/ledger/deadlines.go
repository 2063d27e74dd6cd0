package ledger

import "time"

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

const dueQuery = `
	SELECT ` + accountPrefix + `, marketplace, warehouse, other, COUNT(*) FROM (
		SELECT o.order_number, MAX(o.marketplace) AS marketplace, COALESCE(MAX(p.warehouse), '') AS warehouse,
			CASE WHEN MAX(o.trouble) = '' AND MIN(p.warehouse) = MAX(p.warehouse) AND COALESCE(MAX(b.deadline), o.deadline) = o.deadline
				AND MIN(CASE WHEN p.state = 'confirmed' AND p.confirmed_at <= o.deadline THEN 1 ELSE 0 END) = 1
				THEN '' ELSE o.order_number END AS other
		FROM marketplace_order o LEFT JOIN parcel p ON p.order_number = o.order_number AND p.closure <> 'extra_box'
			LEFT JOIN book b ON o.audited_at = 0 AND b.order_number = o.order_number AND b.read_at <> 0
		WHERE o.deadline >= $1 AND o.deadline < $2
		GROUP BY o.deadline, o.order_number
	) AS due GROUP BY 1, 2, 3, 4`

// dueByBookQuery finds the orders that only the book gives a deadline in the span.
const dueByBookQuery = `SELECT order_number FROM book b WHERE deadline >= $1 AND deadline < $2
	AND NOT EXISTS (SELECT 1 FROM marketplace_order o WHERE o.order_number = b.order_number AND o.deadline >= $1 AND o.deadline < $2)`

// OrdersDue sifts every account's orders whose deadline is in [from, to). Ask for a day at most: SQLite serves nobody else meanwhile.
func (l *Ledger) OrdersDue(from, to time.Time) (due DueOrders, err error) {
	type row struct {
		OnTime
		other string
	}
	rows, err := list(l, func(r *row) []any {
		return []any{orderID{&r.Account, new(string)}, &r.Marketplace, &r.Warehouse, &r.other, &r.Orders}
	}, dueQuery, ms(from), ms(to))
	if err == nil {
		due.Others, err = l.texts(dueByBookQuery, ms(from), ms(to))
	}
	for _, r := range rows {
		if r.other == "" {
			due.OnTime = append(due.OnTime, r.OnTime)
		} else {
			due.Others = append(due.Others, r.other)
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

const noDeadlineQuery = `
	SELECT ` + accountPrefix + `, COALESCE(o.marketplace, ''), p.confirmed_at, COUNT(*)
	FROM parcel p LEFT JOIN marketplace_order o USING (order_number)
	WHERE p.despatched_at >= $1 AND p.despatched_at < $2 AND p.state <> 'closed'
		AND COALESCE(o.deadline, 0) = 0 AND COALESCE(o.trouble, '') <> 'unknown_order'
		AND (COALESCE(o.audited_at, 0) <> 0 OR NOT EXISTS (SELECT 1 FROM book b WHERE b.order_number = p.order_number AND b.deadline <> 0))
	GROUP BY 1, 2, 3`

// CountWithoutDeadline counts every account's such parcels that left in [from, to).
func (l *Ledger) CountWithoutDeadline(from, to time.Time) ([]NoDeadline, error) {
	return list(l, func(n *NoDeadline) []any {
		return []any{orderID{&n.Account, new(string)}, &n.Marketplace, millis{&n.ConfirmedAt}, &n.Parcels}
	}, noDeadlineQuery, ms(from), ms(to))
}
