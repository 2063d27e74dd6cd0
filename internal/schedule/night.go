package schedule

import (
	"fmt"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
)

// DayToReconcile is the start of the day that a reconciliation at t is for. That is the day before t's own for as long as
// a marketplace to the west has yet to end it.
func (c *Calendar) DayToReconcile(t time.Time) time.Time {
	today := c.Day(t)
	if yesterday := c.AddDays(today, -1); c.CutOff(yesterday).After(t) {
		return yesterday
	}
	return today
}

// NightStart is the first moment at which a reconciliation is for a day.
func (c *Calendar) NightStart(day time.Time) time.Time {
	return plain.Later(day, c.CutOff(c.AddDays(day, -1)))
}

// DayToCheck reads the date of a reconciliation that a person asks for. An empty one is the day of the night that holds now.
func (c *Calendar) DayToCheck(date string, now time.Time) (time.Time, error) {
	if date == "" {
		return c.DayToReconcile(now), nil
	}
	today := c.Day(now)
	day, err := c.ParseDay(date)
	if err != nil {
		return today, fmt.Errorf("%s is not a date; write it as %s", plain.Quote(date), today.Format(time.DateOnly))
	}
	if day.After(today) {
		return today, fmt.Errorf("%s has not come yet; today is %s", date, today.Format(time.DateOnly))
	}
	return day, nil
}

// earlyStart is how long before a slot an outside scheduler may start and still mean that night.
// It keeps a timer that is set earlier than the configuration from checking yesterday every evening.
const earlyStart = 3 * time.Hour

// DayOfScheduledReconciliation is the day that a reconciliation is for when an outside scheduler starts it at t.
// A timer that makes up last night's slot at a morning's boot means last night.
func (c *Calendar) DayOfScheduledReconciliation(t time.Time) time.Time {
	last := c.Last(Reconcile, t)
	if last.IsZero() || len(c.Slots(Reconcile, t, t.Add(earlyStart))) > 0 {
		return c.DayToReconcile(t)
	}
	return c.DayToReconcile(last)
}
