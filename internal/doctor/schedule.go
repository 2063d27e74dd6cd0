package doctor

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
)

const (
	// A reconciliation needs leastMargin before the cut-off to do its work.
	// One more than mostMargin before it comes before most of the day's parcels have left.
	leastMargin, mostMargin = 15 * time.Minute, 12 * time.Hour

	reconcileEarlier = "put a reconciliation in schedule.reconcile about an hour before the cut-off"
)

// A workday is one calendar day's slots.
type workday struct {
	start, cutOff         time.Time
	runs, reconciliations []time.Time
}

func (w workday) slots() []time.Time {
	return slices.SortedFunc(slices.Values(slices.Concat(w.runs, w.reconciliations)), time.Time.Compare)
}

// A week is seven workdays in a row.
type week []workday

func weekFrom(calendar *schedule.Calendar, now time.Time) (days week) {
	for start := calendar.Day(now); len(days) < 7; {
		end := calendar.Day(start.Add(day + day/2))
		after, upTo := start.Add(-time.Nanosecond), end.Add(-time.Nanosecond)
		days = append(days, workday{start, calendar.CutOff(start), calendar.Slots(schedule.Run, after, upTo), calendar.Slots(schedule.Reconcile, after, upTo)})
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

	// Days that share a fault are named together.
	var faults []Finding
	days, week := map[Finding][]string{}, weekFrom(calendar, now)
	for _, w := range week {
		if f := d.judge(w); f.Status != OK {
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
		n.ok("the next run is at %s and the next reconciliation at %s, %s time; the cut-off is %s",
			calendar.Next(schedule.Run, now).In(calendar.Zone()).Format(layout), calendar.Next(schedule.Reconcile, now).In(calendar.Zone()).Format(layout),
			d.Config.Timezone, d.Config.Reconcile.CutOff)
	}
}

// judge returns the gravest fault in one day's slots.
func (d *Doctor) judge(w workday) Finding {
	cutOff, slots := "the cut-off of "+d.Config.Reconcile.CutOff, w.slots()
	clock := func(t time.Time) string { return t.In(w.start.Location()).Format("15:04") }
	useful := slices.DeleteFunc(slices.Clone(w.reconciliations), func(at time.Time) bool {
		return !at.Before(w.cutOff) || w.cutOff.Sub(at) > mostMargin
	})
	exports := slices.ContainsFunc(d.Config.Warehouse, func(s config.Source) bool { return s.Expected(w.start) })
	const addDays = "add those days to the schedule, or if nothing leaves on them, say so in each warehouse's days"
	switch {
	case len(slots) == 0 && exports:
		return Finding{Status: Unsafe, Detail: "nothing is scheduled, though a warehouse is expected to despatch", Fix: addDays}
	case len(slots) == 0 && len(d.Config.Warehouse) == 0:
		return Finding{Status: Warning, Detail: "nothing is scheduled, so a parcel that leaves then waits for the next slot", Fix: addDays}
	case len(slots) == 0:
		return Finding{Status: OK}
	case !slots[0].Before(w.cutOff):
		return Finding{Status: Unsafe, Detail: "every slot falls after " + cutOff + ", when the day's orders are already late", Fix: "move the schedule earlier, or mend reconcile.cut_off"}
	case len(useful) == 0:
		return Finding{Status: Unsafe, Detail: "no reconciliation falls in the " + plain.Count(int(mostMargin.Hours()), "hour") + " before " + cutOff + ", so a lost message makes its order late", Fix: reconcileEarlier}
	case w.cutOff.Sub(useful[0]) < leastMargin:
		return Finding{Status: Warning, Detail: "the reconciliation at " + clock(useful[0]) + " has only " + plain.Duration(w.cutOff.Sub(useful[0])) + " before " + cutOff, Fix: reconcileEarlier}
	case !slots[len(slots)-1].Before(w.cutOff):
		return Finding{Status: Warning, Detail: "the slot at " + clock(slots[len(slots)-1]) + " falls after " + cutOff + ", too late for that day's orders", Fix: "move it earlier, or mend reconcile.cut_off"}
	}
	return Finding{Status: OK}
}
