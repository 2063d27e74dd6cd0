package web

import (
	"fmt"

	"github.com/despatchfeed/despatch/internal/report"
)

// A chart is each day's late rate as a stacked bar. It is laid out in percentages, so that it fits any width while its text keeps its size.
type chart struct {
	Bars  []bar
	Grid  []gridLine
	Limit percent
	// Clipped is set if a bar is taller than the chart.
	Clipped bool
}

type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

type bar struct {
	report.Day
	X, Middle, Width percent
	// Left and Pitch bound its whole column, all of which can be tapped.
	Left, Pitch    percent
	Parts          []barPart
	Dated, Clipped bool
}

type barPart struct {
	Verdict   report.Verdict
	Y, Height percent
}

type gridLine struct {
	Y     percent
	Label string
}

// scaleFor picks the top of the chart and the step of its grid, in per cent.
// It stops at 20 unless the limit is higher, so that one dreadful day cannot flatten the limit's line against the floor.
func scaleFor(r report.Rate) (top, step int) {
	limit := 100 * float64(r.Limit)
	worst := limit
	for _, day := range r.Days {
		worst = max(worst, 100*day.Rate)
	}
	switch {
	case limit > 20:
		return 100, 20
	case worst <= 6:
		return 6, 2
	case worst <= 8:
		return 8, 2
	case worst <= 12:
		return 12, 4
	}
	return 20, 4
}

func chartOf(r report.Rate) chart {
	days := r.Days
	top, step := scaleFor(r)
	height := func(rate float64) percent { return percent(100 * 100 * rate / float64(top)) }
	c := chart{Limit: 100 - height(float64(r.Limit))}
	for level := 0; level <= top; level += step {
		c.Grid = append(c.Grid, gridLine{100 - height(float64(level)/100), fmt.Sprint(level, "%")})
	}
	pitch := 100 / percent(len(days))
	for i, day := range days {
		b := bar{Day: day, X: (percent(i) + 0.15) * pitch, Middle: (percent(i) + 0.5) * pitch, Width: 0.7 * pitch,
			Left: percent(i) * pitch, Pitch: pitch, Dated: (len(days)-1-i)%7 == 0, Clipped: height(day.Rate) > 100}
		floor := percent(100)
		stack := func(v report.Verdict, orders int) {
			if orders > 0 {
				// A clipped bar keeps the proportions of its parts.
				h := min(height(day.Rate), 100) * percent(orders) / percent(day.Late)
				floor = max(floor-h, 0)
				b.Parts = append(b.Parts, barPart{v, floor, h})
			}
		}
		stack(report.LeftLate, day.LeftLate)
		stack(report.ConfirmedLate, day.ConfirmedLate)
		stack(report.Unconfirmed, day.Unconfirmed)
		c.Bars, c.Clipped = append(c.Bars, b), c.Clipped || b.Clipped
	}
	return c
}
