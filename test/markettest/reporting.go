package markettest

import (
	"maps"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// reportingPromises are kept by a [market.Reporter].
func reportingPromises() []promise {
	promises := []promise{{"a report calls an order shipped only if all of it is, and gives lines only if none is", reportStatuses}}
	for _, t := range troubles() {
		promises = append(promises, promise{t.name + " is no report", t.spoilsReport})
	}
	return promises
}

func isReporter(m market.Market) bool {
	_, is := m.(market.Reporter)
	return is
}

// report asks for the last week's orders and reads them. It fails the test if any order comes with an error.
func (s *Scene) report() (map[string]feed.Order, error) {
	s.Helper()
	reporter, found := s.Market.(market.Reporter), map[string]feed.Order{}
	id, err := reporter.AskReport(s.Context(), time.Now().AddDate(0, 0, -7))
	for ready := false; err == nil && !ready; time.Sleep(time.Second) {
		ready, err = reporter.ReadReport(s.Context(), id, func(o feed.Order) error {
			found[o.Number] = o
			return nil
		})
	}
	if s.note(found, err); err != nil && len(found) > 0 {
		s.Errorf("got %+v with the error %v", found, err)
	}
	return found, err
}

func reportStatuses(s *Scene) {
	open, part := s.Place(twoLines()), s.partShipped()
	want := map[string]feed.OrderStatus{open.Number: feed.Unshipped, part.Number: feed.Unshipped}
	for _, status := range []ordersim.Status{ordersim.Shipped, ordersim.Cancelled} {
		want[s.Place(ordersim.Order{Status: status}).Number] = feed.OrderStatus(status)
	}
	s.Place(ordersim.Order{Created: time.Now().AddDate(0, 0, -8)})
	found, err := s.report()
	s.Must(err)
	if !maps.EqualFunc(found, want, func(o feed.Order, status feed.OrderStatus) bool { return o.Status == status && o.FromReport }) {
		s.Errorf("got %+v, want %q", found, want)
	}
	if len(found[open.Number].Items) != len(open.Items) || len(found[part.Number].Items) > 0 {
		s.Errorf("the open order is %+v, and the part-shipped one %+v", found[open.Number], found[part.Number])
	}
}

func (t trouble) spoilsReport(s *Scene) {
	s.Place(ordersim.Order{})
	report := func() error {
		found, err := s.report()
		if err == nil && len(found) != 1 {
			s.Errorf("found %+v", found)
		}
		return err
	}
	t.atEachStep(s, func() (func() error, func()) { return report, func() { s.Must(report()) } })
}
