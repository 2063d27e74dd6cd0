package record

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Clean removes what spreadsheets and copying put around a value. Line breaks inside it stay.
func Clean(text string) string {
	if isClean(text) {
		return text
	}
	text = strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r > ' ' && r < unicode.MaxASCII:
			return r
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Cf):
			return -1
		case r >= '！' && r <= '～':
			return r - '！' + '!'
		case unicode.Is(unicode.Pd, r):
			return '-'
		}
		return r
	}, text))
	if len(text) >= 3 && strings.HasPrefix(text, `="`) && strings.HasSuffix(text, `"`) {
		text = text[2 : len(text)-1]
	}
	if strings.HasPrefix(text, "'") || strings.HasPrefix(text, "‘") || strings.HasPrefix(text, "’") {
		text = strings.Trim(text, "'‘’")
	}
	return strings.TrimSpace(text)
}

func isClean(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return text == "" || text[0] != ' ' && text[0] != '=' && text[0] != '\'' && text[len(text)-1] != ' '
}

// Letters leaves only the letters and digits, in lower case.
func Letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

var nothings = []string{"", "-", "--", "null", `\n`, "n/a", "na", "n.a", "n.a.", "none", "nan", "nat", "nil", "undefined"}

// IsNothing knows the ways in which systems and people write an empty value.
func IsNothing(text string) bool {
	return len(text) <= len("undefined") && slices.ContainsFunc(nothings, func(nothing string) bool {
		return len(nothing) == len(text) && strings.EqualFold(nothing, text)
	})
}

// HasDigit reports whether text has any of 0 to 9 in it.
func HasDigit(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return '0' <= r && r <= '9' })
}

func allDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// atoi is 0 for anything but a number.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// A memo remembers what follows from a short text, since a queue or an export has few names and statuses and many entries.
type memo[T any] struct {
	mu      sync.RWMutex
	answers map[string]T
}

// maxMemo bounds a memo, whose keys come from outside.
const maxMemo = 4096

func (m *memo[T]) get(text string, work func(string) T) T {
	m.mu.RLock()
	answer, known := m.answers[text]
	m.mu.RUnlock()
	if known {
		return answer
	}
	answer = work(text)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.answers == nil || len(m.answers) >= maxMemo {
		m.answers = map[string]T{}
	}
	m.answers[strings.Clone(text)] = answer // A copy keeps no message body in memory.
	return answer
}
