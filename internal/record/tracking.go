package record

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/despatchfeed/despatch/internal/plain"
)

var (
	// ruined matches what a spreadsheet leaves of a long number or a failed formula: 1.55E+13, but not 12E45678901234.
	ruined      = regexp.MustCompile(`(?i)^(\d+([.,]\d*)?e\+\d+|\d(e-|[.,]\d+e-?)\d+|#[\pL/¡¿_]+0?[!?]?|#+|err:\d+)$`)
	zeroDecimal = regexp.MustCompile(`^(\d+)[.,]00?$|^(\d{4,})\.0+$`)
	thousands   = regexp.MustCompile(`^[1-9]\d{0,2}((,\d{3}){2,}|(\.\d{3}){2,})(\.0+)?$`)
	between     = regexp.MustCompile(`(?i)[,;|/&+\n]| and `)
	oneNumber   = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)
	postalForm  = regexp.MustCompile(`[A-Z]{2}\d{9}[A-Z]{2}`)
	remark      = regexp.MustCompile(`(?i)\b([a-z]{4,}|x\d)\b`)
	link        = regexp.MustCompile(`(?i)^(\w+://|www\.|([a-z-]+\.)+[a-z]{2,}/)\S*$`)
)

// shortestOfSeveral is the least length of a number that stands beside others. A shorter piece is a count or a suffix, as in 1550123456/2.
const shortestOfSeveral = 6

// TrackingKey is a tracking number as it is compared: without case, spaces and hyphens.
func TrackingKey(number string) string {
	if capitalsAndDigits(number) {
		return number
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Pd, r) {
			return -1
		}
		return unicode.ToUpper(r)
	}, number)
}

// NoTrackingNumber reports whether text only stands where a number would be: nothing, zeros, a word such as Pickup, or a link.
func NoTrackingNumber(text string) bool {
	switch {
	case capitalsAndDigits(text):
		return !HasDigit(text) || strings.Trim(text, "0") == ""
	case HasDigit(text) && strings.Trim(Letters(text), "0") != "":
		return link.MatchString(text)
	}
	// A failed look-up means that there is no number. Any other spreadsheet error may hide one.
	return strings.EqualFold(text, "#N/A") || !ruined.MatchString(text)
}

// IsRuined reports whether a spreadsheet has turned a number into an amount, an exponent or an error.
func IsRuined(number string) bool {
	if capitalsAndDigits(number) || !strings.ContainsAny(number, ".,+#:") {
		return false
	}
	digits, err := unformatted("number", strings.ReplaceAll(number, " ", ""))
	return err != nil || len(digits) != len(number)-strings.Count(number, " ")
}

// IsPostal reports whether a number has the Universal Postal Union's form, which ends in a country.
func IsPostal(key string) bool { return postalForm.FindString(key) == key }

// unformatted undoes what a spreadsheet does to digits that it takes for an amount, or says that it cannot be undone.
func unformatted(what, text string) (string, error) {
	if !strings.ContainsAny(text, ".,+-#:") {
		return text, nil
	}
	digits := text
	if match := zeroDecimal.FindStringSubmatch(text); match != nil {
		digits = match[1] + match[2]
	} else if match := thousands.FindStringSubmatch(text); match != nil {
		digits = Letters(strings.TrimSuffix(text, match[4]))
	}
	if ruined.MatchString(text) || digits != text && len(digits) > 15 {
		return "", fmt.Errorf("a spreadsheet has ruined the %s, leaving %s; export the column as text, and do not save it from a spreadsheet", what, plain.Quote(text))
	}
	return digits, nil
}

// trackingNumbers returns the numbers in a value. fits says whether a number has its carrier's form.
func trackingNumbers(text string, fits func(string) bool) ([]string, error) {
	if isPlainNumber(text) {
		return []string{text}, nil
	}
	text, err := unformatted("tracking number", text)
	if err != nil {
		return nil, err
	}
	var numbers []string
	for _, part := range between.Split(text, -1) {
		if part = Clean(part); part == "" {
			continue
		}
		split := splitAtSpaces(part, fits)
		if split == nil {
			return nil, oneOrSeveral(text)
		}
		numbers = append(numbers, split...)
	}
	for _, n := range numbers {
		if !oneNumber.MatchString(n) || !HasDigit(n) || ruined.MatchString(n) {
			return nil, fmt.Errorf("%s is not a tracking number; correct it", plain.Quote(text))
		}
		if len(numbers) > 1 && len(n) < shortestOfSeveral {
			return nil, oneOrSeveral(text)
		}
	}
	return numbers, nil
}

// isPlainNumber is true of nearly every tracking number, and spares it the patterns.
func isPlainNumber(text string) bool {
	const twoPostalNumbers = 26
	return len(text) < twoPostalNumbers && capitalsAndDigits(text) && HasDigit(text)
}

func capitalsAndDigits(text string) bool {
	for i := range len(text) {
		if c := text[i]; (c < '0' || c > '9') && (c < 'A' || c > 'Z') {
			return false
		}
	}
	return true
}

func oneOrSeveral(text string) error {
	return fmt.Errorf("%s could be one tracking number or several; write each without spaces, with a comma between them", plain.Quote(text))
}

// splitAtSpaces tells one number printed in groups from several. It returns nil if it cannot.
func splitAtSpaces(text string, fits func(string) bool) []string {
	groups := strings.Fields(text)
	joined := strings.Join(groups, "")
	key := TrackingKey(joined)
	if postal := postalForm.FindAllString(key, -1); len(postal)+len(groups) > 2 && strings.Join(postal, "") == key {
		return postal
	}
	if len(groups) == 1 {
		return groups
	}
	byLength := func(a, b string) int { return len(a) - len(b) }
	shortest, longest := len(slices.MinFunc(groups, byLength)), len(slices.MaxFunc(groups, byLength))
	eachFits := !slices.ContainsFunc(groups, func(group string) bool { return !fits(group) })
	long := len(key) > 22 // For any but the rarest single number.
	switch {
	case shortest >= 10 && (long || eachFits && !fits(joined)):
		return groups
	case long && len(key) <= longestNumber && fits(joined) && (longest < 5 || isRouted(groups) || !eachFits && longest < 10):
		return []string{joined}
	case long:
		return nil
	case fits(joined) && !eachFits:
		return []string{joined}
	case shortest >= 5, longest >= 12 && len(joined) > longest+1, remark.MatchString(text),
		!fits(joined) && slices.ContainsFunc(groups, fits):
		return nil
	}
	return []string{joined}
}

// isRouted reports whether groups of digits are one long number among its routing codes and check digits.
func isRouted(groups []string) bool {
	long := slices.DeleteFunc(slices.Clone(groups), func(group string) bool { return len(group) < 10 })
	return len(groups) > 2 && len(long) <= 1 && len(groups[0]) < 5 && allDigits(strings.Join(groups, ""))
}

// longestNumber is the length of the longest barcodes, which are FedEx's and the US Postal Service's.
const longestNumber = 34
