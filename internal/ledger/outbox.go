package ledger

import (
	"slices"
	"time"
)

// longestHold bounds how far ahead a channel can be held, so that a clock which was once wrong does not silence it.
const longestHold = time.Hour + time.Minute

// pageAbandonedAfter is well past the longest pause between two tries of a command that has the pager.
const pageAbandonedAfter = 30 * time.Minute

// WaitingAlerts lists every alert that has not got through, of any kind, oldest first.
func (l *Ledger) WaitingAlerts() ([]Alert, error) {
	return alerts.list(l, `WHERE delivered_at = 0 ORDER BY id`)
}

// UndeliveredAlerts lists the waiting alerts that a person should know of, oldest first. It leaves out digests and word of what has cleared.
func (l *Ledger) UndeliveredAlerts() ([]Alert, error) {
	return alerts.list(l, `WHERE delivered_at = 0 AND (kind = '' OR kind = 'resolve') ORDER BY id`)
}

// ChannelFreeAt is when a channel may next be used: after any claim, any pause that it asked for, and the pause after its last delivery.
func (l *Ledger) ChannelFreeAt(now time.Time, channel string) (free time.Time, err error) {
	err = l.read(func(c conn) error {
		return c.scan(`SELECT COALESCE(MAX(due_at), 0) FROM alert WHERE channel = $1 AND due_at <= $2 AND (delivered_at = 0 OR delivered_at BETWEEN $3 AND $4)`,
			[]any{channel, ms(now.Add(longestHold)), ms(now.Add(-time.Minute)), ms(now.Add(5 * time.Second))}, millis{&free})
	})
	return free, err
}

// ClaimAlerts keeps other commands off the alerts, and so off their channel, until a time.
// It returns those that nobody else has tried since they were read.
func (l *Ledger) ClaimAlerts(until time.Time, wanted []Alert) (claimed []Alert, err error) {
	err = l.write(func(c conn) error {
		claimed = nil
		for _, a := range wanted {
			err := each(c, alerts.fields, func(a *Alert) error { claimed = append(claimed, *a); return nil },
				`UPDATE alert SET due_at = $1, tries = tries + 1 WHERE id = $2 AND delivered_at = 0 AND tries = $3`+alerts.returning(), ms(until), a.ID, a.Tries)
			if err != nil {
				return err
			}
		}
		return nil
	})
	return claimed, err
}

// ReturnAlerts ends a claim, and holds the channel until a time. The failure is empty if they were delivered.
func (l *Ledger) ReturnAlerts(now, until time.Time, claimed []Alert, failure string) error {
	if failure != "" {
		now = time.Time{}
	}
	return l.write(func(c conn) error {
		for _, a := range claimed {
			if err := c.exec(`UPDATE alert SET due_at = $1, delivered_at = $2, failure = $3 WHERE id = $4 AND delivered_at = 0`, ms(until), ms(now), failure, a.ID); err != nil {
				return err
			}
		}
		return nil
	})
}

// ExpireAlert gives up on an alert.
func (l *Ledger) ExpireAlert(a Alert) error {
	return l.write(func(c conn) error { return c.exec(`DELETE FROM alert WHERE id = $1 AND delivered_at = 0`, a.ID) })
}

// DropAlertsExcept deletes the undelivered alerts of every channel but these.
// A problem of which nobody would then hear is alerted afresh, by the next command that has a channel.
// A pager's alert is kept while it is new or being tried, since this may be a shell that only lacks the routing key.
func (l *Ledger) DropAlertsExcept(now time.Time, channels []string) error {
	removed, args := notAmong(`channel`, channels, ms(now.Add(-pageAbandonedAfter)))
	dropped := `delivered_at = 0 AND (incident = '' OR created_at < $1 AND due_at < $1) AND ` + removed
	if found, err := l.texts(`SELECT id FROM alert WHERE `+dropped+` LIMIT 1`, args...); err != nil || len(found) == 0 {
		return err
	}
	return l.write(func(c conn) error {
		err := c.exec(`UPDATE problem SET alerted_at = 0 WHERE id IN (SELECT id FROM problem WHERE alerted_at IN (
			SELECT created_at FROM alert WHERE kind = '' AND `+dropped+`
			EXCEPT SELECT created_at FROM alert WHERE kind = '' AND channel <> '' AND incident = '' AND NOT (`+dropped+`))`+c.skipLocked()+`)`, args...)
		if err != nil {
			return err
		}
		return c.exec(`DELETE FROM alert WHERE `+dropped, args...)
	})
}

// Unheard reports whether a waiting alert tells of something that no copy of it has carried on another channel, and lists those problems.
// The copies of one alert have the same time. An alert of format 1 names no problems, so its copies are known by their text.
func (l *Ledger) Unheard(a Alert) (unheard bool, ids []string, err error) {
	delivered, err := alerts.list(l, `WHERE delivered_at >= $1 AND created_at = $2 AND kind = '' AND channel <> ''`, ms(a.CreatedAt.Add(-time.Minute)), ms(a.CreatedAt))
	if len(a.Problems) == 0 {
		return !slices.ContainsFunc(delivered, func(other Alert) bool { return other.Body == a.Body }), nil, err
	}
	heard := map[string]bool{}
	for _, other := range delivered {
		for _, id := range other.Problems {
			heard[id] = true
		}
	}
	ids = slices.DeleteFunc(slices.Clone(a.Problems), func(id string) bool { return heard[id] })
	return len(ids) > 0, ids, err
}
