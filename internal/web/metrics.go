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

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	status, err := report.ReadStatus(c.Ledger, c.Calendar, time.Now(), 0)
	var rate report.LateRate
	if err == nil {
		rate, err = c.lateRate()
	}
	up := 1.0
	if err != nil {
		c.logUnreadable(err)
		up = 0
	}
	metrics <- prometheus.MustNewConstMetric(ledgerUp, prometheus.GaugeValue, up)
	metrics <- prometheus.MustNewConstMetric(cutOff, prometheus.GaugeValue, float64(status.CutOff.Unix()))

	// Every series is always there. A zero in place of an unknown would say that all is well.
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		if err != nil {
			value = math.NaN()
		}
		metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	gauge(parcels, float64(status.Parcels.Owed), string(order.Owed))
	gauge(parcels, float64(status.Parcels.Sent), string(order.Sent))
	gauge(parcels, float64(status.Parcels.Refused), string(order.Refused))
	gauge(overdueSlots, float64(len(status.Overdue)))
	gauge(undeliveredAlerts, float64(len(status.UndeliveredAlerts)))
	for _, kind := range ledger.ProblemKinds {
		gauge(openProblems, float64(status.ProblemCounts[kind]), string(kind))
	}

	finished := map[schedule.Kind]int64{schedule.Run: 0, schedule.Reconcile: 0}
	for _, w := range status.Schedule {
		finished[w.Kind] = max(w.LastFinishedAt.Unix(), 0)
	}
	for kind, at := range finished {
		gauge(lastFinished, float64(at), string(kind))
	}
	for i, days := range report.WindowDays {
		var w report.Window
		if err == nil {
			w = rate.Windows[i]
		}
		gauge(lateRatio, w.Rate, fmt.Sprint(days, "d"))
		gauge(dueOrders, float64(w.Orders), fmt.Sprint(days, "d"))
	}
}
