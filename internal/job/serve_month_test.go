package job_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

// A day is played from 17:00 to 17:00. Its trouble must be over by then, and must raise just the alerts named.
type day struct {
	trouble func(*month)
	alerts  []string
	// passes is nil if every slot is finished on time.
	passes []string
}

type month struct {
	*world.World
	process *world.Process
	stop    func()
}

func (m *month) start() {
	m.process = m.Start()
	m.stop = m.process.Serve()
}

func (m *month) during(from, to string, begin, end func()) {
	until := m.At(to)
	m.Until(from)
	begin()
	time.Sleep(time.Until(until))
	end()
}

// An outage or a refusal that starts before a run is alerted once, by the sync.
var troubledDays = map[int]day{
	2: {trouble: func(m *month) { m.during("19:00", "20:00", m.stop, m.start) }},
	4: {trouble: func(m *month) { m.during("17:10", "18:15", m.stop, m.start) }, alerts: []string{"missed_slot"},
		passes: []string{"run 18:15", "run 21:30", "reconcile 23:00", "reconcile 23:40"}},
	6: {trouble: func(m *month) { m.during("21:00", "23:20", m.stop, m.start) }, alerts: []string{"missed_slot"},
		passes: []string{"run 17:30", "reconcile 23:20", "run 23:2", "reconcile 23:40"}},
	8: {trouble: func(m *month) { m.during("22:00", "31:00", m.stop, m.start) }, alerts: []string{"missed_slot"},
		passes: []string{"run 17:30", "run 21:30", "reconcile 07:00"}},
	11: {trouble: func(m *month) {
		m.during("17:31", "17:33", m.process.Kill, func() { m.stop(); m.start() })
	}, passes: []string{"run 17:3", "run 21:30", "reconcile 23:00", "reconcile 23:40"}},
	13: {trouble: func(m *month) {
		m.during("17:00", "19:00", func() { m.Market.Faults.Inject(world.Fail(sandbox.Fault{Status: 503})) }, m.Heal)
	}, alerts: []string{"outage"}, passes: []string{"run 18:30", "run 21:30", "reconcile 23:00", "reconcile 23:40"}},
	16: {trouble: func(m *month) {
		m.during("22:50", "23:30", func() { m.AWS.Inject(world.Fail(sandbox.Fault{Status: 500})) }, m.Heal)
	}, alerts: []string{"incomplete"}, passes: []string{"run 17:30", "run 21:30", "reconcile 23:", "reconcile 23:40"}},
	19: {trouble: func(m *month) {
		m.during("17:00", "20:00", func() { m.Market.Change(func(s *amazonsim.Settings) { s.SecretOverdue = true }) }, m.Heal)
	}, alerts: []string{"credentials"}, passes: []string{"run 20:", "run 21:30", "reconcile 23:00", "reconcile 23:40"}},
	22: {trouble: func(m *month) {
		m.during("17:00", "20:00", func() { m.Market.Change(func(s *amazonsim.Settings) { s.Stuck = amazonsim.InQueue }) }, m.Heal)
	}, alerts: []string{"feed_stuck"}},
	25: {trouble: func(m *month) {
		m.Send(m.Order(func(o *ordersim.Order) { o.Refuse = "never" }))
	}, alerts: []string{"refused", "refused"}},
	27: {trouble: func(m *month) { m.SendBody("junk") }, alerts: []string{"unreadable", "unreadable"}},
}

func TestThirtyDaysAcrossAClockChange(t *testing.T) {
	world.Play(t, world.Setup{Date: "2026-10-10", Market: amazonsim.Settings{QueueTime: 2 * time.Minute}}, func(w *world.World) {
		m := &month{World: w}
		m.start()
		defer func() { m.stop() }()
		for n := range 30 {
			time.Sleep(time.Second)
			began, tomorrow, told := time.Now(), w.At("41:00"), len(w.Alerts())
			parcels := w.Orders(4)
			w.Despatch(parcels[1:]...)
			if n == 8 { // nothing is at work that night to find a lost message
				w.Send(parcels[0])
			}
			w.Export(parcels[0])
			d := troubledDays[n]
			if d.trouble != nil {
				d.trouble(m)
			}
			time.Sleep(time.Until(tomorrow))

			w.WantOnTime(parcels...)
			if d.passes == nil {
				d.passes = []string{"run 17:30", "run 21:30", "reconcile 23:00", "reconcile 23:40"}
			}
			date := began.In(w.Config.Calendar.Zone()).Format(time.DateOnly)
			if got := passes(w, began, true); !slices.EqualFunc(got, d.passes, func(got, want string) bool {
				return strings.HasPrefix(got, want) && (strings.HasPrefix(got, "run") || strings.HasSuffix(got, date))
			}) {
				w.T.Errorf("day %d finished %q, want %q", n, got, d.passes)
			}
			if got := w.Alerts()[told:]; !slices.EqualFunc(got, d.alerts, func(a world.Alert, kind string) bool { return strings.Contains(a.Text, "("+kind+")") }) {
				w.T.Errorf("day %d alerted %v, want %q", n, got, d.alerts)
			}
		}
	})
}
