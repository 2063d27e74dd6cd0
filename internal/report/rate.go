package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/cases"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
)

const (
	// Limit is the late rate that Amazon wants a seller to stay under.
	Limit = 0.04
	// Warning is the rate past which a person is told.
	Warning = 0.02
	// Disclaimer goes wherever the rate is shown.
	Disclaimer = "This is our estimate from the ledger, not Amazon's figure."
)

// WindowDays are the spans over which Amazon measures the rate, shortest first.
var WindowDays = []int{10, 30}

// A Tally counts orders whose deadline has passed. Late is the sum of the three that follow it.
type Tally struct {
	Orders        int     `json:"orders"`
	Late          int     `json:"late"`
	LeftLate      int     `json:"left_late"`
	ConfirmedLate int     `json:"confirmed_late"`
	Unconfirmed   int     `json:"unconfirmed"`
	Rate          float64 `json:"rate"`
}

func (t *Tally) count(v Verdict, n int) {
	switch v {
	case OnTime:
	case LeftLate:
		t.LeftLate += n
	case ConfirmedLate:
		t.ConfirmedLate += n
	case Unconfirmed:
		t.Unconfirmed += n
	default:
		return
	}
	t.Orders += n
	t.Late = t.LeftLate + t.ConfirmedLate + t.Unconfirmed
	t.Rate = float64(t.Late) / float64(t.Orders)
}

// Percent writes the rate, or a dash if no order was due. It rounds down, so that it shows the limit only once that is reached.
func (t Tally) Percent() string {
	if t.Orders == 0 {
		return "–"
	}
	hundredths := t.Late * 10_000 / t.Orders
	return fmt.Sprintf("%d.%02d%%", hundredths/100, hundredths%100)
}

// OverLimit reports whether the rate is no longer under Amazon's limit.
func (t Tally) OverLimit() bool { return t.Rate >= Limit }

// PastWarning reports whether the rate is past our own, lower line.
func (t Tally) PastWarning() bool { return t.Rate > Warning }

// Standing holds the rate against the two lines, in words.
func (t Tally) Standing() string {
	switch {
	case t.Orders == 0:
		return "no order was due"
	case t.OverLimit():
		return "not under the 4% limit"
	case t.PastWarning():
		return "past 2%, under the 4% limit"
	}
	return "under the 4% limit"
}

// A Day holds the orders that were due on one date.
type Day struct {
	Date  string    `json:"date"`
	Start time.Time `json:"-"`
	Tally
}

// A Warehouse holds the orders that left from one place. Its Name is empty for those with none on record.
type Warehouse struct {
	Name string `json:"warehouse"`
	Tally
}

// Label is never empty.
func (w Warehouse) Label() string {
	if w.Name == "" {
		return "(not named)"
	}
	return w.Name
}

// A Window is the rate over the last so many days whose cut-off has passed, and whatever has fallen due since.
type Window struct {
	Days int    `json:"days"`
	From string `json:"from"`
	Tally
	Warehouses []Warehouse `json:"warehouses"`
	// NoDeadline counts the parcels that left in these days and are not in the rate, since their order's deadline was never read.
	// NoDeadlineSlow is those of them that were not confirmed by the cut-off of the day on which they left.
	NoDeadline     int `json:"no_deadline"`
	NoDeadlineSlow int `json:"no_deadline_slow"`
}

// Caveat says what the window leaves out, if anything.
func (w Window) Caveat() string {
	if w.NoDeadline == 0 {
		return ""
	}
	return fmt.Sprintf("Left out over %d days: %s whose order's deadline was never read. Of those, %d missed the cut-off on the day of leaving, and may be late.",
		w.Days, plain.Count(w.NoDeadline, "parcel"), w.NoDeadlineSlow)
}

// LateRate is our estimate of the late despatch rate.
type LateRate struct {
	At      time.Time `json:"at"`
	Note    string    `json:"note"`
	Limit   float64   `json:"limit"`
	Windows []Window  `json:"windows"`
	// Days is oldest first. It ends with today only if something has fallen due today.
	Days []Day `json:"days"`
}

// Longest is the window that covers all the days.
func (r LateRate) Longest() Window { return r.Windows[len(r.Windows)-1] }

// ReadLateRate reads a day at a time, so that other work on the ledger never waits long.
func ReadLateRate(l *ledger.Ledger, calendar *schedule.Calendar, now time.Time) (LateRate, error) {
	r, err := readDueOrders(l, calendar, now)
	if err != nil {
		return r, err
	}
	for _, day := range r.Days {
		cutOff := calendar.CutOff(day.Start)
		if cutOff.After(now) {
			break
		}
		all, slow, err := l.CountWithoutDeadline(day.Start, calendar.AddDays(day.Start, 1), cutOff)
		if err != nil {
			return r, err
		}
		for i := range r.Windows {
			if w := &r.Windows[i]; day.Date >= w.From {
				w.NoDeadline += all
				w.NoDeadlineSlow += slow
			}
		}
	}
	return r, nil
}

// readDueOrders is [ReadLateRate] without the count of what is left out.
func readDueOrders(l *ledger.Ledger, calendar *schedule.Calendar, now time.Time) (LateRate, error) {
	r := LateRate{At: local(now, calendar.Zone()), Note: Disclaimer, Limit: Limit}
	open := calendar.Day(calendar.NextCutOff(now).Add(-time.Second)) // the first day whose cut-off is still to come
	for _, days := range WindowDays {
		r.Windows = append(r.Windows, Window{Days: days, From: calendar.AddDays(open, -days).Format(time.DateOnly), Warehouses: []Warehouse{}})
	}
	spellings := map[string]int{}
	for start := calendar.AddDays(open, -r.Longest().Days); start.Before(now); start = calendar.AddDays(start, 1) {
		day := Day{Date: start.Format(time.DateOnly), Start: start}
		count := func(v Verdict, warehouse string, n int) {
			if v != OnTime && !v.Late() {
				return
			}
			day.count(v, n)
			spellings[warehouse] += n
			for i := range r.Windows {
				if day.Date >= r.Windows[i].From {
					r.Windows[i].countFor(warehouse, v, n)
				}
			}
		}
		due, err := l.OrdersDue(start, earliest(calendar.AddDays(start, 1), now))
		if err != nil {
			return r, err
		}
		for warehouse, n := range due.OnTime {
			count(OnTime, warehouse, n)
		}
		err = l.View(now, due.Others, func(o *order.Order) {
			v, warehouse := judge(o, now)
			count(v, warehouse, 1)
		})
		if err != nil {
			return r, err
		}
		if day.Orders > 0 || start.Before(open) {
			r.Days = append(r.Days, day)
		}
	}
	r.nameWarehouses(spellings)
	return r, nil
}

// warehouseKey is the same for names that differ only in letter case. SQLite's own LOWER knows only ASCII.
func warehouseKey(name string) string { return cases.Fold().String(name) }

// countFor keeps the warehouses in order of key, which stands for the name until [LateRate.nameWarehouses].
func (w *Window) countFor(warehouse string, v Verdict, n int) {
	key := warehouseKey(warehouse)
	i, known := slices.BinarySearchFunc(w.Warehouses, key, func(w Warehouse, key string) int { return strings.Compare(w.Name, key) })
	if !known {
		w.Warehouses = slices.Insert(w.Warehouses, i, Warehouse{Name: key})
	}
	w.Warehouses[i].count(v, n)
	w.count(v, n)
}

// nameWarehouses gives a warehouse one name in every window: the spelling with the most orders, or of equals the first in byte order.
func (r *LateRate) nameWarehouses(ordersBySpelling map[string]int) {
	names := map[string]string{}
	for _, spelling := range slices.Sorted(maps.Keys(ordersBySpelling)) {
		key := warehouseKey(spelling)
		if best, ok := names[key]; !ok || ordersBySpelling[spelling] > ordersBySpelling[best] {
			names[key] = spelling
		}
	}
	for _, w := range r.Windows {
		for i := range w.Warehouses {
			w.Warehouses[i].Name = names[w.Warehouses[i].Name]
		}
	}
}
