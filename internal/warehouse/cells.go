package warehouse

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/despatchfeed/despatch/feed"
)

// clean removes what spreadsheets and copying put around a value. Line breaks inside it stay.
func clean(cell string) string {
	if isClean(cell) {
		return cell
	}
	cell = strings.TrimSpace(strings.Map(func(r rune) rune {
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
	}, cell))
	if len(cell) >= 3 && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) {
		cell = cell[2 : len(cell)-1]
	}
	if strings.HasPrefix(cell, "'") || strings.HasPrefix(cell, "‘") || strings.HasPrefix(cell, "’") {
		cell = strings.Trim(cell, "'‘’")
	}
	return strings.TrimSpace(cell)
}

func isClean(cell string) bool {
	for i := range len(cell) {
		if cell[i] < ' ' || cell[i] > '~' {
			return false
		}
	}
	return cell == "" || !strings.ContainsRune(" ='", rune(cell[0])) && cell[len(cell)-1] != ' '
}

// isNothing knows the ways in which systems and people write an empty cell.
func isNothing(value string) bool {
	return len(value) <= 4 && slices.Contains([]string{"", "-", "--", "null", `\n`, "n/a", "na", "none", "nan", "nat", "nil"}, strings.ToLower(value))
}

// quote shows a value in a message: short, and safe to print.
func quote(value string) string {
	if runes := []rune(value); len(runes) > 60 {
		value = string(runes[:60]) + "…"
	}
	return strconv.Quote(value)
}

var (
	ruined      = regexp.MustCompile(`(?i)^(\d([.,]\d+)?e[+-]\d+|\d[.,]\d+e\d+|#[a-z/0]+[!?]?|#+|err:\d+)$`)
	zeroDecimal = regexp.MustCompile(`^(\d+)[.,]00?$|^(\d{4,})\.0+$`)
	thousands   = regexp.MustCompile(`^[1-9]\d{0,2}((,\d{3}){2,}|(\.\d{3}){2,})$`)
	between     = regexp.MustCompile(`(?i)[,;|/&+\n]| and `)
	oneNumber   = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)
	postalForm  = regexp.MustCompile(`[A-Z]{2}\d{9}[A-Z]{2}`)
	remark      = regexp.MustCompile(`(?i)\b([a-z]{4,}|x\d)\b`)
	notANumber  = regexp.MustCompile(`(?i)^(0|untracked|no ?tracking.*|not ?(tracked|available|applicable))$`)
)

// unformatted undoes what a spreadsheet does to digits that it takes for an amount, or says that it cannot be undone.
func unformatted(what, value string) (string, error) {
	if !strings.ContainsAny(value, ".,+-#:") {
		return value, nil
	}
	digits := value
	if match := zeroDecimal.FindStringSubmatch(digits); match != nil {
		digits = match[1] + match[2]
	}
	if thousands.MatchString(digits) {
		digits = fold(digits)
	}
	if ruined.MatchString(value) || digits != value && len(digits) > 15 {
		return "", fmt.Errorf("a spreadsheet has ruined the %s, leaving %s; export the column as text, and do not save it from a spreadsheet", what, quote(value))
	}
	return digits, nil
}

// trackingNumbers returns the numbers in a cell, or one empty one. fits says whether a number has its carrier's form.
func trackingNumbers(cell string, fits func(string) bool) ([]string, error) {
	if isPlainNumber(cell) {
		return []string{cell}, nil
	}
	if cell == "" || notANumber.MatchString(cell) {
		return []string{""}, nil
	}
	cell, err := unformatted("tracking number", cell)
	if err != nil {
		return nil, err
	}
	var numbers []string
	for _, part := range between.Split(cell, -1) {
		if part = clean(part); part == "" {
			continue
		}
		split := splitAtSpaces(part, fits)
		if split == nil {
			return nil, unclear(cell)
		}
		numbers = append(numbers, split...)
	}
	for _, n := range numbers {
		if !oneNumber.MatchString(n) || !hasDigit(n) || ruined.MatchString(n) {
			return nil, fmt.Errorf("%s is not a tracking number; correct it", quote(cell))
		}
		// A short piece is more likely a suffix, as in 1550123456/2, than a number.
		if len(numbers) > 1 && len(n) < 6 {
			return nil, unclear(cell)
		}
	}
	if len(numbers) == 0 {
		return []string{""}, nil
	}
	return numbers, nil
}

// isPlainNumber is true of nearly every tracking cell, and spares it the patterns.
func isPlainNumber(cell string) bool {
	const twoPostalNumbers = 26
	return len(cell) > 1 && len(cell) < twoPostalNumbers && hasDigit(cell) &&
		!strings.ContainsFunc(cell, func(r rune) bool { return (r < '0' || r > '9') && (r < 'A' || r > 'Z') })
}

func unclear(cell string) error {
	return fmt.Errorf("%s could be one tracking number or several; write each without spaces, with a comma between them", quote(cell))
}

// splitAtSpaces tells one number printed in groups from several. It returns nil if it cannot.
func splitAtSpaces(text string, fits func(string) bool) []string {
	groups := strings.Fields(text)
	joined := strings.Join(groups, "")
	key := feed.TrackingKey(joined)
	if postal := postalForm.FindAllString(key, -1); len(postal)+len(groups) > 2 && strings.Join(postal, "") == key {
		return postal
	}
	if len(groups) == 1 {
		return groups
	}
	byLength := func(a, b string) int { return len(a) - len(b) }
	shortest, longest := len(slices.MinFunc(groups, byLength)), len(slices.MaxFunc(groups, byLength))
	eachFits := !slices.ContainsFunc(groups, func(group string) bool { return !fits(group) })
	tooLong := len(key) > 22 // For any but the rarest single number.
	switch {
	case shortest >= 10 && (tooLong || eachFits && !fits(joined)):
		return groups
	case tooLong:
		return nil
	case fits(joined) && !eachFits:
		return []string{joined}
	case shortest >= 5, longest >= 12 && len(joined) > longest+1, remark.MatchString(text),
		!fits(joined) && slices.ContainsFunc(groups, fits):
		return nil
	}
	return []string{joined}
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

func parseQuantity(value string) (int, error) {
	// 1,000 may be one or a thousand.
	if !strings.Contains(value, ",") || len(value)-strings.Index(value, ",") <= len(",00") {
		count, err := strconv.ParseFloat(strings.Replace(value, ",", ".", 1), 64)
		if err == nil && count == math.Trunc(count) && math.Abs(count) < 1e6 {
			return int(count), nil
		}
	}
	return 0, fmt.Errorf("the quantity %s is not a whole number; correct it", quote(value))
}
