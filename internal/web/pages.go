package web

import (
	"bytes"
	"html/template"
	"net/http"
	"strings"
	"time"

	"go.uber.org/zap"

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

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"when": report.When, "exactly": report.Exactly, "noun": report.Noun, "count": plain.Count, "text": plain.Text, "words": strings.Fields, "orderID": order.ID,
	"number": func(n int) string { return strings.Fields(plain.Count(n, "thing"))[0] },
}).ParseFS(files, "templates/*.html"))

// A frame is what every page has.
type frame struct {
	Title, Notice, Query string
}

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

type failurePage struct {
	frame
	Cause string
}

func (s *site) tonight(w http.ResponseWriter, _ *http.Request) {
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
		s.fail(w, err)
		return
	}
	page.frame = frame{Title: page.State.Title(), Notice: s.Notice}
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

func (s *site) order(w http.ResponseWriter, r *http.Request) {
	query := plain.Clip(strings.TrimSpace(r.URL.Query().Get("q")), longestQuery)
	orders, err := report.FindOrders(s.Ledger, s.Config, time.Now(), query, strings.ToLower(r.URL.Query().Get("account")))
	if err != nil {
		s.fail(w, err)
		return
	}
	code, title := http.StatusOK, query
	if len(orders) == 0 {
		code, title = http.StatusNotFound, "No such order"
	}
	s.render(w, code, "order.html", orderPage{frame{title, s.Notice, query}, orders})
}

func (s *site) fail(w http.ResponseWriter, err error) {
	s.logUnreadable(err)
	s.render(w, http.StatusServiceUnavailable, "failure.html", failurePage{frame{Title: "The ledger cannot be read", Notice: s.Notice}, err.Error()})
}

// render sends a whole page or none, since half of one could look like a quiet evening.
func (s *site) render(w http.ResponseWriter, code int, name string, page any) {
	var html bytes.Buffer
	if err := templates.ExecuteTemplate(&html, name, page); err != nil {
		s.Log.Error("the status page cannot be drawn", zap.Error(err))
		http.Error(w, "the page cannot be drawn; try despatch status", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(code)
	_, _ = html.WriteTo(w)
}
