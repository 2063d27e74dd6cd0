package web

import (
	"net/http"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

const (
	problemsPerKind = 10
	recentPasses    = 8
	// longestQuery has room for an account's name and its longest order number.
	longestQuery = 140
)

type tonightPage struct {
	frame
	report.Status
	Groups []problemGroup
	Passes []report.Pass
	// Rates has the first in full view, and the others folded.
	Rates []ratePanel
}

// Awaiting ends the heading over the parcels that were sent.
func (p tonightPage) Awaiting() string {
	if len(p.Accounts) == 1 {
		return order.MarketName(p.Accounts[0].Name)
	}
	return "outcome"
}

type ratePanel struct {
	report.Rate
	Heading string
	// ID ends the ids of its elements, by which a refresh keeps them open.
	ID    string
	Chart chart
}

// A problemGroup is the open problems of one account and kind. More counts those that are not listed.
type problemGroup struct {
	Problems []ledger.Problem
	More     int
}

type orderPage struct {
	frame
	Orders []report.Order
}

func (s *site) tonight(w http.ResponseWriter, _ *http.Request, v visitor) {
	var page tonightPage
	var rate report.LateRate
	var err error
	if page.Status, err = report.ReadStatus(s.Ledger, s.Config, time.Now(), problemsPerKind); err == nil {
		page.Passes, err = report.RecentPasses(s.Ledger, s.Config.Calendar.Zone(), recentPasses)
	}
	if err == nil {
		rate, err = s.lateRate()
	}
	if err != nil {
		s.fail(w, v, err)
		return
	}
	page.frame = s.frame(page.State.Title(), v)
	page.Groups, page.Rates = groupsOf(page.Status), panelsOf(rate)
	s.render(w, http.StatusOK, "tonight.html", page)
}

func groupsOf(status report.Status) (groups []problemGroup) {
	listed := make([]ledger.Problem, len(status.Problems))
	for i, p := range status.Problems {
		listed[i] = p.Stored()
	}
	for _, group := range ledger.GroupProblems(listed) {
		groups = append(groups, problemGroup{group, max(status.Open.InGroupOf(group[0])-len(group), 0)})
	}
	return groups
}

func panelsOf(all report.LateRate) (panels []ratePanel) {
	for i, r := range all.Accounts {
		panel := ratePanel{Rate: r, Heading: all.Heading(r), Chart: chartOf(r)}
		if i > 0 {
			panel.ID = "-" + r.Account + "-" + r.Country
		}
		panels = append(panels, panel)
	}
	return panels
}

func (s *site) order(w http.ResponseWriter, r *http.Request, v visitor) {
	query := plain.Clip(strings.TrimSpace(r.URL.Query().Get("q")), longestQuery)
	orders, err := report.FindOrders(s.Ledger, s.Config, time.Now(), query, strings.ToLower(r.URL.Query().Get("account")))
	if err != nil {
		s.fail(w, v, err)
		return
	}
	code, title := http.StatusOK, query
	if len(orders) == 0 {
		code, title = http.StatusNotFound, "No such order"
	}
	page := orderPage{s.frame(title, v), orders}
	page.Query = query
	s.render(w, code, "order.html", page)
}

func (s *site) addPageRoutes(mux *http.ServeMux) {
	mux.Handle("GET /{$}", s.reading(s.tonight))
	mux.Handle("GET /order", s.reading(s.order))
}
