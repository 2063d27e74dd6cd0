package ledger

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

// unsettled must be spelt as in the parcel_unsettled index, or SQLite will not use it.
const unsettled = `state <> 'confirmed' AND state <> 'closed'`

// OrdersIn lists the orders that have a parcel in a state: Owed, Sent or Refused. They come as they
// were recorded, which is how they lie on disk, so that working through a long list touches few pages at a time.
func (l *Ledger) OrdersIn(state order.State) ([]string, error) {
	type row struct {
		number     string
		recordedAt int64
	}
	rows, err := list(l, func(r *row) []any { return []any{&r.number, &r.recordedAt} },
		`SELECT order_number, recorded_at FROM parcel WHERE `+unsettled+` AND state = $1`, string(state))
	// SQLite takes several times as long to group and sort them.
	slices.SortFunc(rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(a.recordedAt, b.recordedAt), cmp.Compare(a.number, b.number))
	})
	var numbers []string
	for _, r := range rows {
		numbers = append(numbers, r.number)
	}
	return distinct(numbers), err
}

// UnsettledOrders lists the orders with a parcel that is neither confirmed nor closed. One may be listed twice.
func (l *Ledger) UnsettledOrders() ([]string, error) {
	return l.texts(`SELECT order_number FROM parcel WHERE ` + unsettled)
}

// CountUnsettled returns the number of parcels that are owed, sent and refused.
func (l *Ledger) CountUnsettled() (map[order.State]int, error) {
	type row struct {
		state order.State
		n     int
	}
	rows, err := list(l, func(r *row) []any { return []any{(*string)(&r.state), &r.n} },
		`SELECT state, COUNT(*) FROM parcel WHERE `+unsettled+` GROUP BY state`)
	counts := map[order.State]int{}
	for _, r := range rows {
		counts[r.state] = r.n
	}
	return counts, err
}

// OrdersDespatched lists the orders of this marketplace with a parcel that left in [from, to).
func (l *Ledger) OrdersDespatched(from, to time.Time) ([]string, error) {
	return l.texts(`SELECT order_number FROM parcel WHERE despatched_at >= $1 AND despatched_at < $2 AND closure NOT IN ($3, $4)`,
		ms(from), ms(to), string(order.OtherChannel), string(order.ReturnLabel))
}

// OrdersInTrouble lists the orders that have an open problem.
func (l *Ledger) OrdersInTrouble() ([]string, error) {
	return l.texts(`SELECT order_number FROM problem WHERE closed_at = 0 AND id = order_number`)
}

// OrdersTracked lists the orders that have, or had, a tracking number.
func (l *Ledger) OrdersTracked(trackingNumber string) ([]string, error) {
	return l.texts(`SELECT order_number FROM parcel WHERE identity = $1 ORDER BY order_number`, feed.TrackingKey(trackingNumber))
}

// LatestOrder is the order of the parcel that left last. It is empty if there is none.
func (l *Ledger) LatestOrder() (string, error) {
	found, err := l.texts(`SELECT order_number FROM parcel WHERE state <> 'closed' ORDER BY despatched_at DESC LIMIT 1`)
	return strings.Join(found, ""), err
}

// SettledParcels returns the parcels of these orders that are confirmed, or closed with no correction still to follow.
func (l *Ledger) SettledParcels(numbers []string) (map[order.Key]bool, error) {
	settled := make(map[order.Key]bool, len(numbers))
	return settled, l.read(func(c conn) error {
		for batch := range slices.Chunk(numbers, batchRows) {
			list, args := c.listOf(batch)
			err := each(c, func(k *order.Key) []any { return []any{&k.OrderNumber, &k.Identity} }, func(k *order.Key) error { settled[*k] = true; return nil },
				`SELECT order_number, identity FROM parcel WHERE order_number IN `+list+` AND state IN ('confirmed', 'closed') AND replaced_by = ''`, args...)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
