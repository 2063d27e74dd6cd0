package feed

import (
	"strings"
	"unicode"
)

const (
	// maxField is the most characters that Amazon takes in a name, a method or a tracking number.
	maxField = 50
	// maxText bounds the text that is kept but never sent.
	maxText = 200
)

// clean returns s trimmed, as valid UTF-8 with nothing invisible in it, which makes it safe in XML, SQL and a terminal.
func clean(s string) string {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return strings.TrimSpace(strings.Map(visible, s))
		}
	}
	return strings.TrimSpace(s)
}

func visible(r rune) rune {
	switch {
	case unicode.IsSpace(r):
		return ' '
	case unicode.IsControl(r), unicode.Is(unicode.Cf, r), r == 0xFFFE, r == 0xFFFF:
		return -1
	}
	return r
}

// cut keeps the first limit characters of clean text.
func cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for i := range s {
		if limit == 0 {
			// A copy, so that a short text does not keep a long one in memory.
			return strings.Clone(strings.TrimSpace(s[:i]))
		}
		limit--
	}
	return s
}

func tidy(s string) string { return cut(clean(s), maxText) }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func allDigits(s string) bool {
	for i := range len(s) {
		if !isDigit(s[i]) {
			return false
		}
	}
	return s != ""
}
