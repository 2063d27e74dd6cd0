package ledger

import "time"

// LeftOutDays is how long a message that was left out can still be sent. It is as long as SQS would have kept it.
const LeftOutDays = 14

// A LeftOutMessage is one that message.keep excluded, kept whole so that a run can send it once keep is mended.
type LeftOutMessage struct {
	ID string
	// Settings is a digest of those that it was last read under.
	Settings   string
	SentAt     time.Time
	Attributes map[string]string
	Body       []byte
}

var leftOutMessages = table[LeftOutMessage]{
	name: "left_out", keys: 1,
	columns: []string{"id", "settings", "sent_at", "attributes", "body"},
	fields: func(m *LeftOutMessage) []any {
		return []any{&m.ID, &m.Settings, millis{&m.SentAt}, asJSON(&m.Attributes), &m.Body}
	},
}

// SaveLeftOut keeps some messages, and forgets others. The caller holds the lock.
func (l *Ledger) SaveLeftOut(keep []*LeftOutMessage, forget []string) error {
	if len(keep)+len(forget) == 0 {
		return nil
	}
	return l.writeLocked(func(c conn) error {
		for _, id := range forget {
			if err := c.exec(`DELETE FROM left_out WHERE id = $1`, id); err != nil {
				return err
			}
		}
		return leftOutMessages.save(c, keep...)
	})
}

// LeftOutUnderOtherSettings lists the ids of the recent messages that have not been read under these settings, oldest first.
func (l *Ledger) LeftOutUnderOtherSettings(now time.Time, settings string) ([]string, error) {
	return l.texts(`SELECT id FROM left_out WHERE (settings < $1 OR settings > $1) AND sent_at >= $2 ORDER BY sent_at, id`,
		settings, ms(now.AddDate(0, 0, -LeftOutDays)))
}

// LeftOut returns the kept messages with these ids.
func (l *Ledger) LeftOut(ids []string) (found []*LeftOutMessage, err error) {
	err = l.read(func(c conn) error {
		return leftOutMessages.eachOf(c, ids, func(m *LeftOutMessage) { found = append(found, m) })
	})
	return found, err
}

// PruneLeftOut deletes the messages that are too old to be sent. The caller holds the lock.
func (l *Ledger) PruneLeftOut(now time.Time) error {
	return l.writeLocked(func(c conn) error {
		return c.exec(`DELETE FROM left_out WHERE sent_at < $1`, ms(now.AddDate(0, 0, -LeftOutDays)))
	})
}
