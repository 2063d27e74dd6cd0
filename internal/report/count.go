package report

import (
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// ReadLateRate reads the rates of one account that despatch confirms for, or of them all if the name is empty.
// It reads each order once, and a day at most at a time, so that other work on the ledger never waits long.
func ReadLateRate(l *ledger.Ledger, cfg *config.Config, now time.Time, account string) (LateRate, error) {
	all := newCounters(cfg, now)
	if account != "" {
		all = slices.DeleteFunc(all, func(c *counter) bool { return c.Account != account })
	}
	err := all.countDue(l, now)
	if err == nil {
		err = all.countWithoutDeadline(l, now)
	}
	return all.lateRate(cfg, now), err
}

// EmptyLateRate has every rate with nothing counted. It reads no ledger.
func EmptyLateRate(cfg *config.Config, now time.Time) LateRate {
	return newCounters(cfg, now).lateRate(cfg, now)
}

// A counter fills one rate.
type counter struct {
	Rate
	// home is set for an account's first or only marketplace.
	home     bool
	calendar *schedule.Calendar
	// end is that of the last of the days.
	end       time.Time
	spellings map[string]int
}

type counters []*counter

func newCounters(cfg *config.Config, now time.Time) (all counters) {
	for _, calendar := range cfg.Calendar.EachInItsOwnZone() {
		own := calendar.CutOffs()[0]
		a, _ := cfg.Account(own.Account)
		c := &counter{Rate: newRate(a, own.Marketplace), home: len(all) == 0 || all[len(all)-1].Account != a.Name, calendar: calendar, spellings: map[string]int{}}
		c.layOutDays(now)
		all = append(all, c)
	}
	return all
}

func newRate(a config.Account, marketplaceID string) Rate {
	r := Rate{Account: a.Name, Marketplace: marketplaceOf(marketplaceID), Measure: LateDespatch, Limit: limitOf(a), Company: a.Name}
	if a.Kind == config.Amazon {
		r.Company = "Amazon"
	}
	r.Note = "This is our estimate from the ledger, not " + r.Company + "'s figure."
	if a.Kind == config.Ebay {
		r.Measure, r.Note = AfterShipBy, "This is our count from the ledger. eBay judges lateness by carrier scans, so its own figure will differ."
	}
	return r
}

func (c *counter) layOutDays(now time.Time) {
	open := c.calendar.Day(c.calendar.NextCutOff(now).Add(-time.Second)) // the first day whose cut-off is still to come
	for _, days := range WindowDays {
		c.Windows = append(c.Windows, Window{Days: days, From: c.calendar.AddDays(open, -days).Format(time.DateOnly), Warehouses: []Warehouse{}})
	}
	for c.end = c.calendar.AddDays(open, -c.Longest().Days); c.end.Before(now); c.end = c.calendar.AddDays(c.end, 1) {
		c.Days = append(c.Days, Day{Date: c.end.Format(time.DateOnly), Start: c.end})
	}
}

// eachSpan cuts time wherever any rate's day begins, so that a span lies within one day of every rate.
func (all counters) eachSpan(read func(from, to time.Time) error) (err error) {
	var edges []time.Time
	for _, c := range all {
		for _, day := range c.Days {
			edges = append(edges, day.Start)
		}
		edges = append(edges, c.end)
	}
	slices.SortFunc(edges, time.Time.Compare)
	edges = slices.CompactFunc(edges, time.Time.Equal)
	for i := 1; i < len(edges) && err == nil; i++ {
		err = read(edges[i-1], edges[i])
	}
	return err
}

// find returns the rate and the day that an order counts for, or nil. An order of an unknown marketplace is the home one's.
// One of a marketplace or an account that is not configured counts for none.
func (all counters) find(account, marketplaceID string, at time.Time) (*counter, *Day) {
	for _, c := range all {
		if c.Account != account || c.MarketplaceID != marketplaceID && (!c.home || marketplaceID != "") || !at.Before(c.end) {
			continue
		}
		for i, day := range slices.Backward(c.Days) {
			if !day.Start.After(at) {
				return c, &c.Days[i]
			}
		}
	}
	return nil, nil
}

// windowsOf lists those that hold a day.
func (c *counter) windowsOf(day *Day) (holding []*Window) {
	for i := range c.Windows {
		if day.Date >= c.Windows[i].From {
			holding = append(holding, &c.Windows[i])
		}
	}
	return holding
}

func (all counters) countDue(l *ledger.Ledger, now time.Time) error {
	return all.eachSpan(func(from, to time.Time) error {
		count := func(account, marketplaceID, warehouse string, v Verdict, n int) {
			c, day := all.find(account, marketplaceID, from)
			if c == nil || v != OnTime && !v.Late() {
				return
			}
			day.count(v, n)
			c.spellings[warehouse] += n
			for _, w := range c.windowsOf(day) {
				w.countFor(warehouse, v, n)
			}
		}
		due, err := l.OrdersDue(from, earliest(to, now))
		if err != nil {
			return err
		}
		for _, row := range due.OnTime {
			count(row.Account, row.Marketplace, row.Warehouse, OnTime, row.Orders)
		}
		return l.View(now, due.Others, func(o *order.Order) {
			v, warehouse := judge(o, now)
			count(o.Account, o.Seen.Marketplace, warehouse, v, 1)
		})
	})
}

func (all counters) countWithoutDeadline(l *ledger.Ledger, now time.Time) error {
	return all.eachSpan(func(from, to time.Time) error {
		rows, err := l.CountWithoutDeadline(from, to)
		for _, row := range rows {
			c, day := all.find(row.Account, row.Marketplace, from)
			if c == nil {
				continue
			}
			cutOff := c.calendar.CutOff(day.Start)
			if cutOff.After(now) {
				continue
			}
			for _, w := range c.windowsOf(day) {
				if w.NoDeadline += row.Parcels; row.ConfirmedAt.IsZero() || row.ConfirmedAt.After(cutOff) {
					w.NoDeadlineSlow += row.Parcels
				}
			}
		}
		return err
	})
}

func (all counters) lateRate(cfg *config.Config, now time.Time) LateRate {
	r := LateRate{At: local(now, cfg.Calendar.Zone()), Accounts: []Rate{}, Several: len(cfg.Calendar.CutOffs()) > 1}
	for _, c := range all {
		c.Days = slices.DeleteFunc(c.Days, func(day Day) bool { return day.Orders == 0 && c.calendar.CutOff(day.Start).After(now) })
		c.nameWarehouses(c.spellings)
		r.Accounts = append(r.Accounts, c.Rate)
	}
	if len(r.Accounts) > 0 {
		r.Rate = r.Accounts[0]
	}
	return r
}
