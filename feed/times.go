package feed

import (
	"strconv"
	"strings"
	"time"
)

// ShipDate is the despatch time to send, in whole seconds of UTC. Amazon wants it between the order's
// creation and its own clock, so it is no later than a minute before now, unless the order is newer
// than that. orderCreated is zero if it is not known.
func ShipDate(despatched, orderCreated, now time.Time) time.Time {
	t := now.Add(-time.Minute)
	if !despatched.IsZero() && despatched.Before(t) {
		t = despatched
	}
	if t = t.Truncate(time.Second); t.Before(orderCreated) {
		t = orderCreated.Add(time.Second - 1).Truncate(time.Second)
	}
	return t.UTC()
}

// clockLayouts follow a date. Go reads a fraction after the seconds without being told.
var clockLayouts = []string{
	"15:04:05Z07:00", "15:04:05", "15:04:05Z0700", "15:04:05Z07", "15:04:05 Z07:00", "15:04:05 Z0700", "15:04:05 Z0700 MST",
	"15:04", "15:04Z07:00", "3:04:05 PM", "3:04 PM", "150405Z0700", "150405",
}

var (
	namedZones     = strings.NewReplacer(" +0000 UTC", " +0000", " UTC", " +0000", " GMT", " +0000")
	dateSeparators = strings.NewReplacer("/", "-", ".", "-")
)

// readTime reads a despatch time. It refuses one before 1980, which is some system's way of writing "none".
func readTime(text string, zone *time.Location, sentAt time.Time) (t time.Time, ok bool) {
	defer func() { ok = ok && t.Year() >= 1980 && t.Year() < 9999 }()
	if len(text) > 64 {
		return t, false
	}
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, true
	}
	if whole, _, _ := strings.Cut(text, "."); allDigits(whole) && (len(whole) == 9 || len(whole) == 10 || len(whole) == 13) {
		n, _ := strconv.ParseInt(whole, 10, 64)
		if len(whole) == 13 {
			return time.UnixMilli(n).UTC(), true
		}
		return time.Unix(n, 0).UTC(), true
	}
	text = namedZones.Replace(strings.ToUpper(text))
	if t, err := time.Parse(time.RFC1123Z, text); err == nil {
		return t, true
	}

	date, clock, _ := strings.Cut(text, " ")
	if i := strings.IndexByte(date, 'T'); i >= 0 {
		date, clock = text[:i], text[i+1:]
	}
	day, ok := readDate(date, sentAt)
	if !ok {
		return t, false
	}
	if clock == "" {
		return timeOnDay(day, zone, sentAt), true
	}
	for _, layout := range clockLayouts {
		if t, err := time.ParseInLocation(time.DateOnly+" "+layout, day.Format(time.DateOnly)+" "+clock, zone); err == nil {
			return t, true
		}
	}
	return t, false
}

// readDate takes a date such as 03/12/2026 only if one reading is possible, or one lies within a week of sentAt.
func readDate(text string, sentAt time.Time) (time.Time, bool) {
	text = dateSeparators.Replace(text)
	var readings []time.Time
	for _, layout := range []string{"2006-1-2", "20060102", "2-1-2006", "1-2-2006"} {
		day, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		if sentAt.Sub(day).Abs() < 7*24*time.Hour {
			return day, true
		}
		readings = append(readings, day)
	}
	if len(readings) == 0 || !readings[0].Equal(readings[len(readings)-1]) {
		return time.Time{}, false
	}
	return readings[0], true
}

// timeOnDay gives a bare date a time. Midnight would come before an order placed that day.
func timeOnDay(day time.Time, zone *time.Location, sentAt time.Time) time.Time {
	if sentAt.In(zone).Format(time.DateOnly) == day.Format(time.DateOnly) {
		return sentAt
	}
	return time.Date(day.Year(), day.Month(), day.Day(), 23, 59, 0, 0, zone)
}
