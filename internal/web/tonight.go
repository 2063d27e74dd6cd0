package web

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

const (
	recentPasses = 6
	// An account's card names causesPerAccount causes, so that every account fits on a phone's first screen.
	causesPerAccount = 2
	// The first page lists up to causesTonight causes, which share problemsTonight lines.
	causesTonight, problemsTonight = 6, 30
)

type tonightPage struct {
	frame
	Status   report.Status
	Accounts []accountCard
	NotLeft  int
	Problems int
	Causes   []causeCard
	// MoreCauses counts those that are not listed.
	MoreCauses int
	Passes     []report.Pass
	// Rates has the first in full view, and the others folded.
	Rates []ratePanel
}

// Awaiting ends the heading over the parcels that were sent.
func (p tonightPage) Awaiting() string {
	if len(p.Status.Accounts) == 1 {
		return order.MarketName(p.Status.Accounts[0].Name)
	}
	return "answer"
}

// Tone is the class that colours the headline.
func (p tonightPage) Tone() report.State {
	if len(p.Status.Failures) > 0 || p.Fault != "" {
		return report.NeedsPerson
	}
	return p.Status.State
}

// An accountCard answers for one account: is anything at risk, by when, and why.
type accountCard struct {
	report.Risk
	TimeLeft string
	// Named has the first of its causes, and Unnamed counts the others.
	Named   []report.Cause
	Unnamed int
	// BookIsStale is set if orders that have not left may be missing from the count.
	BookIsStale bool
	OffersFile  bool
}

func (s *site) tonight(w http.ResponseWriter, _ *http.Request, v visitor) {
	page, err := s.readTonight(v)
	if err != nil {
		s.fail(w, v, err)
		return
	}
	s.render(w, http.StatusOK, "tonight.html", page)
}

func (s *site) readTonight(v visitor) (page tonightPage, err error) {
	if page.Status, err = report.ReadStatus(s.Ledger, s.Config, time.Now(), 0); err != nil {
		return page, err
	}
	causes, causesErr := s.openCauses()
	notLeft, notLeftErr := s.notLeft()
	rate, rateErr := s.lateRate()
	page.Passes, err = report.RecentPasses(s.Ledger, s.Config.Calendar.Zone(), recentPasses)
	if err := cmp.Or(causesErr, notLeftErr, rateErr, err); err != nil {
		return page, err
	}
	risks, err := report.ReadRisks(s.Ledger, s.Config, page.Status, causes, notLeft)
	for _, r := range risks {
		page.Accounts, page.NotLeft = append(page.Accounts, s.accountCard(r, page.Status.At)), page.NotLeft+r.NotLeft.Count
	}
	page.frame, page.Rates, page.Problems = s.frame(page.Status.Headline(), v), panelsOf(rate), countProblems(causes)
	page.Section = "tonight"
	if page.Fault != "" {
		page.Title = "despatch cannot work"
	}
	listed := causes[:min(len(causes), causesTonight)]
	room := problemsTonight
	for i, c := range listed {
		shown := c.Problems[:min(len(c.Problems), room-(len(listed)-1-i))] // Each later cause keeps a line.
		page.Causes, room = append(page.Causes, s.causeCard(v, c, shown)), room-len(shown)
	}
	page.MoreCauses = len(causes) - len(listed)
	return page, err
}

func (s *site) accountCard(r report.Risk, now time.Time) accountCard {
	named := r.Causes[:min(len(r.Causes), causesPerAccount)]
	failing := slices.ContainsFunc(r.Failures, func(f report.Failure) bool { return f.Account == r.Name })
	return accountCard{
		Risk: r, TimeLeft: timeLeft(r.By, now), Named: named, Unnamed: len(r.Causes) - len(named),
		BookIsStale: r.Book != nil && r.Book.Synced && !r.Book.IsWhole(now) && !failing,
		OffersFile:  s.takesFile(r.Name) && (failing || r.Level == report.AtRisk && r.Parcels.Owed+r.Parcels.Sent > 0),
	}
}

// timeLeft counts in whole minutes until the last, so that a refresh seldom changes it.
func timeLeft(deadline, now time.Time) string {
	left := deadline.Sub(now)
	if left > time.Minute {
		left = (left + time.Second).Truncate(time.Minute) // A deadline is often the last second before the cut-off.
	}
	return plain.Duration(left)
}
