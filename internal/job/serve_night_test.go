package job_test

import (
	"os"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

var slowFeeds = world.Setup{Market: amazonsim.Settings{QueueTime: 25 * time.Minute}}

func dueNextWeek(o *ordersim.Order) { o.Deadline = o.Deadline.AddDate(0, 0, 7) }

func TestADismissedMissingExportDoesNotHideAnOutage(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		w.Must(os.Remove(w.ExportPath()))
		w.Reconcile()
		defer w.Start().Serve()()
		w.Until("23:05")
		wantAlerts(w, 2, "(incomplete)", "warehouse Leeds") // the afternoon's says nothing about the night's
		w.Start().Request(&ledger.Request{Verb: ledger.DismissProblem, Target: "incomplete-2026-10-06-warehouse"})
		w.Market.Faults.Inject(world.Fail(sandbox.Fault{Status: 503}))
		w.Until("23:20")
		wantAlerts(w, 1, "(outage)", "HTTP 503")
	})
}

func TestAQueueThatRefusesUsIsAlertedAtTheFirstRun(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		w.AWS.Inject(world.Fail(sandbox.Fault{Status: 403}))
		defer w.Start().Serve()()
		w.Until("17:02")
		wantAlerts(w, 1, "(credentials)", "AWS refused")
		w.Until("22:00")
		wantAlerts(w, 1)
	})
}

func TestACatchUpAfterTheLastCallDoesNotWaitForAFeed(t *testing.T) {
	world.Play(t, slowFeeds, func(w *world.World) {
		w.Until("23:45")
		parcels := w.Orders(50)
		w.Send(parcels...)
		w.Run()
		w.WantOnTime(parcels...)
	})
}

func TestNoCommandKeepsTheLockFromTheLastReconciliation(t *testing.T) {
	for name, command := range map[string]func(*world.World){
		"a run":                           func(w *world.World) { w.Run() },
		"a reconciliation of another day": func(w *world.World) { w.Start().Reconcile(time.Now().AddDate(0, 0, -1), job.Options{}) },
	} {
		for _, at := range []string{"23:39", "23:49"} {
			t.Run(name+" at "+at, func(t *testing.T) {
				world.Play(t, slowFeeds, func(w *world.World) {
					w.Must(os.Remove(w.ExportPath()))
					defer w.Start().Serve()()
					lost, end := w.Order(), w.At("24:00")
					time.AfterFunc(time.Until(w.At("23:50")), func() { w.Export(lost) })
					w.Until(at)
					w.Send(w.Order(dueNextWeek).Untracked())
					command(w)
					time.Sleep(time.Until(end))
					w.WantOnTime(lost)
				})
			})
		}
	}
}

func TestARetriedReconciliationTakesAMessageThatHasComeSince(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		w.Must(os.Remove(w.ExportPath()))
		defer w.Start().Serve()()
		w.Until("23:48")
		p := w.Order()
		w.Send(p)
		w.Until("24:00")
		w.WantOnTime(p)
	})
}

func TestRetriesForALateExportLeaveSearchCallsForIt(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		for range 250 {
			w.Order(dueNextWeek)
		}
		p := w.Order()
		w.Must(os.Remove(w.ExportPath()))
		defer w.Start().Serve()()
		w.Until("23:52")
		w.Export(p)
		w.Until("24:00")
		w.WantOnTime(p)
	})
}

func TestARetryDeletesTheMessagesThatItSettles(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		w.Until("23:39")
		w.Must(os.Remove(w.ExportPath()))
		p := w.Order(func(o *ordersim.Order) { o.Status = ordersim.Pending })
		w.Send(p)
		defer w.Start().Serve()()
		w.Until("23:45")
		w.Market.SetStatus(p.Order, ordersim.Unshipped)
		w.Export()
		w.Until("24:00")
		if w.WantOnTime(p); w.Queue.Counts().Total() > 0 {
			w.T.Error("its message is still on the queue")
		}
	})
}

func TestAFirstStartJustBeforeASlotStillDoesIt(t *testing.T) {
	for _, config := range []string{"", `schedule: {reconcile: ["* * * * *"]}`} {
		world.Play(t, world.Setup{Config: config}, func(w *world.World) {
			w.Until("23:39")
			p := w.Order()
			w.Export(p)
			defer w.Start().Serve()()
			w.Until("23:45")
			w.WantOnTime(p)
		})
	}
}

func TestThousandsOfOrdersThatAreNotDueYetRaiseNoAlert(t *testing.T) {
	world.Play(t, world.Setup{}, func(w *world.World) {
		for range 2100 {
			w.Order(dueNextWeek)
		}
		w.Despatch(w.Orders(30)...)
		defer w.Start().Serve()()
		w.Until("23:30")
		silent := w.Order(func(o *ordersim.Order) { o.Created = time.Now() })
		w.Until("25:00")
		wantAlerts(w, 1)
		wantAlerts(w, 1, silent.Order)
	})
}
