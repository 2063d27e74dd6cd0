package config

import (
	"cmp"
	"time"

	"github.com/despatchfeed/despatch/internal/market/amazon"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/schedule"
)

const midnight = "24:00"

// RebuildCalendar makes Calendar again from the settings as they now stand, as if the file's timezone named zone.
func (c *Config) RebuildCalendar(zone *time.Location) error {
	c.Timezone, c.written["timezone"] = zone.String(), true
	p := &problems{lines: c.lines}
	c.buildCalendar(p, zone)
	return p.err(c.file)
}

func (c *Config) buildCalendar(p *problems, zone *time.Location) {
	// Each part is tried alone first, so that its fault is given its own line.
	for i, expression := range c.Schedule.Runs {
		_, err := schedule.NewCalendar(zone, []string{expression}, nil, midnight)
		p.addError(entryKey("schedule.runs", i), err)
	}
	for i, expression := range c.Schedule.Reconcile {
		_, err := schedule.NewCalendar(zone, nil, []string{expression}, midnight)
		p.addError(entryKey("schedule.reconcile", i), err)
	}
	checkCutOff(p, "reconcile.cut_off", c.Reconcile.CutOff)
	var cutOffs []schedule.CutOff
	for _, a := range c.Confirmed() {
		cutOffs = append(cutOffs, c.cutOffsOf(p, a, zone)...)
	}
	// The shop's own cut-off brings no reconciliations, and reconcile.cut_off is only the amazon account's.
	own := midnight
	if _, inUse := c.Account(order.FirstAccount); inUse {
		own = c.Reconcile.CutOff
	}
	if shop, err := schedule.NewCalendar(zone, c.Schedule.Runs, c.Schedule.Reconcile, own); err == nil {
		for i, expression := range c.Schedule.Digest {
			with, err := shop.WithDigests(expression)
			p.addError(entryKey("schedule.digest", i), err)
			shop = cmp.Or(with, shop)
		}
		c.Calendar, _ = shop.WithCutOffs(cutOffs, !c.written["schedule.reconcile"])
	}
}

func checkCutOff(p *problems, key, at string) {
	_, err := schedule.NewCalendar(time.UTC, nil, nil, at)
	p.addError(key, err)
}

// cutOffsOf has one cut-off for each of an Amazon account's marketplaces, and one for any other account.
func (c *Config) cutOffsOf(p *problems, a Account, shopZone *time.Location) []schedule.CutOff {
	all := make([]schedule.CutOff, max(1, len(a.Marketplaces)))
	for i := range all {
		all[i] = schedule.CutOff{Account: a.Name, Zone: shopZone, At: midnight}
	}
	for i, id := range a.Marketplaces {
		all[i].Marketplace = id
		if m, known := amazon.FindMarketplace(id); known {
			all[i].Zone = loadZone(p, a.Key("marketplace_id"), m.Zone)
		}
	}
	home := &all[0]
	if a.Name == order.FirstAccount && (c.written["timezone"] || c.written["reconcile.cut_off"]) {
		home.Zone, home.At = shopZone, c.Reconcile.CutOff
	}
	if a.Timezone != "" {
		home.Zone = loadZone(p, a.Key("timezone"), a.Timezone)
	}
	if a.CutOff != "" {
		checkCutOff(p, a.Key("cut_off"), a.CutOff)
	}
	home.At = cmp.Or(a.CutOff, home.At)
	return all
}
