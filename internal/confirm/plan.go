package confirm

import (
	"cmp"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// voidGrace is how long an urgent parcel waits while the queue is being read, since its void or its correction may be just behind it.
const voidGrace = 10 * time.Second

// A task is an order that waits for a route.
type task struct {
	id string
	// rank is lower for the tasks that matter more, whenever they are due.
	rank, setbacks int
	// due and recorded are in Unix milliseconds.
	due, recorded int64
	// repeat is set if its parcel is already in an attempt, and so has another chance.
	repeat, urgent, tracked bool
	// For a read: a reading from after will do, the order cannot have been shipped before since, and shipped says that it probably is.
	after, since time.Time
	shipped      bool
	// preRead is set if the read only spares a feed a mistake, or gives a deadline.
	preRead bool
}

// The ranks of a task.
const (
	inTime = iota
	late
	optional
	auditing
	// lastResort is for an order that a report should soon cover, or that is probably not due. No search is spent on it.
	lastResort
)

func compareTasks(a, b *task) int {
	if c := cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.setbacks, b.setbacks), cmp.Compare(a.due, b.due)); c != 0 {
		return c
	}
	if a.repeat != b.repeat && a.repeat {
		return 1
	} else if a.repeat != b.repeat {
		return -1
	}
	return cmp.Compare(b.id, a.id) // Searches list old orders first, so starting from the other end wastes the fewest calls.
}

// first returns the n tasks that matter most, without sorting the rest.
func first(tasks []task, n int) (best []*task) {
	for i := range tasks {
		if len(best) == n && compareTasks(&tasks[i], best[n-1]) >= 0 {
			continue
		}
		at, _ := slices.BinarySearchFunc(best, &tasks[i], compareTasks)
		best = slices.Insert(best, at, new(tasks[i]))
		best = best[:min(len(best), n)]
	}
	return best
}

// A plan is every parcel's next step, sorted by route.
type plan struct {
	reads, direct, feed []task
	search              *search
	// refuse has the parcels that no route can carry, and atRisk the orders that a person must hear of now, each with the reason.
	refuse map[order.Key]string
	atRisk map[string]string

	// toSend counts the steps that [AllSent] waits for, and toAwait those that [AllDone] does. waitingFor is the reason of one of those.
	toSend, toAwait int
	waitingFor      string
	// owedUnread counts the owed parcels that await a reading, and preReads those of them that could go in a feed without one.
	owedUnread, preReads int
	urgentFeed           bool
	// nearlyOwed is set while the last few readings are made that may send an attempt's parcels again.
	nearlyOwed bool
	// due is the earliest time at which an unconfirmed parcel that can still be saved is due, or zero.
	due  time.Time
	next time.Time
}

func (p *plan) wakeAt(at, now time.Time) {
	if at.After(now) && at.Before(p.next) {
		p.next = at
	}
}

// plan asks [order.Next] about every parcel. It asks again if the answers together change the facts. The mutex is held.
func (l *Lane) plan(now time.Time) *plan {
	l.facts.MayPreRead = l.loop.held || now.Before(l.loop.preReadUntil)
	l.facts.Searched = l.searches.main != nil && l.searches.main.finished
	l.facts.BookCurrent = l.hasAskedForChanges(now)
	l.facts.OwnFeedSince = l.ownFeedSince()
	l.measureLoad(now)
	for {
		p := l.steps(now)
		p.search = l.chooseSearch(p.reads, now)
		paging := p.search != nil || l.routes.all[bySearch].busy
		switch {
		case p.preReads > 0 && !paging && !l.worthPreReading(p.preReads, now):
			l.loop.preReadUntil, l.facts.MayPreRead = now, false
		case l.feeds == nil: // A parcel that is over the limit has no other route.
			return p
		case l.markOverLimit(p.direct, market.ConfirmShipment):
		case !paging && (!l.facts.Searched || l.audit.byBook) && l.routes.all[bySearch].health.Failures == 0 && l.markOverLimit(p.reads, market.GetOrder):
		default:
			return p
		}
	}
}

func (l *Lane) steps(now time.Time) *plan {
	p := &plan{next: now.Add(min(tick+time.Duration(len(l.orders))*time.Millisecond, longestTick)), refuse: map[order.Key]string{}, atRisk: map[string]string{}}
	for id, e := range l.orders {
		var listed [order.AskPerson + 1]bool
		for i := range e.parcels {
			parcel := &e.parcels[i]
			step := l.next(id, e, parcel, now)
			if awaitsConfirming(parcel) && !l.facts.Shadow && !step.Due.Before(now) {
				p.due = plain.Earlier(cmp.Or(p.due, step.Due), step.Due)
				if l.isAtRisk(e, parcel, step, now) {
					p.atRisk[id] = step.Why
				}
			}
			if l.isHeld(id, parcel, step, now) {
				continue
			}
			p.count(parcel, step, now)
			if parcel.State == order.Sent {
				a := l.attempts[parcel.AttemptID]
				p.nearlyOwed = p.nearlyOwed || a.Phase == order.OutcomeUnknown && a.Small && !now.Before(a.Ended.Add(l.settings.Settle))
			}
			if step.Do == order.AskPerson && parcel.State == order.Owed {
				p.refuse[order.Key{OrderID: id, Identity: parcel.Identity}] = step.Why
			} else if !listed[step.Do] {
				listed[step.Do] = true
				p.add(l.taskOf(id, parcel, step, now), step.Do)
			}
		}
	}
	if l.audit != nil {
		l.audit.addReads(p, &l.routes)
	}
	return p
}

// isHeld reports whether a step must wait for the queue to be read, or is not for a dry run.
// An export's row waits even if it is urgent, since a message's number beats it.
func (l *Lane) isHeld(id string, p *order.Progress, step order.Step, now time.Time) bool {
	if l.settings.DryRun && step.Do != order.Read {
		return true
	}
	if _, asked := l.asked[id]; asked || !l.loop.held && !l.settings.OnlyAsked {
		return false
	}
	// With no feed to share, a run need not sit out the drain's closing polls. A reconciliation has the export's voids still to read,
	// and a shadow's reads are cheaper by search, once it has all its orders.
	if l.feeds == nil && l.audit == nil && !l.facts.Shadow && !l.settings.OnlyAsked && l.loop.recordedAt.After(l.loop.heldAt) {
		if step.Do == order.Read || now.Sub(l.loop.recordedAt) >= voidGrace {
			return false
		}
	}
	mayBeVoid := l.loop.held && step.Do != order.Read && now.Sub(plain.Later(p.RecordedAt, l.loop.heldAt)) < min(voidGrace, step.Due.Sub(now)/4)
	return !step.Urgent && !l.skipFeed[id] || p.RowOnly || mayBeVoid
}

func awaitsConfirming(p *order.Progress) bool {
	return (p.State == order.Owed || p.State == order.Sent) && !p.Spare && !p.Dismissed
}

func (p *plan) count(parcel *order.Progress, step order.Step, now time.Time) {
	if step.Do == order.Nothing || step.Do == order.AskPerson {
		return
	}
	if step.Do == order.Wait {
		p.wakeAt(step.At, now)
	}
	p.urgentFeed = p.urgentFeed || step.Do == order.SendFeed && step.Urgent
	if step.CanLeave {
		return
	}
	p.toAwait, p.waitingFor = p.toAwait+1, step.Why
	owed := parcel.State == order.Owed
	if step.Do != order.Wait && (owed || !step.Optional) {
		p.toSend++
	}
	if step.Do == order.Read && owed {
		if p.owedUnread++; step.Optional {
			p.preReads++
		}
	}
}

func (l *Lane) taskOf(id string, p *order.Progress, step order.Step, now time.Time) task {
	t := task{id: id, setbacks: l.routes.setbacks[id], due: step.Due.UnixMilli(), repeat: p.State != order.Owed, urgent: step.Urgent,
		recorded: p.RecordedAt.UnixMilli(), tracked: p.Tracked, after: step.At, since: p.Since}
	t.preRead, t.shipped = step.Optional && p.State != order.Confirmed, p.State == order.Confirmed || l.facts.Shadow
	if p.State == order.Sent && step.Do == order.Read {
		// One page shows that none of a stuck feed's orders is shipped, which is all that their copies lack.
		phase := l.attempts[p.AttemptID].Phase
		t.shipped = phase == order.OutcomeUnknown || phase == order.InFeed && p.Direct && l.booked.inUse
	}
	switch {
	case step.Optional && p.State == order.Confirmed:
		t.rank = auditing
	case step.Optional:
		t.rank = optional
	case step.Due.Before(now):
		t.rank = late
	}
	return t
}

func (p *plan) add(t task, do order.Action) {
	switch do {
	case order.Read:
		p.reads = append(p.reads, t)
	case order.SendDirect:
		p.direct = append(p.direct, t)
	case order.SendFeed:
		p.feed = append(p.feed, t)
	}
}

// worthPreReading reports whether a feed should wait while so many orders are read one by one.
// An order that a finished search lacks is probably shipped. Otherwise it is only further down the list.
func (l *Lane) worthPreReading(orders int, now time.Time) bool {
	r := &l.routes.all[byNumber]
	return r.health.Failures == 0 && (l.searches.finishedUnshipped || r.busy || orders <= max(l.readableByNumber(now), fewOrders))
}
