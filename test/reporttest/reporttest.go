// Package reporttest writes history into a ledger, through its state rules, for tests that read it back.
package reporttest

import (
	"fmt"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// A Shop is a ledger with the default schedule.
type Shop struct {
	Ledger   *ledger.Ledger
	Calendar *schedule.Calendar

	t      testing.TB
	orders int
}

// Open opens a ledger for the length of the test.
func Open(t testing.TB, location string) *Shop {
	t.Helper()
	s := &Shop{t: t}
	zone, err := time.LoadLocation("Europe/London")
	s.Must(err)
	s.Calendar, err = schedule.NewCalendar(zone, []string{"30 17 * * *", "30 21 * * *"}, []string{"0 23 * * *", "40 23 * * *"}, "24:00")
	s.Must(err)
	s.Ledger, err = ledger.Open(location)
	s.Must(err)
	t.Cleanup(func() { _ = s.Ledger.Close() })
	return s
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

// Orders takes n new orders through the steps, and returns their numbers.
func (s *Shop) Orders(n int, steps ...Step) []string {
	s.t.Helper()
	numbers := make([]string, n)
	for i := range numbers {
		s.orders++
		numbers[i] = fmt.Sprintf("203-%07d-%07d", s.orders*7919%10_000_000, s.orders)
	}
	for _, step := range steps {
		s.Must(s.Ledger.Update(step.At, numbers, step.Do, nil))
	}
	return numbers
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
	return Step{at, func(o *order.Order) { o.Accept(trackingNumber, at, "accepted in feed 50012") }}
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
	start := s.Calendar.Day(day)
	steps := []Step{
		Leaves(start.Add(left), feed.Parcel{TrackingNumber: Tracking, Warehouse: warehouse}),
		Read(start.Add(left), feed.Order{Status: feed.Unshipped, Deadline: s.Calendar.CutOff(day).Add(-time.Second)}),
	}
	if confirmed != 0 {
		steps = append(steps, Accepted(start.Add(confirmed), Tracking))
	}
	return s.Orders(n, steps...)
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
