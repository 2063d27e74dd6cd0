package confirm

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
)

// readingSpell is how long the sweep reads before it looks at its feeds and its priorities again.
const readingSpell = 30 * time.Second

// readSome reads for a spell: the unshipped search whenever a page can be had, and between pages the orders that matter most.
func (s *Sweep) readSome(ctx context.Context, auditing bool) error {
	r := reading{searches: []*search{s.unshipped}, until: time.Now().Add(readingSpell)}
	s.locked(func() {
		if s.readsDown.err != nil && time.Now().Before(s.retryReads) {
			return
		}
		r.wanted = s.wanted(auditing)
		if auditing && s.unshipped.over() {
			r.searches = append(r.searches, s.shippedSearch(r.wanted))
		} else if s.unshipped.over() { // only while the backlog is being sent
			r.wanted = r.wanted[:min(len(r.wanted), 1)]
			if s.sentAll() {
				r.wanted = nil
			}
		}
	})
	// The first pages come at once, and then it is time to decide what needs a feed.
	if s.unshipped.pages == 0 && s.unshipped.err == nil && s.ready(s.unshipped) {
		r.wanted = nil
	}
	failure := s.readAll(ctx, &r)
	if len(s.ahead.toRead) > 0 {
		s.ahead.toRead, s.ahead.waiting = nil, true // until the next watch
	}

	s.locked(func() {
		s.searched = s.unshipped.finished
		if ctx.Err() != nil || errors.Is(failure, market.ErrRateLimited) {
			return
		}
		s.searchDown.note(s.unshipped.err)
		for _, number := range r.failed {
			s.setbacks[number]++
		}
		if r.succeeded > 0 || len(s.unread)+len(s.again) == 0 {
			s.readsDown.note(nil)
		}
		if len(r.failed) > 0 {
			s.readsDown.note(failure)
			s.retryReads = time.Now().Add(pause(s.setbacks[r.failed[0]]))
		}
	})
	return onlyFatal(failure)
}

// wanted lists the orders to read now, most urgent first.
func (s *Sweep) wanted(auditing bool) []string {
	// Between the suspects and the rest come the orders that are due another look.
	const again = 2*int(believedShipped) - 1
	type entry struct {
		number         string
		setbacks, rank int
	}
	var entries []entry
	for number, u := range s.unread {
		if auditing || u.suspicion != believedShipped {
			entries = append(entries, entry{number, s.setbacks[number], 2 * int(u.suspicion)})
		}
	}
	now := time.Now()
	for number, at := range s.again {
		if !at.After(now) {
			entries = append(entries, entry{number, s.setbacks[number], again})
		}
	}
	for _, number := range s.ahead.toRead {
		entries = append(entries, entry{number, s.setbacks[number], again})
	}
	// Searches list old orders first, as do runs; starting from the other end wastes fewest calls.
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.setbacks, b.setbacks), cmp.Compare(a.rank, b.rank), cmp.Compare(b.number, a.number))
	})
	numbers := make([]string, len(entries))
	for i, e := range entries {
		numbers[i] = e.number
	}
	return numbers
}

// shippedSearch continues the audit's search, or starts one that reaches just far enough back for the wanted orders.
func (s *Sweep) shippedSearch(wanted []string) *search {
	if s.shipped != nil && s.shipped.over() {
		s.shipped, s.searchedShipped = nil, true
	}
	if s.shipped != nil && s.shipped.pages > 0 {
		return s.shipped
	}
	var times []time.Time
	for _, number := range wanted {
		if u, first := s.unread[number]; !first {
			times = append(times, s.started)
		} else if !s.searchedShipped { // what one whole search lacked, another would lack too
			times = append(times, u.since)
		}
	}
	if len(times) <= fewOrders {
		return &search{}
	}
	// A few stragglers are cheaper by id than the pages that it would take to reach them.
	slices.SortFunc(times, time.Time.Compare)
	next := ordersShippedSince(times[fewOrders/2])
	// The next reconciliation, or another try at this one, must be able to search the unshipped orders at once.
	next.reserve = min(s.unshipped.pages+1, lookPages)
	if s.shipped != nil {
		next.failures, next.retryAt = s.shipped.failures, s.shipped.retryAt
	}
	s.shipped = next
	return next
}
