package report

import (
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// nextReasons gives the reason of [order.Next] for each unsettled parcel, by its identity.
// The ledger does not know how the routes are answering, so the facts are those of a run with every route up.
func nextReasons(l *ledger.Ledger, o *order.Order, calendar *schedule.Calendar, timing config.Feed, now time.Time) (map[string]string, error) {
	if o.Settled() {
		return nil, nil
	}
	open, err := l.OpenAttempts()
	reasons := map[string]string{}
	for _, p := range o.Progress() {
		facts := order.Facts{Now: now, CutOff: calendar.NextCutOff(now), Poll: timing.Poll, Settle: timing.Settle, HasFeeds: true}
		if i := slices.IndexFunc(open, func(a ledger.Attempt) bool { return a.ID == p.AttemptID }); i >= 0 {
			facts.Attempt = attemptFacts(open[i], timing, now)
		}
		if !p.State.Settled() {
			reasons[p.Identity] = order.Next(&p, &facts).Why
		}
	}
	return reasons, err
}

func attemptFacts(a ledger.Attempt, timing config.Feed, now time.Time) order.Attempt {
	phase := order.InCall
	switch {
	case a.Doubt != "":
		phase = order.OutcomeUnknown
	case a.FeedID != "":
		phase = order.InFeed
	case now.Sub(a.IntentAt) >= timing.Wait: // No call lasts so long, so its command was stopped.
		phase, a.EndedAt = order.OutcomeUnknown, now
	}
	return a.Facts(phase, now, timing.Wait, timing.Settle)
}
