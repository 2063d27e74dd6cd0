// Package plain makes text safe to show and to store, and writes numbers as people read them.
package plain

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Text returns s as one line of valid UTF-8 that can neither command a terminal nor upset PostgreSQL.
// Tabs and line ends become spaces; other control characters, and those that reorder text, are dropped.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case ' ' <= r && r <= '~':
			return r
		case '\t' <= r && r <= '\r', r == '\u0085', r == '\u2028', r == '\u2029':
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, s)
}

// Clip returns [Text] of s in at most limit characters, the last of which is "…" if any were cut.
func Clip(s string, limit int) string {
	s = Text(s)
	if utf8.RuneCountInString(s) <= limit {
		return s
	}
	for i := range s {
		if limit--; limit == 0 {
			return s[:i] + "…"
		}
	}
	return ""
}

// Count writes a number with its noun, which must be regular: "1 parcel", "1,200 parcels", "2 boxes".
func Count(n int, noun string) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if n != 1 {
		noun = plural(noun)
	}
	return digits + " " + noun
}

func plural(noun string) string {
	for _, ending := range []string{"s", "x", "ch", "sh"} {
		if strings.HasSuffix(noun, ending) {
			return noun + "es"
		}
	}
	if stem, ok := strings.CutSuffix(noun, "y"); ok && strings.TrimRight(stem, "aeou") == stem {
		return stem + "ies"
	}
	return noun + "s"
}

// Duration writes d in at most two units: "3d 4h", "2h 05m", "5m 30s", "45m", "40s", "250ms".
func Duration(d time.Duration) string {
	sign := ""
	if d < 0 {
		sign, d = "-", d.Abs()
	}
	switch s := int64(d.Round(time.Second) / time.Second); {
	case d >= time.Millisecond && d < time.Second:
		return fmt.Sprintf("%s%dms", sign, d.Milliseconds())
	case s == 0:
		return "0s"
	case s < 60:
		return fmt.Sprintf("%s%ds", sign, s)
	case s < 3600 && s%60 == 0:
		return fmt.Sprintf("%s%dm", sign, s/60)
	case s < 3600:
		return fmt.Sprintf("%s%dm %02ds", sign, s/60, s%60)
	case s < 48*3600:
		return fmt.Sprintf("%s%dh %02dm", sign, s/3600, s/60%60)
	default:
		return fmt.Sprintf("%s%dd %dh", sign, s/86400, s/3600%24)
	}
}

// Cell returns [Text] of s, behind an apostrophe if a spreadsheet would take it for a formula.
// Quoting is left to the CSV writer.
func Cell(s string) string {
	s = Text(s)
	// Some spreadsheets skip leading blanks, and some take the full-width signs too.
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(s, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r)
	}))
	if strings.ContainsRune("=+-@＝＋－＠", first) {
		return "'" + s
	}
	return s
}

// Quote shows outside text in an error: short, in quotes, and safe to print.
func Quote(s string) string { return strconv.Quote(Clip(strings.TrimSpace(s), 60)) }

// Fold is a name as it is compared: without case, spaces, hyphens and underscores.
func Fold(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, s)
}
