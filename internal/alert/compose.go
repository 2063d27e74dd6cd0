package alert

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// Of each account and kind, an alert explains a few problems and names many more. That keeps it within a chat message.
const explained, named = 5, 100

// compose writes one alert for a batch of problems: what happened, which orders, how long is left, and what to type.
// open counts the open problems, in this batch or not.
func compose(problems []ledger.Problem, open ledger.ProblemCounts, now time.Time) (subject, body string) {
	subject = "despatch: " + plain.Count(len(problems), "problem") + " to look at"
	if !slices.ContainsFunc(problems, func(p ledger.Problem) bool { return !p.IsReminder() }) {
		subject = "despatch: last call, " + plain.Count(len(problems), "problem") + " still open"
	}
	var text strings.Builder
	text.WriteString(subject)
	for _, group := range ledger.GroupProblems(problems) {
		text.WriteString("\n\n" + paragraph(group, open.InGroupOf(group[0]), now))
	}
	return subject, text.String()
}

func composeBare(problems []ledger.Problem, why error) (subject, body string) {
	subject = "despatch: " + plain.Count(len(problems), "problem") + " to look at"
	lines := []string{subject, "The details are left out, because of " + plain.Clip(why.Error(), 300)}
	for _, p := range problems[:min(len(problems), named)] {
		lines = append(lines, fmt.Sprintf("- %s (%s)", p.ID, p.Kind))
	}
	return subject, strings.Join(append(lines, "Try: despatch status"), "\n")
}

func paragraph(group []ledger.Problem, open int, now time.Time) string {
	first := group[0]
	lines := []string{fmt.Sprintf("%s (%s)", first.Title(), first.Kind)}
	if open > len(group) || open >= floodSize {
		lines = append(lines, "Now open: "+plain.Count(open, "problem")+" of this kind.")
	}
	var others []string
	for i, p := range group {
		switch {
		case i < explained && p.OrderNumber != "":
			lines = append(lines, "- "+order.ID(p.Account, p.OrderNumber)+": "+plain.Clip(p.Detail, 300))
		case i < explained:
			lines = append(lines, "- "+plain.Clip(p.Detail, 1000)+" ["+p.ID+"]")
		case i < explained+named:
			others = append(others, p.ID)
		}
	}
	if len(others) > 0 {
		lines = append(lines, "- also "+strings.Join(others, ", "))
	}
	if rest := len(group) - explained - named; rest > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more, listed by: despatch status", rest))
	}
	if left := timeLeft(group, now); left != "" {
		lines = append(lines, left)
	}
	return strings.Join(append(lines, "Try: "+first.Remedy()), "\n")
}

// timeLeft speaks of the nearest deadline that can still be met.
func timeLeft(group []ledger.Problem, now time.Time) string {
	var next, passed time.Time
	for _, p := range group {
		if p.Deadline.After(now) && (next.IsZero() || p.Deadline.Before(next)) {
			next = p.Deadline
		} else if !p.Deadline.After(now) && p.Deadline.After(passed) {
			passed = p.Deadline
		}
	}
	// The last minute that counts, so that midnight is not read as the start of a day.
	deadline := func(t time.Time) string { return t.Add(-time.Second).In(now.Location()).Format("15:04 on Mon 2 Jan") }
	switch {
	case !next.IsZero():
		return fmt.Sprintf("Time left: %s, until %s.", plain.Duration(next.Sub(now).Truncate(time.Second)), deadline(next))
	case !passed.IsZero():
		return "The deadline passed at " + deadline(passed) + "."
	}
	return ""
}
