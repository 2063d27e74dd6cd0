// Package report answers from the ledger alone: how tonight stands, what became of an order, and the late rate.
// The command line, the page and the metrics all show what it returns. Its JSON is part of the command line's contract.
// It takes no lock. Only [WatchLateRate] changes the record; reading the late rate also saves its tallies.
package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// State is tonight in a word.
type State string

// The states, the most pressing first.
const (
	NeedsPerson State = "needs_person"
	Unfinished  State = "unfinished"
	NotStarted  State = "not_started"
	UpToDate    State = "up_to_date"
)

const recentActions = 10

// Status is tonight at a glance.
type Status struct {
	At              time.Time `json:"at"`
	State           State     `json:"state"`
	CutOff          time.Time `json:"cut_off"`
	SecondsToCutOff int       `json:"seconds_to_cut_off"`
	Parcels         Parcels   `json:"parcels"`
	Schedule        []Work    `json:"schedule"`
	// Causes says why passes failed that have not been made up for, and what is failing in a pass under way.
	Causes []string `json:"causes"`
	// Failures has the queue and the marketplaces whose calls are failing now.
	Failures []Failure `json:"failures"`
	// Shadow is set if despatch only watches, while another program confirms.
	Shadow bool `json:"shadow,omitempty"`
	// Overdue slots were not started on time. Retrying slots were, and are not finished.
	Overdue           []Slot                     `json:"overdue_slots"`
	Retrying          []Slot                     `json:"unfinished_slots"`
	OpenFeeds         []Feed                     `json:"open_feeds"`
	ProblemCounts     map[ledger.ProblemKind]int `json:"problem_counts"`
	Problems          []Problem                  `json:"problems"`
	UndeliveredAlerts []Alert                    `json:"undelivered_alerts"`
	RecentActions     []Action                   `json:"recent_actions"`
	// Accounts divides the totals above, apart from the problems of no account.
	Accounts []Account `json:"accounts"`
	// Open counts the open problems by account and kind.
	Open ledger.ProblemCounts `json:"-"`
}

// Parcels counts the parcels that are not settled.
type Parcels struct {
	Owed    int `json:"owed"`
	Sent    int `json:"sent"`
	Refused int `json:"refused"`
}

// A Feed is one whose outcome is not recorded yet. It has no ID until the marketplace is known to have it.
type Feed struct {
	ID      string            `json:"feed_id,omitempty"`
	Since   time.Time         `json:"since"`
	Parcels int               `json:"parcels"`
	Status  market.FeedStatus `json:"status,omitempty"`
	Doubt   string            `json:"doubt,omitempty"`
	Account string            `json:"account"`
}

// Summary says what is known of the feed.
func (f Feed) Summary() string {
	text := "A feed with no id yet"
	if f.ID != "" {
		text = "Feed " + f.ID
	}
	if f.Account != order.FirstAccount {
		text += " at " + f.Account
	}
	text += fmt.Sprintf(", of %s, open since %s", plain.Count(f.Parcels, "parcel"), When(f.Since))
	for _, more := range []string{string(f.Status), f.Doubt} {
		if more != "" {
			text += "; " + more
		}
	}
	return text
}

// An Alert has not got through.
type Alert struct {
	Channel   string    `json:"channel"`
	Subject   string    `json:"subject"`
	CreatedAt time.Time `json:"created_at"`
	Tries     int       `json:"tries"`
	// Failure says why the last try failed.
	Failure string `json:"failure,omitempty"`
}

// ReadStatus counts every open problem, and lists up to problemsPerKind of each kind at each account.
// It reads only what is open or recent, so the size of the ledger does not matter. Beside an error, it still has the accounts and their cut-offs.
func ReadStatus(l *ledger.Ledger, cfg *config.Config, now time.Time, problemsPerKind int) (Status, error) {
	calendar := cfg.Calendar
	s := Status{At: local(now, calendar.Zone()), CutOff: calendar.NextCutOff(now), Accounts: configuredAccounts(cfg, now), ProblemCounts: map[ledger.ProblemKind]int{},
		Shadow: cfg.Shadow, Failures: []Failure{}, Causes: []string{}, Retrying: []Slot{}, OpenFeeds: []Feed{}, Problems: []Problem{}, UndeliveredAlerts: []Alert{}}
	s.SecondsToCutOff = int(s.CutOff.Sub(s.At) / time.Second)
	err := s.readSchedule(l, calendar, now)
	if err == nil {
		err = s.readCauses(l)
	}
	if err == nil {
		err = s.readUnsettled(l)
	}
	if err == nil {
		err = s.readProblemsAndAlerts(l, cfg, problemsPerKind)
	}
	if err == nil {
		err = s.readFailures(l, cfg)
	}
	if err == nil {
		s.RecentActions, err = RecentActions(l, calendar.Zone(), recentActions)
	}
	s.State = s.state()
	return s, err
}

func (s *Status) readUnsettled(l *ledger.Ledger) error {
	counts, err := l.CountUnsettledByAccount()
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		own := Parcels{counts[name][order.Owed], counts[name][order.Sent], counts[name][order.Refused]}
		s.account(name).Parcels = own
		s.Parcels = Parcels{s.Parcels.Owed + own.Owed, s.Parcels.Sent + own.Sent, s.Parcels.Refused + own.Refused}
	}
	attempts, err := l.OpenAttempts()
	for _, a := range attempts {
		if !a.Direct {
			s.OpenFeeds = append(s.OpenFeeds, Feed{a.FeedID, local(a.IntentAt, s.At.Location()), a.Size, a.Status, a.Doubt, a.Account})
			s.account(a.Account).OpenFeeds++
		}
	}
	return err
}

func (s *Status) readProblemsAndAlerts(l *ledger.Ledger, cfg *config.Config, problemsPerKind int) (err error) {
	if s.Open, err = l.CountOpenProblems(); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(s.Open)) {
		if name != "" {
			s.account(name).ProblemCounts = s.Open[name]
		}
		for kind, n := range s.Open[name] {
			s.ProblemCounts[kind] += n
		}
	}
	for _, kind := range ledger.ProblemKinds {
		if s.ProblemCounts[kind] == 0 || problemsPerKind == 0 {
			continue
		}
		problems, err := l.OpenProblemsOf(kind, problemsPerKind)
		if err != nil {
			return err
		}
		for _, p := range problems {
			s.Problems = append(s.Problems, ProblemOf(p, cfg))
		}
	}
	alerts, err := l.UndeliveredAlerts()
	for _, a := range alerts {
		s.UndeliveredAlerts = append(s.UndeliveredAlerts, Alert{a.Channel, a.Subject, local(a.CreatedAt, s.At.Location()), a.Tries, a.Failure})
	}
	return err
}

func (s Status) state() State {
	started := false
	for _, w := range s.Schedule {
		started = started || w.LastPass != nil
	}
	toSend := s.Parcels.Owed
	if s.Shadow { // They wait for the other program, as they should.
		toSend = 0
	}
	switch {
	case len(s.ProblemCounts)+len(s.Overdue)+len(s.UndeliveredAlerts)+s.Parcels.Refused > 0:
		return NeedsPerson
	case toSend+s.Parcels.Sent+len(s.OpenFeeds)+len(s.Retrying)+len(s.Causes)+len(s.Failures) > 0:
		return Unfinished
	case !started:
		return NotStarted
	}
	return UpToDate
}

// Title is the state in words.
func (s State) Title() string {
	return map[State]string{NeedsPerson: "Needs a person", Unfinished: "Work in hand", NotStarted: "Not started", UpToDate: "Up to date"}[s]
}

// Headline is the state in words, unless all that is wrong is a failing service, which "Work in hand" would hide.
func (s Status) Headline() string {
	if s.State == Unfinished && len(s.Failures) > 0 {
		return s.Failures[0].Title()
	}
	return s.State.Title()
}

// Reason says why tonight is in its state. It claims nothing about the queue, which was not read.
func (s Status) Reason() string {
	var parts []string
	add := func(n int, noun string) {
		if n > 0 {
			parts = append(parts, plain.Count(n, noun))
		}
	}
	add(sum(s.ProblemCounts), "open problem")
	add(len(s.Overdue), "missed run")
	add(len(s.UndeliveredAlerts), "undelivered alert")
	add(s.Parcels.Owed+s.Parcels.Sent+s.Parcels.Refused, "unconfirmed parcel")
	add(len(s.OpenFeeds), "open feed")
	add(len(s.Retrying), "unfinished run")
	switch {
	case len(parts) > 0:
		return strings.Join(parts, ", ") + "."
	case len(s.Failures) > 0:
		return "Nothing is lost, and despatch serve keeps trying."
	case len(s.Causes) > 0:
		return "A run or a reconciliation has not finished."
	case s.State == NotStarted:
		return "There has been no run or reconciliation yet."
	}
	return "Every parcel collected so far is dealt with. Newer ones may be waiting on the queue."
}

// TimeLeft is the time to the cut-off.
func (s Status) TimeLeft() string { return plain.Duration(s.CutOff.Sub(s.At)) }

// CutOffText is the last minute before the cut-off.
func (s Status) CutOffText() string { return plain.Deadline(s.CutOff) }
