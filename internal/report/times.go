package report

import (
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
)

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

// DeadlineWithYear is [plain.Deadline] for an order that may be an old one.
func DeadlineWithYear(t time.Time) string {
	if t.IsZero() {
		return "not known yet"
	}
	return t.Add(-time.Second).Format("Mon 2 Jan 2006 ") + plain.DeadlineClock(t)
}

// local is how every time leaves this package.
func local(t time.Time, zone *time.Location) time.Time {
	if t.IsZero() {
		return time.Time{}
	}
	return t.In(zone).Truncate(time.Second)
}
