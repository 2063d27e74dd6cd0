package ledger

import (
	"time"

	"github.com/despatchfeed/despatch/internal/order"
)

// A forwarding is one message's copy on one account's queue. It is kept because the message may stay for another account's parcel.
type forwarding struct {
	id string
	at time.Time
}

var forwardings = table[forwarding]{
	name: "forwarded", keys: 1,
	columns: []string{"id", "forwarded_at"},
	fields:  func(f *forwarding) []any { return []any{&f.id, millis{&f.at}} },
}

// SaveForwarded records that an account's queue has a copy of each message, and forgets those that SQS can no longer deliver.
// The caller holds the lock.
func (l *Ledger) SaveForwarded(now time.Time, account string, messageIDs []string) error {
	rows := make([]*forwarding, len(messageIDs))
	for i, id := range messageIDs {
		rows[i] = &forwarding{order.ID(account, id), now}
	}
	return l.writeLocked(func(c conn) error {
		if err := c.exec(`DELETE FROM forwarded WHERE forwarded_at < $1`, ms(now.AddDate(0, 0, -LeftOutDays))); err != nil {
			return err
		}
		return forwardings.save(c, rows...)
	})
}

// Forwarded returns those of the messages of which an account's queue has a copy.
func (l *Ledger) Forwarded(account string, messageIDs []string) (found []string, err error) {
	err = l.read(func(c conn) error {
		return forwardings.eachOf(c, order.IDsOf(account, messageIDs), func(f *forwarding) {
			_, id := order.SplitID(f.id)
			found = append(found, id)
		})
	})
	return found, err
}
