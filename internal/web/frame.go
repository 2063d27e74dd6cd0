package web

import (
	"bytes"
	"html/template"
	"net/http"
	"strings"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"when": report.When, "exactly": report.Exactly, "deadline": plain.Deadline, "deadlineWithYear": report.DeadlineWithYear,
	"noun": report.Noun, "count": plain.Count, "text": plain.Text, "words": strings.Fields, "orderID": order.ID, "market": order.MarketName,
	"number": number, "stateWords": stateWords, "verdictWords": verdictWords, "eventWords": eventWords, "tone": toneOf,
	"list": func(show, account string) string { return listQuery{Show: show, Account: account}.URL() },
}).ParseFS(files, "templates/*.html"))

// A frame is what every page has. A page embeds it, and puts its <main> between {{template "top" .}} and {{template "bottom" .}}.
type frame struct {
	Title, Notice string
	// Query is what the search box holds.
	Query   string
	Visitor visitor
	// Section names the link of the header that leads to this page, if one does.
	Section string
	// Shadow is set if despatch only watches.
	Shadow bool
	// Fault says why serve cannot work, if it cannot.
	Fault string
	// Bare leaves out the search box and the links, for someone who has yet to sign in.
	Bare bool
}

func (s *site) frame(title string, v visitor) frame {
	f := frame{Title: title, Notice: s.Notice, Visitor: v, Shadow: s.Config.Shadow}
	if err := s.fault(); err != nil {
		f.Fault = err.Error()
	}
	return f
}

func (s *site) addPageRoutes(mux *http.ServeMux) {
	mux.Handle("GET /{$}", s.reading(s.tonight))
	mux.Handle("GET /order", s.reading(s.order))
	mux.Handle("GET /orders", s.reading(s.orders))
	mux.Handle("GET /orders.csv", s.reading(s.ordersSheet))
	mux.Handle("GET /problems", s.reading(s.problems))
}

type failurePage struct {
	frame
	Cause string
}

// fail answers a request for which the ledger could not be read.
func (s *site) fail(w http.ResponseWriter, v visitor, err error) {
	s.logUnreadable(err)
	s.render(w, http.StatusServiceUnavailable, "failure.html", failurePage{s.frame("The ledger cannot be read", v), err.Error()})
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
