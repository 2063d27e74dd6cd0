package record

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
)

var (
	writtenDate = regexp.MustCompile(`^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]? +)?` +
		`(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(?:of )?(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(\d{4}|\d{1,2})` +
		`(?:(?:t|[, ]+(?:at |- )?)(.+))?$`)
	compactDate = regexp.MustCompile(`^(20\d\d)([01]\d)([0-3]\d)(?:[t _]?(\d{4}.*|\d\d?:.*))?$`)
	writtenTime = regexp.MustCompile(`^(\d{1,2})(?:[:.h]?(\d\d)(?:[:.]?(\d\d)(?:[.,]\d+)?)?)? ?(?:([ap])\.?m\.?)?` +
		` ?(z|utc|gmt|bst|cest|cet)? ?(?:([+-]\d\d?):?(\d\d)?(?: \(?[a-z ]+\)?)?)?$`)
	serialDate   = regexp.MustCompile(`^[3-6]\d{4}([.,]\d+)?$`)
	serialTime   = regexp.MustCompile(`^(0[.,]\d+|\d\.\d+e-\d+)$`)
	unixTime     = regexp.MustCompile(`^(1\d{9})(?:(\d{3})|\.\d+)?$`)
	noDate       = regexp.MustCompile(`^(0|(0000-00-00|0001-01-01|1753-01-01|1899-12-3[01]|1900-01-0[01]|1970-01-01|0[01]/01/1900|01/01/(0001|1753|1970)|30/12/1899)([ t].*)?)$`)
	hoursFromUTC = map[string]int{"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2}
)

// A Stamp is a despatch date as it was written.
type Stamp struct {
	// wall is the calendar and the clock on the wall, held as if in UTC.
	wall time.Time
	// zone is nil unless one was written.
	zone *time.Location
}

// DateOnly is also true of exactly midnight, which is how many systems write a date with no time.
func (s Stamp) DateOnly() bool { return s.wall.Equal(s.wall.Truncate(24 * time.Hour)) }

// Instant places the stamp in time. A date with no time belongs to that day of the shop's calendar.
func (s Stamp) Instant(warehouse, shop *time.Location, now time.Time) time.Time {
	year, month, day := s.wall.Date()
	if s.DateOnly() {
		if y, m, d := now.In(shop).Date(); y == year && m == month && d == day {
			return now
		}
		return time.Date(year, month, day, 23, 59, 0, 0, shop)
	}
	hour, minute, second := s.wall.Clock()
	at := time.Date(year, month, day, hour, minute, second, s.wall.Nanosecond(), cmp.Or(s.zone, warehouse))
	// When the clocks go back an hour happens twice. Taking the first never puts a parcel in the future.
	if first := at.Add(-time.Hour); first.Hour() == hour && first.Minute() == minute {
		return first
	}
	return at
}

// ParseDate reads a day that a person has typed with no date_order to go by, so it refuses one that can be read two ways.
func ParseDate(text string) (day time.Time, err error) {
	if iso, err := time.Parse(time.DateOnly, text); err == nil {
		return iso, nil
	}
	for _, order := range []string{"DMY", "MDY", "YMD"} {
		s, unread := parseStamp(text, order, false)
		switch read := s.wall.Truncate(24 * time.Hour); {
		case unread != nil:
		case !day.IsZero() && !day.Equal(read):
			return time.Time{}, fmt.Errorf("%s could be %s or %s; write the one that you mean in that form", plain.Quote(text), day.Format(time.DateOnly), read.Format(time.DateOnly))
		default:
			day = read
		}
	}
	if day.IsZero() {
		return day, fmt.Errorf("%s is not a date; write it like 2026-03-25", plain.Quote(text))
	}
	return day, nil
}

// parseStamp reads a date and perhaps a time. order settles only those that are all figures and do not start with the year.
func parseStamp(text, order string, epoch1904 bool) (Stamp, error) {
	if s, ok := usualStamp(text, order); ok {
		return s, nil
	}
	lower := strings.ToLower(text)
	if serialDate.MatchString(lower) {
		epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
		if epoch1904 {
			epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
		}
		return Stamp{wall: epoch.Add(serialDays(lower))}, nil
	}
	if match := unixTime.FindStringSubmatch(lower); match != nil {
		return Stamp{time.UnixMilli(int64(atoi(match[1]))*1000 + int64(atoi(match[2]))).UTC(), time.UTC}, nil
	}
	match := writtenDate.FindStringSubmatch(lower)
	if match == nil {
		match = compactDate.FindStringSubmatch(lower)
	}
	if match == nil {
		return Stamp{}, fmt.Errorf("%s is not a date that can be read; write it like 2026-12-03 17:30", plain.Quote(text))
	}
	date, ok := calendarDate(match[1], match[2], match[3], order)
	if !ok {
		for _, other := range []string{"DMY", "MDY"} {
			if _, ok := calendarDate(match[1], match[2], match[3], other); ok {
				return Stamp{}, fmt.Errorf("%s is not a date in %s order; if the export's dates are %s, set date_order: %[3]s", plain.Quote(text), order, other)
			}
		}
		return Stamp{}, fmt.Errorf("there is no such date as %s; correct it", plain.Quote(text))
	}
	if match[4] == "" {
		return Stamp{wall: date}, nil
	}
	return Stamp{wall: date}.withTime(match[4])
}

// usualStamp reads the commonest forms several times faster than the patterns do.
func usualStamp(text, order string) (Stamp, bool) {
	if len(text) > len(time.DateTime) && text[len(time.DateOnly)] == 'T' {
		at, err := time.Parse(time.RFC3339, text)
		_, offset := at.Zone()
		zone := time.UTC
		if offset != 0 {
			zone = time.FixedZone("", offset)
		}
		return Stamp{at.UTC().Add(time.Duration(offset) * time.Second), zone}, err == nil && at.Year() >= 2000
	}
	layout := time.DateTime
	if order == "DMY" && strings.Contains(text, "/") {
		layout = "02/01/2006 15:04:05"
	}
	if len(text) != len(layout) && len(text) != len(layout)-len(":05") {
		return Stamp{}, false
	}
	wall, err := time.Parse(layout[:len(text)], text)
	return Stamp{wall: wall}, err == nil && wall.Year() >= 2000
}

func calendarDate(first, second, third, order string) (time.Time, bool) {
	year, month, day := third, second, first
	switch {
	case monthNamed(first) > 0:
		month, day = first, second
	case len(first) == 4, order == "YMD" && len(third) <= 2:
		year, day = first, third
	case monthNamed(second) > 0:
	case order == "MDY":
		month, day = first, second
	case order == "YMD":
		return time.Time{}, false
	}
	y, m, d := atoi(year), cmp.Or(monthNamed(month), atoi(month)), atoi(day)
	if len(year) == 2 {
		y += 2000
	}
	date := time.Date(y, time.Month(m), d, 0, 0, 0, 0, time.UTC)
	return date, y >= 2000 && int(date.Month()) == m && date.Day() == d
}

// withTime sets the stamp's time of day.
func (s Stamp) withTime(text string) (Stamp, error) {
	lower, date := strings.ToLower(text), s.wall.Truncate(24*time.Hour)
	if serialTime.MatchString(lower) && len(lower) != len("0.30") || lower == "0.25" || lower == "0.75" {
		return Stamp{date.Add(serialDays(lower)), s.zone}, nil
	}
	unreadable := func() (Stamp, error) {
		return Stamp{}, fmt.Errorf("%s is not a time that can be read; write it like 17:30 or 17:30:00+01:00", plain.Quote(text))
	}
	match := writtenTime.FindStringSubmatch(lower)
	if match == nil || match[2] == "" && match[4] == "" && lower != "0" {
		return unreadable()
	}
	hour, minute, second, half := atoi(match[1]), atoi(match[2]), atoi(match[3]), match[4]
	if hour == 24 && minute+second == 0 {
		hour = 0 // The end of the day, as a date with no time is.
	}
	if hour > 23 || minute > 59 || second > 59 || half == "a" && hour > 12 {
		return unreadable()
	}
	switch half {
	case "a":
		hour %= 12
	case "p":
		hour = hour%12 + 12
	}
	s.wall = date.Add(time.Duration(hour*3600+minute*60+second) * time.Second)
	switch {
	case match[6] != "":
		sign := match[6][:1]
		s.zone = time.FixedZone("", atoi(match[6])*3600+atoi(sign+match[7])*60)
	case match[5] != "":
		s.zone = time.FixedZone("", hoursFromUTC[match[5]]*3600)
	}
	return s, nil
}

func monthNamed(name string) int {
	for month := time.January; month <= time.December && len(name) >= 3 && name[0] >= 'a'; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), name) {
			return int(month)
		}
	}
	return 0
}

func serialDays(text string) time.Duration {
	days, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64) // Its form has been checked.
	return time.Duration(math.Round(days*86400)) * time.Second
}
