package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/schedule"
)

const (
	lateRateID = "late-rate"
	// Over fewer orders than enoughOrders, a single late one would be past the warning line.
	enoughOrders = 50
)

// WatchLateRate keeps a problem open for as long as the rate is past [Warning] in a window of enough orders.
// It reads a month of orders, so call it after the sending and not before.
func WatchLateRate(l *ledger.Ledger, calendar *schedule.Calendar, now time.Time) error {
	rate, err := readDueOrders(l, calendar, now)
	if err != nil {
		return err
	}
	var past []string
	for _, w := range rate.Windows {
		if w.Orders >= enoughOrders && w.PastWarning() {
			past = append(past, fmt.Sprintf("%s over %d days (%d of %s: %d left late, %d confirmed late, %d unconfirmed)",
				w.Percent(), w.Days, w.Late, plain.Count(w.Orders, "order"), w.LeftLate, w.ConfirmedLate, w.Unconfirmed))
		}
	}
	if len(past) == 0 {
		return l.Resolve(now, lateRateID)
	}
	return l.Raise(now, ledger.Problem{ID: lateRateID, Kind: ledger.LateRate,
		Detail: "we estimate " + strings.Join(past, " and ") + "; Amazon's limit is 4%"})
}
