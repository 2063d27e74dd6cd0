package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

// An orderList is one of the choices under "Show". Every number on the first page has one.
type orderList struct {
	Name, Title string
	filter      report.Filter
}

func inStates(states ...order.State) report.Filter { return report.Filter{States: states} }

func withVerdicts(verdicts ...report.Verdict) report.Filter { return report.Filter{Verdicts: verdicts} }

var orderLists = []orderList{
	{"all", "All orders", report.Filter{}},
	{"due", "Due, and not left the warehouse", report.Filter{Due: true}},
	{"open", "Left, and not confirmed yet", inStates(order.Owed, order.Sent, order.Refused)},
	{"to_send", "Left, and the confirmation is still to be sent", inStates(order.Owed)},
	{"sent", "Confirmation sent, and awaiting an answer", inStates(order.Sent)},
	{"refused", "Refused", inStates(order.Refused)},
	{"late", "Late orders", withVerdicts(report.LeftLate, report.ConfirmedLate, report.Unconfirmed)},
	{"left_late", "Left late", withVerdicts(report.LeftLate)},
	{"confirmed_late", "Left on time, confirmed late", withVerdicts(report.ConfirmedLate)},
	{"unconfirmed", "Late, and still unconfirmed", withVerdicts(report.Unconfirmed)},
	{"counted", "All orders in the late rate", withVerdicts(report.OnTime, report.LeftLate, report.ConfirmedLate, report.Unconfirmed)},
}

// A listQuery is what the address of a list asks for.
type listQuery struct{ Show, Account, Country, Warehouse, From, To string }

// listQueryOf starts at today if nothing is asked for, since the oldest orders are the least wanted.
func listQueryOf(values url.Values, today time.Time) listQuery {
	get := func(key string) string {
		return plain.Clip(strings.TrimSpace(plain.Text(values.Get(key))), longestQuery)
	}
	q := listQuery{strings.ToLower(get("show")), strings.ToLower(get("account")), strings.ToUpper(get("country")), get("warehouse"), get("from"), get("to")}
	if q.Show == "" && q.From+q.To == "" {
		q.From = today.Format(time.DateOnly)
	}
	q.Show = cmp.Or(q.Show, orderLists[0].Name)
	return q
}

func (q listQuery) values() url.Values {
	values := url.Values{}
	for key, value := range map[string]string{"show": q.Show, "account": q.Account, "country": q.Country, "warehouse": q.Warehouse, "from": q.From, "to": q.To} {
		if value != "" {
			values.Set(key, value)
		}
	}
	return values
}

func (q listQuery) URL() string { return "orders?" + q.values().Encode() }

func (q listQuery) SheetURL() string { return "orders.csv?" + q.values().Encode() }

// flagsAsFields words a period's error for a form.
var flagsAsFields = strings.NewReplacer("--from", "Due from", "--to", "Due to")

// list returns the list that the query picks, with its filter narrowed. Its error is for the visitor.
func (q listQuery) list() (orderList, error) {
	at := slices.IndexFunc(orderLists, func(l orderList) bool { return l.Name == q.Show })
	if at < 0 {
		return orderLists[0], fmt.Errorf("there is no list named %s; choose one under Show", plain.Quote(q.Show))
	}
	list := orderLists[at]
	period, err := report.ParsePeriod(q.From, q.To, "")
	if err != nil {
		return list, errors.New(flagsAsFields.Replace(err.Error()))
	}
	list.filter.Period, list.filter.Account, list.filter.Country, list.filter.Warehouse = period, q.Account, q.Country, q.Warehouse
	return list, nil
}
