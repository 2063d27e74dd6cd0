package ledger

import (
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
)

// Verb is what an operator asks for.
type Verb string

// The verbs of a request.
const (
	RetryOrder     Verb = "retry"
	DismissOrder   Verb = "dismiss"
	DismissProblem Verb = "dismiss_problem"
	// Reread carries the parcels of a kept message that can now be read. They are read by the operator's
	// command, since the lock's holder may have been started with the configuration that failed.
	Reread Verb = "reread"
)

// A Request is an operator's command, left for whoever holds the lock.
type Request struct {
	ID     string
	MadeAt time.Time
	Verb   Verb
	// Target is an order's id or a problem's id.
	Target  string
	Details RequestDetails
	TakenAt time.Time
	// Error says why it could not be applied.
	Error string
}

// RequestDetails is what a retry or a re-reading brings with it.
type RequestDetails struct {
	Amendment order.Amendment `json:"amendment,omitzero"`
	// Seen is the order as the operator was shown it, if it could be read, and Settle is as for [Order.Observe].
	Seen   feed.Order    `json:"seen,omitzero"`
	SeenAt time.Time     `json:"seen_at,omitzero"`
	Settle time.Duration `json:"settle,omitempty"`
	// Carriers and SKUs are the operator's settings, which may be newer than those of the lock's holder.
	Carriers map[string]feed.CarrierRule `json:"carriers,omitempty"`
	SKUs     order.SKUs                  `json:"skus,omitempty"`
	Records  []order.Record              `json:"records,omitempty"`
	// Whole is set when all of the kept message was read.
	Whole bool `json:"whole,omitempty"`
}

var requests = table[Request]{
	name: "request", keys: 1,
	columns: []string{"id", "made_at", "verb", "target", "details", "taken_at", "error"},
	fields: func(r *Request) []any {
		return []any{&r.ID, millis{&r.MadeAt}, (*string)(&r.Verb), &r.Target, asJSON(&r.Details), millis{&r.TakenAt}, &r.Error}
	},
}

// Orders lists the orders that a request may give something to send.
func (r Request) Orders() []string {
	if r.Verb == RetryOrder {
		return []string{r.Target}
	}
	return order.IDs(slices.DeleteFunc(slices.Clone(r.Details.Records), func(r order.Record) bool { return r.OtherChannel || r.Return }))
}

// Submit leaves requests, and gives each its ID. It needs no lock.
func (l *Ledger) Submit(now time.Time, made ...*Request) error {
	for _, r := range made {
		r.ID, r.MadeAt = newID(now), now
	}
	return l.write(func(c conn) error { return requests.save(c, made...) })
}

// Request returns a request as it now stands.
func (l *Ledger) Request(id string) (Request, error) { return requests.one(l, id) }

// PendingRequests lists the requests that nobody has taken, oldest first.
func (l *Ledger) PendingRequests() ([]Request, error) {
	return requests.list(l, `WHERE taken_at = 0 ORDER BY id`)
}

// Take applies a request and marks it taken, in one commit. It returns the orders as it left them. The caller holds the lock.
func (l *Ledger) Take(now time.Time, r *Request) (changed []*order.Order, err error) {
	err = l.writeLocked(func(c conn) (err error) {
		switch r.Verb {
		case RetryOrder:
			changed, err = l.update(c, now, r.Orders(), func(o *order.Order) {
				if err := r.Retry(o); err != nil {
					r.Error = err.Error()
				}
			})
		case DismissOrder:
			changed, err = l.update(c, now, []string{r.Target}, (*order.Order).Dismiss)
			if err == nil {
				err = c.dismiss(now, TooManyParcelsID(r.Target))
			}
			if err == nil {
				err = c.dismiss(now, LackingCodesID(r.Target))
			}
		case DismissProblem:
			err = c.dismiss(now, r.Target)
		case Reread:
			changed, err = l.reread(c, now, r)
		default:
			r.Error = "the command that holds the lock is too old to " + string(r.Verb)
		}
		if err != nil {
			return err
		}
		r.TakenAt = now
		return requests.save(c, r)
	})
	return changed, err
}

func (c conn) dismiss(now time.Time, id string) error {
	return c.exec(`UPDATE problem SET closed_at = $1, dismissed = TRUE WHERE id = $2 AND closed_at = 0`, ms(now), id)
}

// Retry applies a retry request to its order.
func (r Request) Retry(o *order.Order) error {
	carriers, err := feed.NewCarriers(r.Details.Carriers)
	if err != nil {
		return err
	}
	if d := r.Details; !d.SeenAt.IsZero() {
		o.Observe(d.Seen, d.SeenAt, d.Settle)
	}
	return o.Retry(r.Details.Amendment, carriers, r.Details.SKUs)
}

func (l *Ledger) reread(c conn, now time.Time, r *Request) (changed []*order.Order, err error) {
	record := order.Recorder(r.Details.Records, nil)
	for batch := range batches(order.IDs(r.Details.Records)) {
		updated, err := l.update(c, now, batch, record)
		if err != nil {
			return nil, err
		}
		changed = append(changed, updated...)
	}
	if r.Details.Whole {
		err = c.resolve(now, r.Target)
	}
	return changed, err
}
