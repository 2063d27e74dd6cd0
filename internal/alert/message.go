package alert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/plain"
)

// A Message is what a person is told, in no channel's form yet.
type Message struct {
	// Subject is our own words, in ASCII.
	Subject  string
	Severity Severity
	// Notes come straight after the subject.
	Notes    []string
	Sections []Section
	// Link leads to the page as a whole. It is empty without a public_url.
	Link string
	// Incident is the key under which a pager gathers messages, and Resolves ends that incident. Chat channels ignore both.
	Incident string
	Resolves bool
}

func (m Message) title() string { return m.Subject + " (" + m.Severity.String() + ")" }

// A Section is one paragraph. All but its commands and its link may hold text from outside.
type Section struct {
	Heading string
	Facts   []string
	// Entries are what it is about. At most Explained of them get a line of their own, and the others are only named.
	Entries   []Entry
	Explained int
	TimeLeft  string
	Advice    string
	Commands  []string
	Link      string
}

// An Entry is one problem in a section.
type Entry struct{ ID, Text string }

// detail is how much of each section is written.
type detail struct{ explained, named int }

// details are tried in turn until a message fits its channel.
var details = []detail{{5, 100}, {2, 20}, {1, 0}}

// A paragraph is a section as it is sent. No line of it can make a link, a mention or another line.
type paragraph struct {
	heading string
	lines   []string
	link    string
}

func (s Section) write(d detail) paragraph {
	lines := slices.Clone(s.Facts)
	explained := min(s.Explained, d.explained, len(s.Entries))
	for _, e := range s.Entries[:explained] {
		lines = append(lines, "- "+e.Text)
	}
	var named []string
	for _, e := range s.Entries[explained:min(len(s.Entries), explained+d.named)] {
		named = append(named, plain.Clip(e.ID, 100))
	}
	if len(named) > 0 {
		lines = append(lines, "- also "+strings.Join(named, ", "))
	}
	if rest := len(s.Entries) - explained - len(named); rest > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", rest))
	}
	lines = append(lines, s.TimeLeft, s.Advice)
	commands := s.Commands
	if slices.ContainsFunc(commands, func(c string) bool { return inert(c) != c }) { // Made harmless, it would no longer run.
		commands = []string{"despatch status"}
	}
	for _, command := range commands {
		lines = append(lines, "Try: "+command)
	}
	p := paragraph{heading: inert(s.Heading), link: s.Link}
	for _, line := range lines {
		if line != "" {
			p.lines = append(p.lines, inert(line))
		}
	}
	return p
}

// fit returns the fullest form of a message that encodes in at most limit bytes. It names fewer problems before it drops a section.
// The first paragraph that encode is given has the subject as its heading.
func (m Message) fit(limit int, encode func([]paragraph) []byte) (encoded []byte) {
	head := Section{Heading: m.title(), Facts: m.Notes}
	if !slices.ContainsFunc(m.Sections, func(s Section) bool { return s.Link != "" }) {
		head.Link = m.Link
	}
	var all []paragraph
	for _, d := range details {
		all = []paragraph{head.write(d)}
		for _, s := range m.Sections {
			all = append(all, s.write(d))
		}
		if encoded = encode(all); len(encoded) <= limit {
			return encoded
		}
	}
	rest := Section{Facts: []string{"The rest did not fit in this message."}, Commands: []string{"despatch status"}, Link: m.Link}.write(detail{})
	for kept := len(all) - 1; kept > 0 && len(encoded) > limit; kept-- {
		encoded = encode(append(all[:kept:kept], rest))
	}
	return encoded
}

func asText(all []paragraph) string {
	var texts []string
	for _, p := range all {
		lines := p.lines
		if p.heading != "" {
			lines = append([]string{p.heading}, lines...)
		}
		if p.link != "" {
			lines = append(slices.Clip(lines), "Open: "+p.link)
		}
		texts = append(texts, strings.Join(lines, "\n"))
	}
	return strings.Join(texts, "\n\n")
}

// escaped applies a channel's own escapes to all but the links, which are ours.
func escaped(all []paragraph, escapes *strings.Replacer) (safe []paragraph) {
	for _, p := range all {
		lines := make([]string, len(p.lines))
		for i, line := range p.lines {
			lines[i] = escapes.Replace(line)
		}
		safe = append(safe, paragraph{escapes.Replace(p.heading), lines, p.link})
	}
	return safe
}
