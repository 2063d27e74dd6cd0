package awssim

import (
	"container/heap"
	"sort"
	"time"
)

type state int

const (
	absent state = iota
	delayed
	visible
	hidden
)

type message struct {
	id, body, md5 string
	attributes    map[string]attribute
	group, dedup  string
	source        *Queue // whose redrive policy moved it here
	sequence      int
	sentAt        time.Time

	state   state
	version int // counts changes of state and deadline

	receives                    int
	firstReceivedAt, receivedAt time.Time
}

func (m *message) public() Message {
	out := Message{ID: m.id, Body: m.body, Group: m.group, SentAt: m.sentAt, Receives: m.receives}
	if len(m.attributes) > 0 {
		out.Attributes = map[string]string{}
	}
	for name, a := range m.attributes {
		out.Attributes[name] = a.StringValue + string(a.BinaryValue)
	}
	return out
}

// A ticket is a message's place in a list. Any change to the message voids it,
// so nothing ever has to be removed from the middle of one.
type ticket struct {
	*message
	issued int
}

func (m *message) ticket() ticket { return ticket{m, m.version} }
func (t ticket) valid() bool      { return t.issued == t.version }

// next takes the first valid ticket's message from a list, or returns nil.
func next(list *[]ticket) *message {
	for len(*list) > 0 {
		t := (*list)[0]
		*list = (*list)[1:]
		if t.valid() {
			return t.message
		}
	}
	return nil
}

type event struct {
	at time.Time
	ticket
}

// A timeline is a heap with the earliest event first.
type timeline []event

func (t timeline) Len() int      { return len(t) }
func (t timeline) Swap(i, j int) { t[i], t[j] = t[j], t[i] }
func (t *timeline) Push(e any)   { *t = append(*t, e.(event)) }

func (t timeline) Less(i, j int) bool {
	return t[i].at.Before(t[j].at) || t[i].at.Equal(t[j].at) && t[i].sequence < t[j].sequence
}

func (t *timeline) Pop() any {
	last := len(*t) - 1
	e := (*t)[last]
	(*t)[last], *t = event{}, (*t)[:last]
	return e
}

// add puts a message on the queue, to show at the given time.
func (q *Queue) add(m *message, showAt time.Time) {
	q.sequence++
	m.sequence, q.messages[m.id] = q.sequence, m
	heap.Push(&q.ages, event{m.sentAt, m.ticket()})
	if q.fifo {
		q.join(m)
	}
	q.showAt(m, delayed, showAt)
}

// showAt keeps m in a state until a time, which may be now.
func (q *Queue) showAt(m *message, meanwhile state, at time.Time) {
	now := time.Now()
	if !at.After(now) {
		q.move(m, visible, now)
		return
	}
	q.move(m, meanwhile, now)
	heap.Push(&q.timers, event{at, m.ticket()})
}

// move is the one place where a message changes state.
func (q *Queue) move(m *message, to state, at time.Time) {
	from := m.state
	m.state, m.version = to, m.version+1
	q.counts.add(from, -1)
	q.counts.add(to, 1)
	q.remember(at)
	if to == absent {
		delete(q.messages, m.id)
	}
	if q.fifo {
		q.regroup(m, from)
	} else if to == visible {
		shard := &q.shards[q.server.random.IntN(shardCount)]
		*shard = append(*shard, m.ticket())
	}
	if q.changed != nil {
		close(q.changed)
		q.changed = nil
	}
}

func (c *Counts) add(s state, n int) {
	switch s {
	case visible:
		c.Visible += n
	case hidden:
		c.Hidden += n
	case delayed:
		c.Delayed += n
	}
}

// catchUp does what time has made due since the queue was last looked at.
func (q *Queue) catchUp() {
	now := time.Now()
	for len(q.timers) > 0 && (!q.timers[0].valid() || !q.timers[0].at.After(now)) {
		if e := heap.Pop(&q.timers).(event); e.valid() {
			q.move(e.message, visible, e.at)
		}
	}
	for len(q.ages) > 0 && (q.ages[0].state == absent || now.Sub(q.ages[0].at) >= q.retention) {
		if e := heap.Pop(&q.ages).(event); e.state != absent {
			q.move(e.message, absent, e.at.Add(q.retention))
		}
	}
}

type snapshot struct {
	at     time.Time
	counts Counts
}

// remember records the counts for the lagging counters, ten times a second at most.
func (q *Queue) remember(at time.Time) {
	if n := len(q.history); n > 0 && at.Sub(q.history[n-1].at) < 100*time.Millisecond {
		q.history[n-1].counts = q.counts
		return
	}
	q.history = append(q.history, snapshot{at, q.counts})
	for len(q.history) > 1 && at.Sub(q.history[1].at) > max(q.server.quirks.CounterLag, 10*time.Minute) {
		q.history = q.history[1:]
	}
}

// counters are the counts that clients see.
func (q *Queue) counters() Counts {
	then := time.Now().Add(-q.server.quirks.CounterLag)
	later := sort.Search(len(q.history), func(i int) bool { return q.history[i].at.After(then) })
	if later == 0 {
		return Counts{}
	}
	return q.history[later-1].counts
}
