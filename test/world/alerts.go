package world

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
)

// An Alert is what a person was told.
type Alert struct {
	At   time.Time
	Text string
}

var clearedSubject = regexp.MustCompile(`^despatch[^:]*: (\S+ problems? )?cleared`)

// hear keeps word of what has cleared apart, since it names orders and warns of none. The caller holds the mutex.
func (w *World) hear(a Alert) {
	if clearedSubject.MatchString(a.Text) {
		w.cleared = append(w.cleared, a)
	} else {
		w.alerts = append(w.alerts, a)
	}
}

// Cleared returns the messages so far that said that problems have closed.
func (w *World) Cleared() []Alert {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.cleared)
}

func (a Alert) hasKind(kinds ...string) bool {
	return slices.ContainsFunc(kinds, func(kind string) bool { return strings.Contains(a.Text, "("+kind+")") })
}

// paragraphs has one for each cause.
func (a Alert) paragraphs() (all []Alert) {
	for text := range strings.SplitSeq(a.Text, "\n\n") {
		all = append(all, Alert{a.At, text})
	}
	return all
}

var (
	// explainedID ends the line about a problem, and furtherIDs lists those that have no line.
	explainedID, furtherIDs = regexp.MustCompile(`(?m)\[([\w:-]+)\]$`), regexp.MustCompile(`(?m)^- also (.*)$`)
	// accountsProblem matches the ids of the problems that belong to one account, without their prefix.
	accountsProblem = regexp.MustCompile(`^(outage|credentials|sync|forward|incomplete-[\d-]+)$`)
)

// owners lists the accounts whose problems a paragraph tells of. The problem of something that they share has no name.
func (a Alert) owners() (names []string) {
	var ids []string
	for _, match := range explainedID.FindAllStringSubmatch(a.Text, -1) {
		ids = append(ids, match[1])
	}
	if match := furtherIDs.FindStringSubmatch(a.Text); match != nil {
		ids = append(ids, strings.Split(match[1], ", ")...)
	}
	for _, id := range ids {
		owner, name := order.SplitID(id)
		if !accountsProblem.MatchString(name) {
			owner = ""
		}
		names = append(names, owner)
	}
	return names
}

// tells reports whether an alert has a problem of one of the kinds that belongs to one of the owners.
// A seller with one account cannot mistake whose an alert is.
func (w *World) tells(a Alert, owners []string, kinds ...string) bool {
	return slices.ContainsFunc(a.paragraphs(), func(p Alert) bool {
		return p.hasKind(kinds...) && (len(w.accounts) == 1 || slices.ContainsFunc(p.owners(), func(name string) bool { return slices.Contains(owners, name) }))
	})
}

// outageAlertStands reports whether an alert told of an account's outage or failing sync, and nothing has said by a time that this has cleared.
// A pass that finishes does not end such an alert, since it may not have needed the calls that fail.
func (w *World) outageAlertStands(a Alert, account string, at time.Time) bool {
	return account != "" && slices.ContainsFunc([]string{ledger.SyncID(account), order.ID(account, "outage")}, func(id string) bool {
		return strings.Contains(a.Text, "["+id+"]") && !slices.ContainsFunc(w.cleared, func(end Alert) bool {
			return end.At.After(a.At) && !end.At.After(at) && strings.Contains(end.Text, "- "+id+":")
		})
	})
}
