package feed

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// IsOrderNumber reports whether s has the shape of an Amazon order number, such as 203-1234567-1234567.
func IsOrderNumber(s string) bool {
	// Some kinds of order open with a letter.
	return len(s) == 19 && (isDigit(s[0]) || 'A' <= s[0] && s[0] <= 'Z') && allDigits(s[1:3]) &&
		s[3] == '-' && allDigits(s[4:11]) && s[11] == '-' && allDigits(s[12:])
}

// plainOrderNumber undoes a word processor's dashes, where that gives an order number.
func plainOrderNumber(s string) string {
	if IsOrderNumber(s) {
		return s
	}
	mended := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Pd, r) {
			return '-'
		}
		return unicode.ToUpper(r)
	}, s)
	if IsOrderNumber(mended) {
		return mended
	}
	return s
}

func checkOrderNumber(s string) error {
	switch {
	case s == "":
		return errors.New("there is no order number; give Amazon's, such as 203-1234567-1234567")
	case !IsOrderNumber(s):
		return fmt.Errorf("%s is not an Amazon order number; give Amazon's own, such as 203-1234567-1234567, or set keep if this is another channel's order", quote(s))
	}
	return nil
}

// ruined matches what a spreadsheet makes of a long number.
var ruined = regexp.MustCompile(`^(?i:` + strings.Join([]string{
	`\d+([.,]\d*)?E\+\d+`, `\d[.,]\d+E-?\d+`, // 1.55E+13, but not 12E45678901234
	`\d+[.,]0{1,2}`, `\d{1,3}(,\d{3}){2,}(\.0+)?`, // formatted as an amount, so perhaps rounded
	`#+`, `#N/?[AVD]`, `#[\pL/¡¿_]+0?[!?]`, `Err:\d+`,
}, "|") + `)$`)

func isRuined(number string) bool {
	return strings.ContainsAny(number, ".,+#:") && ruined.MatchString(strings.ReplaceAll(number, " ", ""))
}

// isBlank reports whether s is one of the ways of writing nothing.
func isBlank(s string) bool {
	switch strings.Trim(TrackingKey(s), ".?_*()[]<>") {
	case "", "N/A", "#N/A", "NA", "N.A", "NULL", `\N`, "NIL", "NONE", "NAN", "UNDEFINED":
		return true
	}
	return false
}

// isPlaceholder reports whether s stands where a tracking number should be.
func isPlaceholder(s string) bool {
	if strings.ContainsAny(s, "123456789") {
		return false
	}
	switch key := strings.Trim(TrackingKey(s), ".?_*()[]<>"); key {
	case "TBC", "TBA", "TBD", "PENDING", "UNKNOWN", "UNTRACKED", "NOTTRACKED", "NOTRACKING", "NOTRACKINGNUMBER",
		"NOTAVAILABLE", "NOTAPPLICABLE", "TOFOLLOW", "TRUE", "FALSE", "OBJECTOBJECT":
		return true
	default:
		return isBlank(s) || strings.Trim(key, "0") == "" || strings.Trim(key, "X") == ""
	}
}

// trackingNumber returns the number to send. Its error reads on from "order N".
func (r route) trackingNumber(written string) (string, error) {
	number := written
	if r.known != nil {
		number = TrackingKey(written)
	}
	switch placeholder := isPlaceholder(number); {
	case placeholder && r.untracked:
		return "", nil
	case isRuined(written) || isRuined(number):
		return "", fmt.Errorf("has the tracking number %s, which a spreadsheet has ruined; take the number from the label, and keep that column as text", quote(written))
	case written == "":
		return "", fmt.Errorf("has no tracking number; add it, %s", r.advice)
	case placeholder:
		return "", fmt.Errorf("has %s in place of a tracking number; give the real one, %s", quote(written), r.advice)
	case utf8.RuneCountInString(number) > maxField:
		return "", fmt.Errorf("has the tracking number %s, which is over Amazon's %d characters; give one number for each parcel", quote(written), maxField)
	}
	return number, nil
}

// doubt says what is odd about a known carrier's number, if anything.
func (r route) doubt(number string) string {
	switch {
	case r.known == nil || number == "":
		return ""
	case strings.ContainsFunc(number, func(c rune) bool { return (c < '0' || c > '9') && (c < 'A' || c > 'Z') }):
		return "has more than letters and digits"
	case r.known.doubt != nil:
		return r.known.doubt(number)
	}
	return ""
}
