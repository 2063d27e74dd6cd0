package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/cases"

	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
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

// Unnamed is the label of the warehouse of orders that have none on record.
const Unnamed = "(not named)"

// Label is never empty.
func (w Warehouse) Label() string {
	if w.Name == "" {
		return Unnamed
	}
	return w.Name
}

// A Window is the rate over the last so many days whose cut-off has passed, and whatever has fallen due since.
type Window struct {
	Days int    `json:"days"`
	From string `json:"from"`
	// To is set only for a period that was asked for.
	To string `json:"to,omitempty"`
	Tally
	Warehouses []Warehouse `json:"warehouses"`
	// NoDeadline counts the parcels that left in these days and are not in the rate, since their order's deadline was never read.
	// NoDeadlineSlow is those of them that were not confirmed by the cut-off of the day on which they left.
	NoDeadline     int `json:"no_deadline"`
	NoDeadlineSlow int `json:"no_deadline_slow"`
}

// Label is the window's length, or the dates that were asked for.
func (w Window) Label() string {
	if w.To == "" {
		return plain.Count(w.Days, "day")
	}
	return w.From + " to " + w.To
}

// Caveat says what the window leaves out, if anything.
func (w Window) Caveat() string {
	if w.NoDeadline == 0 {
		return ""
	}
	return fmt.Sprintf("Left out over %s: %s whose order's deadline was never read. Of those, %d missed the cut-off on the day of leaving, and may be late.",
		w.Label(), plain.Count(w.NoDeadline, "parcel"), w.NoDeadlineSlow)
}

// A Measure is what a [Rate] stands for.
type Measure string

// The measures. Both are counted alike.
const (
	// LateDespatch estimates the marketplace's own figure.
	LateDespatch Measure = "late_despatch"
	// AfterShipBy does not, since eBay judges lateness by carrier scans.
	AfterShipBy Measure = "confirmed_after_ship_by"
)

// A Rate holds the late orders of one account or, at Amazon, of one of its marketplaces. Its days are that marketplace's own.
type Rate struct {
	Account string `json:"account"`
	Marketplace
	Measure Measure `json:"measure"`
	// Note goes wherever the rate is shown.
	Note    string   `json:"note"`
	Limit   Limit    `json:"limit,omitempty"`
	Windows []Window `json:"windows"`
	// Days is oldest first. It ends with today only if something has fallen due today.
	Days []Day `json:"days"`
	// Company is whose limit it is.
	Company string `json:"-"`
}

// Longest is the window that covers all the days.
func (r Rate) Longest() Window { return r.Windows[len(r.Windows)-1] }

// Name tells the rate from those of other accounts and marketplaces.
func (r Rate) Name() string { return strings.TrimSpace(order.MarketName(r.Account) + " " + r.Country) }

// Title is the measure in words.
func (r Rate) Title() string {
	if r.Measure == AfterShipBy {
		return "Confirmed after ship-by"
	}
	return "Late despatch rate"
}

// LateRate holds every rate that was asked for. It repeats the first, which is the amazon account's home marketplace if there is one.
type LateRate struct {
	At time.Time `json:"at"`
	Rate
	Accounts []Rate `json:"accounts"`
	// Several is set if the shop has more than one rate, asked for or not.
	Several bool `json:"-"`
}

// Heading is a rate's title, with its name if that is needed.
func (l LateRate) Heading(r Rate) string {
	if l.Several {
		return r.Name() + ": " + r.Title()
	}
	return r.Title()
}

// warehouseKey is the same for names that differ only in letter case. SQLite's own LOWER knows only ASCII.
func warehouseKey(name string) string { return cases.Fold().String(name) }

// countFor keeps the warehouses in order of key, which stands for the name until [Rate.nameWarehouses].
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
func (r *Rate) nameWarehouses(ordersBySpelling map[string]int) {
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
