package schedule

import (
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// Grace is how late a slot may start before it counts as missed.
	Grace = 5 * time.Minute
	// makeUpDays is as far back as a reconciliation is made up. Amazon cancels an order a week after its deadline.
	makeUpDays = 7
	// lateTries bounds the repeats of a reconciliation once its cut-off has passed, when they can save nothing.
	lateTries = 3
	// nearCutOff is how soon before a cut-off a first start must be to owe a reconciliation at once.
	nearCutOff = time.Hour

	firstBackOff = 15 * time.Second
	// A run's retry may receive, which spends each message's dead-letter allowance.
	longestRunBackOff = 30 * time.Minute
	// A reconciliation's retry spends search calls, which come back at one in three minutes.
	longestBackOff, longestLastBackOff = 10 * time.Minute, 3 * time.Minute
)

// A Slot is scheduled work that no pass has finished.
type Slot struct {
	Kind Kind
	At   time.Time
	// Tries counts the passes that have been started for it, and NotBefore is when the next may be.
	Tries     int
	NotBefore time.Time
	// Drained is set if an earlier try got the whole queue into the ledger, and Released is how many messages it put back.
	Drained  bool
	Released int
	// ForDeadline is set on a run that starts out of turn, because a parcel is urgent.
	ForDeadline bool
}

// An Agenda is the calendar held against the ledger's passes at one moment.
type Agenda struct {
	calendar   *Calendar
	now, first time.Time
	passes     []ledger.Pass
	serving    bool
}

// Agenda reads the ledger. Nothing is remembered elsewhere, so a restart, a sleep and a second machine all see the same.
func (c *Calendar) Agenda(l *ledger.Ledger, now time.Time) (Agenda, error) {
	a := Agenda{calendar: c, now: now}
	var err error
	if a.first, err = l.FirstPassAt(); err != nil {
		return a, err
	}
	since := a.owedSince()
	if last := c.Last(Run, now); !last.IsZero() && last.Before(since) {
		since = last
	}
	a.passes, err = l.PassesSince(since.Add(-24 * time.Hour))
	return a, err
}

// owedSince is the time before which no slot is owed.
func (a Agenda) owedSince() time.Time {
	if start := a.calendar.Day(a.now.AddDate(0, 0, -makeUpDays)); start.After(a.first) {
		return start
	}
	return a.first
}

// ForServe adds the reconciliation that a first start just before a cut-off would otherwise go without.
// No other command sees that slot, or it would give up the lock for work that nothing may be there to do.
func (a Agenda) ForServe() Agenda {
	a.serving = true
	return a
}

// Unfinished lists the slots that no pass has done, most urgent first. Several missed runs are made up by one, and so are one day's reconciliations.
func (a Agenda) Unfinished() []Slot {
	if a.first.IsZero() {
		a.first = a.now
	}
	var due []Slot
	// A first start that has had to wait for a reconciliation's slot owes that slot.
	since := a.owedSince().Add(-10 * time.Second)
	if last := a.lastChanceAtFirstStart(); a.serving && !last.IsZero() && a.owedSince().Equal(a.first) {
		since = plain.Earlier(since, last.Add(-time.Nanosecond))
	}
	for at := a.calendar.Last(Reconcile, a.now); at.After(since); at = a.calendar.Last(Reconcile, a.calendar.NightStart(a.calendar.DayToReconcile(at)).Add(-time.Nanosecond)) {
		if s, open := a.slot(Reconcile, at); open {
			due = append(due, s)
		}
	}
	at := a.calendar.Last(Run, a.now)
	if at.Before(a.first) {
		at = a.first // the run of a first start
	}
	if s, open := a.slot(Run, at); open && (at.After(a.first) || at.Equal(a.owedSince())) {
		due = append(due, s)
	}
	return due
}

// lastChanceAtFirstStart is the slot just before the first start, if a cut-off was near then and no other reconciliation came before it. Otherwise it is zero.
func (a Agenda) lastChanceAtFirstStart() time.Time {
	c := a.calendar
	last, next, cutOff := c.Last(Reconcile, a.first), c.Next(Reconcile, a.first), c.NextCutOff(a.first)
	if cutOff.Sub(a.first) > nearCutOff || next.Before(cutOff) || !c.DayToReconcile(last).Equal(c.DayToReconcile(a.first)) {
		return time.Time{}
	}
	return last
}

// RunForDeadline is a run to start now, out of turn, with what the last pass that read the queue left on it.
func (a Agenda) RunForDeadline() Slot {
	s := Slot{Kind: Run, At: a.now, ForDeadline: true}
	for _, p := range a.passes {
		if !p.Summary.ReceivedNothing {
			s.Drained, s.Released = p.Summary.Drained, p.Summary.Released
		}
	}
	return s
}

func (a Agenda) slot(kind Kind, at time.Time) (s Slot, open bool) {
	s = Slot{Kind: kind, At: at}
	cutOff, late := a.calendar.CutOff(a.calendar.DayToReconcile(at)), 0
	for _, p := range a.passes {
		if !a.serves(p, kind, at) || p.StartedAt.Before(at) {
			continue
		}
		if p.Done() {
			return s, false
		}
		if !p.StartedAt.Before(cutOff) {
			late++
		}
		s.Tries++
		if s.Drained = p.Summary.Drained; !p.Summary.ReceivedNothing {
			s.Released = p.Summary.Released
		}
		if s.NotBefore = p.EndedAt.Add(a.backOff(s)); p.EndedAt.IsZero() { // killed, so it is taken up at once, unless it keeps happening
			s.NotBefore = p.StartedAt.Add(a.backOff(s) - firstBackOff)
		}
	}
	return s, kind == Run || late < lateTries
}

func (a Agenda) serves(p ledger.Pass, kind Kind, at time.Time) bool {
	return p.Kind == string(kind) && (kind == Run || p.Day == a.calendar.DayToReconcile(at).Format(time.DateOnly))
}

func (a Agenda) backOff(s Slot) time.Duration {
	longest := longestRunBackOff
	if cutOff := a.calendar.NextCutOffOf(a.calendar.DayToReconcile(s.At), a.now); s.Kind == Reconcile && a.now.Before(cutOff) {
		longest = longestLastBackOff
		if next := a.calendar.Next(Reconcile, s.At); !next.IsZero() && next.Before(cutOff) {
			longest = longestBackOff
		}
	}
	return plain.Backoff(s.Tries, firstBackOff, longest)
}

// Missed lists, in order, the slots at which nothing was at work, and which nothing has made up since.
func (a Agenda) Missed() []Slot {
	if a.first.IsZero() {
		return nil
	}
	var missed []Slot
	for _, kind := range []Kind{Run, Reconcile} {
		since := a.owedSince()
		for _, p := range a.passes {
			if p.Kind == string(kind) && p.StartedAt.After(since) {
				since = p.StartedAt
			}
		}
		for _, at := range a.calendar.Slots(kind, since, a.now.Add(-Grace)) {
			if !slices.ContainsFunc(a.passes, func(p ledger.Pass) bool { return a.excuses(p, kind, at) }) {
				missed = append(missed, Slot{Kind: kind, At: at})
			}
		}
	}
	slices.SortFunc(missed, func(s, t Slot) int { return s.At.Compare(t.At) })
	return missed
}

// excuses reports whether a pass kept a slot waiting for a good reason. Any pass does a run's work, and may take an hour over it.
func (a Agenda) excuses(p ledger.Pass, kind Kind, at time.Time) bool {
	end := p.EndedAt
	if end.IsZero() {
		if end = p.StartedAt.Add(Grace); kind == Run {
			end = p.StartedAt.Add(time.Hour)
		}
	}
	return (kind == Run || a.serves(p, kind, at)) && !p.StartedAt.After(at.Add(Grace)) && !end.Before(at)
}
