package doctor

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
)

const (
	// A reconciliation needs leastMargin before the cut-off to do its work.
	// One more than mostMargin before it comes before most of the day's parcels have left.
	leastMargin, mostMargin = 15 * time.Minute, 12 * time.Hour

	reconcileEarlier = "put a reconciliation in schedule.reconcile about an hour before the cut-off"
)

// A workday is the slots that are for one calendar day. With a marketplace to the west, the last of them fall on the next morning.
type workday struct {
	start                 time.Time
	runs, reconciliations []time.Time
}

func (w workday) slots() []time.Time {
	return slices.SortedFunc(slices.Values(slices.Concat(w.runs, w.reconciliations)), time.Time.Compare)
}

// A week is seven workdays in a row.
type week []workday

func weekFrom(calendar *schedule.Calendar, now time.Time) (days week) {
	for start := calendar.Day(now); len(days) < 7; {
		end := calendar.AddDays(start, 1)
		after, upTo := calendar.NightStart(start).Add(-time.Nanosecond), calendar.NightStart(end).Add(-time.Nanosecond)
		days = append(days, workday{start, calendar.Slots(schedule.Run, after, upTo), calendar.Slots(schedule.Reconcile, after, upTo)})
		start = end
	}
	return days
}

// busiest is the most slots in one day.
func (days week) busiest() (most int) {
	for _, w := range days {
		most = max(most, len(w.slots()))
	}
	return most
}

// longestGap is the longest time between two slots, if the week repeats.
func (days week) longestGap() (longest time.Duration) {
	var slots []time.Time
	for _, w := range days {
		slots = append(slots, w.slots()...)
	}
	if len(slots) == 0 {
		return 0
	}
	for i, next := range append(slots[1:], slots[0].AddDate(0, 0, len(days))) {
		longest = max(longest, next.Sub(slots[i]))
	}
	return longest
}

func (d *Doctor) checkSchedule(_ context.Context, n *notes) {
	slots, calendar, now := d.Config.Schedule, d.Config.Calendar, time.Now()
	if len(slots.Runs)+len(slots.Reconcile) == 0 {
		n.add(Unsafe, "it is empty, so `despatch serve` would confirm nothing", "list times under schedule.runs and schedule.reconcile, even if the system's cron starts the work")
		return
	}
	if len(slots.Runs) == 0 {
		n.add(Warning, "it has no runs, so every parcel waits for a reconciliation", `add one to schedule.runs, such as "30 21 * * *"`)
	}

	if _, inUse := d.Config.Account(order.FirstAccount); !inUse && d.Config.Reconcile.CutOff != "24:00" {
		n.add(Warning, "reconcile.cut_off has no effect, since it is for the amazon account", "set cut_off in each account instead")
	}

	// Days that share a fault are named together.
	var faults []Finding
	days, week := map[Finding][]string{}, weekFrom(calendar, now)
	for _, w := range week {
		for _, f := range d.judge(w) {
			if days[f] = append(days[f], w.start.Format("Mon")); len(days[f]) == 1 {
				faults = append(faults, f)
			}
		}
	}
	for _, f := range faults {
		when := "on " + strings.Join(days[f], ", ") + " "
		if len(days[f]) == len(week) {
			when = ""
		}
		n.add(f.Status, when+f.Detail, f.Fix)
	}
	if len(n.found) == 0 {
		const layout = "15:04 on Mon"
		var names []string
		for _, c := range cutOffsOn(calendar, calendar.Day(now)) {
			names = append(names, c.name)
		}
		are := "the cut-off is "
		if len(names) > 1 {
			are = "the cut-offs are "
		}
		n.ok("the next run is at %s and the next reconciliation at %s, %s time; %s",
			calendar.Next(schedule.Run, now).In(calendar.Zone()).Format(layout), calendar.Next(schedule.Reconcile, now).In(calendar.Zone()).Format(layout),
			d.Config.Timezone, are+strings.Join(names, ", "))
	}
}

// A cutOff is a moment at which one or more marketplaces end a day.
type cutOff struct {
	at time.Time
	// name is its time on the shop's clock, and whose it is if the shop has several marketplaces.
	name string
	// settings are the keys that would move it.
	settings string
}

func cutOffsOn(calendar *schedule.Calendar, start time.Time) (all []cutOff) {
	marketplaces := calendar.CutOffs()
	for _, at := range calendar.CutOffsOf(start) {
		c := cutOff{at, endOfDayClock(at), "the account's timezone and cut_off"}
		var owners []string
		for _, m := range marketplaces {
			if calendar.OfAccount(m.Account).OfMarketplace(m.Marketplace).CutOff(start).Equal(at) {
				owners = append(owners, strings.TrimSpace(m.Account+" "+countryOf(m.Marketplace)))
			}
		}
		if len(marketplaces) > 1 {
			c.name += " (" + strings.Join(owners, ", ") + ")"
		} else if marketplaces[0].Account == order.FirstAccount {
			c.settings = "timezone and reconcile.cut_off"
		}
		all = append(all, c)
	}
	return all
}

// endOfDayClock writes a time as a cut-off is written, with 24:00 for midnight.
func endOfDayClock(t time.Time) string {
	return strings.Replace(t.Format("15:04"), "00:00", "24:00", 1)
}

// judge returns the worst fault that one day's slots have for each cut-off.
func (d *Doctor) judge(w workday) (faults []Finding) {
	if len(w.slots()) > 0 {
		cutOffs := cutOffsOn(d.Config.Calendar, w.start)
		for i, c := range cutOffs {
			if f := w.judgeCover(c, i == len(cutOffs)-1); f.Status != OK {
				faults = append(faults, f)
			}
		}
		return faults
	}
	const addDays = "add those days to the schedule, or if nothing leaves on them, say so in each warehouse's days"
	switch {
	case slices.ContainsFunc(d.Config.Warehouse, func(s config.Source) bool { return s.Expected(w.start) }):
		return []Finding{{Status: Unsafe, Detail: "nothing is scheduled, though a warehouse is expected to despatch", Fix: addDays}}
	case len(d.Config.Warehouse) == 0:
		return []Finding{{Status: Warning, Detail: "nothing is scheduled, so a parcel that leaves then waits for the next slot", Fix: addDays}}
	}
	return nil
}

// judgeCover holds a day's slots against one cut-off. A slot after it is wasted only if it is the day's last.
func (w workday) judgeCover(c cutOff, isLast bool) Finding {
	name, slots := "the cut-off of "+c.name, w.slots()
	clock := func(t time.Time) string { return t.In(w.start.Location()).Format("15:04") }
	useful := slices.DeleteFunc(slices.Clone(w.reconciliations), func(at time.Time) bool {
		return !at.Before(c.at) || c.at.Sub(at) > mostMargin
	})
	switch {
	case !slots[0].Before(c.at):
		return Finding{Status: Unsafe, Detail: "every slot falls after " + name + ", when the day's orders are already late", Fix: "move the schedule earlier, or mend " + c.settings}
	case len(useful) == 0:
		return Finding{Status: Unsafe, Detail: "no reconciliation falls in the " + plain.Count(int(mostMargin.Hours()), "hour") + " before " + name + ", so a lost message makes its order late", Fix: reconcileEarlier}
	case c.at.Sub(useful[0]) < leastMargin:
		return Finding{Status: Warning, Detail: "the reconciliation at " + clock(useful[0]) + " has only " + plain.Duration(c.at.Sub(useful[0])) + " before " + name, Fix: reconcileEarlier}
	case isLast && !slots[len(slots)-1].Before(c.at):
		return Finding{Status: Warning, Detail: "the slot at " + clock(slots[len(slots)-1]) + " falls after " + name + ", too late for that day's orders", Fix: "move it earlier, or mend " + c.settings}
	}
	return Finding{Status: OK}
}
