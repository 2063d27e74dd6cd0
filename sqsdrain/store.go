package sqsdrain

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// A fate is what the caller has asked for a message, whether or not SQS has done it yet.
type fate uint8

const (
	undecided    fate = iota
	deleted           // to be deleted
	deadLettered      // copied to the dead-letter queue, and to be deleted
)

// An entry is one distinct message, with its newest delivery. The store's lock guards it.
type entry struct {
	delivery
	asked  time.Time // when the poll that brought the handle began; SQS's 12 hours run from no earlier
	fate   fate
	sound  bool // a body with the right checksum has arrived
	handed bool // the caller has seen it
	lost   bool // SQS will no longer extend this handle
	gone   bool // SQS has acknowledged a delete by this handle
}

// A receipt is an entry's handle as it was when a call was made.
type receipt struct {
	entry  *entry
	handle string
	asked  time.Time
}

// A store is the hold's memory. It makes no calls.
type store struct {
	first   chan struct{} // closed at the first message
	arrived chan struct{} // signals that fresh has grown

	mu        sync.Mutex
	byID      map[string]*entry
	all       []*entry // in order of arrival, so that each is extended at even intervals
	fresh     []*entry // not handed over yet
	load      load
	deletedAt time.Time
}

// load is what is held now.
type load struct{ messages, bytes, damaged int }

func newStore() *store {
	return &store{byID: map[string]*entry{}, first: make(chan struct{}), arrived: make(chan struct{}, 1)}
}

// admit records one reply. It returns the messages that have come back although they were to be deleted.
func (s *store) admit(deliveries []delivery, asked time.Time) (unwanted []*entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range deliveries {
		e := s.entry(d.id)
		if !e.sound {
			e.damagedGroup = d.damagedGroup
		}
		if !e.sound && d.content != nil {
			e.sound, e.content = true, d.content
			s.load.damaged--
			s.load.bytes += e.content.size()
			s.fresh = append(s.fresh, e)
			take(s.arrived)
		}
		if d.receives < e.receives {
			continue // parallel replies arrive in any order
		}
		if e.gone {
			s.load.messages++
		}
		e.handle, e.receives, e.asked, e.lost, e.gone = d.handle, d.receives, asked, false, false
		if e.fate != undecided {
			unwanted = append(unwanted, e)
		}
	}
	return unwanted
}

func (s *store) entry(id string) *entry {
	e := s.byID[id]
	if e == nil {
		if len(s.all) == 0 {
			close(s.first)
		}
		e = &entry{delivery: delivery{id: id}}
		s.byID[id], s.all = e, append(s.all, e)
		s.load.messages++
		s.load.damaged++
	}
	return e
}

// handOver returns up to limit messages that the caller has not taken, and their entries.
func (s *store) handOver(limit int) (messages []Message, entries []*entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; len(s.fresh) > 0 && len(entries) < limit; s.fresh = s.fresh[1:] {
		if e := s.fresh[0]; e.fate == undecided {
			e.handed = true
			messages, entries = append(messages, e.content.message(e.id)), append(entries, e)
		}
	}
	return messages, entries
}

// takeBack puts entries first in line to be handed over again.
func (s *store) takeBack(entries []*entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fresh = slices.Concat(entries, s.fresh)
}

// find returns each named entry once. Its error does not spoil the entries that it found.
func (s *store) find(ids []string) (entries []*entry, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := make(map[*entry]bool, len(ids))
	for _, id := range ids {
		switch e := s.byID[id]; {
		case e == nil || !e.handed:
			err = fmt.Errorf("message %q did not come from this hold", id)
		case !seen[e]:
			seen[e], entries = true, append(entries, e)
		}
	}
	return entries, err
}

// decide gives entries their fate, unless they have one. Their content is then of no more use.
func (s *store) decide(entries []*entry, f fate) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range entries {
		if e.fate == undecided {
			s.load.bytes -= e.content.size()
			e.fate, e.content = f, nil
		}
	}
}

// content returns nil once the entry's fate is decided.
func (s *store) content(e *entry) *content {
	s.mu.Lock()
	defer s.mu.Unlock()
	return e.content
}

func (s *store) isGone(e *entry) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return e.gone
}

// receipts returns the newest handles of those entries that are still held.
func (s *store) receipts(entries []*entry) []receipt {
	s.mu.Lock()
	defer s.mu.Unlock()
	receipts := make([]receipt, 0, len(entries))
	for _, e := range entries {
		if !e.gone {
			receipts = append(receipts, receipt{e, e.handle, e.asked})
		}
	}
	return receipts
}

// markGone ignores a superseded handle, by which SQS reports success but may not delete.
func (s *store) markGone(r receipt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.entry.handle != r.handle || r.entry.gone {
		return
	}
	r.entry.gone, r.entry.handle = true, ""
	s.load.messages--
	s.deletedAt = time.Now()
}

// markLost reports whether the handle was still of use to us.
func (s *store) markLost(r receipt) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.entry.handle != r.handle || r.entry.fate != undecided {
		return false
	}
	r.entry.lost = true
	return true
}

func (s *store) lastDeleted() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.deletedAt
}

func (s *store) held() load {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.load
}

// filter chooses among the entries that are still held.
func (s *store) filter(keep func(*entry) bool) []*entry {
	return s.inArrivalOrder(func(e *entry) bool { return !e.gone && keep(e) })
}

// behindDamaged lists the messages that came after a damaged one of their group.
func (s *store) behindDamaged() []*entry {
	damaged := map[string]bool{}
	return s.inArrivalOrder(func(e *entry) bool {
		if e.damagedGroup != "" {
			damaged[e.damagedGroup] = true
		}
		return e.content != nil && damaged[e.content.group]
	})
}

func (s *store) inArrivalOrder(keep func(*entry) bool) (entries []*entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.all {
		if keep(e) {
			entries = append(entries, e)
		}
	}
	return entries
}

// remaining splits what is held by whether the caller asked for it to leave the queue.
func (s *store) remaining() (wanted, unwanted []*entry) {
	return s.filter(func(e *entry) bool { return e.fate == undecided }),
		s.filter(func(e *entry) bool { return e.fate != undecided })
}

func (s *store) totals() Totals {
	s.mu.Lock()
	defer s.mu.Unlock()
	totals := Totals{Received: len(s.all)}
	for _, e := range s.all {
		switch {
		case e.gone && e.fate == deleted:
			totals.Deleted++
		case e.gone:
			totals.DeadLettered++
		}
	}
	return totals
}
