package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// digestBytes keeps a digest within the 4,000 characters at which Slack splits a message.
	digestBytes = 3800
	// An account's orders that can still be on time come under at most digestDeadlines headings.
	digestDeadlines = 3
	digestLine      = 140
	// moreBytes is kept free under each heading for the count of the orders that are not named.
	moreBytes = 30
)

// A dueGroup is some of an account's orders under one heading. The first so many are named.
type dueGroup struct {
	account, heading string
	orders           []Listed
	named            int
}

// Digest writes one message. Its subject is ASCII. A warning, unless empty, comes before the orders.
func (d Due) Digest(warning string) (subject, body string) {
	subject = "despatch: " + plain.Count(len(d.Orders), "order") + " due and not left, at " + When(d.At)
	if len(d.Orders) == 0 && slices.ContainsFunc(d.Books, func(b Book) bool { return !b.IsWhole(d.At) }) {
		subject = "despatch: cannot tell all that is due, at " + When(d.At)
	}
	var groups []*dueGroup
	for _, b := range d.Books {
		groups = append(groups, d.groupsOf(b.Account)...)
	}
	// Each group names an order in turn, so that one account's flood hides no other's.
	room := digestBytes - len(d.write(subject, warning, groups)) - moreBytes*len(groups)
	for grew := true; grew; {
		grew = false
		for _, g := range groups {
			if g.named == len(g.orders) {
				continue
			}
			if size := len(digestLineOf(g.orders[g.named])) + 1; size <= room {
				g.named, room, grew = g.named+1, room-size, true
			}
		}
	}
	return subject, d.write(subject, warning, groups)
}

// groupsOf puts the overdue orders last, since the others can still be saved.
func (d Due) groupsOf(account string) (groups []*dueGroup) {
	overdue := &dueGroup{account: account, heading: "Overdue"}
	var last time.Time
	for _, o := range d.Orders {
		switch {
		case o.Account != account:
			continue
		case o.Deadline.Before(d.At):
			overdue.orders = append(overdue.orders, o)
			continue
		case !o.Deadline.Equal(last) && len(groups) < digestDeadlines:
			groups = append(groups, &dueGroup{account: account, heading: "Due by " + plain.Deadline(o.Deadline)})
		case !o.Deadline.Equal(last):
			g := groups[len(groups)-1]
			g.heading = "Due from " + plain.Deadline(g.orders[0].Deadline) + " to " + plain.Deadline(o.Deadline)
		}
		g := groups[len(groups)-1]
		g.orders, last = append(g.orders, o), o.Deadline
	}
	if len(overdue.orders) > 0 {
		groups = append(groups, overdue)
	}
	return groups
}

func digestLineOf(o Listed) string {
	return plain.Clip(strings.TrimSuffix("- "+o.ID()+": "+o.AwaitedText(), ": "), digestLine)
}

func (d Due) write(subject, warning string, groups []*dueGroup) string {
	lines := []string{subject}
	if warning != "" {
		lines = append(lines, warning)
	}
	for _, b := range d.Books {
		lines = append(lines, "", b.Account+": "+b.Summary(d.At))
		for _, g := range groups {
			if g.account != b.Account {
				continue
			}
			lines = append(lines, g.heading+": "+plain.Count(len(g.orders), "order"))
			for _, o := range g.orders[:g.named] {
				lines = append(lines, digestLineOf(o))
			}
			if rest := len(g.orders) - g.named; rest > 0 && g.named > 0 {
				lines = append(lines, fmt.Sprintf("- and %d more", rest))
			}
		}
	}
	return strings.Join(append(lines, "", "For the whole list: despatch orders --due"), "\n")
}
