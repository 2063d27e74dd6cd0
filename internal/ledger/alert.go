package ledger

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
)

// AlertKind says what an alert is for.
type AlertKind string

// The kinds of alert. Only that of problems can hold back the heartbeat.
const (
	ProblemsAlert AlertKind = ""
	// DigestAlert is the list of what is due.
	DigestAlert AlertKind = "digest"
	// ClearedAlert tells a chat channel that problems have closed, and ResolveAlert tells a pager that an incident is over.
	ClearedAlert AlertKind = "cleared"
	ResolveAlert AlertKind = "resolve"
)

// An Alert is one message for one channel, kept until it is delivered or expires.
type Alert struct {
	ID      string
	Channel string
	Kind    AlertKind
	Subject string
	// Problems has the ids of the problems that it tells of. They are put into words at delivery, so that the time left is true.
	Problems []string
	// Body is the whole text of a digest, or of an alert that a ledger of format 1 kept.
	Body string
	// Incident is the key under which a pager gathers the alerts of one cause.
	Incident string

	CreatedAt time.Time
	// DueAt is when anyone may next send anything on its channel.
	DueAt time.Time
	Tries int
	// Failure says why its last try failed. It holds no secret.
	Failure     string
	DeliveredAt time.Time
}

var alerts = table[Alert]{
	name: "alert", keys: 1,
	columns: []string{"id", "channel", "subject", "body", "created_at", "due_at", "tries", "delivered_at", "kind", "problems", "incident", "failure"},
	fields: func(a *Alert) []any {
		return []any{&a.ID, &a.Channel, &a.Subject, &a.Body, millis{&a.CreatedAt}, millis{&a.DueAt}, &a.Tries, millis{&a.DeliveredAt},
			(*string)(&a.Kind), asJSON(&a.Problems), &a.Incident, &a.Failure}
	},
}

func (c conn) enqueue(now time.Time, made []Alert) error {
	for _, a := range made {
		a.ID, a.CreatedAt, a.DueAt = newID(now), now, now
		if err := alerts.save(c, &a); err != nil {
			return err
		}
	}
	return nil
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
		if err := c.announce(now, found, made); err != nil {
			return err
		}
		return c.enqueue(now, made)
	})
}

// QueueDigest puts the digest of a time into the outbox, for each channel that has not had it. It needs no lock.
func (l *Ledger) QueueDigest(now, slot time.Time, channels []string, subject, body string) error {
	var rows []*Alert
	for _, channel := range channels {
		rows = append(rows, &Alert{ID: digestID(slot, channel), Channel: channel, Subject: subject, Body: body, Kind: DigestAlert, CreatedAt: now, DueAt: now})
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
