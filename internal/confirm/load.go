package confirm

import (
	"maps"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
)

// measureLoad finds the due times by which the rate limits do not let every parcel that is due be read and confirmed directly, or only just do.
// The margin also allows for the orders that are due and have not left, since any of them may turn out to need a direct confirmation.
func (l *Lane) measureLoad(now time.Time) {
	type load struct{ parcels, unread int }
	loads := map[int64]load{}
	for _, e := range l.orders {
		for i := range e.parcels {
			p := &e.parcels[i]
			if due := p.Due(l.cutOffs.of(p.Marketplace)); awaitsConfirming(p) && l.facts.MayGoDirect(p) && !p.Pending && !p.AwaitsRest && !p.RowOnly && !due.Before(now) {
				at := loads[due.UnixMilli()]
				if at.parcels++; p.ReadAt.IsZero() && !p.Direct {
					at.unread++
				}
				loads[due.UnixMilli()] = at
			}
		}
	}
	var all load
	exceeds := func(until time.Time, more int) bool {
		return all.parcels+more > l.market.Allowance(market.ConfirmShipment, until) || all.unread > l.readable(until)
	}
	l.shortOfTime, l.beyondLimits = map[int64]bool{}, map[int64]bool{}
	for _, due := range slices.Sorted(maps.Keys(loads)) {
		all = load{all.parcels + loads[due].parcels, all.unread + loads[due].unread}
		expected := 0
		for deadline, n := range l.booked.expected {
			if deadline <= due {
				expected += n
			}
		}
		l.shortOfTime[due], l.beyondLimits[due] = exceeds(time.UnixMilli(due).Add(-order.UrgentWithin), expected), exceeds(time.UnixMilli(due), 0)
	}
}

// readable is how many orders can be read between now and a time.
func (l *Lane) readable(until time.Time) int {
	return l.readableByNumber(until) + market.PageSize*l.market.Allowance(market.SearchOrders, until)
}

func (l *Lane) readableByNumber(until time.Time) int {
	return l.terms.ReadsPerCall * l.market.Allowance(market.GetOrder, until)
}

// markOverLimit marks the owed orders that a route will not reach in time, and reports whether there are new ones.
// It marks enough to leave room to spare, so that one feed takes them all.
func (l *Lane) markOverLimit(tasks []task, call market.Call) (marked bool) {
	counts := map[int64]int{}
	byWhen := func(t *task) int64 {
		if stop := l.settings.Stop.UnixMilli(); t.rank == late || t.due > stop {
			return stop
		}
		return t.due
	}
	counted := func(t *task) bool { return !t.repeat && t.rank <= late && !l.orders[t.id].overLimit }
	for i := range tasks {
		if counted(&tasks[i]) {
			counts[byWhen(&tasks[i])]++
		}
	}
	ahead := 0
	for _, when := range slices.Sorted(maps.Keys(counts)) {
		room := l.market.Allowance(call, time.UnixMilli(when))
		if ahead += counts[when]; ahead <= room*9/10 {
			continue
		}
		for i := 0; i < len(tasks) && ahead > room/2; i++ {
			if t := &tasks[i]; counted(t) && byWhen(t) == when {
				l.orders[t.id].overLimit, marked = true, true
				ahead--
			}
		}
	}
	return marked
}
