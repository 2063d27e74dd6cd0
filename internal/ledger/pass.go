package ledger

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
)

// Outcome is how a run or a reconciliation ended.
type Outcome string

// The outcomes. A pass that is under way, or was killed, has none.
const (
	Finished    Outcome = "finished"
	NeedsPerson Outcome = "needs_person" // finished, and met something that needs a person
	Unfinished  Outcome = "unfinished"
)

// Done reports whether the pass needs no repeating.
func (o Outcome) Done() bool { return o == Finished || o == NeedsPerson }

// A Pass is one run or one reconciliation.
type Pass struct {
	ID string
	// Kind is "run" or "reconcile".
	Kind string
	// Day is the date that a reconciliation checked, as 2006-01-02.
	Day                string
	StartedAt, EndedAt time.Time
	Outcome            Outcome
	Summary            Summary
}

// Done reports whether the pass needs no repeating: it finished, or all that it left is waiting for the marketplace to release an order.
func (p Pass) Done() bool { return p.Outcome.Done() || p.Summary.OnlyPending }

// A Summary is what a pass did.
type Summary struct {
	Received     int `json:"received"`
	Deleted      int `json:"deleted"`
	DeadLettered int `json:"dead_lettered"`
	Released     int `json:"released"`
	Confirmed    int `json:"confirmed"`
	Forwarded    int `json:"forwarded,omitempty"`
	// Shadow marks a shadow's pass, whose Confirmed counts the old job's confirmations.
	Shadow bool `json:"shadow,omitempty"`
	// Findings counts a reconciliation's orders by finding.
	Findings map[string]int `json:"findings,omitempty"`
	// SearchedAt is when a reconciliation began a search of the unshipped orders that the next need not repeat.
	// It is the amazon account's, and OtherSearches has the others'. See [Summary.Searched].
	SearchedAt    time.Time            `json:"searched_at,omitzero"`
	OtherSearches map[string]time.Time `json:"other_searches,omitempty"`
	// OnlyPending marks a run that is unfinished only because of orders that are pending and not yet due.
	OnlyPending bool `json:"only_pending,omitempty"`
	// Causes says why it is unfinished. While the pass is under way, it says what is failing now.
	Causes []string `json:"causes,omitempty"`
	// Failing has the services whose calls are failing, or were at its end: by account, and under no name for the queue.
	Failing map[string]Failing `json:"failing,omitempty"`
	// Drained is set when everything on the queue reached the ledger, so that a retry need not receive.
	Drained bool `json:"drained"`
	// ReceivedNothing marks a retry that left the queue alone.
	ReceivedNothing bool `json:"received_nothing,omitempty"`
}

// A Failing says how the calls to a service fail, and since when. It is zero once the service has answered again.
type Failing struct {
	Since  time.Time `json:"since,omitzero"`
	Causes []string  `json:"causes,omitempty"`
}

// SetFailing records how a service is failing, or with no causes that it answers again. It replaces Causes with those of all that fail.
func (s *Summary) SetFailing(now time.Time, account string, causes []string) {
	if s.Failing == nil {
		s.Failing = map[string]Failing{}
	}
	if len(causes) == 0 {
		s.Failing[account] = Failing{}
	} else {
		s.Failing[account] = Failing{cmp.Or(s.Failing[account].Since, now), causes}
	}
	s.Causes = nil
	for _, name := range slices.Sorted(maps.Keys(s.Failing)) {
		s.Causes = append(s.Causes, s.Failing[name].Causes...)
	}
}

// Searched is the time of an account's search, or zero.
func (s *Summary) Searched(account string) time.Time {
	if account == order.FirstAccount {
		return s.SearchedAt
	}
	return s.OtherSearches[account]
}

// SetSearched records it.
func (s *Summary) SetSearched(account string, at time.Time) {
	switch {
	case account == order.FirstAccount:
		s.SearchedAt = at
	case at.IsZero():
	case s.OtherSearches == nil:
		s.OtherSearches = map[string]time.Time{account: at}
	default:
		s.OtherSearches[account] = at
	}
}

var passes = table[Pass]{
	name: "pass", keys: 1,
	columns: []string{"id", "kind", "day", "started_at", "ended_at", "outcome", "summary"},
	fields: func(p *Pass) []any {
		return []any{&p.ID, &p.Kind, &p.Day, millis{&p.StartedAt}, millis{&p.EndedAt}, (*string)(&p.Outcome), asJSON(&p.Summary)}
	},
}

// SavePass records a pass as it now stands, and gives a new one its ID.
func (l *Ledger) SavePass(p *Pass) error {
	if p.ID == "" {
		p.ID = newID(p.StartedAt)
	}
	return l.writeLocked(func(c conn) error { return passes.save(c, p) })
}

// PassesSince lists the passes that started at or after a time, oldest first.
func (l *Ledger) PassesSince(since time.Time) ([]Pass, error) {
	return passes.list(l, `WHERE started_at >= $1 ORDER BY started_at, ended_at, id`, ms(since))
}

// FirstPassAt is when the ledger's first pass started, or zero if it has had none.
func (l *Ledger) FirstPassAt() (first time.Time, err error) {
	err = l.read(func(c conn) error {
		return c.scan(`SELECT COALESCE(MIN(started_at), 0) FROM pass`, nil, millis{&first})
	})
	return first, err
}

// RecentPasses lists the last n passes, newest first.
func (l *Ledger) RecentPasses(n int) ([]Pass, error) {
	return passes.list(l, `ORDER BY started_at DESC, ended_at DESC, id DESC LIMIT $1`, n)
}

// LastPass returns the latest pass of a kind, however it ended. Its ID is empty if there is none.
func (l *Ledger) LastPass(kind string) (Pass, error) { return l.lastPass(`kind = $1`, kind) }

// LastDonePass is [Ledger.LastPass] among the passes that need no repeating.
func (l *Ledger) LastDonePass(kind string) (Pass, error) {
	return l.lastPass(`kind = $1 AND `+passDone, kind)
}

// passDone is [Pass.Done] in SQL. A cause cannot match the pattern, because JSON escapes the quotes in a string.
const passDone = `(outcome IN ('finished', 'needs_person') OR summary LIKE '%"only_pending":true%')`

// UnfinishedPasses lists, oldest first, the passes that are not done and that no later one has made up for.
// Any done run makes up for a run. A reconciliation needs a done one of its own day or a later day.
func (l *Ledger) UnfinishedPasses() ([]Pass, error) {
	return passes.list(l, `WHERE NOT `+passDone+` AND NOT EXISTS (
		SELECT 1 FROM pass AS later WHERE later.kind = pass.kind AND later.day >= pass.day AND `+passDone+`
		AND later.started_at >= pass.started_at AND (later.started_at, later.ended_at, later.id) > (pass.started_at, pass.ended_at, pass.id)
	) ORDER BY started_at, ended_at, id`)
}

func (l *Ledger) lastPass(where string, args ...any) (Pass, error) {
	found, err := passes.list(l, `WHERE `+where+` ORDER BY started_at DESC, ended_at DESC, id DESC LIMIT 1`, args...)
	if err != nil || len(found) == 0 {
		return Pass{}, err
	}
	return found[0], nil
}
