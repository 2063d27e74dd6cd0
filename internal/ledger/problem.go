package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// ProblemKind says what needs a person. docs/runbook.md has an entry for each.
type ProblemKind string

// The problems of one order.
const (
	ParcelRefused   = ProblemKind(order.ParcelRefused)
	Missing         = ProblemKind(order.Missing)
	TrackingDiffers = ProblemKind(order.TrackingDiffers)
	OrderCancelled  = ProblemKind(order.OrderCancelled)
	UnknownOrder    = ProblemKind(order.UnknownOrder)
	NotDespatched   = ProblemKind(order.NotDespatched)
	LabelVoided     = ProblemKind(order.LabelVoided)
)

// maxReason bounds text that comes from outside.
const maxReason = 1000

// The other problems.
const (
	BadRecord         ProblemKind = "bad_record"
	UnreadableMessage ProblemKind = "unreadable"
	LeftOut           ProblemKind = "left_out"
	FeedStuck         ProblemKind = "feed_stuck"
	Credentials       ProblemKind = "credentials"
	Outage            ProblemKind = "outage"
	FeedErrors        ProblemKind = "feed_errors"
	TooManyParcels    ProblemKind = "too_many_parcels"
	Incomplete        ProblemKind = "incomplete"
	MissedSlot        ProblemKind = "missed_slot"
	LateRate          ProblemKind = "late_rate"
	OldMessage        ProblemKind = "old_message"
	LackingCodes      ProblemKind = "transparency"
	OtherMarketplace  ProblemKind = "other_marketplace"
	ConsentEnding     ProblemKind = "consent_ending"
)

// CanMakeLate reports whether an order may be late unless someone acts. It is false if the order is shipped or cancelled,
// if despatch is already mending the fault, and for a warning about the weeks ahead.
func (k ProblemKind) CanMakeLate() bool {
	return !slices.Contains([]ProblemKind{LabelVoided, OrderCancelled, TrackingDiffers, LackingCodes, FeedErrors, ConsentEnding, LateRate}, k)
}

// A Problem is something that needs a person. While it stays open it is alerted once, and reminded of once.
type Problem struct {
	// ID is the order's own for an order's problem.
	ID   string
	Kind ProblemKind
	// Account is empty for a problem of the queue, a message or an export.
	Account     string
	OrderNumber string
	Detail      string
	// Deadline is when it starts to make an order late; zero if that is not known.
	Deadline time.Time

	OpenedAt, AlertedAt, RemindedAt, ClosedAt time.Time
	// Dismissed problems are not opened again until their cause has gone and come back.
	Dismissed bool

	// Shadow is not stored. Whoever shows the problem sets it in a shadow, so that the advice is not to retry.
	Shadow bool
}

var problems = table[Problem]{
	name: "problem", keys: 1,
	columns: []string{"id", "kind", "order_number", "detail", "deadline", "opened_at", "alerted_at", "reminded_at", "closed_at", "dismissed", "account"},
	fields: func(p *Problem) []any {
		return []any{&p.ID, (*string)(&p.Kind), &p.OrderNumber, &p.Detail, millis{&p.Deadline},
			millis{&p.OpenedAt}, millis{&p.AlertedAt}, millis{&p.RemindedAt}, millis{&p.ClosedAt}, &p.Dismissed, &p.Account}
	},
}

// ProblemID makes an id, short enough to type, that is the same whenever the same subject is met.
func ProblemID(prefix, subject string) string {
	sum := sha256.Sum256([]byte(subject))
	return prefix + "-" + hex.EncodeToString(sum[:6])
}

// TooManyParcelsID names the problem of an order with too many parcels, which outlasts the confirmation of its first.
func TooManyParcelsID(id string) string { return ProblemID("parcels", id) }

// SyncID names the problem of an account whose order book cannot be brought up to date.
func SyncID(account string) string { return order.ID(account, "sync") }

// LackingCodesID names the problem of an order that was confirmed without its Transparency codes.
func LackingCodesID(id string) string { return ProblemID("codes", id) }

// Raise opens problems that are not one order's, or brings them up to date.
func (l *Ledger) Raise(now time.Time, found ...Problem) error {
	return l.write(func(c conn) error {
		for _, p := range found {
			if err := c.raise(now, p); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c conn) raise(now time.Time, p Problem) error {
	p.OpenedAt, p.Detail = now, plain.Clip(plain.Text(p.Detail), 2*maxReason)
	// A person who was told only that an order is unconfirmed hears again when it turns out to be something else.
	const same = `problem.closed_at = 0 AND (problem.kind = excluded.kind OR problem.kind NOT IN ('missing', 'not_despatched'))`
	_, err := problems.insert(c, `ON CONFLICT (id) DO UPDATE SET
		kind = excluded.kind, account = excluded.account, detail = excluded.detail, deadline = excluded.deadline, closed_at = 0,
		opened_at   = CASE WHEN problem.closed_at = 0 THEN problem.opened_at ELSE excluded.opened_at END,
		alerted_at  = CASE WHEN `+same+` THEN problem.alerted_at ELSE 0 END,
		reminded_at = CASE WHEN `+same+` THEN problem.reminded_at ELSE 0 END
		WHERE NOT problem.dismissed`, &p)
	return err
}

// Resolve closes problems, not of one order, whose cause has gone.
func (l *Ledger) Resolve(now time.Time, ids ...string) error {
	return l.write(func(c conn) error { return c.resolve(now, ids...) })
}

func (c conn) resolve(now time.Time, ids ...string) error {
	for _, id := range ids {
		if err := c.exec(`UPDATE problem SET closed_at = $1, dismissed = FALSE WHERE id = $2 AND (closed_at = 0 OR dismissed)`, ms(now), id); err != nil {
			return err
		}
	}
	return nil
}

// OpenProblems lists what needs a person, oldest first.
func (l *Ledger) OpenProblems() ([]Problem, error) {
	return problems.list(l, `WHERE closed_at = 0 ORDER BY opened_at, id`)
}

// Problem returns a problem, open or not. Its ID is empty if there is none.
func (l *Ledger) Problem(id string) (Problem, error) { return problems.one(l, id) }

// Problems returns those with the ids, open or not, in the order of their ids.
func (l *Ledger) Problems(ids []string) (found []Problem, err error) {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	err = l.read(func(c conn) error { return problems.eachOf(c, ids, func(p *Problem) { found = append(found, *p) }) })
	slices.SortFunc(found, func(a, b Problem) int { return strings.Compare(a.ID, b.ID) })
	return found, err
}

// IsOpen reports whether the problem still needs a person.
func (p Problem) IsOpen() bool { return p.ClosedAt.IsZero() }

// DismissedProblems lists the ids of the dismissed problems of a kind.
func (l *Ledger) DismissedProblems(kind ProblemKind) ([]string, error) {
	return l.texts(`SELECT id FROM problem WHERE dismissed AND kind = $1`, string(kind))
}

// Remind has the open problems whose deadline falls in (now, before] alerted once more, and never again.
// Those alerted since the reconciliation started have had their last word already.
func (l *Ledger) Remind(now, started, before time.Time) error {
	return l.write(func(c conn) error {
		return c.exec(`UPDATE problem SET
			reminded_at = CASE WHEN alerted_at > 0 AND alerted_at < $2 THEN $1 ELSE opened_at END,
			alerted_at  = CASE WHEN alerted_at < $2 THEN 0 ELSE alerted_at END
			WHERE closed_at = 0 AND reminded_at = 0 AND deadline > $1 AND deadline <= $3`, ms(now), ms(started), ms(before))
	})
}

// IsReminder reports whether the problem's next alert is its second.
func (p Problem) IsReminder() bool { return p.RemindedAt.After(p.OpenedAt) }
