package schedule

import (
	"fmt"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
)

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
