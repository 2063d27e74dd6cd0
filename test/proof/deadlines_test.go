package proof

import (
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

const healthyTime = 10 * time.Minute

// drawDeadlines picks the evening's deadlines before midnight, and its healthy minutes.
// Orders share a few deadlines, since healthy minutes for each order would leave little time for faults.
func (e *evening) drawDeadlines() {
	e.healthy, e.lastSecond = map[time.Time]time.Time{}, map[world.Channel]time.Time{}
	for _, c := range e.channels {
		e.lastSecond[c] = e.LastSecond(c)
	}
	for _, c := range []world.Channel{world.Amazon, world.Germany} { // The others end their day with the first.
		if e.Has(c) && e.chance(0.85) {
			e.healthy[e.lastSecond[c]] = e.local(c, "23:40").Add(e.upTo(10 * time.Minute))
			e.Note("healthy from %s", e.healthy[e.lastSecond[c]].Format(time.TimeOnly))
		}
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

// local is a time by the clocks of a channel's marketplace.
func (e *evening) local(c world.Channel, clock string) time.Time {
	return e.At(clock).Add(e.lastSecond[c].Sub(e.lastSecond[world.Amazon]))
}

func (e *evening) drawDeadline(c world.Channel) time.Time {
	switch {
	case len(e.deadlines) > 0 && e.chance(0.4):
		return plain.Earlier(pick(e, e.deadlines...), e.lastSecond[c])
	case e.chance(0.15):
		return e.lastSecond[c].Add(time.Duration(12+e.IntN(60)) * time.Hour)
	}
	return e.lastSecond[c]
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
// The last reconciliation sees every order that is due at its marketplace's midnight. An earlier deadline must be knowable when the minutes start.
// Whatever the unhealthy account does meanwhile is no excuse.
func (e *evening) checkGuarantee() (guaranteed int) {
	for _, p := range e.guaranteed {
		o, onTime := e.Truth(p), e.OnTime(p)
		if p.Channel == world.Shop { // It is now midnight, which its program must not be made to miss.
			o.Deadline, onTime = e.lastSecond[p.Channel], e.Shows(p)
		}
		start, healthy := e.healthyBefore(o)
		if !healthy || p.Channel.Account() == e.unhealthy || slices.Contains(e.dismissed, p.ID()) || e.hasUnrecognisableShipment(p) ||
			o.Deadline.Before(e.lastSecond[p.Channel]) && !e.CouldKnow(p, start) {
			continue
		}
		if guaranteed++; !onTime {
			e.T.Errorf("%s is late, despite ten healthy minutes from %s: %s", p.ID(), start.Format(time.TimeOnly), world.Describe(o))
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
