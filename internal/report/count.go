package report

import (
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// ReadLateRate reads the rates of one account that despatch confirms for, or of them all if the name is empty.
func ReadLateRate(l *ledger.Ledger, cfg *config.Config, now time.Time, account string) (LateRate, error) {
	return ReadLateRateOver(l, cfg, now, account, Period{})
}

// ReadLateRateOver has one window, of a period, in place of the usual two. The zero period gives those.
func ReadLateRateOver(l *ledger.Ledger, cfg *config.Config, now time.Time, account string, period Period) (LateRate, error) {
	period, err := period.closed(now.In(cfg.Calendar.Zone()))
	if err != nil {
		return LateRate{}, err
	}
	all := newCounters(cfg, now, period)
	err = all.count(l, now) // Every account is counted, so that the spans are those whose tallies are kept.
	if account != "" {
		all = slices.DeleteFunc(all, func(c *counter) bool { return c.Account != account })
	}
	return all.lateRate(cfg, now), err
}

// EmptyLateRate has every rate with nothing counted. It reads no ledger.
func EmptyLateRate(cfg *config.Config, now time.Time) LateRate {
	return newCounters(cfg, now, Period{}).lateRate(cfg, now)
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

func newCounters(cfg *config.Config, now time.Time, period Period) (all counters) {
	for _, calendar := range cfg.Calendar.EachInItsOwnZone() {
		own := calendar.CutOffs()[0]
		a, _ := cfg.Account(own.Account)
		c := &counter{Rate: newRate(a, own.Marketplace), home: len(all) == 0 || all[len(all)-1].Account != a.Name, calendar: calendar, spellings: map[string]int{}}
		c.layOutDays(now, period)
		all = append(all, c)
	}
	return all
}

func newRate(a config.Account, marketplaceID string) Rate {
	r := Rate{Account: a.Name, Marketplace: marketplaceOf(marketplaceID), Measure: LateDespatch, Limit: limitOf(a), Company: a.Name}
	if a.Kind == config.Amazon {
		r.Company = "Amazon"
	}
	r.Note = "This is our own estimate, not " + r.Company + "'s figure."
	if a.Kind == config.Ebay {
		r.Measure, r.Note = AfterShipBy, "This is our own count. eBay judges lateness by carrier scans, so its own figure will differ."
	}
	return r
}

func (c *counter) layOutDays(now time.Time, period Period) {
	until := now
	if period.IsZero() {
		open := c.calendar.Day(c.calendar.NextCutOff(now).Add(-time.Second)) // the first day whose cut-off is still to come
		for _, days := range WindowDays {
			c.end = c.calendar.AddDays(open, -days)
			c.Windows = append(c.Windows, Window{Days: days, From: c.end.Format(time.DateOnly), Warehouses: []Warehouse{}})
		}
	} else {
		c.end, until = period.in(c.calendar)
		c.Windows = []Window{{Days: period.days(), From: period.From.Format(time.DateOnly), To: period.To.Format(time.DateOnly), Warehouses: []Warehouse{}}}
	}
	for c.Days = []Day{}; c.end.Before(earliest(until, now)); c.end = c.calendar.AddDays(c.end, 1) {
		c.Days = append(c.Days, Day{Date: c.end.Format(time.DateOnly), Start: c.end})
	}
}

// edges cuts time wherever any rate's day begins, so that the span between two edges lies within one day of every rate.
func (all counters) edges() (edges []time.Time) {
	for _, c := range all {
		for _, day := range c.Days {
			edges = append(edges, day.Start)
		}
		edges = append(edges, c.end)
	}
	slices.SortFunc(edges, time.Time.Compare)
	return slices.CompactFunc(edges, time.Time.Equal)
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

func (all counters) count(l *ledger.Ledger, now time.Time) error {
	edges := all.edges()
	tallies, err := endedTallies(l, now, edges)
	for i := len(tallies) + 1; i < len(edges) && edges[i-1].Before(now) && err == nil; i++ {
		open := &ledger.Tally{From: edges[i-1], To: edges[i]}
		if open.Due, err = countVerdicts(l, now, open.From, now); err == nil && all.haveCutOff(open.From, now) {
			open.NoDeadline, err = l.CountWithoutDeadline(open.From, open.To)
		}
		tallies = append(tallies, open)
	}
	for _, t := range tallies {
		all.addDue(t)
		all.addWithoutDeadline(t, now)
	}
	return err
}

// haveCutOff reports whether any rate has had the cut-off of the day that a time is in.
func (all counters) haveCutOff(at, now time.Time) bool {
	return slices.ContainsFunc(all, func(c *counter) bool { return !c.calendar.CutOff(at).After(now) })
}

func (all counters) addDue(t *ledger.Tally) {
	for _, row := range t.Due {
		c, day := all.find(row.Account, row.Marketplace, t.From)
		if c == nil {
			continue
		}
		day.count(Verdict(row.Verdict), row.Orders)
		c.spellings[row.Warehouse] += row.Orders
		for _, w := range c.windowsOf(day) {
			w.countFor(row.Warehouse, Verdict(row.Verdict), row.Orders)
		}
	}
}

func (all counters) addWithoutDeadline(t *ledger.Tally, now time.Time) {
	for _, row := range t.NoDeadline {
		c, day := all.find(row.Account, row.Marketplace, t.From)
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
