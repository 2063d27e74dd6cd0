package plain

import "time"

// Deadline writes a deadline or a cut-off, in its own zone, as the last minute that counts: "Fri 25 Dec 23:59".
// Midnight is thus never read as the start of a day. The zero time is a dash.
func Deadline(t time.Time) string { return lastMinute(t, "Mon 2 Jan 15:04") }

// DeadlineClock is [Deadline] without the day: "23:59".
func DeadlineClock(t time.Time) string { return lastMinute(t, "15:04") }

func lastMinute(t time.Time, layout string) string {
	if t.IsZero() {
		return "–"
	}
	return t.Add(-time.Second).Format(layout)
}
