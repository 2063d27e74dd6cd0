package ledger

import (
	"slices"
	"time"
)

// An Event is one line of an order's history.
type Event struct {
	OrderNumber string
	At          time.Time
	Identity    string // empty if it is about the whole order
	What        string
	Detail      string

	sequence int64
}

var events = table[Event]{
	name:    "event",
	columns: []string{"order_number", "happened_at", "sequence", "identity", "what", "detail"},
	fields: func(e *Event) []any {
		return []any{&e.OrderNumber, millis{&e.At}, &e.sequence, &e.Identity, &e.What, &e.Detail}
	},
}

// History returns everything that has happened to an order, oldest first.
func (l *Ledger) History(o *Order) ([]Event, error) {
	stored, err := events.list(l, `WHERE order_number = $1 ORDER BY happened_at, sequence`, o.Number)
	if err != nil {
		return nil, err
	}
	// A parcel's own row says when and how it was recorded, which spares the drain a second write.
	var all []Event
	for _, p := range o.Parcels {
		all = append(all, Event{OrderNumber: o.Number, At: p.RecordedAt, Identity: p.Identity, What: "recorded", Detail: p.RecordedAs})
	}
	all = append(all, stored...)
	slices.SortStableFunc(all, func(a, b Event) int { return a.At.Compare(b.At) })
	return all, nil
}
