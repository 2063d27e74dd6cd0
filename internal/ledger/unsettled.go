package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
)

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
