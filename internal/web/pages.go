package web

import (
	"bytes"
	"html/template"
	"net/http"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

const (
	problemsPerKind = 10
	recentPasses    = 8
	longestQuery    = 100
)

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"when": report.When, "exactly": report.Exactly, "noun": report.Noun, "count": plain.Count, "text": plain.Text, "words": strings.Fields,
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
	Rate   report.LateRate
	Chart  chart
}

// A problemGroup is the open problems of one kind. More counts those that are not listed.
type problemGroup struct {
	Kind     ledger.ProblemKind
	Problems []report.Problem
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
	var err error
	if page.Status, err = report.ReadStatus(s.Ledger, s.Calendar, time.Now(), problemsPerKind); err == nil {
		page.Passes, err = report.RecentPasses(s.Ledger, s.Calendar.Zone(), recentPasses)
	}
	if err == nil {
		page.Rate, err = s.lateRate()
	}
	if err != nil {
		s.fail(w, err)
		return
	}
	page.frame = frame{Title: page.State.Title(), Notice: s.Notice}
	page.Groups, page.Chart = groupsOf(page.Status), chartOf(page.Rate.Days)
	s.render(w, http.StatusOK, "tonight.html", page)
}

func groupsOf(status report.Status) (groups []problemGroup) {
	for _, p := range status.Problems {
		if len(groups) == 0 || groups[len(groups)-1].Kind != p.Kind {
			groups = append(groups, problemGroup{Kind: p.Kind, More: status.ProblemCounts[p.Kind]})
		}
		g := &groups[len(groups)-1]
		g.Problems, g.More = append(g.Problems, p), max(g.More-1, 0)
	}
	return groups
}

func (s *site) order(w http.ResponseWriter, r *http.Request) {
	query := plain.Clip(strings.TrimSpace(r.URL.Query().Get("q")), longestQuery)
	orders, err := report.FindOrders(s.Ledger, s.Calendar, s.Feed, time.Now(), query)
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
