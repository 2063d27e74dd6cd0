package ledger

import (
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
)

// An announcement is a problem that people have been told of, under the cause that it had then. It is kept until they hear that the cause has gone.
type announcement struct{ problemID, cause string }

var announcements = table[announcement]{
	name: "announced", keys: 1,
	columns: []string{"problem_id", "cause"},
	fields:  func(a *announcement) []any { return []any{&a.problemID, &a.cause} },
}

// An Incident is one cause for which a pager has been triggered under a key, and not yet resolved. Several causes may share a key.
type Incident struct {
	Key, Cause string
	// Topic is the [Problem.Topic] of one of its problems.
	Topic                 string
	OpenedAt, TriggeredAt time.Time
}

var incidents = table[Incident]{
	name: "incident", keys: 2,
	columns: []string{"dedup_key", "cause", "topic", "opened_at", "triggered_at"},
	fields: func(i *Incident) []any {
		return []any{&i.Key, &i.Cause, &i.Topic, millis{&i.OpenedAt}, millis{&i.TriggeredAt}}
	},
}

// announce records what must be taken back when the problems close.
func (c conn) announce(now time.Time, found []Problem, made []Alert) error {
	keys := map[string]string{}
	for _, a := range made {
		if a.Incident != "" {
			for _, id := range a.Problems {
				keys[id] = a.Incident
			}
		}
	}
	var told []*announcement
	var paged []*Incident
	seen := map[Incident]bool{}
	for _, p := range found {
		if !p.IsOpen() {
			continue
		}
		cause := p.CauseID()
		told = append(told, &announcement{p.ID, cause})
		if i := (Incident{Key: keys[p.ID], Cause: cause}); i.Key != "" && !seen[i] {
			seen[i], paged = true, append(paged, &Incident{i.Key, cause, p.Topic(), now, now})
		}
	}
	if err := announcements.save(c, told...); err != nil {
		return err
	}
	_, err := incidents.insert(c, `ON CONFLICT (dedup_key, cause) DO UPDATE SET triggered_at = excluded.triggered_at`, paged...)
	return err
}

// Incidents lists those that have not been resolved.
func (l *Ledger) Incidents() ([]Incident, error) {
	return incidents.list(l, `ORDER BY dedup_key, cause`)
}

// AnnouncedCauses has each cause that people have been told of, with whether any of those problems is still open.
func (l *Ledger) AnnouncedCauses() (map[string]bool, error) {
	type row struct {
		cause string
		open  int
	}
	rows, err := list(l, func(r *row) []any { return []any{&r.cause, &r.open} },
		`SELECT cause, COUNT(problem.id) FROM announced LEFT JOIN problem ON problem.id = problem_id AND closed_at = 0 GROUP BY cause`)
	causes := map[string]bool{}
	for _, r := range rows {
		causes[r.cause] = r.open > 0
	}
	return causes, err
}

// QueueCleared forgets that the causes were announced, and queues word of their closed problems for each channel, in one commit.
// Of two commands that try at once, each problem goes to one.
func (l *Ledger) QueueCleared(now time.Time, causes, channels []string) error {
	return l.write(func(c conn) error {
		var closed []string
		for batch := range slices.Chunk(causes, batchRows) {
			list, args := c.listOf(batch)
			err := each(c, announcements.fields, func(a *announcement) error { closed = append(closed, a.problemID); return nil },
				`DELETE FROM announced WHERE problem_id IN (SELECT problem_id FROM announced WHERE cause IN `+list+`
				AND NOT EXISTS (SELECT 1 FROM problem WHERE id = problem_id AND closed_at = 0)`+c.skipLocked()+`)`+announcements.returning(), args...)
			if err != nil {
				return err
			}
		}
		var made []Alert
		for _, channel := range channels {
			if len(closed) > 0 {
				made = append(made, Alert{Channel: channel, Kind: ClearedAlert, Subject: "despatch: cleared", Problems: closed})
			}
		}
		return c.enqueue(now, made)
	})
}

// QueueResolve forgets an incident, as it was last read, and queues its end for a pager, in one commit.
// If it has been triggered again meanwhile, it stays.
func (l *Ledger) QueueResolve(now time.Time, causes []Incident, channel string) error {
	return l.write(func(c conn) error {
		gone := 0
		for _, i := range causes {
			err := each(c, incidents.fields, func(*Incident) error { gone++; return nil },
				`DELETE FROM incident WHERE dedup_key = $1 AND cause = $2 AND triggered_at = $3`+incidents.returning(), i.Key, i.Cause, ms(i.TriggeredAt))
			if err != nil {
				return err
			}
		}
		if gone == 0 {
			return nil
		}
		return c.enqueue(now, []Alert{{Channel: channel, Kind: ResolveAlert, Subject: "despatch: an incident is over", Incident: causes[0].Key}})
	})
}

// Dismissers says who dismissed each of the closed problems that a person dismissed.
func (l *Ledger) Dismissers(closed []Problem) (map[string]order.Operator, error) {
	if len(closed) == 0 {
		return nil, nil
	}
	first := slices.MinFunc(closed, func(a, b Problem) int { return a.ClosedAt.Compare(b.ClosedAt) })
	taken, err := requests.list(l, `WHERE taken_at >= $1 AND (verb = $2 OR verb = $3) AND error = ''`, ms(first.ClosedAt), string(DismissOrder), string(DismissProblem))
	type dismissal struct {
		target string
		at     int64
	}
	by, dismissers := map[dismissal]order.Operator{}, map[string]order.Operator{}
	for _, r := range taken {
		by[dismissal{r.Target, ms(r.TakenAt)}] = r.Details.By
	}
	for _, p := range closed {
		for _, target := range []string{order.ID(p.Account, p.OrderNumber), p.ID} {
			if who, found := by[dismissal{target, ms(p.ClosedAt)}]; found {
				dismissers[p.ID] = who
			}
		}
	}
	return dismissers, err
}
