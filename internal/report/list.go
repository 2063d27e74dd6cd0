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
	// Country picks one of an Amazon account's marketplaces, as its late rate does.
	Country string
	// Verdicts picks just what the late rate counts under them. Warehouse is then the one that answers for an order, or [Unnamed].
	Verdicts []Verdict
	// States picks the parcels that are in one of these, none of them settled. Their orders need no deadline.
	States []order.State
	// StopAt, unless zero, ends a long search with a [StoppedError].
	StopAt time.Time
}

// onlyLate reports whether no order that is on time can meet the filter.
func (f Filter) onlyLate() bool {
	return f.Late || len(f.Verdicts) > 0 && !slices.Contains(f.Verdicts, OnTime)
}

// A StoppedError says that a list is whole only for the deadlines before a time.
type StoppedError struct{ Before time.Time }

func (e StoppedError) Error() string { return "the search stopped at " + When(e.Before) }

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
	switch {
	case f.Due:
		return s.listDue()
	case len(f.States) > 0:
		return s.listUnsettled()
	}
	return s.listByDay()
}

func (s *lister) listUnsettled() error {
	parcels, err := s.ledger.UnsettledParcels()
	if err != nil {
		return err
	}
	var ids []string
	for _, p := range parcels {
		if slices.Contains(s.States, p.State) {
			ids = append(ids, p.OrderID)
		}
	}
	return s.show(slices.Compact(ids), func(ledger.Known) bool { return true })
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
	if s.Late || len(s.Verdicts) > 0 {
		until = earliest(until, s.now)
	}
	for started := false; ; started = true {
		first, err := s.ledger.FirstDeadline(from)
		if err != nil || first.IsZero() || !until.IsZero() && !first.Before(until) {
			return err
		}
		if started && !s.StopAt.IsZero() && time.Now().After(s.StopAt) {
			return StoppedError{local(first, s.cfg.Calendar.Zone())}
		}
		from = earliest(first.Add(24*time.Hour), until)
		if err := s.listSpan(first, from); err != nil {
			return err
		}
	}
}

func (s *lister) listSpan(from, to time.Time) error {
	ids, err := s.ledger.OrdersWithDeadlineIn(from, to)
	if err == nil && s.onlyLate() {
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
		own := s.cutOffOf(o)
		if !inTime(o) || !s.holds(o.Seen.Deadline.In(cmp.Or(own.Zone, s.cfg.Calendar.Zone()))) || s.Country != "" && config.Country(own.Marketplace) != s.Country {
			return nil
		}
		listed, awaited := listedOf(o, s.openFeeds, s.cfg.Calendar.Zone(), s.now)
		if s.Due && !awaited || s.Late && !listed.Verdict.Late() {
			return nil
		}
		if len(s.Verdicts) > 0 {
			if own.Account == "" || !s.isCounted(o) {
				return nil
			}
		} else if s.Warehouse != "" || len(s.States) > 0 {
			if listed.Parcels = slices.DeleteFunc(listed.Parcels, s.passesOver); len(listed.Parcels) == 0 {
				return nil
			}
		}
		return s.visit(listed)
	})
}

func (s *lister) isCounted(o ledger.Known) bool {
	verdict, warehouse := judge(o, s.now)
	return slices.Contains(s.Verdicts, verdict) && s.isFrom(warehouse)
}

func (s *lister) passesOver(p Despatch) bool {
	return !s.isFrom(p.Warehouse) || len(s.States) > 0 && !slices.Contains(s.States, p.State)
}

func (s *lister) isFrom(warehouse string) bool {
	return s.Warehouse == "" || warehouseKey(Warehouse{Name: warehouse}.Label()) == warehouseKey(s.Warehouse)
}

// cutOffOf is that of the late rate that the order counts for. It is zero for a marketplace that is not configured.
func (s *lister) cutOffOf(o ledger.Known) schedule.CutOff {
	for _, calendar := range s.calendars {
		if own := calendar.CutOffs()[0]; own.Account == o.Account && (own.Marketplace == o.Seen.Marketplace || o.Seen.Marketplace == "") {
			return own
		}
	}
	return schedule.CutOff{}
}
