package confirm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
)

// feedGap is the published interval between feeds.
const feedGap = 2 * time.Minute

// feeding paces the sweep's feeds.
type feeding struct {
	last     time.Time
	failures int
	retryAt  time.Time
}

// sendBacklog confirms directly, earliest deadline first, whatever reading turns up. Its error is the ledger's.
func (s *Sweep) sendBacklog(ctx context.Context, stop <-chan struct{}) error {
	for failures := 0; ctx.Err() == nil; {
		var batch []string
		s.locked(func() {
			batch = s.byUrgency()
			if len(batch) > 0 {
				s.Progress(fmt.Sprintf("confirming directly: %d to go", len(batch)))
			}
			batch = batch[:min(len(batch), directBatch)]
			s.sending = len(batch) > 0
		})
		var retry <-chan time.Time
		wake := s.wake
		if len(batch) > 0 {
			answered, err := s.sendQueued(ctx, batch)
			if err != nil {
				return err
			}
			if failures++; answered {
				failures = 0
				continue
			}
			wake, retry = nil, time.After(pause(failures))
		}
		select {
		case <-wake:
		case <-retry:
		case <-ctx.Done():
		case <-stop:
			return nil
		}
	}
	return nil
}

func (s *Sweep) sendQueued(ctx context.Context, batch []string) (answered bool, err error) {
	n, failure := s.sendBatch(ctx, batch, func(o *order.Order) []order.Consignment { return s.plan(o).direct })
	if ledger.IsFailure(failure) {
		return false, failure
	}
	// A parcel left in doubt could not be planned for while its attempt was being made.
	err = s.view(batch, func(o *order.Order) {
		if s.track(o); !o.Settled() {
			s.setbacks[o.Number]++
		}
	})
	s.locked(func() {
		if n > 0 {
			s.directsDown.note(nil)
		} else if ctx.Err() == nil && !errors.Is(failure, market.ErrRateLimited) {
			s.directsDown.note(failure)
		}
		s.sending = false
		s.inDoubt = s.inDoubt || failure != nil
	})
	return n > 0, err
}

// byUrgency lists the backlog. At one deadline, a parcel that is in no feed has no other chance, so it goes first.
func (s *Sweep) byUrgency() []string {
	type entry struct {
		number   string
		setbacks int
		queued
	}
	entries := make([]entry, 0, len(s.backlog))
	for number, q := range s.backlog {
		// One that is already late gives way to those that need not be.
		if q.deadline.Before(s.started) {
			q.deadline = s.CutOff.Add(time.Second)
		}
		entries = append(entries, entry{number, s.setbacks[number], q})
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.setbacks == b.setbacks && a.deadline.Equal(b.deadline) && a.rescue != b.rescue {
			if b.rescue {
				return -1
			}
			return 1
		}
		return cmp.Or(cmp.Compare(a.setbacks, b.setbacks), a.deadline.Compare(b.deadline), cmp.Compare(a.number, b.number))
	})
	numbers := make([]string, len(entries))
	for i, e := range entries {
		numbers[i] = e.number
	}
	return numbers
}

// feedTheRest sends in one feed what direct confirmation cannot carry, or cannot carry in time. Its error is the ledger's.
func (s *Sweep) feedTheRest(ctx context.Context) error {
	now := time.Now()
	if s.DryRun || ctx.Err() != nil || now.Before(s.feeding.retryAt) || s.ahead.ownFeed && now.Before(s.feeding.last.Add(feedGap)) {
		return nil
	}
	var (
		numbers []string
		instead map[string]bool
	)
	s.locked(func() {
		instead = setOf(slices.Concat(s.beyondReading(), s.beyondCarrying()))
		numbers = slices.Concat(slices.Sorted(maps.Keys(s.needFeed)), slices.Sorted(maps.Keys(instead)))
	})
	if len(numbers) == 0 {
		return nil
	}
	a, err := s.sendFeed(ctx, numbers, func(o *order.Order) []order.Consignment {
		if !instead[o.Number] {
			return s.plan(o).byFeed
		}
		s.recordRows(o)
		return append(s.blind(o), s.inDirectDoubt(o)...)
	})
	if a == nil {
		s.feeding.failures++
		s.feeding.retryAt = time.Now().Add(2 * pause(s.feeding.failures))
		if lasting(err) { // no feed will be taken tonight, and the findings will say what it should have carried
			s.feeding.retryAt = s.Deadline
			s.locked(func() { s.noFeeds, s.needFeed = true, map[string]bool{} })
		}
		return onlyFatal(err)
	}
	s.feeding, s.ahead.waiting, s.ahead.ownFeed = feeding{last: time.Now()}, true, true
	if a.FeedID != "" {
		s.locked(func() { s.rescueFrom[a.ID] = a.IntentAt.Add(min(s.Wait, max(s.CutOff.Sub(a.IntentAt)/3, s.Poll))) })
	}
	return errors.Join(err, s.view(numbers, s.track))
}

// patience is how long a failing part of the marketplace is retried before a feed is sent in its place.
func (s *Sweep) patience() time.Duration { return min(lookLimit, s.horizon().Sub(s.started)/4) }

// beyondReading lists the orders that left and were never sent, and that cannot be read before it is too late.
func (s *Sweep) beyondReading() (numbers []string) {
	down := s.readsDown.longerThan(s.patience())
	searchStalled := s.unshipped.err == nil || s.searchDown.longerThan(s.patience())
	if !down && (s.searched || !searchStalled) {
		return nil
	}
	// Unread, a row may be for an order that someone else has confirmed. In an outage it waits for the last reconciliation.
	rowsToo := !s.searched && (!down || s.night.Last)
	for number, u := range s.unread {
		rows := s.rows[number]
		if u.owed || rowsToo && len(rows) > 0 && !rows[0].DespatchedAt.Before(s.night.Day) {
			numbers = append(numbers, number)
		}
	}
	if down {
		return numbers
	}
	slices.Sort(numbers) // reading starts from the other end
	return numbers[:s.excess(len(numbers), market.GetOrder)]
}

// beyondCarrying lists the orders that direct confirmation will not reach in time.
func (s *Sweep) beyondCarrying() []string {
	if s.directsDown.longerThan(s.patience()) {
		return slices.Concat(slices.Collect(maps.Keys(s.backlog)), slices.Collect(maps.Keys(s.again)))
	}
	if s.readsDown.longerThan(s.patience()) && len(s.backlog) == 0 { // a rescue would wait for a reading that does not come
		return slices.Collect(maps.Keys(s.again))
	}
	excess := s.excess(len(s.backlog), market.ConfirmShipment)
	if excess == 0 {
		return nil
	}
	queue := s.byUrgency()
	return slices.DeleteFunc(queue[len(queue)-excess:], func(number string) bool { return s.backlog[number].rescue })
}

// excess is 0 if n calls fit in the time left. Otherwise it leaves room to spare, so that one feed is enough.
func (s *Sweep) excess(n int, call market.Call) int {
	room := s.market.Allowance(call, s.horizon())
	if n <= room*9/10 {
		return 0
	}
	return n - room/2
}

// inDirectDoubt lists the parcels due tonight whose direct confirmation got no answer.
func (s *Sweep) inDirectDoubt(o *order.Order) []order.Consignment {
	return slices.DeleteFunc(o.Consignments(order.Sent), func(sent order.Consignment) bool {
		p := sent.Parcel
		return !s.directAttempts[p.AttemptID] || s.active[p.AttemptID] || o.Seen.Deadline.After(s.CutOff) || s.feedSends[p.Key()] >= maxSends
	})
}
