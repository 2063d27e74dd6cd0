package ledger

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
)

// An Alert is one message for one channel, kept until it is delivered.
type Alert struct {
	ID      string
	Channel string
	Subject string
	Body    string
	// Digest marks the list of what is due. It is no problem's alert, so it must page nobody, and its failure raises no alarm.
	Digest bool

	CreatedAt time.Time
	// DueAt is when anyone may next try to deliver it.
	DueAt       time.Time
	Tries       int
	DeliveredAt time.Time
}

var alerts = table[Alert]{
	name: "alert", keys: 1,
	columns: []string{"id", "channel", "subject", "body", "created_at", "due_at", "tries", "delivered_at", "digest"},
	fields: func(a *Alert) []any {
		return []any{&a.ID, &a.Channel, &a.Subject, &a.Body, millis{&a.CreatedAt}, millis{&a.DueAt}, &a.Tries, millis{&a.DeliveredAt}, &a.Digest}
	},
}

// untold picks the problems that nobody has heard of. A stuck feed or a missed slot is worth hearing of for an hour after it has passed.
const untold = `SELECT id FROM problem WHERE alerted_at = 0 AND (closed_at = 0
	OR closed_at > CAST($1 AS BIGINT) - 3600000 AND NOT dismissed AND kind IN ('feed_stuck', 'missed_slot'))`

// Topic is what the problem's alerts are paced by: its account and kind, or an outage's own id, so that one never hides another.
func (p Problem) Topic() string {
	if p.Kind == Outage {
		return string(Outage) + ":" + p.ID
	}
	return order.ID(p.Account, string(p.Kind))
}

// topic is [Problem.Topic] in SQL.
const topic = `CASE WHEN kind = 'outage' THEN 'outage:' || id WHEN account IN ('', 'amazon') THEN kind ELSE account || ':' || kind END`

// UnalertedProblems lists the problems that [Ledger.QueueAlerts] would take.
func (l *Ledger) UnalertedProblems(now time.Time) ([]Problem, error) {
	return problems.list(l, `WHERE id IN (`+untold+`)`, ms(now))
}

// An AlertedTopic says how many problems of one topic an alert held.
type AlertedTopic struct {
	Topic    string
	At       time.Time
	Problems int
}

// AlertedTopics lists what has been alerted after a time, newest first.
func (l *Ledger) AlertedTopics(since time.Time) ([]AlertedTopic, error) {
	return list(l, func(a *AlertedTopic) []any { return []any{&a.Topic, millis{&a.At}, &a.Problems} }, `
		SELECT `+topic+`, alerted_at, COUNT(*) FROM problem WHERE alerted_at > $1 AND kind <> 'outage' GROUP BY 1, 2
		UNION ALL SELECT subject, created_at, 1 FROM alert WHERE channel = '' AND delivered_at > $1
		ORDER BY 2 DESC`, ms(since))
}

// QueueAlerts turns the problems that nobody has heard of into alerts, in one commit. It needs no lock:
// of two commands that try at once, each problem goes to one. The problems of the held topics are left for later.
func (l *Ledger) QueueAlerts(now time.Time, compose func([]Problem) []Alert, held ...string) error {
	notHeld, args := notAmong(topic, held, ms(now))
	ready := untold + ` AND ` + notHeld
	if waiting, err := l.texts(ready+` LIMIT 1`, args...); err != nil || len(waiting) == 0 {
		return err
	}
	return l.write(func(c conn) error {
		var found []Problem
		err := each(c, problems.fields, func(p *Problem) error { found = append(found, *p); return nil },
			`UPDATE problem SET alerted_at = $1 WHERE id IN (`+ready+c.skipLocked()+`)`+problems.returning(), args...)
		if err != nil || len(found) == 0 {
			return err
		}
		slices.SortFunc(found, func(a, b Problem) int { return cmp.Compare(a.ID, b.ID) })
		made := compose(found)
		for _, p := range found {
			// A problem that opens again forgets when it was alerted, so a delivered alert with no channel remembers for an outage.
			if p.Kind == Outage {
				made = append(made, Alert{Subject: p.Topic(), DeliveredAt: now})
			}
		}
		for _, a := range made {
			a.ID, a.CreatedAt, a.DueAt = newID(now), now, now
			if err := alerts.save(c, &a); err != nil {
				return err
			}
		}
		return nil
	})
}

// DigestLife is how long a digest that could not be delivered is tried again.
const DigestLife = 2 * time.Hour

// QueueDigest puts the digest of a time into the outbox, for each channel that has not had it. It needs no lock.
func (l *Ledger) QueueDigest(now, slot time.Time, channels []string, subject, body string) error {
	var rows []*Alert
	for _, channel := range channels {
		rows = append(rows, &Alert{ID: digestID(slot, channel), Channel: channel, Subject: subject, Body: body, Digest: true, CreatedAt: now, DueAt: now})
	}
	return l.write(func(c conn) error {
		_, err := alerts.insert(c, `ON CONFLICT (id) DO NOTHING`, rows...)
		return err
	})
}

// HasDigest reports whether the digest of a time has been queued for a channel.
func (l *Ledger) HasDigest(slot time.Time, channel string) (bool, error) {
	found, err := alerts.one(l, digestID(slot, channel))
	return found.ID != "", err
}

// digestID sorts after any problem's alert.
func digestID(slot time.Time, channel string) string {
	return "digest-" + slot.UTC().Format("20060102T150405") + "-" + channel
}

// notAmong returns the condition that an expression is none of the values, and args with the values added.
func notAmong(expression string, values []string, args ...any) (string, []any) {
	condition := `TRUE`
	for _, value := range values {
		args = append(args, value)
		condition += ` AND ` + expression + ` <> $` + strconv.Itoa(len(args))
	}
	return condition, args
}

// ClaimAlert takes a channel's next undelivered alert, and keeps other commands off it until a time. Its ID is empty if there is none.
// The least tried goes first, so that one which the channel rejects holds up no other.
func (l *Ledger) ClaimAlert(now, until time.Time, channel string) (claimed Alert, err error) {
	due, err := l.texts(`SELECT id FROM alert WHERE delivered_at = 0 AND due_at <= $1 AND channel = $2 AND (NOT digest OR created_at > $3)
		ORDER BY tries, id LIMIT 1`, ms(now), channel, ms(now.Add(-DigestLife)))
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

// DropAlertsExcept deletes the undelivered alerts of every channel but these.
// A problem of which nobody would then hear is alerted afresh, by the next command that has a channel.
func (l *Ledger) DropAlertsExcept(channels []string) error {
	removed, args := notAmong(`channel`, channels)
	dropped := `delivered_at = 0 AND ` + removed
	if found, err := l.texts(`SELECT id FROM alert WHERE `+dropped+` LIMIT 1`, args...); err != nil || len(found) == 0 {
		return err
	}
	return l.write(func(c conn) error {
		err := c.exec(`UPDATE problem SET alerted_at = 0 WHERE id IN (SELECT id FROM problem WHERE alerted_at IN (
			SELECT created_at FROM alert WHERE NOT digest AND `+dropped+`
			EXCEPT SELECT created_at FROM alert WHERE NOT digest AND channel <> '' AND NOT (`+dropped+`))`+c.skipLocked()+`)`, args...)
		if err != nil {
			return err
		}
		return c.exec(`DELETE FROM alert WHERE `+dropped, args...)
	})
}

// HasUnheardAlert reports whether an alert has been tried, and has got through on none of its channels.
// The copies of one alert have the same time and the same text.
func (l *Ledger) HasUnheardAlert() (bool, error) {
	found, err := l.texts(`SELECT id FROM alert WHERE delivered_at = 0 AND tries > 0 AND NOT digest AND NOT EXISTS (
		SELECT 1 FROM alert AS other WHERE other.delivered_at > 0 AND other.created_at = alert.created_at AND other.body = alert.body) LIMIT 1`)
	return len(found) > 0, err
}

// UndeliveredAlerts lists the alerts that have not got through, oldest first. It leaves out digests.
func (l *Ledger) UndeliveredAlerts() ([]Alert, error) {
	return alerts.list(l, `WHERE delivered_at = 0 AND NOT digest ORDER BY id`)
}
