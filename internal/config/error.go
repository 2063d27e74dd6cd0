package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/plain"
)

// An Error is a configuration that a person must mend; trying again cannot help. It never holds a secret.
type Error struct {
	// File is empty if the configuration did not come from one, or the fault lies outside it.
	File     string
	Problems []Problem
}

// A Problem is one thing that is wrong. Line is 0 if no line is at fault.
type Problem struct {
	Line int
	Text string
}

func (e *Error) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = plain.Text(p.Text)
		if p.Line > 0 {
			lines[i] = fmt.Sprintf("line %d: %s", p.Line, lines[i])
		}
	}
	text := strings.Join(lines, "\n  ")
	if len(lines) > 1 {
		text = plain.Count(len(lines), "problem") + ":\n  " + text
	}
	if e.File != "" {
		text = plain.Text(e.File) + ": " + text
	}
	return text
}

func errorf(format string, args ...any) *Error {
	return &Error{Problems: []Problem{{Text: fmt.Sprintf(format, args...)}}}
}

// joinErrors makes one [*Error] of several, or nil if all are nil.
func joinErrors(errs ...error) error {
	var p problems
	for _, err := range errs {
		if e, ok := errors.AsType[*Error](err); ok {
			p.list = append(p.list, e.Problems...)
		}
	}
	return p.err("")
}

// problems gathers everything that is wrong, so that one attempt shows it all.
type problems struct {
	list []Problem
	// lines says where each key that was given stands, by a path such as warehouse[1].file.
	lines map[string]int
}

func (p *problems) addAt(line int, format string, args ...any) {
	p.list = append(p.list, Problem{line, fmt.Sprintf(format, args...)})
}

// add reports a key at its line. The text reads on from the key.
func (p *problems) add(key, format string, args ...any) {
	p.addAt(p.lineOf(key), "%s %s", key, fmt.Sprintf(format, args...))
}

// lineOf is a key's own line, or else that of the nearest key that encloses it.
func (p *problems) lineOf(key string) int {
	for key != "" && p.lines[key] == 0 {
		key = key[:max(0, strings.LastIndexAny(key, ".["))]
	}
	return p.lines[key]
}

// entryKey counts from 1, as people do.
func entryKey(list string, i int) string { return fmt.Sprintf("%s[%d]", list, i+1) }

// addError reports each of the errors that err joins, and says whether there was any.
func (p *problems) addError(key string, err error) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			p.addError(key, err)
		}
	} else if err != nil {
		p.addAt(p.lineOf(key), "%s: %v", key, err)
	}
	return err != nil
}

func (p *problems) err(file string) error {
	if len(p.list) == 0 {
		return nil
	}
	slices.SortStableFunc(p.list, func(a, b Problem) int { return a.Line - b.Line })
	return &Error{File: file, Problems: slices.Compact(p.list)}
}

// suggest names the choice that was probably meant, or else all of them.
func suggest(given string, choices []string) string {
	given = strings.ToLower(plain.Clip(given, 64))
	best, least := "", 2+len(given)/8
	for _, choice := range choices {
		if d := editDistance(given, choice); d < least || d == least && best == "" {
			best, least = choice, d
		}
	}
	if best != "" {
		return "did you mean " + best + "?"
	}
	return "use one of " + strings.Join(choices, ", ")
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
