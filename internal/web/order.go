package web

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

// longestQuery has room for an account's name and its longest order number.
const longestQuery = 140

type orderPage struct {
	frame
	Orders []orderCard
	// Naming has the problems of unreadable messages and rows that name the number.
	Naming []problemLine
}

type orderCard struct {
	report.Order
	// TimeLeft is empty once the order is confirmed or late.
	TimeLeft string
	// Trouble is its problem, and Actions are for an order that has none.
	Trouble *problemLine
	Actions []link
}

// Tone is the class that colours the order's heading.
func (c orderCard) Tone() string {
	switch {
	case c.Problem != nil:
		return string(report.NeedsPerson)
	case !c.Verdict.Late() && (c.PartlyLeft || c.TimeLeft != ""):
		return string(report.Unfinished)
	}
	return toneOf(c.Verdict)
}

func (s *site) order(w http.ResponseWriter, r *http.Request, v visitor) {
	now, query := time.Now(), plain.Clip(strings.TrimSpace(plain.Text(r.URL.Query().Get("q"))), longestQuery)
	orders, err := report.FindOrders(s.Ledger, s.Config, now, query, strings.ToLower(strings.TrimSpace(r.URL.Query().Get("account"))))
	naming, namingErr := report.FindProblems(s.Ledger, s.Config, query)
	if err := cmp.Or(err, namingErr); err != nil {
		s.fail(w, v, err)
		return
	}
	page, code := orderPage{frame: s.frame(query, v)}, http.StatusOK
	page.Query = query
	for _, o := range orders {
		card := orderCard{Order: o, Actions: s.orderActions(v, o)}
		if o.Verdict == report.NotYetDue {
			card.TimeLeft = timeLeft(o.Deadline, now)
		}
		if o.Problem != nil {
			card.Trouble = new(s.problemLine(v, *o.Problem))
		}
		page.Orders = append(page.Orders, card)
	}
	for _, p := range naming {
		page.Naming = append(page.Naming, s.problemLine(v, p))
	}
	if len(orders)+len(naming) == 0 {
		code, page.Title = http.StatusNotFound, "No such order"
	}
	s.render(w, code, "order.html", page)
}
