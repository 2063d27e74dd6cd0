package ledger

import "time"

// DueOrders are the orders whose deadline falls in some span.
type DueOrders struct {
	// OnTime counts, by warehouse, those with no problem whose every parcel was confirmed by the deadline. That is nearly all.
	OnTime map[string]int
	// Others need a closer look. So does an order whose parcels name different warehouses, since databases differ in how they sort names.
	Others []string
}

const dueQuery = `
	SELECT warehouse, other, COUNT(*) FROM (
		SELECT COALESCE(MAX(p.warehouse), '') AS warehouse,
			CASE WHEN MAX(o.trouble) = '' AND MIN(p.warehouse) = MAX(p.warehouse)
				AND MIN(CASE WHEN p.state = 'confirmed' AND p.confirmed_at <= o.deadline THEN 1 ELSE 0 END) = 1
				THEN '' ELSE o.order_number END AS other
		FROM marketplace_order o LEFT JOIN parcel p ON p.order_number = o.order_number AND p.closure <> 'extra_box'
		WHERE o.deadline >= $1 AND o.deadline < $2
		GROUP BY o.deadline, o.order_number
	) AS due GROUP BY warehouse, other`

// OrdersDue sifts the orders whose deadline is in [from, to). Ask for a day at a time: SQLite serves nobody else meanwhile.
func (l *Ledger) OrdersDue(from, to time.Time) (DueOrders, error) {
	type row struct {
		warehouse, other string
		n                int
	}
	rows, err := list(l, func(r *row) []any { return []any{&r.warehouse, &r.other, &r.n} }, dueQuery, ms(from), ms(to))
	due := DueOrders{OnTime: map[string]int{}}
	for _, r := range rows {
		if r.other == "" {
			due.OnTime[r.warehouse] = r.n
		} else {
			due.Others = append(due.Others, r.other)
		}
	}
	return due, err
}

const noDeadlineQuery = `
	SELECT COUNT(*), COUNT(CASE WHEN p.confirmed_at = 0 OR p.confirmed_at > $3 THEN 1 END)
	FROM parcel p
	WHERE p.despatched_at >= $1 AND p.despatched_at < $2 AND p.state <> 'closed' AND NOT EXISTS (
		SELECT 1 FROM marketplace_order o WHERE o.order_number = p.order_number AND (o.deadline <> 0 OR o.trouble = 'unknown_order'))`

// CountWithoutDeadline counts the parcels that left in [from, to) for an order whose deadline was never read,
// and those of them that were not confirmed by a cut-off.
func (l *Ledger) CountWithoutDeadline(from, to, cutOff time.Time) (all, slow int, err error) {
	err = l.read(func(c conn) error { return c.scan(noDeadlineQuery, []any{ms(from), ms(to), ms(cutOff)}, &all, &slow) })
	return all, slow, err
}
