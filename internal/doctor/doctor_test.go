package doctor_test

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/despatchfeed/despatch/internal/doctor"
	"github.com/despatchfeed/despatch/internal/intake"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/record"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
)

func TestAHealthyShopPassesAndIsOnlyRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t)
		r := s.examine()
		s.expect(r)
		if r.Status != doctor.OK {
			t.Errorf("status %s", r.Status)
		}
		calls := s.cloud.Calls()
		maps.Copy(calls, s.market.Faults.Calls())
		if got, want := slices.Sorted(maps.Keys(calls)), []string{"GetQueueAttributes", "GetQueueUrl", "GetTopicAttributes", "getFeeds", "searchOrders", "token"}; !slices.Equal(got, want) {
			t.Errorf("called %v, want %v", got, want)
		}
		if files, _ := os.ReadDir(s.dir); len(files) != 3 {
			t.Errorf("files were left behind: %v", files)
		}
	})
}

func set(key, value string) func(*shop) { return func(s *shop) { s.settings[key] = value } }

// fault is a test that spoils a healthy shop, and expects just these findings.
func fault(spoil func(*shop), want ...string) func(*testing.T) {
	return func(t *testing.T) {
		s := newShop(t)
		spoil(s)
		s.expect(s.examine(), want...)
	}
}

func TestEachFaultIsNamedWithItsFixAndHidesNothing(t *testing.T) {
	skew := func(d time.Duration) func(*shop) {
		return func(s *shop) {
			s.adjust = func(doc *doctor.Doctor) { doc.Markets["amazon"] = skewed{doc.Markets["amazon"], d} }
		}
	}
	testAlert := func(d *doctor.Doctor) { d.SendTestAlert = true }
	for name, test := range map[string]func(*testing.T){
		"short polls":      fault(func(s *shop) { s.queue.Wait = 0 }, "warning queue: ReceiveMessageWaitTimeSeconds=20"),
		"a delay":          fault(func(s *shop) { s.queue.Delay = time.Minute }, "warning queue: DelaySeconds=0"),
		"FIFO":             fault(func(s *shop) { s.queue.Name, s.dead.Name = "q.fifo", "dead.fifo" }, "warning queue: MessageGroupId"),
		"short retention":  fault(func(s *shop) { s.queue.Retention = 4 * day }, "warning queue: MessageRetentionPeriod=1209600"),
		"expiry overnight": fault(func(s *shop) { s.queue.Retention = 12 * time.Hour }, "unsafe queue: up to 17h 50m"),
		"no redrive":       fault(func(s *shop) { s.dead.Name = "" }, "warning queue: no RedrivePolicy"),
		"tight redrive":    fault(func(s *shop) { s.queue.MaxReceives = 10 }, "warning queue: At 4 slots a day"),
		"tighter redrive":  fault(func(s *shop) { s.queue.MaxReceives = 3 }, "unsafe queue: maxReceiveCount is 3"),
		"a silent queue":   fault(func(s *shop) { fail(&s.cloud.Faults, "GetQueueAttributes", sandbox.Fault{Hang: true}) }, "failed queue: queue.url"),

		"dead letters":             fault(func(s *shop) { s.deadLetters = 2 }, "warning dead letters: about 2 messages"),
		"short-lived dead letters": fault(func(s *shop) { s.dead.Retention = 4 * day }, "warning dead letters: /dead --attributes MessageRetentionPeriod"),
		"a forbidden target":       fault(func(s *shop) { fail(&s.cloud.Faults, "GetQueueUrl", sandbox.Fault{Status: 403}) }, "failed dead letters: sqs:GetQueueUrl"),
		"a missing target":         fault(func(s *shop) { s.deadLetterURL = "http://127.0.0.1/000000000000/gone" }, "failed dead letters: does not exist"),

		"a missing secret": fault(func(s *shop) { s.remove("secret"); s.queue.Wait = 0 },
			"misconfigured settings: client_secret_file", "warning queue: is 0", "skipped feeds", "skipped orders", "skipped clock"),
		"an overdue secret": fault(func(s *shop) { s.market.Change(func(m *amazonsim.Settings) { m.SecretOverdue = true }) },
			"failed feeds: has not expired", "failed orders: has not expired"),
		"no role for orders": fault(func(s *shop) { fail(&s.market.Faults, "searchOrders", sandbox.Fault{Status: 403}) }, "failed orders: authorise the app again"),
		"no role for feeds":  fault(func(s *shop) { fail(&s.market.Faults, "getFeeds", sandbox.Fault{Status: 403}) }, "failed feeds: authorise the app again"),
		"no feed lists left": fault(func(s *shop) { s.market.Drain("getFeeds") }, "warning feeds: rate limit"),
		"no searches left":   fault(func(s *shop) { s.market.Drain("searchOrders") }, "warning orders: rate limit"),
		"a silent marketplace": fault(func(s *shop) { fail(&s.market.Faults, "token", sandbox.Fault{Hang: true}) },
			"failed feeds: network", "failed orders: network", "skipped clock"),
		"no AWS settings": fault(func(s *shop) {
			s.adjust = func(d *doctor.Doctor) { d.AWSFault = errors.New("no region; set AWS_REGION") }
		}, "misconfigured settings: no region / set AWS_REGION", "skipped queue"),
		"a fast clock": fault(skew(-time.Minute), "warning clock: 1m ahead of"),
		"a slow clock": fault(skew(20*time.Minute), "unsafe clock: 20m behind"),

		"no warehouse":     fault(set("warehouse", "[]"), "warning warehouse: no source"),
		"no export at all": fault(func(s *shop) { s.remove("2000-01-01.csv") }, "failed warehouse: 1999-12-31 is missing"),
		"no export yet":    fault(func(s *shop) { s.remove("2000-01-01.csv"); s.write("1999-12-31.csv", export) }),
		"no export by the reconciliation": fault(func(s *shop) {
			time.Sleep(11*time.Hour + 5*time.Minute)
			s.remove("2000-01-01.csv")
			s.write("1999-12-31.csv", export)
		},
			"failed warehouse: 2000-01-01 is missing"),
		"a closed day": fault(func(s *shop) {
			s.settings["warehouse"] = "[{file: '{date}.csv', days: [thu]}]"
			s.remove("2000-01-01.csv")
			s.write("1999-12-30.csv", export)
		}),
		"an export that broke today": fault(func(s *shop) { s.write("2000-01-01.csv", "a,b\n1,2\n"); s.write("1999-12-31.csv", export) }, "failed warehouse: 2000-01-01.csv"),
		"an empty export":            fault(func(s *shop) { s.write("2000-01-01.csv", "Order number,Carrier,Tracking number\n") }, "warning warehouse: no parcel for 2000-01-01"),
		"a ruined row":               fault(func(s *shop) { s.write("2000-01-01.csv", export+"203-1234567-7654321,DPD,1.55E+13\n") }, "warning warehouse: line 3"),

		"no folder for the ledger": fault(set("ledger", "gone/despatch.db"), "misconfigured ledger: cannot be created"),
		"not a ledger":             fault(func(s *shop) { s.write("despatch.db", strings.Repeat("text ", 300)) }, "misconfigured ledger: is not a ledger"),

		"no schedule":       fault(set("schedule", "{runs: [], reconcile: []}"), "unsafe schedule: it is empty"),
		"no runs":           fault(set("schedule", "{runs: []}"), "warning schedule: no runs"),
		"no reconciliation": fault(set("schedule", "{reconcile: []}"), "unsafe schedule: no reconciliation"),
		"after midnight":    fault(set("schedule", "{reconcile: ['10 0 * * *']}"), "unsafe schedule: no reconciliation"),
		"too close":         fault(set("schedule", "{reconcile: ['55 23 * * *']}"), "warning schedule: 23:55 has only 5m"),
		"all too late":      fault(set("reconcile", "{cut_off: '16:00'}"), "unsafe schedule: every slot falls after the cut-off of 16:00"),
		"one too late":      fault(set("reconcile", "{cut_off: '23:30'}"), "warning schedule: 23:40 falls after"),
		"idle weekends":     fault(set("schedule", "{runs: ['30 21 * * 1-5'], reconcile: ['0 23 * * 1-5']}"), "unsafe schedule: on Sat, Sun nothing"),

		"no alerts": fault(set("alerts", "{}"), "warning alerts: no channel", "warning alerts: no heartbeat"),
		"nowhere to test": fault(func(s *shop) { s.settings["alerts"], s.adjust = "{}", testAlert },
			"misconfigured alerts: no channel", "warning alerts: no heartbeat"),
		"a refused test": fault(func(s *shop) { s.adjust = testAlert; fail(&s.cloud.Faults, "Publish", sandbox.Fault{Status: 403}) }, "failed alerts: not delivered"),
	} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
	}
}

type skewed struct {
	doctor.Marketplace
	by time.Duration
}

func (s skewed) ServerTime() (time.Time, time.Duration, bool) {
	at, skew, ok := s.Marketplace.ServerTime()
	return at.Add(s.by), skew + s.by, ok
}

// deadMount is a source whose read heeds no context.
type deadMount struct {
	job.Warehouse
	mended chan struct{}
}

func (m deadMount) Read(context.Context, time.Time, int, record.Books) (intake.Rows, error) {
	<-m.mended
	return intake.Rows{}, errors.New("stale file handle")
}

func TestACheckThatNeverReturnsIsGivenUpOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, mended := newShop(t), make(chan struct{})
		defer close(mended)
		s.queue.MaxReceives = 1
		s.adjust = func(d *doctor.Doctor) { d.Warehouses[0] = deadMount{d.Warehouses[0], mended} }
		started := time.Now()
		r := s.examine()
		s.expect(r, "unsafe queue", "failed warehouse: no answer within 30s")
		if took := time.Since(started); took > 35*time.Second || r.Status != doctor.Failed {
			t.Errorf("status %s after %s of virtual time", r.Status, took)
		}
	})
}

func TestALedgerAtWorkShowsItsHolderAndItsUndeliveredAlerts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t)
		l, err := ledger.Open(s.path("despatch.db"))
		s.must(err)
		defer l.Close()
		_, release, err := l.Lock(t.Context(), "reconcile", time.Now())
		s.must(err)
		defer release()
		s.must(l.Raise(time.Now(), ledger.Problem{ID: "missed", Kind: ledger.MissedSlot}))
		s.must(l.QueueAlerts(time.Now(), func([]ledger.Problem) []ledger.Alert { return []ledger.Alert{{Channel: "sns"}} }))
		time.Sleep(5 * time.Minute)

		r := s.examine()
		s.expect(r, "warning ledger: 1 undelivered alert, the oldest raised 5m ago")
		if !slices.ContainsFunc(r.Findings, func(f doctor.Finding) bool { return strings.Contains(f.Detail, "held by despatch reconcile") }) {
			t.Errorf("the holder is not named: %+v", r.Findings)
		}
	})
}
