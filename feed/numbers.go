package feed

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/record"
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
		return fmt.Errorf("%s is not an Amazon order number; give Amazon's own, such as 203-1234567-1234567, or set keep if this is another channel's order", plain.Quote(s))
	}
	return nil
}

// isBlank reports whether s is one of the ways of writing nothing.
func isBlank(s string) bool { return record.IsNothing(strings.Trim(s, " .?_*#()[]<>-")) }

// trackingNumber returns the number to send. Its error reads on from "order N".
func (r route) trackingNumber(written string, forAmazon bool) (string, error) {
	number, advice, limit := written, r.advice, "the limit of"
	if forAmazon {
		advice, limit = cmp.Or(r.amazonAdvice, advice), "Amazon's"
	}
	if r.known != nil {
		number = TrackingKey(written)
	}
	switch placeholder := record.NoTrackingNumber(written); {
	case placeholder && r.untracked:
		return "", nil
	case record.IsRuined(written) || record.IsRuined(number):
		return "", fmt.Errorf("has the tracking number %s, which a spreadsheet has ruined; take the number from the label, and keep that column as text", plain.Quote(written))
	case written == "":
		return "", fmt.Errorf("has no tracking number; add it, %s", advice)
	case placeholder:
		return "", fmt.Errorf("has %s in place of a tracking number; give the real one, %s", plain.Quote(written), advice)
	case utf8.RuneCountInString(number) > maxField:
		return "", fmt.Errorf("has the tracking number %s, which is over %s %d characters; give one number for each parcel", plain.Quote(written), limit, maxField)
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
