package ledger

import (
	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

// heldOrders lists, with repeats, the ids that pass a condition and that a marketplace has shown or a parcel is recorded for.
func heldOrders(condition string) string {
	const shown = ` AND seen NOT LIKE '%"status":"` + string(feed.NotFound) + `"%'`
	return `SELECT order_number FROM book WHERE ` + condition + shown + `
		UNION ALL SELECT order_number FROM marketplace_order WHERE ` + condition + shown + ` AND seen_at <> 0
		UNION ALL SELECT order_number FROM parcel WHERE ` + condition + ` AND closure NOT IN ('` + string(order.OtherChannel) + `', '` + string(order.ReturnLabel) + `')`
}

// Holds reports whether the order book has an order, or the ledger knows it by a reading or a parcel.
func (l *Ledger) Holds(id string) (held bool, err error) {
	err = l.read(func(c conn) error {
		return c.scan(`SELECT EXISTS (`+heldOrders(`order_number = $1`)+`)`, []any{id}, &held)
	})
	return held, err
}

// HeldOrders returns the ids of all of an account's orders that the ledger [Ledger.Holds].
func (l *Ledger) HeldOrders(account string) (map[string]bool, error) {
	ours, pattern := ofAccount("order_number", account, "$1")
	held := map[string]bool{}
	return held, l.read(func(c conn) error {
		return each(c, func(id *string) []any { return []any{id} }, func(id *string) error { held[*id] = true; return nil }, heldOrders(ours), pattern)
	})
}
