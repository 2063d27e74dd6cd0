package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

const causesPerPage, problemsPerCause, problemsPerPage = 10, 20, 50

type problemsPage struct {
	frame
	Causes []causeCard
	Pager  pager
	// Open counts every open problem, and Listed those of the account that was asked for.
	Open, Listed int
	Account      string
	// OneCause is set if only the cause that was asked for is listed, and CauseHasGone if no open problem has that cause.
	OneCause, CauseHasGone bool
}

// A causeCard is a cause with some of its problems.
type causeCard struct {
	report.Cause
	Lines []problemLine
	// Actions are for all of its problems. A cause with only one has none.
	Actions []link
	// Partial is set if the rest of its problems are on a page of their own.
	Partial bool
}

// A problemLine is one problem with its remedy: buttons for a visitor who may act or sign in, and otherwise commands.
type problemLine struct {
	report.Problem
	Due     string
	Actions []link
}

func (s *site) problems(w http.ResponseWriter, r *http.Request, v visitor) {
	causes, err := s.openCauses()
	if err != nil {
		s.fail(w, v, err)
		return
	}
	query := r.URL.Query()
	page := problemsPage{frame: s.frame("Problems", v), Open: countProblems(causes)}
	page.Section = "problems"
	id := strings.TrimSpace(query.Get("cause"))
	if at := slices.IndexFunc(causes, func(c report.Cause) bool { return c.ID == id }); at >= 0 {
		s.listCause(&page, causes[at], pageAsked(query))
	} else {
		// An order that is refused again for another reason moves to another cause, so all that is still open is listed.
		page.CauseHasGone = id != ""
		s.listCauses(&page, causes, strings.ToLower(plain.Clip(plain.Text(query.Get("account")), longestQuery)), pageAsked(query))
	}
	s.render(w, http.StatusOK, "problems.html", page)
}

func (s *site) listCause(page *problemsPage, c report.Cause, number int) {
	page.OneCause, page.Title, page.Listed = true, c.First().Title(), len(c.Problems)
	page.Pager = pagerOf("problems", url.Values{"cause": {c.ID}}, number, problemsPerPage, len(c.Problems))
	card := s.causeCard(page.Visitor, c, c.Problems[page.Pager.First-1:page.Pager.Last])
	card.Partial = false // The pager leads to the rest.
	page.Causes = []causeCard{card}
}

func (s *site) listCauses(page *problemsPage, causes []report.Cause, account string, number int) {
	query := url.Values{}
	if page.Account = account; account != "" {
		query.Set("account", account)
		causes = slices.DeleteFunc(slices.Clone(causes), func(c report.Cause) bool { return c.First().Account != account })
	}
	page.Listed, page.Pager = countProblems(causes), pagerOf("problems", query, number, causesPerPage, len(causes))
	for _, c := range causes[page.Pager.First-1 : page.Pager.Last] {
		page.Causes = append(page.Causes, s.causeCard(page.Visitor, c, c.Problems[:min(len(c.Problems), problemsPerCause)]))
	}
}

func countProblems(causes []report.Cause) (n int) {
	for _, c := range causes {
		n += len(c.Problems)
	}
	return n
}

func (s *site) causeCard(v visitor, c report.Cause, shown []ledger.Problem) causeCard {
	card := causeCard{Cause: c, Actions: s.causeActions(v, c), Partial: len(shown) < len(c.Problems)}
	for _, p := range shown {
		line := s.problemLine(v, report.ProblemOf(p, s.Config))
		if len(c.Problems) > 1 && line.Detail == line.Cause { // The card's heading has said it.
			line.Detail = ""
		}
		card.Lines = append(card.Lines, line)
	}
	return card
}

func (s *site) problemLine(v visitor, p report.Problem) problemLine {
	line := problemLine{Problem: p, Actions: s.problemActions(v, p.Stored())}
	switch now := time.Now(); {
	case p.Deadline.IsZero():
	case p.Deadline.Before(now):
		line.Due = "was due " + plain.Deadline(p.Deadline)
	default:
		line.Due = "due " + plain.Deadline(p.Deadline) + ", in " + timeLeft(p.Deadline, now)
	}
	return line
}
