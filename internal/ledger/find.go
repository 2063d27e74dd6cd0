package ledger

import (
	"cmp"
	"maps"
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
	var ids []string
	for _, r := range rows {
		ids = append(ids, r.number)
	}
	return distinct(ids), err
}

// UnsettledOrders lists an account's orders with a parcel that is neither confirmed nor closed. One may be listed twice.
func (l *Ledger) UnsettledOrders(account string) ([]string, error) {
	ours, pattern := ofAccount("order_number", account, "$1")
	return l.texts(`SELECT order_number FROM parcel WHERE `+unsettled+` AND `+ours, pattern)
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

// CountUnsettledByAccount is [Ledger.CountUnsettled] for each account that has such a parcel.
func (l *Ledger) CountUnsettledByAccount() (map[string]map[order.State]int, error) {
	type row struct {
		account, number string
		state           order.State
	}
	counts := map[string]map[order.State]int{}
	return counts, l.read(func(c conn) error {
		return each(c, func(r *row) []any { return []any{orderID{&r.account, &r.number}, (*string)(&r.state)} }, func(r *row) error {
			if counts[r.account] == nil {
				counts[r.account] = map[order.State]int{}
			}
			counts[r.account][r.state]++
			return nil
		}, `SELECT order_number, state FROM parcel WHERE `+unsettled)
	})
}

// UnsettledAccounts lists those accounts.
func (l *Ledger) UnsettledAccounts() ([]string, error) {
	counts, err := l.CountUnsettledByAccount()
	return slices.Sorted(maps.Keys(counts)), err
}

// OrdersDespatched lists an account's orders with a parcel that left in [from, to).
func (l *Ledger) OrdersDespatched(account string, from, to time.Time) ([]string, error) {
	ours, pattern := ofAccount("order_number", account, "$5")
	return l.texts(`SELECT order_number FROM parcel WHERE despatched_at >= $1 AND despatched_at < $2 AND closure NOT IN ($3, $4) AND `+ours,
		ms(from), ms(to), string(order.OtherChannel), string(order.ReturnLabel), pattern)
}

// OrdersInTrouble lists an account's orders that have an open problem.
func (l *Ledger) OrdersInTrouble(account string) ([]string, error) {
	return l.texts(`SELECT id FROM problem WHERE closed_at = 0 AND account = $1 AND id = $2 || order_number`, account, order.ID(account, ""))
}

// OrdersTracked lists the orders that have, or had, a tracking number.
func (l *Ledger) OrdersTracked(trackingNumber string) ([]string, error) {
	return l.texts(`SELECT order_number FROM parcel WHERE identity = $1 ORDER BY order_number`, feed.TrackingKey(trackingNumber))
}

// LatestOrder is the order of an account's parcel that left last, since a time. It is empty if there is none.
func (l *Ledger) LatestOrder(account string, since time.Time) (string, error) {
	ours, pattern := ofAccount("order_number", account, "$2")
	found, err := l.texts(`SELECT order_number FROM parcel WHERE despatched_at >= $1 AND state <> 'closed' AND `+ours+` ORDER BY despatched_at DESC LIMIT 1`, ms(since), pattern)
	return strings.Join(found, ""), err
}

// SettledParcels returns the parcels of these orders that are confirmed, or closed with no correction still to follow.
func (l *Ledger) SettledParcels(ids []string) (map[order.Key]bool, error) {
	settled := make(map[order.Key]bool, len(ids))
	return settled, l.read(func(c conn) error {
		for batch := range slices.Chunk(ids, batchRows) {
			list, args := c.listOf(batch)
			err := each(c, func(k *order.Key) []any { return []any{&k.OrderID, &k.Identity} }, func(k *order.Key) error { settled[*k] = true; return nil },
				`SELECT order_number, identity FROM parcel WHERE order_number IN `+list+` AND state IN ('confirmed', 'closed') AND replaced_by = ''`, args...)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
