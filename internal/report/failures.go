package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// passesSearched bounds the look back for the start of a failure. By then it has a problem, which knows when it was opened.
const passesSearched = 50

// timeToFail is how long a pass may take to meet a service's failure. One that has gone longer without has been answered.
const timeToFail = 2 * time.Minute

// A Failure is a service whose calls are failing. It is known from the first failed call, long before an alert is due.
type Failure struct {
	// Account is empty for the queue.
	Account string    `json:"account,omitempty"`
	Since   time.Time `json:"since"`
	Cause   string    `json:"cause"`
	// Refused is set if the service answers, and refuses our credentials.
	Refused bool `json:"refused,omitempty"`
}

// Title names the service, and says how it fails.
func (f Failure) Title() string {
	service := "The queue"
	if f.Account != "" {
		service = order.MarketName(f.Account)
	}
	if f.Refused {
		return service + " refuses our credentials"
	}
	return service + " is not answering"
}

// failures holds one for each service, by account.
type failures map[string]Failure

// add keeps the earliest start, and the cause that was added first.
func (all failures) add(account string, since time.Time, cause string) {
	known := all[account]
	all[account] = Failure{account, earliest(known.Since, since), cmp.Or(known.Cause, plain.Text(cause)), known.Refused}
}

func (s *Status) readFailures(l *ledger.Ledger, cfg *config.Config) error {
	recent, err := l.RecentPasses(passesSearched)
	if err != nil {
		return err
	}
	all := failures{}
	all.addFromPasses("", recent, s.At)
	for _, a := range cfg.Confirmed() {
		all.addFromPasses(a.Name, recent, s.At)
		state, err := l.Sync(a.Name)
		if err != nil {
			return err
		}
		askedAt := plain.Later(state.Open.PageAt, state.Shipped.PageAt)
		answeredSince := slices.ContainsFunc(recent, func(p ledger.Pass) bool { return p.Done() && p.StartedAt.After(askedAt) })
		if state.Failure != "" && !answeredSince {
			all.addFromSync(state, askedAt)
		}
	}
	if err := all.addFromProblems(l, s.ProblemCounts); err != nil {
		return err
	}
	for _, account := range slices.Sorted(maps.Keys(all)) {
		f := all[account]
		f.Since = local(f.Since, s.At.Location())
		s.Failures = append(s.Failures, f)
	}
	return nil
}

// addFromPasses goes back, from the newest pass, to the last one that the service answered.
func (all failures) addFromPasses(account string, recent []ledger.Pass, now time.Time) {
	for _, p := range recent {
		f, met := p.Summary.Failing[account]
		switch queue := account == ""; {
		case queue && p.Summary.ReceivedNothing: // It did not try the queue.
		case p.Done(), queue && p.Summary.Drained:
			return
		case len(f.Causes) > 0:
			all.add(account, f.Since, strings.Join(f.Causes, "; "))
		case met, p.Outcome != "", now.Sub(p.StartedAt) > timeToFail:
			return
		}
	}
}

func (all failures) addFromSync(state ledger.Sync, askedAt time.Time) {
	all.add(state.Account, cmp.Or(state.Open.FailingSince, askedAt), "could not list the open orders: "+state.Failure)
}

// addFromProblems dates a long failure, and tells a refusal of credentials from an outage.
func (all failures) addFromProblems(l *ledger.Ledger, counts map[ledger.ProblemKind]int) error {
	for _, kind := range []ledger.ProblemKind{ledger.Credentials, ledger.Outage} {
		if counts[kind] == 0 {
			continue
		}
		open, err := l.OpenProblemsOf(kind, 1)
		if err != nil {
			return err
		}
		for _, p := range open {
			if _, failing := all[p.Account]; failing {
				all.add(p.Account, p.OpenedAt, p.Detail)
				f := all[p.Account]
				f.Refused = f.Refused || kind == ledger.Credentials
				all[p.Account] = f
			}
		}
	}
	return nil
}
