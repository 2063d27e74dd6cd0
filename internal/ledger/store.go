package ledger

import (
	"database/sql/driver"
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
		"recorded_at", "changed_at", "sent_at", "confirmed_at", "details", "voided", "recorded_as", "transparency_codes"},
	fields: func(p *order.Parcel) []any {
		return []any{orderID{&p.Account, &p.OrderNumber}, &p.Identity, &p.Revision, (*string)(&p.Source), &p.Sequence,
			&p.Carrier, &p.Service, &p.TrackingNumber, millis{&p.DespatchedAt}, &p.Warehouse, asJSON(&p.Items),
			&p.Shipping.Code, &p.Shipping.Name, &p.Shipping.Method,
			(*string)(&p.State), (*string)(&p.Closure), &p.ReplacedBy, &p.Reason, (*string)(&p.Route), &p.AttemptID,
			millis{&p.ShipDate}, asJSON(&p.Lines),
			millis{&p.RecordedAt}, millis{&p.ChangedAt}, millis{&p.SentAt}, millis{&p.ConfirmedAt},
			asJSON(&p.Details), &p.Void, &p.RecordedAs, asJSON(&p.TransparencyCodes)}
	},
}

var orders = table[order.Order]{
	name: "marketplace_order", keys: 1,
	columns: []string{"order_number", "seen", "seen_at", "deadline", "audited_at", "trouble", "dismissed_at", "marketplace"},
	fields: func(o *order.Order) []any {
		return []any{orderID{&o.Account, &o.Number}, asJSON(&o.Seen), millis{&o.SeenAt}, millis{&o.Seen.Deadline},
			millis{&o.AuditedAt}, (*string)(&o.Trouble), millis{&o.DismissedAt}, &o.Seen.Marketplace}
	},
}

var errStale = errors.New("a parcel was changed by another process that does not hold the lock")

// Update applies change to each of the orders, named by [order.ID] and known to the ledger or not, and commits the result in batches.
// committed, unless nil, sees each order after its commit. Neither may use the ledger.
// The caller holds the lock.
func (l *Ledger) Update(now time.Time, ids []string, change, committed func(*order.Order)) error {
	for batch := range batches(ids) {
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
func (l *Ledger) View(now time.Time, ids []string, look func(*order.Order)) error {
	for batch := range batches(ids) {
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
func (l *Ledger) Order(now time.Time, id string) (found *order.Order, err error) {
	err = l.View(now, []string{id}, func(o *order.Order) { found = o })
	return found, err
}

// batches splits ids into commits, without repeats.
func batches(ids []string) iter.Seq[[]string] {
	return slices.Chunk(distinct(ids), ordersPerCommit)
}

// distinct keeps the first of each id.
func distinct(ids []string) []string {
	seen := make(map[string]bool, len(ids))
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		repeat := seen[id]
		seen[id] = true
		return repeat
	})
}

func (l *Ledger) update(c conn, now time.Time, ids []string, change func(*order.Order)) ([]*order.Order, error) {
	loaded, err := c.load(now, ids)
	if err != nil {
		return nil, err
	}
	revised := hours{}
	var before []time.Time
	for _, o := range loaded {
		before = appendCountedAt(before[:0], o)
		change(o)
		o.Conclude()
		if changes := o.Changes(); isKept(o, changes) && (changes.Order || len(changes.Parcels) > 0) {
			revised.add(appendCountedAt(before, o)...)
		}
	}
	if err := l.save(c, now, loaded); err != nil {
		return nil, err
	}
	return loaded, c.revise(revised)
}

// isKept is false of an order that was merely passed in a search, which belongs in the book, if anywhere.
func isKept(o *order.Order, changes order.Changes) bool {
	return len(o.Parcels) > 0 || o.Trouble != "" || changes.Cleared || !o.DismissedAt.IsZero()
}

func (c conn) load(now time.Time, ids []string) ([]*order.Order, error) {
	loaded, byID, err := c.loadOwn(now, ids)
	if err != nil {
		return nil, err
	}
	return loaded, c.adoptCopies(loaded, byID)
}

// loadOwn leaves the book out.
func (c conn) loadOwn(now time.Time, ids []string) ([]*order.Order, map[string]*order.Order, error) {
	byID := make(map[string]*order.Order, len(ids))
	if err := orders.eachOf(c, ids, func(o *order.Order) { byID[o.ID()] = o }); err != nil {
		return nil, nil, err
	}
	loaded := make([]*order.Order, len(ids))
	for i, id := range ids {
		if byID[id] == nil {
			account, number := order.SplitID(id)
			byID[id] = &order.Order{Account: account, Number: number}
		}
		loaded[i] = byID[id]
		loaded[i].Begin(now)
	}
	err := parcels.eachOf(c, ids, func(p *order.Parcel) {
		if p.RecordedAs == "" { // Format 1 kept only this much.
			p.RecordedAs = "source: " + string(p.Source)
		}
		o := byID[p.Key().OrderID]
		o.Parcels = append(o.Parcels, p)
	})
	return loaded, byID, err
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
		if !isKept(o, changes) {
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
	var found []Problem
	if changes.Overflowed {
		found = append(found, Problem{ID: TooManyParcelsID(o.ID()), Kind: TooManyParcels, Deadline: o.Seen.Deadline,
			Detail: fmt.Sprintf("order %s has over %d parcels, and only the first %[2]d were recorded; the others may belong to other orders", o.ID(), order.MaxParcels)})
	}
	if changes.LackingCodes != "" {
		found = append(found, Problem{ID: LackingCodesID(o.ID()), Kind: LackingCodes, Detail: changes.LackingCodes})
	}
	if changes.Raised != nil {
		found = append(found, Problem{ID: o.ID(), Kind: ProblemKind(o.Trouble), Detail: *changes.Raised, Deadline: o.Seen.Deadline})
	}
	for _, p := range found {
		p.Account, p.OrderNumber = o.Account, o.Number
		if err := c.raise(now, p); err != nil {
			return err
		}
	}
	if changes.Cleared {
		return c.resolve(now, o.ID())
	}
	return nil
}

// orderID stores an order's account and number as its [order.ID].
type orderID struct{ account, number *string }

func (o orderID) Value() (driver.Value, error) { return order.ID(*o.account, *o.number), nil }

func (o orderID) Scan(src any) error {
	id, ok := src.(string)
	if !ok {
		return fmt.Errorf("an order's number is stored as %T", src)
	}
	*o.account, *o.number = order.SplitID(id)
	return nil
}

// ofAccount is the SQL condition that a column holds the id of one of an account's orders. The pattern is its next argument.
func ofAccount(column, account, placeholder string) (condition, pattern string) {
	if account == order.FirstAccount {
		return column + ` NOT LIKE ` + placeholder, "%:%"
	}
	return column + ` LIKE ` + placeholder, order.ID(account, "%")
}
