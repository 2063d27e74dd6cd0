// Package reporttest writes history into a ledger, through its state rules, for tests that read it back.
package reporttest

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// A Shop is a ledger with a configuration, which at first is the default one.
type Shop struct {
	Ledger   *ledger.Ledger
	Config   *config.Config
	Calendar *schedule.Calendar

	t      testing.TB
	orders *int
	// account and marketplace are those of the orders that it writes.
	account, marketplace string
}

// Open opens a ledger for the length of the test.
func Open(t testing.TB, location string) *Shop {
	t.Helper()
	s := &Shop{t: t, orders: new(int)}
	s.Configure("")
	var err error
	s.Ledger, err = ledger.Open(location)
	s.Must(err)
	t.Cleanup(func() { _ = s.Ledger.Close() })
	return s
}

// Accounts configures two of Amazon's marketplaces, a second Amazon account, eBay, two Mirakl operators and a forward account.
const Accounts = `
amazon: {other_marketplaces: [DE]}
accounts:
  amazon-us: {kind: amazon, marketplace_id: US}
  ebay: {kind: ebay}
  bq: {kind: mirakl, endpoint: "https://bq.example", late_limit: 10, cut_off: "16:00"}
  decathlon: {kind: mirakl, endpoint: "https://decathlon.example"}
  shop: {kind: forward, queue_url: "https://sqs.eu-west-2.amazonaws.com/123456789012/shop"}
`

// Germany is the id of the second marketplace in [Accounts].
const Germany = "A1PA6795UKMFR9"

// Configure replaces the configuration.
func (s *Shop) Configure(yaml string) {
	s.t.Helper()
	cfg, err := config.Parse([]byte(yaml), "")
	s.Must(err)
	s.Config, s.Calendar = cfg, cfg.Calendar
}

// Of is the same shop, but writes one account's orders. [Shop.Due] gives them a marketplace, which may be empty.
func (s *Shop) Of(account, marketplace string) *Shop {
	of := *s
	of.account, of.marketplace = account, marketplace
	return &of
}

// Must ends the test on an error.
func (s *Shop) Must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// At reads a time of the shop's clock, such as "2026-10-30 17:30".
func (s *Shop) At(clock string) time.Time {
	s.t.Helper()
	at, err := time.ParseInLocation("2006-01-02 15:04", clock, s.Calendar.Zone())
	s.Must(err)
	return at
}

// A Step is one thing that happens to an order.
type Step struct {
	At time.Time
	Do func(*order.Order)
}

// Orders takes n new orders through the steps, and returns their ids.
func (s *Shop) Orders(n int, steps ...Step) []string {
	s.t.Helper()
	numbers := make([]string, n)
	for i := range numbers {
		*s.orders++
		numbers[i] = fmt.Sprintf("203-%07d-%07d", *s.orders*7919%10_000_000, *s.orders)
	}
	return s.Numbered(numbers, steps...)
}

// Numbered is [Shop.Orders] for orders with the given numbers.
func (s *Shop) Numbered(numbers []string, steps ...Step) []string {
	s.t.Helper()
	ids := order.IDsOf(s.account, numbers)
	for _, step := range steps {
		s.Must(s.Ledger.Update(step.At, ids, step.Do, nil))
	}
	return ids
}

// Leaves records a parcel that leaves at the time of the step.
func Leaves(at time.Time, p feed.Parcel) Step {
	return Step{at, func(o *order.Order) {
		p.OrderNumber, p.DespatchedAt, p.Shipping = o.Number, at, feed.Shipping{Code: "Royal Mail", Method: "Tracked 48"}
		o.Record(order.Record{Parcel: p, Source: order.FromMessage, Sequence: order.SequenceOf(at, 0)})
	}}
}

// Read records what the marketplace shows.
func Read(at time.Time, seen feed.Order) Step {
	return Step{at, func(o *order.Order) { o.Observe(seen, at, time.Minute) }}
}

// Accepted confirms the parcel with a tracking number.
func Accepted(at time.Time, trackingNumber string) Step {
	return Step{at, func(o *order.Order) { o.AcceptInFeed(trackingNumber, at, "50012", "") }}
}

// Refused refuses the parcel with a tracking number.
func Refused(at time.Time, trackingNumber, reason string) Step {
	return Step{at, func(o *order.Order) { o.Refuse(trackingNumber, "", reason) }}
}

// Tracking is the number of the parcels that [Shop.Due] writes.
const Tracking = "AB123456785GB"

// Due writes n orders that are due at the cut-off of a day. They leave, and are confirmed, so long after its start; 0 is never confirmed.
func (s *Shop) Due(day time.Time, n int, warehouse string, left, confirmed time.Duration) []string {
	s.t.Helper()
	start, cutOff := s.Calendar.Day(day), s.Calendar.OfAccount(cmp.Or(s.account, order.FirstAccount)).OfMarketplace(s.marketplace).CutOff(day)
	steps := []Step{
		Leaves(start.Add(left), feed.Parcel{TrackingNumber: Tracking, Warehouse: warehouse}),
		Read(start.Add(left), feed.Order{Status: feed.Unshipped, Marketplace: s.marketplace, Deadline: cutOff.Add(-time.Second)}),
	}
	if confirmed != 0 {
		steps = append(steps, Accepted(start.Add(confirmed), Tracking))
	}
	return s.Orders(n, steps...)
}

// Booked puts a reading into the order book alone, and returns the order's id. An order with no number is given one.
func (s *Shop) Booked(readAt time.Time, seen feed.Order) string {
	s.t.Helper()
	if seen.Number == "" {
		_, seen.Number = order.SplitID(s.Orders(1)[0])
	}
	seen.Marketplace = s.marketplace
	s.Must(s.Ledger.SaveReadings(cmp.Or(s.account, order.FirstAccount), []feed.Order{seen}, readAt))
	return order.ID(s.account, seen.Number)
}

// Pass records a pass that took nine minutes, or that has not ended if it has no outcome.
func (s *Shop) Pass(kind schedule.Kind, at time.Time, outcome ledger.Outcome, summary ledger.Summary) {
	s.t.Helper()
	p := ledger.Pass{Kind: string(kind), StartedAt: at, Outcome: outcome, Summary: summary}
	if kind == schedule.Reconcile {
		p.Day = at.In(s.Calendar.Zone()).Format(time.DateOnly)
	}
	if outcome != "" {
		p.EndedAt = at.Add(9 * time.Minute)
	}
	s.Must(s.Ledger.SavePass(&p))
}
