package ledger

import (
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// An Attempt is one feed, or one batch of direct confirmations, from its intent until its outcome is recorded.
type Attempt struct {
	ID       string
	Account  string
	Direct   bool
	IntentAt time.Time
	Size     int
	// DocumentID is saved before the feed is created. Without one, nothing can have been sent.
	DocumentID string
	FeedID     string
	// Adopted marks a feed that was found by listing after a lost reply. It may be another program's,
	// so it says how long to wait, and never what was accepted.
	Adopted bool
	Status  market.FeedStatus
	EndedAt time.Time
	// Doubt says why the outcome must be read from the orders.
	Doubt    string
	ClosedAt time.Time
}

var attempts = table[Attempt]{
	name: "attempt", keys: 1,
	columns: []string{"id", "direct", "intent_at", "size", "document_id", "feed_id", "adopted", "status", "ended_at", "doubt", "closed_at", "account"},
	fields: func(a *Attempt) []any {
		return []any{&a.ID, &a.Direct, millis{&a.IntentAt}, &a.Size, &a.DocumentID, &a.FeedID, &a.Adopted,
			(*string)(&a.Status), millis{&a.EndedAt}, &a.Doubt, millis{&a.ClosedAt}, &a.Account}
	},
}

type manifest struct {
	attemptID string
	parcels   []order.Key
}

var manifests = table[manifest]{
	name: "manifest", keys: 1,
	columns: []string{"attempt_id", "parcels"},
	fields:  func(m *manifest) []any { return []any{&m.attemptID, asJSON(&m.parcels)} },
}

// NewAttempt returns an attempt that is not saved yet. It must be, before any parcel names it.
func NewAttempt(now time.Time, account string, direct bool) *Attempt {
	return &Attempt{ID: newID(now), Account: account, Direct: direct, IntentAt: now}
}

// Facts is the attempt as [order.Next] sees it. wait is how long a feed may take, and settle how long an order may take to show it.
func (a *Attempt) Facts(phase order.Phase, now time.Time, wait, settle time.Duration) order.Attempt {
	overdue := now.Sub(a.IntentAt) >= wait
	if !a.EndedAt.IsZero() {
		overdue = now.Sub(a.EndedAt) >= settle+wait
	}
	return order.Attempt{Phase: phase, Direct: a.Direct, Overdue: overdue, Since: a.IntentAt, Ended: a.EndedAt}
}

// SaveAttempt records an attempt as it now stands.
func (l *Ledger) SaveAttempt(a *Attempt) error {
	a.Doubt = plain.Clip(plain.Text(a.Doubt), maxReason)
	return l.writeLocked(func(c conn) error { return attempts.save(c, a) })
}

// SaveUpload records a feed's document and the parcels in it, in the order of its messages.
func (l *Ledger) SaveUpload(a *Attempt, documentID string, parcels []order.Key) error {
	a.DocumentID, a.Size = documentID, len(parcels)
	return l.writeLocked(func(c conn) error {
		if err := attempts.save(c, a); err != nil {
			return err
		}
		return manifests.save(c, &manifest{a.ID, parcels})
	})
}

// Manifest returns the parcels of an open feed, in the order of its messages.
func (l *Ledger) Manifest(a *Attempt) ([]order.Key, error) {
	m, err := manifests.one(l, a.ID)
	return m.parcels, err
}

// CloseAttempt records that nothing more is to be learned about an attempt, and closes its problem.
func (l *Ledger) CloseAttempt(now time.Time, a *Attempt) error {
	a.ClosedAt = now
	return l.writeLocked(func(c conn) error {
		if err := c.exec(`DELETE FROM manifest WHERE attempt_id = $1`, a.ID); err != nil {
			return err
		}
		if err := c.resolve(now, a.ProblemID()); err != nil {
			return err
		}
		return attempts.save(c, a)
	})
}

// ProblemID names the problem that is opened if the feed is stuck.
func (a *Attempt) ProblemID() string { return ProblemID("feed", a.ID) }

// OpenAttempts lists the attempts that are not closed, oldest first.
func (l *Ledger) OpenAttempts() ([]Attempt, error) {
	return attempts.list(l, `WHERE closed_at = 0 ORDER BY id`)
}

// OwnFeeds lists the ids of the feeds that we are known to have created since a time.
func (l *Ledger) OwnFeeds(since time.Time) ([]string, error) {
	return l.texts(`SELECT feed_id FROM attempt WHERE feed_id <> '' AND NOT adopted AND (closed_at = 0 OR closed_at >= $1)`, ms(since))
}

// Awaiting lists the orders with a parcel whose outcome hangs on an attempt, up to a limit.
func (l *Ledger) Awaiting(a *Attempt, limit int) ([]string, error) {
	ids, err := l.texts(`SELECT DISTINCT order_number FROM parcel WHERE `+unsettled+` AND state = 'sent' AND attempt_id = $1 LIMIT $2`, a.ID, limit)
	slices.Sort(ids) // ORDER BY would read them all to find the first
	return ids, err
}
