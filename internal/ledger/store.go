package ledger

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
)

// ordersPerCommit bounds a transaction's time and memory.
const ordersPerCommit = 2000

var parcels = table[order.Parcel]{
	name: "parcel", keys: 2,
	columns: []string{"order_number", "identity", "revision", "source", "sequence",
		"carrier", "service", "tracking_number", "despatched_at", "warehouse", "items",
		"carrier_code", "carrier_name", "shipping_method",
		"state", "closure", "replaced_by", "reason", "route", "attempt_id", "ship_date", "lines",
		"recorded_at", "changed_at", "sent_at", "confirmed_at", "details", "voided", "recorded_as"},
	fields: func(p *order.Parcel) []any {
		return []any{&p.OrderNumber, &p.Identity, &p.Revision, (*string)(&p.Source), &p.Sequence,
			&p.Carrier, &p.Service, &p.TrackingNumber, millis{&p.DespatchedAt}, &p.Warehouse, asJSON(&p.Items),
			&p.Shipping.Code, &p.Shipping.Name, &p.Shipping.Method,
			(*string)(&p.State), (*string)(&p.Closure), &p.ReplacedBy, &p.Reason, (*string)(&p.Route), &p.AttemptID,
			millis{&p.ShipDate}, asJSON(&p.Lines),
			millis{&p.RecordedAt}, millis{&p.ChangedAt}, millis{&p.SentAt}, millis{&p.ConfirmedAt},
			asJSON(&p.Details), &p.Void, &p.RecordedAs}
	},
}

var orders = table[order.Order]{
	name: "marketplace_order", keys: 1,
	columns: []string{"order_number", "seen", "seen_at", "deadline", "audited_at", "trouble", "dismissed_at"},
	fields: func(o *order.Order) []any {
		return []any{&o.Number, asJSON(&o.Seen), millis{&o.SeenAt}, millis{&o.Seen.Deadline},
			millis{&o.AuditedAt}, (*string)(&o.Trouble), millis{&o.DismissedAt}}
	},
}

var errStale = errors.New("a parcel was changed by another process that does not hold the lock")

// Update applies change to each of the orders, known to the ledger or not, and commits the result in batches.
// committed, unless nil, sees each order after its commit. Neither may use the ledger.
// The caller holds the lock.
func (l *Ledger) Update(now time.Time, numbers []string, change, committed func(*order.Order)) error {
	for batch := range batches(numbers) {
		var changed []*order.Order
		err := l.writeLocked(func(c conn) (err error) {
			changed, err = l.update(c, now, batch, change)
			return err
		})
		if err != nil {
			return err
		}
		if committed != nil {
			for _, o := range changed {
				committed(o)
			}
		}
	}
	return nil
}

// View shows each of the orders to look, in the order given. Whatever look changes is not kept.
func (l *Ledger) View(now time.Time, numbers []string, look func(*order.Order)) error {
	for batch := range batches(numbers) {
		var loaded []*order.Order
		err := l.read(func(c conn) (err error) {
			loaded, err = c.load(now, batch)
			return err
		})
		if err != nil {
			return err
		}
		for _, o := range loaded {
			look(o)
		}
	}
	return nil
}

// Order returns one order, which has no parcels and was never seen if the ledger does not know it.
func (l *Ledger) Order(now time.Time, number string) (found *order.Order, err error) {
	err = l.View(now, []string{number}, func(o *order.Order) { found = o })
	return found, err
}

// batches splits numbers into commits, without repeats.
func batches(numbers []string) iter.Seq[[]string] {
	return slices.Chunk(distinct(numbers), ordersPerCommit)
}

// distinct keeps the first of each number.
func distinct(numbers []string) []string {
	seen := make(map[string]bool, len(numbers))
	return slices.DeleteFunc(slices.Clone(numbers), func(number string) bool {
		repeat := seen[number]
		seen[number] = true
		return repeat
	})
}

func (l *Ledger) update(c conn, now time.Time, numbers []string, change func(*order.Order)) ([]*order.Order, error) {
	loaded, err := c.load(now, numbers)
	if err != nil {
		return nil, err
	}
	for _, o := range loaded {
		change(o)
		o.Conclude()
	}
	return loaded, l.save(c, now, loaded)
}

func (c conn) load(now time.Time, numbers []string) ([]*order.Order, error) {
	byNumber := make(map[string]*order.Order, len(numbers))
	if err := orders.eachOf(c, numbers, func(o *order.Order) { byNumber[o.Number] = o }); err != nil {
		return nil, err
	}
	loaded := make([]*order.Order, len(numbers))
	for i, number := range numbers {
		if byNumber[number] == nil {
			byNumber[number] = &order.Order{Number: number}
		}
		loaded[i] = byNumber[number]
		loaded[i].Begin(now)
	}
	return loaded, parcels.eachOf(c, numbers, func(p *order.Parcel) {
		if p.RecordedAs == "" { // Format 1 kept only this much.
			p.RecordedAs = "source: " + string(p.Source)
		}
		o := byNumber[p.OrderNumber]
		o.Parcels = append(o.Parcels, p)
	})
}

func (l *Ledger) save(c conn, now time.Time, loaded []*order.Order) error {
	var (
		changedParcels []*order.Parcel
		changedOrders  []*order.Order
		happened       []*event
	)
	for _, o := range loaded {
		changes := o.Changes()
		for _, p := range changes.Parcels {
			p.Revision++
			changedParcels = append(changedParcels, p)
		}
		// An order that was merely passed in a search is not worth keeping.
		if len(o.Parcels) == 0 && o.Trouble == "" && !changes.Cleared && o.DismissedAt.IsZero() {
			continue
		}
		if changes.Order {
			changedOrders = append(changedOrders, o)
		}
		for _, e := range changes.Events {
			happened = append(happened, &event{e, l.sequence.Add(1)})
		}
		if err := c.saveTrouble(now, o, changes); err != nil {
			return err
		}
	}
	written, err := parcels.insert(c, parcels.overwrite()+" WHERE parcel.revision = excluded.revision - 1", changedParcels...)
	if err != nil {
		return err
	}
	if written != len(changedParcels) {
		return errStale
	}
	if _, err := events.insert(c, "", happened...); err != nil {
		return err
	}
	return orders.save(c, changedOrders...)
}

func (c conn) saveTrouble(now time.Time, o *order.Order, changes order.Changes) error {
	if changes.Overflowed {
		err := c.raise(now, Problem{ID: TooManyParcelsID(o.Number), Kind: TooManyParcels, OrderNumber: o.Number, Deadline: o.Seen.Deadline,
			Detail: fmt.Sprintf("order %s has over %d parcels, and only the first %[2]d were recorded; the others may belong to other orders", o.Number, order.MaxParcels)})
		if err != nil {
			return err
		}
	}
	switch {
	case changes.Raised != nil:
		return c.raise(now, Problem{ID: o.Number, Kind: ProblemKind(o.Trouble), OrderNumber: o.Number, Detail: *changes.Raised, Deadline: o.Seen.Deadline})
	case changes.Cleared:
		return c.resolve(now, o.Number)
	}
	return nil
}
