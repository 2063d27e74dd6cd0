package record

import (
	"regexp"
	"slices"
	"strings"
)

// keepDeletes follows any advice to start using message.keep.
const keepDeletes = " (keep deletes the messages that it leaves out)"

// Patterns are the values that keep asks for in one place. Letter case is ignored, and * matches any text.
type Patterns struct {
	written []string
	exact   []string
	wild    []*regexp.Regexp
}

// NewPatterns passes over empty values.
func NewPatterns(values []string) Patterns {
	var p Patterns
	for _, value := range values {
		switch value = Clean(value); {
		case value == "":
			continue
		case strings.Contains(value, "*"):
			p.wild = append(p.wild, regexp.MustCompile(`(?is)^`+strings.ReplaceAll(regexp.QuoteMeta(value), `\*`, `.*`)+`$`))
		default:
			p.exact = append(p.exact, value)
		}
		p.written = append(p.written, value)
	}
	return p
}

// Match reports whether clean text is one of the values.
func (p Patterns) Match(text string) bool {
	return p.names(text) || slices.ContainsFunc(p.wild, func(pattern *regexp.Regexp) bool { return pattern.MatchString(text) })
}

// names reports whether text is one of the values that have no *.
func (p Patterns) names(text string) bool {
	return slices.ContainsFunc(p.exact, func(value string) bool { return strings.EqualFold(value, text) })
}

// Empty reports whether no value was given.
func (p Patterns) Empty() bool { return len(p.written) == 0 }

func (p Patterns) String() string { return `"` + strings.Join(p.written, `" or "`) + `"` }
