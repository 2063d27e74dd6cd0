package ledger

import (
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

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
