package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// An Order is all that the ledger knows of one order.
type Order struct {
	Number  string `json:"order_number"`
	Account string `json:"account"`
	Marketplace
	Verdict  Verdict   `json:"verdict"`
	Deadline time.Time `json:"deadline,omitzero"`
	// MarketplaceURL is the order's page at its marketplace, if it has one.
	MarketplaceURL string `json:"marketplace_url,omitempty"`
	// Reading is nil if the order was never read.
	Reading *Reading `json:"marketplace,omitempty"`
	Problem *Problem `json:"problem,omitempty"`
	Awaited
	Parcels []Parcel `json:"parcels"`
	History []Event  `json:"history"`
}

// ID names the order among those of all accounts.
func (o Order) ID() string { return order.ID(o.Account, o.Number) }

// MarketName is what a person calls the order's marketplace.
func (o Order) MarketName() string { return order.MarketName(o.Account) }

// Standing is the verdict in words.
func (o Order) Standing() string {
	if o.PartlyLeft && !o.acceptedAt().IsZero() {
		switch o.Verdict {
		case NotYetDue, NoDeadline:
			return "Part of it is confirmed, and the rest has yet to leave"
		case OnTime:
			return "Part of it was confirmed on time. Its deadline has passed, and nothing says that the rest has left"
		default:
		}
	}
	if o.Verdict == NoDeadline && slices.ContainsFunc(o.Parcels, func(p Parcel) bool { return !p.State.Settled() }) {
		return "Not confirmed yet, and its deadline is not known"
	}
	return strings.ReplaceAll(verdictTitles[o.Verdict], "{market}", o.MarketName())
}

// acceptedAt is when the marketplace last accepted a parcel that still stands, or zero.
func (o Order) acceptedAt() (last time.Time) {
	for _, p := range o.Parcels {
		if p.State == order.Confirmed {
			last = plain.Later(last, p.ConfirmedAt)
		}
	}
	return last
}

// AtMarket is the latest word from the marketplace. An order is not read again just because it was confirmed, so that may be an acceptance.
func (o Order) AtMarket() string {
	accepted := o.acceptedAt()
	text := "accepted the confirmation on " + Exactly(accepted)
	if o.PartlyLeft || slices.ContainsFunc(o.Parcels, func(p Parcel) bool { return !p.State.Settled() }) {
		text = "accepted a parcel on " + Exactly(accepted)
	}
	switch r := o.Reading; {
	case accepted.IsZero(), r != nil && r.Status != feed.Unshipped && (r.ReadAt.IsZero() || r.ReadAt.After(accepted) || r.Status == feed.Shipped && r.ReadAt.Equal(accepted)):
		return r.Summary()
	case r != nil && r.ReadAt.After(accepted):
		return text + ", and did not show it yet on " + Exactly(r.ReadAt)
	}
	return text
}

// A Reading is what the marketplace last showed, which may be from before a confirmation.
type Reading struct {
	// ReadAt is zero if only a report has named the order.
	ReadAt          time.Time        `json:"read_at,omitzero"`
	Status          feed.OrderStatus `json:"status"`
	TrackingNumbers []string         `json:"tracking_numbers,omitempty"`
}

// Summary is the reading in words.
func (r *Reading) Summary() string {
	if r == nil {
		return "never read"
	}
	text := strings.ReplaceAll(strings.ToLower(string(r.Status)), "_", " ")
	if len(r.TrackingNumbers) > 0 {
		text += " with " + strings.Join(r.TrackingNumbers, ", ")
	}
	if r.ReadAt.IsZero() {
		return text + ", by an order report"
	}
	return text + " when last read, on " + Exactly(r.ReadAt)
}

// A Parcel is one record of the order. A number that was corrected stays, with ReplacedBy set.
type Parcel struct {
	TrackingNumber string        `json:"tracking_number"`
	Carrier        string        `json:"carrier"`
	CarrierName    string        `json:"carrier_name,omitempty"`
	Service        string        `json:"service"`
	Warehouse      string        `json:"warehouse,omitempty"`
	Items          []feed.Item   `json:"items,omitempty"`
	State          order.State   `json:"state"`
	Closure        order.Closure `json:"closure,omitempty"`
	ReplacedBy     string        `json:"replaced_by,omitempty"`
	Reason         string        `json:"reason,omitempty"`
	DespatchedAt   time.Time     `json:"despatched_at"`
	ConfirmedAt    time.Time     `json:"confirmed_at,omitzero"`
	// Next is the reason that [order.Next] gives. It is empty once the parcel is settled.
	Next string `json:"next,omitempty"`
}

// Label is never empty.
func (p Parcel) Label() string { return cmp.Or(p.TrackingNumber, "untracked") }

// Shipping names the carrier and its service.
func (p Parcel) Shipping() string {
	carrier := cmp.Or(p.CarrierName, p.Carrier)
	if strings.HasPrefix(p.Service, carrier) {
		return p.Service
	}
	return strings.TrimSpace(carrier + " " + p.Service)
}

// An Event is one line of an order's history.
type Event struct {
	At time.Time `json:"at"`
	// Parcel is a parcel's label, or empty if the event is about the whole order.
	Parcel string `json:"parcel,omitempty"`
	What   string `json:"what"`
	Detail string `json:"detail,omitempty"`
}

// mostOrders bounds a search for a number that a warehouse has put on everything.
const mostOrders = 100

func readOrders(l *ledger.Ledger, cfg *config.Config, now time.Time, ids []string) (found []Order, err error) {
	zone := cfg.Calendar.Zone()
	for _, id := range ids[:min(len(ids), mostOrders)] {
		var o ledger.Known
		if err := l.ViewKnown(now, []string{id}, func(found ledger.Known) error { o = found; return nil }); err != nil {
			return nil, err
		}
		// The history takes its first entries from the parcels, so their order must rest on nothing that changes.
		slices.SortFunc(o.Parcels, func(a, b *order.Parcel) int { return cmp.Compare(a.Identity, b.Identity) })
		history, err := l.History(o.Order)
		if err != nil {
			return nil, err
		}
		if len(history) == 0 && o.Copy == nil {
			continue
		}
		next, err := nextReasons(l, cfg, o.Order, now)
		if err != nil {
			return nil, err
		}
		shown := orderOf(o, history, next, zone, now)
		shown.MarketplaceURL = cfg.OrderURL(o.Account, o.Seen.Marketplace, o.Number)
		problem, err := l.Problem(id)
		if err != nil {
			return nil, err
		}
		if problem.ID != "" && problem.ClosedAt.IsZero() {
			shown.Problem = new(ProblemOf(problem, cfg))
		}
		found = append(found, shown)
	}
	return found, nil
}

func orderOf(o ledger.Known, history []order.Event, next map[string]string, zone *time.Location, now time.Time) Order {
	shown := Order{Number: o.Number, Account: o.Account, Marketplace: marketplaceOf(o.Seen.Marketplace), Deadline: local(o.Seen.Deadline, zone), Parcels: []Parcel{}, History: []Event{}}
	shown.Awaited, _ = awaitedOf(o.Order)
	shown.Verdict, _ = judge(o, now)
	if o.Seen.Status != "" {
		shown.Reading = &Reading{local(o.SeenAt, zone), o.Seen.Status, o.Seen.TrackingNumbers()}
	}
	labels := map[string]string{}
	for _, p := range o.Parcels {
		labels[p.Identity] = Parcel{TrackingNumber: p.TrackingNumber}.Label()
	}
	slices.SortFunc(o.Parcels, asRecorded)
	for _, p := range o.Parcels {
		shown.Parcels = append(shown.Parcels, Parcel{
			TrackingNumber: p.TrackingNumber, Carrier: p.Shipping.Code, CarrierName: p.Shipping.Name, Service: p.Shipping.Method,
			Warehouse: p.Warehouse, Items: p.Items, State: p.State, Closure: p.Closure, ReplacedBy: labels[p.ReplacedBy], Reason: p.Reason,
			DespatchedAt: local(p.DespatchedAt, zone), ConfirmedAt: local(p.ConfirmedAt, zone), Next: next[p.Identity],
		})
	}
	for _, e := range history {
		shown.History = append(shown.History, Event{local(e.At, zone), labels[e.Identity], e.What, e.Detail})
	}
	return shown
}

func asRecorded(a, b *order.Parcel) int {
	return cmp.Or(a.RecordedAt.Compare(b.RecordedAt), cmp.Compare(a.Sequence, b.Sequence), cmp.Compare(a.Identity, b.Identity))
}
