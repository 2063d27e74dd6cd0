package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// A Filter picks orders. An order must meet all that is set.
type Filter struct {
	// Due picks those that are due by their marketplace's next cut-off, or overdue, with no record that all of each has left.
	Due  bool
	Late bool
	// Period is held against the day of the deadline, by the marketplace's own clocks.
	Period
	Account string
	// Warehouse picks the parcels that left from one, in any letter case.
	Warehouse string
}

// A lister is one use of [ListOrders].
type lister struct {
	Filter
	ledger *ledger.Ledger
	cfg    *config.Config
	now    time.Time
	visit  func(Listed) error
	// calendars has each marketplace's own, and openFeeds the feed of each open attempt.
	calendars []*schedule.Calendar
	openFeeds map[string]string
}

// ListOrders shows visit each order that has a deadline and meets the filter, until it returns an error.
// They come by deadline, and with Due by account first. It holds no more than one day's ids and one batch of orders.
func ListOrders(l *ledger.Ledger, cfg *config.Config, now time.Time, f Filter, visit func(Listed) error) error {
	attempts, err := l.OpenAttempts()
	if err != nil {
		return err
	}
	s := &lister{Filter: f, ledger: l, cfg: cfg, now: now, visit: visit,
		calendars: cfg.Calendar.EachInItsOwnZone(), openFeeds: map[string]string{}}
	for _, a := range attempts {
		s.openFeeds[a.ID] = a.FeedID
	}
	if f.Due {
		return s.listDue()
	}
	return s.listByDay()
}

func (s *lister) listDue() error {
	for _, account := range configuredAccounts(s.cfg, s.now) {
		var last time.Time // It serves for an order whose marketplace is not known, since one too many is better than one too few.
		cutOffs := map[string]time.Time{}
		for _, cutOff := range account.CutOffs {
			last, cutOffs[cutOff.MarketplaceID] = plain.Later(last, cutOff.At), cutOff.At
		}
		if last.IsZero() || s.Account != "" && s.Account != account.Name {
			continue
		}
		ids, err := s.ledger.OrdersThatMayNotHaveLeft(account.Name, last)
		if err == nil {
			err = s.show(ids, func(o ledger.Known) bool {
				return !o.Seen.Deadline.IsZero() && !o.Seen.Deadline.After(cmp.Or(cutOffs[o.Seen.Marketplace], last))
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *lister) listByDay() error {
	from, until := s.in(s.cfg.Calendar)
	for _, calendar := range s.calendars {
		start, end := s.in(calendar)
		from, until = earliest(from, start), plain.Later(until, end)
	}
	if s.Late {
		until = earliest(until, s.now)
	}
	for {
		first, err := s.ledger.FirstDeadline(from)
		if err != nil || first.IsZero() || !until.IsZero() && !first.Before(until) {
			return err
		}
		from = earliest(first.Add(24*time.Hour), until)
		if err := s.listSpan(first, from); err != nil {
			return err
		}
	}
}

func (s *lister) listSpan(from, to time.Time) error {
	ids, err := s.ledger.OrdersWithDeadlineIn(from, to)
	if err == nil && s.Late {
		ids, err = s.dropOnTime(ids, from, to)
	}
	if err != nil {
		return err
	}
	return s.show(ids, func(o ledger.Known) bool { return isDueIn(o, from, to) })
}

// dropOnTime spares the loading of nearly all of a day.
func (s *lister) dropOnTime(ids []string, from, to time.Time) ([]string, error) {
	due, err := s.ledger.OrdersDue(from, to)
	slices.Sort(due.Others)
	return slices.DeleteFunc(ids, func(id string) bool { _, found := slices.BinarySearch(due.Others, id); return !found }), err
}

func (s *lister) show(ids []string, inTime func(ledger.Known) bool) error {
	ids = slices.DeleteFunc(ids, func(id string) bool { account, _ := order.SplitID(id); return s.Account != "" && account != s.Account })
	return s.ledger.ViewKnown(s.now, ids, func(o ledger.Known) error {
		if !inTime(o) || !s.holds(o.Seen.Deadline.In(s.zoneOf(o))) {
			return nil
		}
		listed, awaited := listedOf(o, s.openFeeds, s.cfg.Calendar.Zone(), s.now)
		if s.Warehouse != "" {
			listed.Parcels = slices.DeleteFunc(listed.Parcels, func(p Despatch) bool { return warehouseKey(p.Warehouse) != warehouseKey(s.Warehouse) })
		}
		if s.Due && !awaited || s.Late && !listed.Verdict.Late() || s.Warehouse != "" && len(listed.Parcels) == 0 {
			return nil
		}
		return s.visit(listed)
	})
}

// zoneOf is that of the late rate's days for the order. It is the shop's for a marketplace that is not configured.
func (s *lister) zoneOf(o ledger.Known) *time.Location {
	for _, calendar := range s.calendars {
		if own := calendar.CutOffs()[0]; own.Account == o.Account && (own.Marketplace == o.Seen.Marketplace || o.Seen.Marketplace == "") {
			return own.Zone
		}
	}
	return s.cfg.Calendar.Zone()
}
