package ledger

import (
	"time"
)

// An Unreadable is a message that could not be read, kept whole so that it can be read again.
type Unreadable struct {
	// ID is also its problem's. See [UnreadableID].
	ID         string
	MessageID  string
	Body       []byte
	Attributes map[string]string
	SentAt     time.Time
	// Reason and Deadline go to its problem.
	Reason   string
	Deadline time.Time
}

var unreadables = table[Unreadable]{
	name: "unreadable", keys: 1,
	columns: []string{"id", "message_id", "body", "attributes", "sent_at"},
	fields: func(u *Unreadable) []any {
		return []any{&u.ID, &u.MessageID, &u.Body, asJSON(&u.Attributes), millis{&u.SentAt}}
	},
}

// UnreadableID names a body. A message id would not do: it changes on the way back from the dead-letter queue.
func UnreadableID(body string) string { return ProblemID("message", body) }

// KeepUnreadable keeps the bodies and opens their problems. It returns the ids of the messages that an operator has dismissed.
func (l *Ledger) KeepUnreadable(now time.Time, found []Unreadable) (dismissed []string, err error) {
	err = l.writeLocked(func(c conn) error {
		for _, u := range found {
			// A dismissal covers the message that the operator saw, not a later one with the same body.
			var same int
			err := c.scan(`SELECT COUNT(*) FROM unreadable JOIN problem USING (id) WHERE id = $1 AND message_id = $2 AND dismissed`,
				[]any{u.ID, u.MessageID}, &same)
			if err != nil {
				return err
			}
			if same > 0 {
				dismissed = append(dismissed, u.MessageID)
			} else if err := c.keep(now, u); err != nil {
				return err
			}
		}
		return nil
	})
	return dismissed, err
}

func (c conn) keep(now time.Time, u Unreadable) error {
	if err := c.exec(`UPDATE problem SET dismissed = FALSE WHERE id = $1`, u.ID); err != nil {
		return err
	}
	if err := c.raise(now, Problem{ID: u.ID, Kind: UnreadableMessage, Detail: u.Reason, Deadline: u.Deadline}); err != nil {
		return err
	}
	if len(u.Body) == 0 { // a driver may take an empty slice for NULL
		u.Body = []byte(" ")
	}
	return unreadables.save(c, &u)
}

// OpenUnreadableIDs lists the kept bodies whose problems are open.
func (l *Ledger) OpenUnreadableIDs() ([]string, error) {
	return l.texts(`SELECT id FROM problem WHERE closed_at = 0 AND kind = $1 ORDER BY opened_at, id`, string(UnreadableMessage))
}

// Unreadable returns a kept message. Its ID is empty if there is none.
func (l *Ledger) Unreadable(id string) (Unreadable, error) { return unreadables.one(l, id) }
