package record

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
)

// ErrNoDate means that an entry gives no despatch date.
var ErrNoDate = errors.New("not despatched: it has no despatch date")

// maxDate keeps text that is no date from being searched at length.
const maxDate = 80

// Stamp reads the despatch date, with its time if that has a field of its own. order is DMY, MDY or YMD.
func (e *Entry) Stamp(order string) (Stamp, error) {
	text := e.Text(DespatchedAt)
	if text = text[:min(len(text), maxDate)]; strings.Contains(text, "  ") || strings.Contains(text, "\n") {
		text = strings.Join(strings.Fields(text), " ")
	}
	s, err := parseStamp(text, order, e.Epoch1904)
	if err != nil && (text == "" || noDate.MatchString(strings.ToLower(text))) {
		return Stamp{}, ErrNoDate
	}
	if clock := e.Text(DespatchedTime); err == nil && clock != "" && s.DateOnly() {
		if whole, err := parseStamp(clock, order, e.Epoch1904); err == nil && whole.wall.Year() > 2000 {
			return whole, nil
		}
		return s.withTime(clock)
	}
	return s, err
}

// CheckOneDate reports two despatch dates that differ.
func (e *Entry) CheckOneDate() error {
	values, fault := e.texts(DespatchedAt)
	_, differ := e.agreed(DespatchedAt, values, strings.TrimSpace)
	return cmp.Or(fault, differ)
}

// IsUTC reports whether the name of a date's column or key says that it is in UTC.
func IsUTC(name string) bool {
	name = strings.TrimRight(name, ")] ")
	return len(name) >= len("utc") && strings.EqualFold(name[len(name)-len("utc"):], "utc")
}

// Day is the stamp of a date with no time.
func Day(day time.Time) Stamp {
	return Stamp{wall: time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, time.UTC)}
}

// LooksLikeDate reports whether text could be a despatch date around a day.
// A code such as 01-02-03 can be read as a date, so one counts only within a year of the day, and a bare number within a month.
func LooksLikeDate(text string, day time.Time) bool {
	days := time.Duration(366)
	if allDigits(text) || serialDate.MatchString(text) {
		days = 31
	}
	return len(text) <= maxDate && slices.ContainsFunc([]string{"DMY", "MDY"}, func(order string) bool {
		s, err := parseStamp(text, order, false)
		return err == nil && s.wall.Sub(day).Abs() < days*24*time.Hour
	})
}

// StandsForNoDate reports whether text is what a column of dates holds for a parcel that has not left.
func StandsForNoDate(text string) bool {
	return IsNothing(text) || noDate.MatchString(strings.ToLower(text)) ||
		!HasDigit(text) && (meaningOf(text) == waiting || slices.Contains([]string{"notyet", "no", "tbc", "tbd", "tba"}, Letters(text)))
}

// Stated writes what the stamp says for [SameTime]: its day in the shop's calendar, and then its instant if it has one.
func (s Stamp) Stated(at time.Time, shop *time.Location) string {
	text := make([]byte, 0, len(time.DateOnly+" "+time.TimeOnly))
	if text = at.In(shop).AppendFormat(text, time.DateOnly); !s.DateOnly() {
		text = at.UTC().AppendFormat(append(text, ' '), time.TimeOnly)
	}
	return string(text)
}

// SameTime reports whether two records' stated times could be of one despatch. A bare date fits any time of its day, and no time fits all.
func SameTime(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

// messageTime is when a message's parcel left. Any doubt about it is only a warning, and the message's own time is then used.
func (e *Entry) messageTime(shop *time.Location, sentAt time.Time) (at time.Time, stated string) {
	e.warn(e.CheckOneDate())
	date, dated := e.says(DespatchedAt, hasText)
	if !dated {
		return sentAt, ""
	}
	s, ok := e.stampNear(sentAt)
	if !ok {
		e.warn(fmt.Errorf("the despatch time %s is not clear, so the message's own is used; write it like 2026-12-03T16:05:00Z", plain.Quote(date.Text)))
		return sentAt, ""
	}
	zone := shop
	if IsUTC(date.Name) {
		zone = time.UTC
	}
	at = s.Instant(zone, shop, sentAt)
	if NoTrackingNumber(e.Text(TrackingNumber)) {
		stated = s.Stated(at, shop)
	}
	return at, stated
}

// stampNear takes a date such as 03/12/2026 only if one reading is possible, or one lies within a week of a time.
func (e *Entry) stampNear(near time.Time) (Stamp, bool) {
	var readings []Stamp
	for _, order := range []string{"DMY", "MDY"} {
		s, err := e.Stamp(order)
		if err != nil {
			continue
		}
		if near.Sub(s.wall).Abs() < 7*24*time.Hour {
			return s, true
		}
		readings = append(readings, s)
	}
	if len(readings) == 0 || !readings[0].wall.Equal(readings[len(readings)-1].wall) {
		return Stamp{}, false
	}
	return readings[0], readings[0].wall.Year() < 9999
}
