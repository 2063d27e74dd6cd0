package confirm

import (
	"maps"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/reconcile"
)

// A Finding is a reconciliation's result for one order or one unreadable row.
type Finding struct {
	OrderNumber string `json:"order_number"`
	// Account is empty for a bad record that names none.
	Account        string            `json:"account,omitempty"`
	Finding        reconcile.Finding `json:"finding"`
	Detail         string            `json:"detail,omitempty"`
	Carrier        string            `json:"carrier,omitempty"`
	TrackingNumber string            `json:"tracking_number,omitempty"`
	Warehouse      string            `json:"warehouse,omitempty"`
	Deadline       time.Time         `json:"deadline,omitzero"`
	// Unconfirmed marks an unchecked order that the marketplace is not known to have accepted.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// ByReport marks an order that only a report shows as shipped, so that its tracking number was not compared.
	ByReport bool `json:"-"`
	// Source, Line and Problem are set for a bad record.
	Source  string `json:"source,omitempty"`
	Line    int    `json:"line,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// OrderID is the [order.ID] of its order.
func (f Finding) OrderID() string { return order.ID(f.Account, f.OrderNumber) }

// Judge judges every order as it now stands, and opens and closes their problems to match.
func (l *Lane) Judge() (findings []Finding, err error) {
	var ids []string
	l.locked(func() { ids = slices.Sorted(maps.Keys(l.audit.scope)) })
	err = l.update(ids, func(o *order.Order) {
		if f := l.audit.judge(o); f.Finding != "" {
			findings = append(findings, f)
		}
	})
	return findings, err
}

// judge gives an order its finding, and brings its problem into line with it.
func (a *audit) judge(o *order.Order) Finding {
	if !o.DismissedAt.IsZero() {
		return Finding{}
	}
	e := a.evidence(o)
	f := Finding{OrderNumber: o.Number, Account: o.Account, Deadline: o.Seen.Deadline, ByReport: o.Seen.FromReport}
	cutOff := a.judgedBy.of(o.Seen.Marketplace)
	f.Finding, f.Detail = reconcile.Judge(e, cutOff)
	// A part that waits for the rest of its order is amiss only once the order is due.
	if f.Finding == reconcile.Missing && o.Seen.AwaitsDespatch() && o.AwaitsRest() && !o.Has(order.Refused) {
		if o.Seen.Deadline.After(cutOff) {
			return Finding{}
		}
		f.Finding, f.Detail = reconcile.NotDespatched, "it is due, the marketplace takes only whole orders, and nothing says that the rest of it left"
	}
	// The old job has not missed an order that it still has time for.
	if f.Finding == reconcile.Missing && a.shadow && !o.Has(order.Refused) && o.Seen.Deadline.After(cutOff) {
		return Finding{}
	}
	if len(e.Left) > 0 {
		f.Carrier, f.TrackingNumber, f.Warehouse = e.Left[0].Shipping.Code, e.Left[0].TrackingNumber, e.Left[0].Warehouse
	}
	// This problem stays open with every parcel settled if more left than the marketplace was told of.
	if f.Finding == reconcile.Matched && o.Trouble == order.Missing && o.Seen.Status == feed.PartiallyShipped {
		f.Finding, f.Detail = reconcile.Missing, "a parcel that is already sent holds more than the marketplace shows as shipped; confirm the rest "+order.ByHand(o.Account)
	}
	switch f.Finding {
	case reconcile.Unchecked:
		f.Unconfirmed = e.Outstanding
		return f
	case reconcile.Missing:
		f.Detail += a.whyMissing(o)
	}
	// Seen from an earlier day, an order that is due tonight is not yet a problem, but it still is one.
	dueTonight := o.Trouble == order.NotDespatched && o.Seen.AwaitsDespatch() && !o.Seen.Deadline.After(a.next.of(o.Seen.Marketplace))
	switch {
	case f.Finding == reconcile.Missing && o.Has(order.Refused):
		o.FlagRefusal()
	case f.Finding.NeedsPerson():
		o.Flag(order.Trouble(f.Finding), f.Detail)
	case o.Settled() && !dueTonight:
		o.Clear()
		o.MarkAudited()
	}
	return f
}

func (a *audit) evidence(o *order.Order) reconcile.Evidence {
	e := reconcile.Evidence{Order: o.Seen, Outstanding: !o.Settled() || len(a.rows[o.ID()]) > 0, Voided: o.ConfirmedVoids()}
	for _, r := range a.rows[o.ID()] {
		e.Left = append(e.Left, r.Parcel)
	}
	for _, p := range o.Parcels {
		if p.ProvesDespatch() {
			e.Left = append(e.Left, p.Parcel)
			e.Sent = e.Sent || !p.SentAt.Before(a.started)
		}
	}
	// A reading says nothing about a confirmation that it was too early to show.
	tooEarly := slices.ContainsFunc(o.Unshown(), func(p *order.Parcel) bool { return o.SeenAt.Before(p.ChangedAt.Add(a.settings.Settle)) })
	if tooEarly && o.Settled() || !a.hasRead(o) && o.AuditedAt.IsZero() {
		e.Order = feed.Order{}
	}
	return e
}

func (a *audit) whyMissing(o *order.Order) string {
	for _, p := range o.Parcels {
		switch {
		case p.State == order.Refused:
			return "; it was refused: " + p.Reason
		case p.State == order.Sent:
			return "; it was sent, and the outcome is not known yet"
		case p.State == order.Owed && a.shadow:
			return "; the old job has not confirmed it, and a shadow sends nothing"
		case p.State == order.Owed && a.settings.DryRun:
			return "; a real reconciliation would send it"
		case p.State == order.Owed && p.Reason != "":
			return "; " + p.Reason
		}
	}
	return ""
}
