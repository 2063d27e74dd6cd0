package schedule

import (
	"fmt"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
)

// A cut-off's own reconciliations start so long before it.
const firstLead, lastLead = 60 * time.Minute, 20 * time.Minute

// A CutOff is when one marketplace's ship-by day ends.
type CutOff struct {
	// Marketplace is empty unless the account is at Amazon.
	Account, Marketplace string
	Zone                 *time.Location
	// At is a time from "00:01" to "24:00".
	At string
}

type cutOff struct {
	CutOff
	sinceMidnight time.Duration // by the wall clock
}

func parseCutOff(given CutOff) (cutOff, error) {
	if given.At == "24:00" {
		return cutOff{given, 24 * time.Hour}, nil
	}
	t, err := time.Parse("15:04", given.At)
	parsed := cutOff{given, time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute}
	if err != nil || parsed.sinceMidnight == 0 {
		return parsed, fmt.Errorf(`the cut-off %q is not a time from "00:01" to "24:00", which is the midnight that ends the day`, given.At)
	}
	return parsed, nil
}

// WithCutOffs returns a calendar that has the accounts' cut-offs in place of the shop's own.
// With addSlots set, each that is not the shop's own gets reconciliations 60 and 20 minutes before it.
func (c *Calendar) WithCutOffs(all []CutOff, addSlots bool) (*Calendar, error) {
	if len(all) == 0 {
		return c, nil
	}
	with := *c
	with.cutOffs, with.withSlots = nil, nil
	for _, given := range all {
		parsed, err := parseCutOff(given)
		if err != nil {
			return nil, err
		}
		with.cutOffs = append(with.cutOffs, parsed)
		if addSlots && !parsed.isAt(c.own) && !slices.ContainsFunc(with.withSlots, parsed.isAt) {
			with.withSlots = append(with.withSlots, parsed)
		}
	}
	return &with, nil
}

func (c cutOff) isAt(other cutOff) bool {
	return c.sinceMidnight == other.sinceMidnight && c.Zone.String() == other.Zone.String()
}

// CutOffs lists the marketplaces' cut-offs.
func (c *Calendar) CutOffs() (all []CutOff) {
	for _, each := range c.cutOffs {
		all = append(all, each.CutOff)
	}
	return all
}

// OfAccount has the same slots and days, and only one account's cut-offs. If the account has none, it has them all.
func (c *Calendar) OfAccount(account string) *Calendar {
	return c.only(func(each cutOff) bool { return each.Account == account })
}

// OfMarketplace narrows an account's calendar in the same way. An order of an unknown marketplace is so due at the earliest cut-off.
func (c *Calendar) OfMarketplace(id string) *Calendar {
	return c.only(func(each cutOff) bool { return each.Marketplace == id })
}

func (c *Calendar) only(wanted func(cutOff) bool) *Calendar {
	if len(c.cutOffs) == 1 || !slices.ContainsFunc(c.cutOffs, wanted) {
		return c
	}
	narrowed := *c
	narrowed.cutOffs = slices.DeleteFunc(slices.Clone(c.cutOffs), func(each cutOff) bool { return !wanted(each) })
	return &narrowed
}

// on is the cut-off of a date, so many days from that of t in the calendar's zone. Each marketplace ends that date by its own clocks.
func (c *Calendar) on(each cutOff, t time.Time, days int) time.Time {
	return instant(each.Zone, wall(c.zone, t).Truncate(24*time.Hour).AddDate(0, 0, days).Add(each.sinceMidnight)).In(c.zone)
}

// CutOffsOf lists the distinct cut-offs of t's calendar day, in order. That of "24:00" is the start of the next day.
func (c *Calendar) CutOffsOf(t time.Time) []time.Time {
	all := make([]time.Time, len(c.cutOffs))
	for i, each := range c.cutOffs {
		all[i] = c.on(each, t, 0)
	}
	slices.SortFunc(all, time.Time.Compare)
	return slices.CompactFunc(all, time.Time.Equal)
}

// CutOff is the last cut-off of t's calendar day.
func (c *Calendar) CutOff(t time.Time) time.Time {
	all := c.CutOffsOf(t)
	return all[len(all)-1]
}

// NextCutOffOf is the first of a day's cut-offs that is later than now, or its last if all have passed.
func (c *Calendar) NextCutOffOf(day, now time.Time) time.Time {
	for _, at := range c.CutOffsOf(day) {
		if at.After(now) {
			return at
		}
	}
	return c.CutOff(day)
}

// NextCutOff is the first cut-off later than t.
func (c *Calendar) NextCutOff(t time.Time) time.Time { return c.firstAfter(t, c.cutOffs, 0) }

// firstAfter is the first time later than t that comes a lead before one of the cut-offs, or zero if there are none.
func (c *Calendar) firstAfter(t time.Time, cutOffs []cutOff, lead time.Duration) (first time.Time) {
	for _, each := range cutOffs {
		at := t
		for days := -2; !at.After(t); days++ {
			at = c.on(each, t, days).Add(-lead)
		}
		if first.IsZero() || at.Before(first) {
			first = at
		}
	}
	return first
}

func (c *Calendar) nextCutOffSlot(after time.Time) time.Time {
	return plain.Earlier(c.firstAfter(after, c.withSlots, firstLead), c.firstAfter(after, c.withSlots, lastLead))
}

// EachInItsOwnZone returns a calendar for each of [Calendar.CutOffs], whose days are that marketplace's own. They have no slots.
func (c *Calendar) EachInItsOwnZone() (all []*Calendar) {
	for _, each := range c.cutOffs {
		all = append(all, &Calendar{zone: each.Zone, own: each, cutOffs: []cutOff{each}})
	}
	return all
}
