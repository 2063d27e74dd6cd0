package web

import (
	"github.com/despatchfeed/despatch/internal/report"
)

type ratePanel struct {
	report.Rate
	Heading string
	// ID ends the ids of its elements, by which a refresh keeps them open.
	ID    string
	Chart chart
}

func panelsOf(all report.LateRate) (panels []ratePanel) {
	for i, r := range all.Accounts {
		panel := ratePanel{Rate: r, Heading: all.Heading(r), Chart: chartOf(r)}
		if i > 0 {
			panel.ID = "-" + r.Account + "-" + r.Country
		}
		panels = append(panels, panel)
	}
	return panels
}

// A linkedTally knows which orders it counted.
type linkedTally struct {
	report.Tally
	// Reached is set if its rate is no longer under the limit.
	Reached bool
	query   listQuery
}

// Link leads to those of its orders that a list shows, such as "late".
func (t linkedTally) Link(show string) string {
	t.query.Show = show
	return t.query.URL()
}

// BarLink leads to the late orders that a bar stands for, or to all the orders of a day that has no bar.
func (t linkedTally) BarLink() string {
	if t.Late == 0 {
		return t.Link("counted")
	}
	return t.Link("late")
}

func (p ratePanel) linked(t report.Tally, q listQuery) linkedTally {
	q.Account, q.Country = p.Account, p.Country
	return linkedTally{t, p.Limit.Reached(t), q}
}

func (p ratePanel) OfWindow(w report.Window) linkedTally {
	return p.linked(w.Tally, listQuery{From: w.From})
}

func (p ratePanel) OfDay(d report.Day) linkedTally {
	return p.linked(d.Tally, listQuery{From: d.Date, To: d.Date})
}

func (p ratePanel) OfWarehouse(w report.Warehouse) linkedTally {
	return p.linked(w.Tally, listQuery{From: p.Longest().From, Warehouse: w.Label()})
}
