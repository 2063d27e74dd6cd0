package report

import (
	"math"
	"strconv"

	"github.com/despatchfeed/despatch/internal/config"
)

// A Limit is the late rate, as a fraction, that a marketplace wants a seller to stay under. It is zero if there is none.
type Limit float64

// AmazonLimit holds at each of Amazon's marketplaces.
const AmazonLimit Limit = 0.04

func limitOf(a config.Account) Limit {
	if a.Kind == config.Amazon {
		return AmazonLimit
	}
	// Dividing whole numbers gives just the fraction that a tally at the limit has.
	return Limit(math.Round(a.LateLimit*1e4) / 1e6)
}

func (l Limit) String() string {
	return strconv.FormatFloat(math.Round(float64(l)*1e8)/1e6, 'f', -1, 64) + "%"
}

// warning is the rate past which a person is told.
func (l Limit) warning() Limit { return l / 2 }

// Reached reports whether a rate is no longer under the limit.
func (l Limit) Reached(t Tally) bool { return l > 0 && t.Rate >= float64(l) }

// Near reports whether a rate is past our own, lower line.
func (l Limit) Near(t Tally) bool { return l > 0 && t.Rate > float64(l.warning()) }

// Standing holds a rate against the two lines, in words.
func (l Limit) Standing(t Tally) string {
	under := "under the " + l.String() + " limit"
	switch {
	case t.Orders == 0:
		return "no order was due"
	case l == 0:
		return ""
	case l.Reached(t):
		return "not " + under
	case l.Near(t):
		return "past " + l.warning().String() + ", " + under
	}
	return under
}
