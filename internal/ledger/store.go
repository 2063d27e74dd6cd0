package ledger

import (
	"errors"
	"iter"
	"slices"
	"time"
)

// ordersPerCommit bounds a transaction's time and memory.
const ordersPerCommit = 2000

var parcels = table[Parcel]{
	name: "parcel", keys: 2,
	columns: []string{"order_number", "identity", "revision", "source", "sequence",
		"carrier", "service", "tracking_number", "despatched_at", "warehouse", "items",
		"carrier_code", "carrier_name", "shipping_method",
		"state", "closure", "replaced_by", "reason", "route", "attempt_id", "ship_date", "lines",
		"recorded_at", "changed_at", "sent_at", "confirmed_at", "details", "voided", "recorded_as"},
	fields: func(p *Parcel) []any {
		return []any{&p.OrderNumber, &p.Identity, &p.revision, (*string)(&p.Source), &p.Sequence,
			&p.Carrier, &p.Service, &p.TrackingNumber, millis{&p.DespatchedAt}, &p.Warehouse, asJSON(&p.Items),
			&p.Shipping.Code, &p.Shipping.Name, &p.Shipping.Method,
			(*string)(&p.State), (*string)(&p.Closure), &p.ReplacedBy, &p.Reason, (*string)(&p.Route), &p.AttemptID,
			millis{&p.ShipDate}, asJSON(&p.Lines),
			millis{&p.RecordedAt}, millis{&p.ChangedAt}, millis{&p.SentAt}, millis{&p.ConfirmedAt},
			asJSON(&p.Details), &p.Void, &p.RecordedAs}
	},
}

var orders = table[Order]{
	name: "marketplace_order", keys: 1,
	columns: []string{"order_number", "seen", "seen_at", "deadline", "audited_at", "trouble", "dismissed_at"},
	fields: func(o *Order) []any {
		return []any{&o.Number, asJSON(&o.Seen), millis{&o.SeenAt}, millis{&o.Seen.Deadline},
			millis{&o.AuditedAt}, (*string)(&o.Trouble), millis{&o.DismissedAt}}
	},
}

var errStale = errors.New("a parcel was changed by another process that does not hold the lock")

// Update applies change to each of the orders, known to the ledger or not, and commits the result in batches.
// committed, unless nil, sees each order after its commit. Neither may use the ledger.
// The caller holds the lock.
func (l *Ledger) Update(now time.Time, numbers []string, change, committed func(*Order)) error {
	for batch := range batches(numbers) {
		var changed []*Order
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
func (l *Ledger) View(now time.Time, numbers []string, look func(*Order)) error {
	for batch := range batches(numbers) {
		var loaded []*Order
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
func (l *Ledger) Order(now time.Time, number string) (order *Order, err error) {
	err = l.View(now, []string{number}, func(o *Order) { order = o })
	return order, err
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

func (l *Ledger) update(c conn, now time.Time, numbers []string, change func(*Order)) ([]*Order, error) {
	loaded, err := c.load(now, numbers)
	if err != nil {
		return nil, err
	}
	for _, o := range loaded {
		change(o)
		o.tidy()
	}
	return loaded, l.save(c, now, loaded)
}

func (c conn) load(now time.Time, numbers []string) ([]*Order, error) {
	byNumber := make(map[string]*Order, len(numbers))
	if err := orders.eachOf(c, numbers, func(o *Order) { byNumber[o.Number] = o }); err != nil {
		return nil, err
	}
	loaded := make([]*Order, len(numbers))
	for i, number := range numbers {
		if byNumber[number] == nil {
			byNumber[number] = &Order{Number: number}
		}
		loaded[i] = byNumber[number]
		loaded[i].now = now.Truncate(time.Millisecond).UTC() // as it is stored
	}
	return loaded, parcels.eachOf(c, numbers, func(p *Parcel) {
		if p.RecordedAs == "" { // Format 1 kept only this much.
			p.RecordedAs = "source: " + string(p.Source)
		}
		o := byNumber[p.OrderNumber]
		o.Parcels = append(o.Parcels, p)
	})
}

func (l *Ledger) save(c conn, now time.Time, loaded []*Order) error {
	var (
		changedParcels []*Parcel
		changedOrders  []*Order
		happened       []*Event
	)
	for _, o := range loaded {
		for _, p := range o.Parcels {
			if p.dirty {
				p.revision++
				changedParcels = append(changedParcels, p)
			}
		}
		// An order that was merely passed in a search is not worth keeping.
		if len(o.Parcels) == 0 && o.Trouble == "" && !o.cleared && o.DismissedAt.IsZero() {
			continue
		}
		if o.dirty {
			changedOrders = append(changedOrders, o)
		}
		for _, e := range o.events {
			e.sequence = l.sequence.Add(1)
			happened = append(happened, e)
		}
		if err := c.saveTrouble(now, o); err != nil {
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

func (c conn) saveTrouble(now time.Time, o *Order) error {
	switch {
	case o.raised != nil:
		return c.raise(now, *o.raised)
	case o.cleared:
		return c.resolve(now, o.Number)
	}
	return nil
}
