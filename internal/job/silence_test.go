package job_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/report"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

func readStatus(w *world.World) (s report.Status) {
	w.Ledger(func(l *ledger.Ledger) {
		var err error
		s, err = report.ReadStatus(l, w.Config, time.Now(), 10)
		w.Must(err)
	})
	return s
}

// holdLock stands for a command that hangs with the lock.
func holdLock(w *world.World, during func()) {
	w.Ledger(func(l *ledger.Ledger) {
		_, release, err := l.Lock(w.T.Context(), "run", time.Now())
		w.Must(err)
		defer release()
		during()
	})
}

func TestAnOutageIsNamedByStatusAndAlertedWithinFifteenMinutes(t *testing.T) {
	for name, outage := range map[string]struct {
		begin func(*world.World)
		cause string
	}{
		"Amazon fails":    {func(w *world.World) { w.Market.Faults.Inject(world.Fail(unavailable)) }, "503"},
		"Amazon hangs":    {func(w *world.World) { w.Market.Faults.Inject(world.Fail(sandbox.Fault{Hang: true})) }, "marketplace"},
		"the queue fails": {func(w *world.World) { w.AWS.Inject(world.Fail(unavailable)) }, "503"},
		"the queue hangs": {func(w *world.World) { w.AWS.Inject(world.Fail(sandbox.Fault{Hang: true})) }, "queue"},
	} {
		for _, served := range []bool{true, false} {
			t.Run(fmt.Sprint(name, ", served ", served), func(t *testing.T) {
				play(t, func(w *world.World) {
					w.Run()
					w.Until("17:29")
					p := w.Order()
					w.Despatch(p)
					if outage.begin(w); served {
						defer w.Start().Serve()()
					} else {
						defer meanwhile(func() { w.Until("17:30"); w.Run() })()
					}
					w.Until("17:33")
					if s := readStatus(w); s.State == report.UpToDate || !strings.Contains(strings.Join(s.Causes, "\n"), outage.cause) {
						w.T.Errorf("status is %s, with causes %q", s.State, s.Causes)
					}
					w.Until("18:40")
					wantAlertBy(w, w.At("17:45"), "(outage)", outage.cause)
					if wantAlerts(w, 1); len(w.Beats()) != 1 {
						w.T.Errorf("heartbeats at %v", w.Beats())
					}
					if w.Heal(); !served {
						w.Run()
					}
					w.Until("19:20")
					w.WantOnTime(p)
					if s := readStatus(w); s.State != report.UpToDate {
						w.T.Errorf("afterwards: %+v", s)
					}
				})
			})
		}
	}
}

func TestYesterdaysMissingExportStaysAProblemUntilItIsRead(t *testing.T) {
	for _, daysLate := range []int{1, 5} {
		t.Run(fmt.Sprint(daysLate, " days"), func(t *testing.T) {
			play(t, func(w *world.World) {
				p, path := w.Order(dueNextWeek), w.ExportPath()
				w.Export(p)
				w.Must(os.Rename(path, path+".held"))
				w.Until("23:00")
				w.Reconcile()
				for range daysLate {
					w.Until("47:00")
					w.Export()
					r := w.Reconcile()
					if r.Outcome != ledger.NeedsPerson || len(r.Problems) != 1 || !strings.Contains(r.Problems[0].Detail, "2026-10-06") {
						w.T.Fatalf("got %+v", r)
					}
				}
				w.Must(os.Rename(path+".held", path))
				if r := w.Reconcile(); r.Outcome != ledger.Finished {
					w.T.Errorf("got %+v", r)
				}
				w.WantOnTime(p)
				wantNoProblems(w)
			})
		})
	}
}

func TestAReconciliationShutOutByTheLockAlertsBeforeTheCutOff(t *testing.T) {
	for start, by := range map[string]string{"23:40": "23:51", "23:55": "23:57", "23:59": "24:00"} {
		t.Run("on demand at "+start, func(t *testing.T) {
			play(t, func(w *world.World) {
				w.Until(start)
				limit, p := w.At(by), w.Start()
				defer p.Ledger.Close()
				holdLock(w, func() {
					if _, err := p.PerformReconciliation(context.Background(), w.At("00:00"), job.Options{Timeout: 21 * time.Minute}); !ledger.IsBusy(err) {
						w.T.Errorf("got %v", err)
					}
				})
				wantAlertBy(w, limit.Add(-time.Second), "shut out by the lock", "Time left")
				wantAlerts(w, 1)
			})
		})
	}
	t.Run("under serve", func(t *testing.T) {
		play(t, func(w *world.World) {
			w.Until("23:20")
			defer w.Start().Serve()()
			w.Until("23:35")
			holdLock(w, func() { w.Until("23:59") })
			wantAlertBy(w, w.At("23:51"), "shut out by the lock")
			wantAlerts(w, 1, "shut out by the lock")
		})
	})
}

func TestAReconciliationThatRunsOutOfTimeStillWatchesTheLateRateAndPrunes(t *testing.T) {
	play(t, func(w *world.World) {
		old := w.Order()
		w.Despatch(old)
		w.Reconcile()
		time.Sleep(500 * 24 * time.Hour)
		for range 60 {
			w.Despatch(w.Order(func(o *ordersim.Order) { o.Deadline = time.Now().Add(-time.Hour) }))
		}
		w.Run()
		w.Export(w.Orders(300)...)
		r := w.Start().Reconcile(time.Now(), job.Options{Timeout: 90 * time.Second})
		if r.Complete || !strings.Contains(strings.Join(r.Causes, "\n"), "timeout") {
			w.T.Fatalf("it had time, so this shows nothing: %q", r.Causes)
		}
		wantAlerts(w, 1, "(late_rate)")
		w.Ledger(func(l *ledger.Ledger) {
			w.Must(l.View(time.Now(), []string{old.Order}, func(o *order.Order) {
				if len(o.Parcels) > 0 {
					w.T.Error("an order of 500 days ago is still kept")
				}
			}))
		})
	})
}

func TestRetryingUnreadableMessagesOfAnotherChannelMakesNoCall(t *testing.T) {
	play(t, func(w *world.World) {
		for i := range 5 {
			w.SendBody(fmt.Sprintf(`{"order_number": "12-0000%d-54321", "carrier": "DPD", "tracking_number": "1550999000000%d", "channel": "eBay"}`, i, i))
		}
		want(w, w.Run().Result, ledger.NeedsPerson, job.Messages{Received: 5, DeadLettered: 5})

		w.Configure(rightKeep)
		operator, before := w.Start(), fmt.Sprint(w.Market.Faults.Calls())
		kept, err := operator.ProposeRereading(context.Background())
		w.Must(err)
		requests := kept.Requests
		if r := operator.Request(requests...); len(requests) != 5 || r.Outcome != ledger.Finished {
			w.T.Errorf("%d requests: %+v", len(requests), r)
		}
		if after := fmt.Sprint(w.Market.Faults.Calls()); after != before {
			w.T.Errorf("the calls went from %s to %s", before, after)
		}
		wantNoProblems(w)
	})
}

func TestAQueueOutageIsAlertedWhileTheRunAwaitsItsFeed(t *testing.T) {
	t.Parallel()
	world.Play(t, slowFeeds, func(w *world.World) {
		w.Send(w.Order())
		time.AfterFunc(10*time.Second, func() { w.AWS.Inject(world.Fail(unavailable)) })
		w.Run()
		wantAlertBy(w, w.At("17:16"), "(outage)")
	})
}

func TestARunThatTimesOutWhileItKeepsToTheRateLimitReportsNoOutage(t *testing.T) {
	play(t, func(w *world.World) {
		for range 80 {
			w.Send(w.Order(dueBefore(w, "17:09")))
		}
		w.Start().Run(job.Options{Timeout: 65 * time.Second})
		wantAlerts(w, 0, "(outage)")
	})
}
