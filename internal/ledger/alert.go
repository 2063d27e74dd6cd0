package ledger

import "time"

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
