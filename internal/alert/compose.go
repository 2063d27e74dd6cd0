package alert

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// mostCauses is how many causes of one account and kind are told of apart. Any others share a section, or an incident.
const mostCauses = 10

// A composer puts problems into words as they stand at one moment.
type composer struct {
	now       time.Time
	publicURL string
	// open counts the open problems, in this message or not.
	open ledger.ProblemCounts
}

func subjectOf(problems []ledger.Problem) string {
	if !slices.ContainsFunc(problems, func(p ledger.Problem) bool { return !p.IsReminder() }) {
		return "despatch: last call, " + plain.Count(len(problems), "problem") + " still open"
	}
	return "despatch: " + plain.Count(len(problems), "problem") + " to look at"
}

// problems writes a section for each cause: what happened, which orders, how long is left, and what to do.
func (c composer) problems(all []ledger.Problem) Message {
	m := Message{Subject: subjectOf(all)}
	for _, p := range all {
		m.Severity = max(m.Severity, severityOf(p, c.now))
	}
	for _, ofKind := range ledger.GroupProblems(all) {
		first := len(m.Sections)
		for _, group := range causesOf(ofKind) {
			m.Sections = append(m.Sections, c.section(group))
		}
		if open := c.open.InGroupOf(ofKind[0]); open > len(ofKind) || open >= floodSize {
			m.Sections[first].Facts = append(m.Sections[first].Facts, "Now open: "+plain.Count(open, "problem")+" of this kind.")
		}
	}
	return m
}

// causesOf splits the problems of one account and kind, with the commonest cause first.
func causesOf(problems []ledger.Problem) [][]ledger.Problem {
	groups := ledger.GroupByCause(problems)
	slices.SortStableFunc(groups, func(a, b []ledger.Problem) int { return len(b) - len(a) })
	if len(groups) > mostCauses {
		groups = append(groups[:mostCauses:mostCauses], slices.Concat(groups[mostCauses:]...))
	}
	return groups
}

func (c composer) section(group []ledger.Problem) Section {
	first, last := group[0], group[len(group)-1]
	s := Section{Heading: fmt.Sprintf("%s (%s)", first.Title(), first.Kind), Explained: len(group)}
	oneCause := first.CauseID() == last.CauseID()
	if cause := first.Cause(); oneCause && len(group) > 1 && cause != first.Title() {
		s.Facts = []string{fmt.Sprintf("%d have this reason: %s", len(group), clipDetail(cause, 300))}
		alike := !slices.ContainsFunc(group, func(p ledger.Problem) bool { return p.Detail != first.Detail })
		if alike || first.Kind == ledger.ParcelRefused { // Their lines would differ only by their numbers.
			s.Explained = 1
		}
	}
	open := slices.DeleteFunc(slices.Clone(group), func(p ledger.Problem) bool { return !p.IsOpen() })
	for _, p := range slices.Concat(open, slices.DeleteFunc(slices.Clone(group), ledger.Problem.IsOpen)) {
		s.Entries = append(s.Entries, entryOf(p))
	}
	if closed := len(group) - len(open); closed > 0 {
		s.Facts = append(s.Facts, fmt.Sprintf("Closed since this was found: %d of %d.", closed, len(group)))
	}
	if len(open) == 0 {
		return s
	}
	s.TimeLeft, s.Advice, s.Commands = timeLeft(open, c.now), first.Advice(), ledger.CommandsFor(open)
	switch p := open[0]; {
	case len(open) == 1 && p.OrderNumber != "":
		s.Link = c.link("order", url.Values{"q": {p.OrderNumber}, "account": {cmp.Or(p.Account, order.FirstAccount)}})
	case oneCause:
		s.Link = c.link("problems", url.Values{"cause": {p.CauseID()}})
	default:
		s.Link = c.link("problems", nil)
	}
	return s
}

func entryOf(p ledger.Problem) Entry {
	if p.OrderNumber != "" {
		return Entry{p.ID, plain.Clip(order.ID(p.Account, p.OrderNumber), 100) + ": " + clipDetail(p.Detail, 300)}
	}
	return Entry{p.ID, plain.Clip(p.Detail, 1000) + " [" + p.ID + "]"}
}

// clipDetail keeps the carrier that ends a refusal, however long the reason is.
func clipDetail(detail string, limit int) string {
	reason, carrier := order.SplitRefusal(detail)
	return order.DescribeRefusal(plain.Clip(reason, limit), carrier)
}

func (c composer) link(page string, query url.Values) string {
	if c.publicURL == "" {
		return ""
	}
	return strings.TrimSuffix(c.publicURL+"/"+page+"?"+query.Encode(), "?")
}

// timeLeft speaks of the nearest deadline that can still be met.
func timeLeft(group []ledger.Problem, now time.Time) string {
	next, passed := nextDeadline(group, now), time.Time{}
	for _, p := range group {
		passed = plain.Later(passed, p.Deadline)
	}
	switch {
	case !next.IsZero():
		return timeUntil(next, now)
	case !passed.IsZero():
		return "The deadline passed on " + plain.Deadline(passed.In(now.Location())) + "."
	}
	return ""
}

func timeUntil(deadline, now time.Time) string {
	return fmt.Sprintf("Time left: %s, until %s.", plain.Duration(deadline.Sub(now).Truncate(time.Second)), plain.Deadline(deadline.In(now.Location())))
}

// nextDeadline is zero if none is still to come.
func nextDeadline(group []ledger.Problem, now time.Time) (next time.Time) {
	for _, p := range group {
		if p.Deadline.After(now) && (next.IsZero() || p.Deadline.Before(next)) {
			next = p.Deadline
		}
	}
	return next
}

// cleared says that problems have closed, and who dismissed any.
func (c composer) cleared(closed []ledger.Problem, dismissers map[string]order.Operator) Message {
	m := Message{Subject: "despatch: " + plain.Count(len(closed), "problem") + " cleared"}
	for _, group := range ledger.GroupProblems(closed) {
		s := Section{Heading: "Cleared: " + group[0].Title(), Explained: len(group)}
		for _, p := range group {
			how := "closed at " + p.ClosedAt.In(c.now.Location()).Format("15:04")
			if by, dismissed := dismissers[p.ID]; dismissed {
				how = "dismissed by " + plain.Clip(cmp.Or(by.Name, "an operator"), 100)
				if by.Note != "" {
					how += "; note: " + plain.Clip(by.Note, 200)
				}
			}
			s.Entries = append(s.Entries, Entry{p.ID, plain.Clip(p.ID, 100) + ": " + how})
		}
		if open := c.open.InGroupOf(group[0]); open > 0 {
			s.Facts = []string{"Still open: " + plain.Count(open, "other problem") + " of this kind."}
		}
		m.Sections = append(m.Sections, s)
	}
	return m
}

// bare names problems by their ids alone, so that one which cannot be put into words silences no other.
func bare(problems []ledger.Problem, why error) Message {
	s := Section{Heading: "The details are left out, because of " + plain.Clip(why.Error(), 300), Commands: []string{"despatch status"}}
	for _, p := range problems[:min(len(problems), details[0].named)] {
		s.Facts = append(s.Facts, fmt.Sprintf("- %s (%s)", plain.Clip(p.ID, 100), p.Kind))
	}
	return Message{Subject: subjectOf(problems), Severity: Error, Sections: []Section{s}}
}

// written makes a message of a text that begins with its subject, and has an empty line between paragraphs.
func written(subject, body string, severity Severity) Message {
	paragraphs := strings.Split(strings.TrimPrefix(body, subject), "\n\n")
	m := Message{Subject: subject, Severity: severity, Notes: strings.Split(paragraphs[0], "\n")}
	for _, text := range paragraphs[1:] {
		lines := strings.Split(text, "\n")
		m.Sections = append(m.Sections, Section{Heading: lines[0], Facts: lines[1:]})
	}
	return m
}
