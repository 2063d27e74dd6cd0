package ledger

import (
	"slices"

	"github.com/despatchfeed/despatch/internal/order"
)

// An event's sequence orders those of the same millisecond.
type event struct {
	order.Event
	sequence int64
}

var events = table[event]{
	name:    "event",
	columns: []string{"order_number", "happened_at", "sequence", "identity", "what", "detail"},
	fields: func(e *event) []any {
		return []any{&e.OrderNumber, millis{&e.At}, &e.sequence, &e.Identity, &e.What, &e.Detail}
	},
}

// History returns everything that has happened to an order, oldest first.
func (l *Ledger) History(o *order.Order) ([]order.Event, error) {
	stored, err := events.list(l, `WHERE order_number = $1 ORDER BY happened_at, sequence`, o.ID())
	if err != nil {
		return nil, err
	}
	// A parcel's own row says when and how it was recorded, which spares the drain a second write.
	var all []order.Event
	for _, p := range o.Parcels {
		all = append(all, order.Event{OrderNumber: o.ID(), At: p.RecordedAt, Identity: p.Identity, What: "recorded", Detail: p.RecordedAs})
	}
	for _, e := range stored {
		all = append(all, e.Event)
	}
	slices.SortStableFunc(all, func(a, b order.Event) int { return a.At.Compare(b.At) })
	return all, nil
}
