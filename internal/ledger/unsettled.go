package ledger

import (
	"cmp"
	"maps"
	"slices"
	"time"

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

// An UnsettledParcel is one that is neither confirmed nor closed. Its deadline is zero if that is not known.
type UnsettledParcel struct {
	OrderID  string
	State    order.State
	Deadline time.Time
}

const unsettledParcelsQuery = `SELECT order_number, state, COALESCE(
		(SELECT NULLIF(deadline, 0) FROM marketplace_order o WHERE o.order_number = p.order_number),
		(SELECT deadline FROM book b WHERE b.order_number = p.order_number), 0)
	FROM parcel p WHERE ` + unsettled

// UnsettledParcels lists them by deadline, and then by order. Those with no deadline come first.
func (l *Ledger) UnsettledParcels() ([]UnsettledParcel, error) {
	all, err := list(l, func(p *UnsettledParcel) []any { return []any{&p.OrderID, (*string)(&p.State), millis{&p.Deadline}} }, unsettledParcelsQuery)
	slices.SortFunc(all, func(a, b UnsettledParcel) int {
		return cmp.Or(a.Deadline.Compare(b.Deadline), cmp.Compare(a.OrderID, b.OrderID))
	})
	return all, err
}
