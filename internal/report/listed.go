package report

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
)

// A Listed is one order of a list.
type Listed struct {
	Number  string `json:"order_number"`
	Account string `json:"account"`
	Marketplace
	Deadline time.Time `json:"deadline"`
	Verdict  Verdict   `json:"verdict"`
	Awaited
	Parcels []Despatch `json:"-"`
}

// ID names the order among those of all accounts.
func (o Listed) ID() string { return order.ID(o.Account, o.Number) }

// Awaited is what a warehouse needs to know of an order that has not all left.
type Awaited struct {
	ToLeave               []feed.Item `json:"to_leave,omitempty"`
	CancellationRequested bool        `json:"cancellation_requested,omitempty"`
	// PartlyLeft is set if ToLeave is less than was ordered.
	PartlyLeft bool `json:"partly_left,omitempty"`
}

func awaitedOf(o *order.Order) (a Awaited, awaited bool) {
	a.CancellationRequested = o.Seen.CancellationRequested
	a.ToLeave, awaited = o.StillToLeave()
	a.PartlyLeft = awaited && (o.Seen.Status == feed.PartiallyShipped || slices.ContainsFunc(o.Parcels, (*order.Parcel).ProvesDespatch))
	return a, awaited
}

// AwaitedText is empty if nothing is known to be awaited.
func (a Awaited) AwaitedText() string {
	text := order.DescribeItems(a.ToLeave)
	if text == "" {
		return ""
	}
	if a.PartlyLeft {
		text += " (the rest has left)"
	}
	if a.CancellationRequested { // It comes first, where no clipping can hide it.
		text = "the buyer has asked to cancel; " + text
	}
	return text
}

// A Despatch is the evidence about one parcel.
type Despatch struct {
	Warehouse      string    `json:"warehouse"`
	Carrier        string    `json:"carrier"`
	TrackingNumber string    `json:"tracking_number"`
	DespatchedAt   time.Time `json:"despatched_at,omitzero"`
	// SentAt and FeedID are those of its last sending. ConfirmedAt is when the marketplace first accepted it.
	SentAt      time.Time     `json:"sent_at,omitzero"`
	ConfirmedAt time.Time     `json:"confirmed_at,omitzero"`
	FeedID      string        `json:"feed_id"`
	State       order.State   `json:"state,omitempty"`
	Closure     order.Closure `json:"closure,omitempty"`
	// Answer is how the marketplace accepted or refused it, or why it was not sent.
	Answer     string    `json:"answer,omitempty"`
	AnsweredAt time.Time `json:"answered_at,omitzero"`
}

// A Row is one parcel with its order, or an order that has no parcel.
type Row struct {
	Listed
	Despatch
}

// Rows has at least one.
func (o Listed) Rows() []Row {
	rows := make([]Row, max(len(o.Parcels), 1))
	for i := range rows {
		if rows[i].Listed = o; i < len(o.Parcels) {
			rows[i].Despatch = o.Parcels[i]
		}
	}
	return rows
}

func listedOf(o ledger.Known, openFeeds map[string]string, zone *time.Location, now time.Time) (listed Listed, awaited bool) {
	listed = Listed{Number: o.Number, Account: o.Account, Marketplace: marketplaceOf(o.Seen.Marketplace), Deadline: local(o.Seen.Deadline, zone)}
	listed.Verdict, _ = judge(o, now)
	listed.Awaited, awaited = awaitedOf(o.Order)
	slices.SortFunc(o.Parcels, asRecorded)
	for _, p := range o.Parcels {
		d := Despatch{Warehouse: p.Warehouse, Carrier: cmp.Or(p.Shipping.Name, p.Shipping.Code, p.Carrier), TrackingNumber: p.TrackingNumber,
			DespatchedAt: local(p.DespatchedAt, zone), SentAt: local(p.SentAt, zone), ConfirmedAt: local(p.ConfirmedAt, zone),
			FeedID: feedOf(p, openFeeds), State: p.State, Closure: p.Closure}
		if p.State != order.Sent {
			d.Answer, d.AnsweredAt = p.Reason, d.ConfirmedAt
		}
		if p.State == order.Refused || p.State == order.Owed && p.Route == order.Rejected {
			d.AnsweredAt = local(p.ChangedAt, zone)
		}
		listed.Parcels = append(listed.Parcels, d)
	}
	return listed, awaited
}

// feedInReason finds the feed that rejected a parcel, or that accepted it before parcels kept their feed's id.
var feedInReason = regexp.MustCompile(`^accepted in feed (\S+)|(?:^|\(the feed said: )feed ([^\s:]+):`)

func feedOf(p *order.Parcel, openFeeds map[string]string) string {
	switch {
	case p.State == order.Sent:
		return openFeeds[p.AttemptID]
	case p.FeedID != "" && !p.SentAt.IsZero(): // An operator's new number starts with the details of the old one.
		return p.FeedID
	}
	if found := feedInReason.FindStringSubmatch(p.Reason); found != nil {
		return found[1] + found[2]
	}
	return ""
}
