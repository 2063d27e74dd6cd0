package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// Work is how one kind of scheduled work stands. Its times are zero where there is none.
type Work struct {
	Kind           schedule.Kind `json:"kind"`
	LastSlot       time.Time     `json:"last_slot,omitzero"`
	NextSlot       time.Time     `json:"next_slot,omitzero"`
	LastFinishedAt time.Time     `json:"last_finished_at,omitzero"`
	LastPass       *Pass         `json:"last_pass,omitempty"`
}

// A Slot is scheduled work that is not done.
type Slot struct {
	Kind  schedule.Kind `json:"kind"`
	At    time.Time     `json:"at"`
	Tries int           `json:"tries"`
}

func (s Slot) String() string { return "the " + Noun(s.Kind) + " of " + When(s.At) }

// Noun is what a person calls a kind of work.
func Noun(kind schedule.Kind) string {
	if kind == schedule.Reconcile {
		return "reconciliation"
	}
	return string(kind)
}

// notEnded is the outcome of a pass that is under way or was killed. Only the lock could tell which.
const notEnded ledger.Outcome = "not_ended"

// A Pass is one run or reconciliation.
type Pass struct {
	Kind schedule.Kind `json:"kind"`
	// Date is the day that a reconciliation checked.
	Date      string         `json:"date,omitempty"`
	StartedAt time.Time      `json:"started_at"`
	EndedAt   time.Time      `json:"ended_at,omitzero"`
	Outcome   ledger.Outcome `json:"outcome"`
	Received  int            `json:"received"`
	Confirmed int            `json:"confirmed"`
	Findings  map[string]int `json:"findings,omitempty"`
	Causes    []string       `json:"causes,omitempty"`
	shadow    bool
}

func passOf(p ledger.Pass, zone *time.Location) Pass {
	if p.Outcome == "" {
		p.Outcome = notEnded
	}
	return Pass{schedule.Kind(p.Kind), p.Day, local(p.StartedAt, zone), local(p.EndedAt, zone), p.Outcome,
		p.Summary.Received, p.Summary.Confirmed, p.Summary.Findings, p.Summary.Causes, p.Summary.Shadow}
}

// Ending is the outcome in words.
func (p Pass) Ending() string {
	switch p.Outcome {
	case notEnded:
		return "under way or killed"
	case ledger.NeedsPerson:
		return "met a problem"
	}
	return string(p.Outcome)
}

// Summary says what the pass did, which is known only once it has ended.
func (p Pass) Summary() string {
	if p.Outcome == notEnded {
		return ""
	}
	var parts, findings []string
	for _, finding := range slices.Sorted(maps.Keys(p.Findings)) {
		findings = append(findings, fmt.Sprint(p.Findings[finding], " ", strings.ReplaceAll(finding, "_", " ")))
	}
	if p.Received+p.Confirmed > 0 || len(findings) == 0 {
		parts = append(parts, fmt.Sprintf("%s, %s %s", plain.Count(p.Received, "message"), plain.Count(p.Confirmed, "parcel"), ConfirmedWords(p.shadow)))
	}
	if len(findings) > 0 {
		parts = append(parts, "orders: "+strings.Join(findings, ", "))
	}
	return strings.Join(parts, "; ")
}

// ConfirmedWords follows the count of a pass's confirmed parcels. A shadow sends nothing, so its count is of the old job's work.
func ConfirmedWords(shadow bool) string {
	if shadow {
		return "confirmed by the old job"
	}
	return "confirmed"
}

// RecentPasses lists the last n passes, newest first.
func RecentPasses(l *ledger.Ledger, zone *time.Location, n int) ([]Pass, error) {
	recent, err := l.RecentPasses(n)
	passes := make([]Pass, len(recent))
	for i, p := range recent {
		passes[i] = passOf(p, zone)
	}
	return passes, err
}

// OverdueSlots lists, in order, the slots that did not start on time and have not been made up.
func OverdueSlots(l *ledger.Ledger, calendar *schedule.Calendar, now time.Time) ([]Slot, error) {
	agenda, err := calendar.Agenda(l, now)
	if err != nil {
		return nil, err
	}
	return overdue(agenda), nil
}

func overdue(agenda schedule.Agenda) []Slot {
	slots := []Slot{}
	for _, s := range agenda.Missed() {
		slots = append(slots, Slot{Kind: s.Kind, At: s.At})
	}
	return slots
}

// readCauses takes the latest causes of each piece of work. A new try that has met none yet leaves those of the last try standing.
func (s *Status) readCauses(l *ledger.Ledger) error {
	unfinished, err := l.UnfinishedPasses()
	causes := map[string][]string{}
	for _, p := range unfinished {
		work := Noun(schedule.Kind(p.Kind))
		if p.Day != "" {
			work += " of " + p.Day
		}
		if len(p.Summary.Causes) > 0 {
			causes[work] = p.Summary.Causes
		} else if causes[work] == nil {
			causes[work] = []string{passOf(p, time.UTC).Ending()}
		}
	}
	for _, work := range slices.Sorted(maps.Keys(causes)) {
		for _, cause := range causes[work] {
			s.Causes = append(s.Causes, work+": "+plain.Text(cause))
		}
	}
	return err
}

func (s *Status) readSchedule(l *ledger.Ledger, calendar *schedule.Calendar, now time.Time) error {
	zone := calendar.Zone()
	agenda, err := calendar.Agenda(l, now)
	if err != nil {
		return err
	}
	s.Overdue = overdue(agenda)
	for _, due := range agenda.Unfinished() {
		if due.Tries > 0 {
			s.Retrying = append(s.Retrying, Slot{due.Kind, local(due.At, zone), due.Tries})
		}
	}
	for _, kind := range []schedule.Kind{schedule.Run, schedule.Reconcile} {
		last, err := l.LastPass(string(kind))
		if err != nil {
			return err
		}
		done, err := l.LastDonePass(string(kind))
		if err != nil {
			return err
		}
		w := Work{Kind: kind, LastSlot: calendar.Last(kind, now), NextSlot: calendar.Next(kind, now), LastFinishedAt: local(done.EndedAt, zone)}
		if last.ID != "" {
			w.LastPass = new(passOf(last, zone))
		}
		s.Schedule = append(s.Schedule, w)
	}
	return nil
}
