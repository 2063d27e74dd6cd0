package ledger

import (
	"cmp"
	"slices"
	"time"
)

// An Alert is one message for one channel, kept until it is delivered.
type Alert struct {
	ID      string
	Channel string
	Subject string
	Body    string

	CreatedAt time.Time
	// DueAt is when anyone may next try to deliver it.
	DueAt       time.Time
	Tries       int
	DeliveredAt time.Time
}

var alerts = table[Alert]{
	name: "alert", keys: 1,
	columns: []string{"id", "channel", "subject", "body", "created_at", "due_at", "tries", "delivered_at"},
	fields: func(a *Alert) []any {
		return []any{&a.ID, &a.Channel, &a.Subject, &a.Body, millis{&a.CreatedAt}, millis{&a.DueAt}, &a.Tries, millis{&a.DeliveredAt}}
	},
}

// untold picks the problems that nobody has heard of. A stuck feed or a missed slot is worth hearing of for an hour after it has passed.
const untold = `SELECT id FROM problem WHERE alerted_at = 0 AND (closed_at = 0
	OR closed_at > CAST($1 AS BIGINT) - 3600000 AND NOT dismissed AND kind IN ('feed_stuck', 'missed_slot'))`

// QueueAlerts turns the problems that nobody has heard of into alerts, in one commit. It needs no lock:
// of two commands that try at once, each problem goes to one.
func (l *Ledger) QueueAlerts(now time.Time, compose func([]Problem) []Alert) error {
	if waiting, err := l.texts(untold+` LIMIT 1`, ms(now)); err != nil || len(waiting) == 0 {
		return err
	}
	return l.write(func(c conn) error {
		var found []Problem
		err := each(c, problems.fields, func(p *Problem) error { found = append(found, *p); return nil },
			`UPDATE problem SET alerted_at = $1 WHERE id IN (`+untold+c.skipLocked()+`)`+problems.returning(), ms(now))
		if err != nil || len(found) == 0 {
			return err
		}
		slices.SortFunc(found, func(a, b Problem) int { return cmp.Compare(a.ID, b.ID) })
		for _, a := range compose(found) {
			a.ID, a.CreatedAt, a.DueAt = newID(now), now, now
			if err := alerts.save(c, &a); err != nil {
				return err
			}
		}
		return nil
	})
}

// ClaimAlert takes a channel's next undelivered alert, and keeps other commands off it until a time. Its ID is empty if there is none.
// The least tried goes first, so that one which the channel rejects holds up no other.
func (l *Ledger) ClaimAlert(now, until time.Time, channel string) (claimed Alert, err error) {
	due, err := l.texts(`SELECT id FROM alert WHERE delivered_at = 0 AND due_at <= $1 AND channel = $2 ORDER BY tries, id LIMIT 1`, ms(now), channel)
	if err != nil || len(due) == 0 {
		return Alert{}, err
	}
	err = l.write(func(c conn) error {
		return each(c, alerts.fields, func(a *Alert) error { claimed = *a; return nil },
			`UPDATE alert SET due_at = $1, tries = tries + 1 WHERE id = $2 AND delivered_at = 0 AND due_at <= $3`+alerts.returning(),
			ms(until), due[0], ms(now))
	})
	return claimed, err
}

// ReturnAlert ends a claim. An alert that was not delivered may be tried again at once.
func (l *Ledger) ReturnAlert(now time.Time, a Alert, delivered bool) error {
	if delivered {
		a.DeliveredAt = now
	}
	return l.write(func(c conn) error {
		return c.exec(`UPDATE alert SET due_at = $1, delivered_at = $2 WHERE id = $3 AND delivered_at = 0`, ms(now), ms(a.DeliveredAt), a.ID)
	})
}

// UndeliveredAlerts lists the alerts that have not got through, oldest first.
func (l *Ledger) UndeliveredAlerts() ([]Alert, error) {
	return alerts.list(l, `WHERE delivered_at = 0 ORDER BY id`)
}
