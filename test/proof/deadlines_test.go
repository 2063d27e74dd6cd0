package proof

import (
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

const healthyTime = 10 * time.Minute

// drawDeadlines picks the evening's deadlines before midnight, and its healthy minutes.
// Orders share a few deadlines, since healthy minutes for each order would leave little time for faults.
func (e *evening) drawDeadlines() {
	e.healthy = map[time.Time]time.Time{}
	if e.chance(0.85) {
		e.healthy[e.lastSecond] = e.between("23:40", "23:50")
	}
	for range e.IntN(4) {
		deadline := e.between("17:45", "23:59").Truncate(time.Second)
		if e.chance(0.3) { // soon after a pass, when its feed may still be open
			deadline = e.At([]string{"17:45", "21:45", "23:15"}[e.IntN(3)]).Add(e.upTo(40 * time.Minute)).Truncate(time.Second)
		}
		if e.deadlines = append(e.deadlines, deadline); e.chance(0.7) {
			e.healthy[deadline] = deadline.Add(-healthyTime)
			e.Note("healthy for the deadline at %s", deadline.Format(time.TimeOnly))
		}
	}
}

func (e *evening) drawDeadline() time.Time {
	switch {
	case len(e.deadlines) > 0 && e.chance(0.4):
		return e.deadlines[e.IntN(len(e.deadlines))]
	case e.chance(0.15):
		return e.lastSecond.Add(time.Duration(12+e.IntN(60)) * time.Hour)
	}
	return e.lastSecond
}

// spoilsHealth reports whether trouble that lasts from one time to another would touch any healthy minutes.
func (e *evening) spoilsHealth(from, to time.Time) bool {
	for _, start := range e.healthy {
		if !to.Before(start) && from.Before(start.Add(healthyTime)) {
			return true
		}
	}
	return false
}

// checkGuarantee demands that a tracked, acceptable parcel with ten healthy minutes before its deadline is on time.
// The last reconciliation sees every order that is due at midnight. An earlier deadline must be knowable when the minutes start.
func (e *evening) checkGuarantee() (guaranteed int) {
	for _, p := range e.guaranteed {
		o := e.Truth(p)
		start, healthy := e.healthyBefore(o)
		if !healthy || slices.Contains(e.dismissed, p.Order) || o.Deadline.Before(e.lastSecond) && !e.CouldKnow(p, start) {
			continue
		}
		if guaranteed++; !e.OnTime(p) {
			e.T.Errorf("late, despite ten healthy minutes from %s: %s", start.Format(time.TimeOnly), world.Describe(o))
		}
	}
	return guaranteed
}

func (e *evening) healthyBefore(o ordersim.Order) (start time.Time, found bool) {
	for deadline, start := range e.healthy {
		if deadline.Equal(o.Deadline) {
			return start, true
		}
	}
	return start, false
}
