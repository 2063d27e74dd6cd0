package alert

import (
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
)

// Severity is how much a message matters. Its names are PagerDuty's.
type Severity int

// The severities, least first.
const (
	Info Severity = iota
	// Warning needs a person, but haste will save no order.
	Warning
	// Error can make an order late.
	Error
	// Critical stops the work, or can make an order late within the hour.
	Critical
)

func (s Severity) String() string { return [...]string{"info", "warning", "error", "critical"}[s] }

// criticalWithin is how near a deadline must be to make its problem critical.
const criticalWithin = time.Hour

// canMakeLate reports whether a problem may leave an order unconfirmed at its deadline. No other pages anyone.
func canMakeLate(p ledger.Problem) bool { return p.IsOpen() && p.Kind.CanMakeLate() }

func severityOf(p ledger.Problem, now time.Time) Severity {
	left, known := p.Deadline.Sub(now), !p.Deadline.IsZero()
	switch {
	case !p.IsOpen():
		return Info
	case !canMakeLate(p), known && left <= 0 && p.OrderNumber != "":
		return Warning
	case p.Kind == ledger.Credentials, p.Kind == ledger.Outage, p.Kind == ledger.LeftOut, p.IsReminder(), known && left > 0 && left <= criticalWithin:
		return Critical
	}
	return Error
}
