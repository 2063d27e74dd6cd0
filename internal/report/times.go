package report

import "time"

// When writes a moment in its own zone, or a dash for none.
func When(t time.Time) string {
	if t.IsZero() {
		return "–"
	}
	return t.Format("Mon 2 Jan 15:04")
}

// Exactly is [When] for a history, where years and seconds matter.
func Exactly(t time.Time) string {
	if t.IsZero() {
		return "–"
	}
	return t.Format("Mon 2 Jan 2006 15:04:05")
}

// local is how every time leaves this package.
func local(t time.Time, zone *time.Location) time.Time {
	if t.IsZero() {
		return time.Time{}
	}
	return t.In(zone).Truncate(time.Second)
}

// endOfDay is [When] for a cut-off. It writes midnight as the end of the day that it closes.
func endOfDay(t time.Time) string {
	if before := t.Add(-time.Second); before.Day() != t.Day() {
		return before.Format("Mon 2 Jan") + " 24:00"
	}
	return When(t)
}
