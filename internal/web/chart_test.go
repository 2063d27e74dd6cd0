package web

import (
	"fmt"
	"testing"

	"github.com/despatchfeed/despatch/internal/report"
)

func TestBarsAreDrawnToTheScaleOfTheLimit(t *testing.T) {
	atLimit := report.Day{Tally: report.Tally{Orders: 100, Late: 4, LeftLate: 1, ConfirmedLate: 3, Rate: .04}}
	dreadful := report.Day{Tally: report.Tally{Orders: 10, Late: 8, LeftLate: 2, Unconfirmed: 6, Rate: .8}}
	for want, days := range map[string][]report.Day{
		"33.33% false [{left_late 83.33% 16.67%} {confirmed_late 33.33% 50.00%}]": {atLimit, {}},
		"80.00% true [{left_late 75.00% 25.00%} {unconfirmed 0.00% 75.00%}]":      {dreadful, atLimit},
	} {
		if c := chartOf(report.Rate{Limit: report.AmazonLimit, Days: days}); fmt.Sprint(c.Limit, c.Clipped, c.Bars[0].Parts) != want {
			t.Errorf("got %v %v %v, want %s", c.Limit, c.Clipped, c.Bars[0].Parts, want)
		}
	}
}
