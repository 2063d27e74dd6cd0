package report

import (
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
)

// routesOf says how a kind of account can be confirmed. It repeats the adapters' terms, since reading the ledger builds no adapter.
func routesOf(kind config.Kind) order.Facts {
	atAmazon := kind == config.Amazon
	return order.Facts{HasFeeds: atAmazon, DirectUntracked: !atAmazon, RepeatAdds: !atAmazon}
}

// nextReasons gives the reason of [order.Next] for each unsettled parcel, by its identity.
// The ledger does not know how the routes are answering, so the facts are those of a run with every route up.
func nextReasons(l *ledger.Ledger, cfg *config.Config, o *order.Order, now time.Time) (map[string]string, error) {
	if o.Settled() {
		return nil, nil
	}
	open, err := l.OpenAttempts()
	account, configured := cfg.Account(o.Account)
	reasons, timing := map[string]string{}, cfg.Feed
	for _, p := range o.Progress() {
		facts := routesOf(account.Kind)
		facts.Now, facts.CutOff, facts.Poll, facts.Settle = now, nextCutOff(cfg, o.Account, p.Marketplace, now), timing.Poll, timing.Settle
		if i := slices.IndexFunc(open, func(a ledger.Attempt) bool { return a.ID == p.AttemptID }); i >= 0 {
			facts.Attempt = attemptFacts(open[i], timing, now)
		}
		switch {
		case p.State.Settled():
		case !configured || account.Kind == config.Forward:
			reasons[p.Identity] = "its account is no longer configured, so nothing will send it"
		default:
			reasons[p.Identity] = order.Next(&p, &facts).Why
		}
	}
	return reasons, err
}

// smallAttempt is the size up to which a run always reads a feed's orders before it rescues them.
const smallAttempt = 10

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
	facts := a.Facts(phase, now, timing.Wait, timing.Settle)
	facts.Small = a.Size <= smallAttempt
	return facts
}
