package schedule

import "time"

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
