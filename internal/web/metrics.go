package web

import (
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/report"
	"github.com/despatchfeed/despatch/internal/schedule"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("despatch_"+name, help, labels, nil)
}

var (
	ledgerUp          = describe("ledger_up", "1 if the ledger could be read. If not, what comes from it is NaN.")
	cutOff            = describe("cut_off_timestamp_seconds", "When the next cut-off is.")
	parcels           = describe("parcels", "Parcels that are not settled.", "state")
	openProblems      = describe("open_problems", "Problems that need a person.", "kind")
	overdueSlots      = describe("overdue_slots", "Slots that did not start on time and have not been made up.")
	lastFinished      = describe("last_finished_timestamp_seconds", "When a pass last finished, or 0 if none has.", "kind")
	undeliveredAlerts = describe("undelivered_alerts", "Alerts that have not got through.")
	lateRatio         = describe("late_ratio", "Our estimate of the late despatch rate; Amazon's limit is 0.04.", "window")
	dueOrders         = describe("due_orders", "The orders over which despatch_late_ratio is taken.", "window")

	accountParcels   = describe("account_parcels", "An account's parcels that are not settled.", "account", "state")
	accountProblems  = describe("account_open_problems", "An account's problems that need a person. Those that all share have no account.", "account", "kind")
	accountCutOff    = describe("account_cut_off_timestamp_seconds", "When a marketplace's next cut-off is.", "account", "marketplace")
	accountLateRatio = describe("account_late_ratio", "The share of orders confirmed after their deadline, or still not. eBay's own rate differs.", "account", "marketplace", "window")
	accountDueOrders = describe("account_due_orders", "The orders over which despatch_account_late_ratio is taken.", "account", "marketplace", "window")
	accountLateLimit = describe("account_late_limit_ratio", "The marketplace's limit on the late rate, where it has one.", "account", "marketplace")
)

func (s *site) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{s})
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// A collector keeps no counts of its own, so work done by other commands and other machines shows too.
type collector struct{ *site }

// Describe says nothing, which spares the ledger a reading at start-up.
func (collector) Describe(chan<- *prometheus.Desc) {}

// A scrape always has every series. Where the ledger cannot be read its figures are NaN, since a zero would say that all is well.
type scrape struct {
	metrics    chan<- prometheus.Metric
	unreadable bool
}

func (s scrape) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s.metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func (s scrape) fromLedger(desc *prometheus.Desc, value float64, labels ...string) {
	if s.unreadable {
		value = math.NaN()
	}
	s.gauge(desc, value, labels...)
}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	status, err := report.ReadStatus(c.Ledger, c.Config, time.Now(), 0)
	var rate report.LateRate
	if err == nil {
		rate, err = c.lateRate()
	}
	s, up := scrape{metrics, err != nil}, 1.0
	if err != nil {
		c.logUnreadable(err)
		rate, up = report.EmptyLateRate(c.Config, time.Now()), 0
	}
	s.gauge(ledgerUp, up)
	s.totals(status)
	s.accounts(status)
	s.rates(rate)
}

func (s scrape) totals(status report.Status) {
	s.gauge(cutOff, float64(status.CutOff.Unix()))
	s.parcels(parcels, status.Parcels)
	s.problems(openProblems, status.ProblemCounts)
	s.fromLedger(overdueSlots, float64(len(status.Overdue)))
	s.fromLedger(undeliveredAlerts, float64(len(status.UndeliveredAlerts)))
	finished := map[schedule.Kind]int64{schedule.Run: 0, schedule.Reconcile: 0}
	for _, w := range status.Schedule {
		finished[w.Kind] = max(w.LastFinishedAt.Unix(), 0)
	}
	for kind, at := range finished {
		s.fromLedger(lastFinished, float64(at), string(kind))
	}
}

func (s scrape) accounts(status report.Status) {
	s.problems(accountProblems, status.Open[""], "")
	for _, a := range status.Accounts {
		s.parcels(accountParcels, a.Parcels, a.Name)
		s.problems(accountProblems, a.ProblemCounts, a.Name)
		for _, each := range a.CutOffs {
			s.gauge(accountCutOff, float64(each.At.Unix()), a.Name, each.Country)
		}
	}
}

func (s scrape) parcels(desc *prometheus.Desc, p report.Parcels, labels ...string) {
	for state, n := range map[order.State]int{order.Owed: p.Owed, order.Sent: p.Sent, order.Refused: p.Refused} {
		s.fromLedger(desc, float64(n), append(labels, string(state))...)
	}
}

func (s scrape) problems(desc *prometheus.Desc, counts map[ledger.ProblemKind]int, labels ...string) {
	for _, kind := range ledger.ProblemKinds {
		s.fromLedger(desc, float64(counts[kind]), append(labels, string(kind))...)
	}
}

func (s scrape) rates(all report.LateRate) {
	windows := func(r report.Rate, ratio, orders *prometheus.Desc, labels ...string) {
		for _, w := range r.Windows {
			s.fromLedger(ratio, w.Rate, append(labels, fmt.Sprint(w.Days, "d"))...)
			s.fromLedger(orders, float64(w.Orders), append(labels, fmt.Sprint(w.Days, "d"))...)
		}
	}
	windows(all.Rate, lateRatio, dueOrders)
	for _, r := range all.Accounts {
		if windows(r, accountLateRatio, accountDueOrders, r.Account, r.Country); r.Limit > 0 {
			s.gauge(accountLateLimit, float64(r.Limit), r.Account, r.Country)
		}
	}
}
