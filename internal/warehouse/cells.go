package warehouse

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/despatchfeed/despatch/feed"
)

// clean removes what spreadsheets and copying put around a value. Line breaks inside it stay.
func clean(cell string) string {
	cell = strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r > ' ' && r < unicode.MaxASCII:
			return r
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Cf):
			return -1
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
	zeroDecimal = regexp.MustCompile(`^(\d+)[.,]00?$`)
	thousands   = regexp.MustCompile(`^[1-9]\d{0,2}((,\d{3}){2,}|(\.\d{3}){2,})$`)
	between     = regexp.MustCompile(`(?i)[,;|/&+\n]| and `)
	oneNumber   = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)
	postalForm  = regexp.MustCompile(`[A-Z]{2}\d{9}[A-Z]{2}`)
	notANumber  = regexp.MustCompile(`(?i)^(0|untracked|no ?tracking.*|not ?(tracked|available|applicable))$`)
)

// unformatted undoes what a spreadsheet does to digits that it takes for an amount, or says that it cannot be undone.
func unformatted(what, value string) (string, error) {
	digits := value
	if match := zeroDecimal.FindStringSubmatch(digits); match != nil {
		digits = match[1]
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

func unclear(cell string) error {
	return fmt.Errorf("%s could be one tracking number or several; write each without spaces, with a comma between them", quote(cell))
}

// splitAtSpaces tells one number printed in groups from several. It returns nil if it cannot.
func splitAtSpaces(text string, fits func(string) bool) []string {
	groups := strings.Fields(text)
	if len(groups) == 1 {
		return groups
	}
	joined := strings.Join(groups, "")
	key := feed.TrackingKey(joined)
	if postal := postalForm.FindAllString(key, -1); postal != nil && strings.Join(postal, "") == key {
		return postal
	}
	byLength := func(a, b string) int { return len(a) - len(b) }
	shortest, longest := len(slices.MinFunc(groups, byLength)), len(slices.MaxFunc(groups, byLength))
	eachFits := !slices.ContainsFunc(groups, func(group string) bool { return !fits(group) })
	switch {
	case shortest >= 10:
		return groups
	case len(key) > 22: // Longer than any but the rarest single number.
		return nil
	case fits(joined) && !eachFits:
		return []string{joined}
	case shortest >= 6, longest >= 12 && len(joined) > longest+1:
		return nil
	}
	return []string{joined}
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

var wholeNumber = regexp.MustCompile(`^(-?\d{1,6})([.,]0{1,2}|\.0{4,})?$`)

func parseQuantity(value string) (int, error) {
	match := wholeNumber.FindStringSubmatch(strings.TrimSuffix(value, ".000"))
	if match == nil {
		return 0, fmt.Errorf("the quantity %s is not a whole number; correct it", quote(value))
	}
	return atoi(match[1]), nil
}

// isSet reads a void or return column, in which anything but a no, even a date or a remark, is a yes.
func isSet(value string) bool {
	return value != "" && !noDate.MatchString(value) &&
		!slices.Contains([]string{"false", "f", "no", "n", "00", "falsch", "faux", "nein", "non", "active", "outbound"}, fold(value))
}

// What a folded status says.
var (
	voidStatus      = regexp.MustCompile(`void|deleted`)
	cancelledStatus = regexp.MustCompile(`cancel`)
	returnStatus    = regexp.MustCompile(`return|refund`)
	waitingStatus   = regexp.MustCompile(`^(not|un(shipped|fulfilled|processed|paid|despatched|dispatched)|tobe|new|open|draft|created|picked|picking|packed|packing|processing|inprogress|allocated)|await|pending|hold|held|ready|backorder|print|label(created|generated|purchased)`)
	leftStatus      = regexp.MustCompile(`^(order|item|part|partly|partially|fully)?(despatched|dispatched|shipped|sent|posted|complete|delivered|intransit|outfordelivery|collected|pickedup|manifested|processed|fulfilled|invoiced|closed|paid|active|success|ok$|done)`)
)
