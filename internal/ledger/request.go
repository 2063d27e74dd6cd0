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

// A Request is the part of an [Action] that concerns one order or problem. It is left for whoever holds the lock.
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

// RequestDetails is what a request brings with it.
type RequestDetails struct {
	By        order.Operator  `json:"by,omitzero"`
	Amendment order.Amendment `json:"amendment,omitzero"`
	// Shown is the [order.Order.Outgoing] that the operator agreed to. Unless it is nil, a retry that would send anything else is not applied.
	Shown []string `json:"shown,omitzero"`
	// Dismisses is the id of an unreadable message whose parcel the retry enters by hand.
	Dismisses string `json:"dismisses,omitempty"`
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

// PendingRequests lists the requests that nobody has taken, oldest first.
func (l *Ledger) PendingRequests() ([]Request, error) {
	return requests.list(l, `WHERE taken_at = 0 ORDER BY made_at, id`)
}

// Take applies a request and marks it taken, in one commit. It returns the orders as it left them. The caller holds the lock.
func (l *Ledger) Take(now time.Time, r *Request) (changed []*order.Order, err error) {
	err = l.writeLocked(func(c conn) (err error) {
		switch r.Verb {
		case RetryOrder:
			changed, err = l.retry(c, now, r)
		case DismissOrder:
			changed, err = l.update(c, now, []string{r.Target}, func(o *order.Order) {
				o.Dismiss()
				o.NoteAction("dismissed", r.Details.By, "")
			})
			if err == nil {
				err = c.dismiss(now, TooManyParcelsID(r.Target))
			}
			if err == nil {
				err = c.dismiss(now, LackingCodesID(r.Target))
			}
		case DismissProblem:
			changed, err = l.dismissProblem(c, now, r)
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

// dismissProblem also writes in the history of the order that the problem names, if it names one.
func (l *Ledger) dismissProblem(c conn, now time.Time, r *Request) ([]*order.Order, error) {
	var p Problem
	if err := problems.eachOf(c, []string{r.Target}, func(found *Problem) { p = *found }); err != nil {
		return nil, err
	}
	if err := c.dismiss(now, r.Target); err != nil || p.OrderNumber == "" {
		return nil, err
	}
	return l.update(c, now, []string{order.ID(p.Account, p.OrderNumber)}, func(o *order.Order) {
		o.NoteAction("problem dismissed", r.Details.By, string(p.Kind))
	})
}

// retry tries the request on a copy first, so that an order to which it no longer fits is left as it was.
func (l *Ledger) retry(c conn, now time.Time, r *Request) ([]*order.Order, error) {
	trial, err := c.load(now, r.Orders())
	if err != nil {
		return nil, err
	}
	if err := r.Retry(trial[0]); err != nil {
		r.Error = err.Error()
		return nil, nil
	}
	unseen := func(parcel string) bool { return !slices.Contains(r.Details.Shown, parcel) }
	if r.Details.Shown != nil && slices.ContainsFunc(trial[0].Outgoing(), unseen) {
		r.Error = "order " + r.Target + " changed after it was shown, so the retry was not applied; look at it, and retry again"
		return nil, nil
	}
	if r.Details.Dismisses != "" {
		if err := c.dismiss(now, r.Details.Dismisses); err != nil {
			return nil, err
		}
	}
	return l.update(c, now, r.Orders(), func(o *order.Order) {
		o.NoteAction("retried", r.Details.By, r.Details.Amendment.String())
		_ = r.Retry(o) // It has just passed on the copy.
	})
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
		updated, err := l.update(c, now, batch, func(o *order.Order) {
			record(o)
			o.NoteAction("message read again", r.Details.By, r.Target)
		})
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
