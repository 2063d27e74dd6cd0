package confirm

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// together is how long lanes may lag behind the first to reach a goal, and still count as reaching it with that one.
const together = time.Second

// Lanes are one command's, or some of them. They share only the ledger, so none waits for another.
type Lanes []*Lane

// New returns the lanes of a command that starts now.
func New(l *ledger.Ledger, accounts []Account, s Settings) (lanes Lanes) {
	for _, a := range accounts {
		lanes = append(lanes, newLane(l, a, s))
	}
	return lanes
}

// Record gives each record to its order. keys, unless nil, gets the key of each record's parcel.
func (ls Lanes) Record(records []order.Record, keys []order.Key) error {
	ids, record := order.IDs(records), order.Recorder(records, keys)
	for _, l := range ls {
		l.locked(func() { l.loop.recordedAt = time.Now() })
		if err := l.update(l.own(ids), record); err != nil {
			return err
		}
	}
	return nil
}

// Take applies an operator's request, and has the lanes act on it at once. It needs no lane for the request's account.
func (ls Lanes) Take(into *ledger.Ledger, r *ledger.Request) error {
	for _, l := range ls {
		defer l.loop.signal()
		l.mu.Lock()
		defer l.mu.Unlock()
	}
	changed, err := into.Take(time.Now(), r)
	if err != nil {
		return err
	}
	for _, l := range ls {
		if r.Error == "" {
			l.ask(r.Orders(), r.TakenAt)
		}
		for _, o := range changed {
			if o.Account != l.account {
				continue
			}
			for _, p := range o.Parcels {
				delete(l.tries, p.Key())
			}
			l.committed(o)
		}
	}
	return nil
}

// Follow has the lanes act for orders whose request another command took, and then left. It returns the lanes that have any of them.
func (ls Lanes) Follow(ids []string) (concerned Lanes, err error) {
	for _, l := range ls {
		own := l.own(ids)
		if len(own) == 0 {
			continue
		}
		concerned = append(concerned, l)
		l.locked(func() {
			l.ask(slices.DeleteFunc(slices.Clone(own), func(id string) bool { return !l.asked[id].IsZero() }), l.started)
		})
		if err := l.update(own, func(*order.Order) {}); err != nil {
			return nil, err
		}
	}
	return concerned, nil
}

// Hold keeps back all that is not urgent or asked for, while more parcels are collected.
func (ls Lanes) Hold() {
	for _, l := range ls {
		l.locked(func() { l.loop.held, l.loop.heldAt = true, time.Now() })
	}
}

// Release lets the lanes act for every parcel. With direct set, and in a reconciliation, those that are owed from now on do not wait for a feed.
func (ls Lanes) Release(direct bool) {
	for _, l := range ls {
		l.locked(func() {
			now := time.Now()
			l.booked.expectedAt = time.Time{} // Many of those orders have just been collected.
			l.loop.held, l.facts.PreferDirect = false, direct || l.audit != nil
			l.loop.preReadUntil = now.Add(min(preReadLimit, plain.Earlier(l.CutOff(), l.settings.Stop).Sub(now)/2))
		})
		l.loop.signal()
	}
}

// expect returns a channel on which each lane is sent once it reaches the goal. It ends any earlier wait, so only one goroutine may wait.
func (ls Lanes) expect(goal Goal) <-chan *Lane {
	reached := make(chan *Lane, len(ls))
	for _, l := range ls {
		l.locked(func() { l.loop.goal, l.loop.reached = goal, reached })
		l.loop.signal()
	}
	return reached
}

// Reach reports whether any account answers a read. A message that is received while none does only spends its dead-letter allowance.
// With wait set, it returns false only once all their credentials are refused, or ctx ends.
func (ls Lanes) Reach(ctx context.Context, wait bool) (answered bool) {
	goal := tried
	if wait {
		goal = answeredOrRefused
	}
	reached := ls.expect(goal)
	for i := 0; i < len(ls) && !answered; i++ {
		select {
		case l := <-reached:
			l.locked(func() { answered = l.routes.answered })
		case <-ctx.Done():
			return false
		}
	}
	return answered
}

// Await returns when every lane has reached the goal, or ctx ends. Whenever only some have, it calls meanwhile with those,
// which reports whether it has given the lanes more to do.
func (ls Lanes) Await(ctx context.Context, goal Goal, meanwhile func(done Lanes) (more bool)) {
	var (
		done  Lanes
		pause <-chan time.Time
		// stale is set once a lane has waited for the others, during which it may have been given more to do.
		stale, rechecked bool
	)
	for reached := ls.expect(goal); len(done) < len(ls); {
		select {
		case <-ctx.Done():
			return
		case l := <-reached:
			done, pause = append(done, l), time.After(together)
		case <-pause:
			if stale = true; meanwhile(done) {
				reached, done, rechecked = ls.expect(goal), nil, false
			}
		}
		if len(done) == len(ls) && stale && !rechecked {
			reached, done, pause, rechecked = ls.expect(goal), nil, nil, true
		}
	}
}

// Stop waits for the confirmations that are under way, and starts no more.
func (ls Lanes) Stop() {
	for _, l := range ls {
		if l.loop.quit != nil {
			l.loop.quit()
		}
	}
	for _, l := range ls {
		l.loop.workers.Wait()
	}
}

// Tally returns what has been done so far.
func (ls Lanes) Tally() (t Tally) {
	for _, l := range ls {
		l.locked(func() {
			t.Confirmed, t.Late, t.Feeds = t.Confirmed+l.tally.Confirmed, t.Late+l.tally.Late, append(t.Feeds, l.tally.Feeds...)
			t.Problems = slices.AppendSeq(t.Problems, maps.Keys(l.flagged))
		})
	}
	return t
}

// Left counts what is not settled, as things stand.
func (ls Lanes) Left() (all Left) {
	for _, l := range ls {
		l.locked(func() {
			left, _ := l.left(time.Time{})
			all.Add(left)
		})
	}
	return all
}
