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

var unavailable = sandbox.Fault{Status: 503}

func TestARowForADismissedOrderIsStillSent(t *testing.T) {
	play(t, func(w *world.World) {
		p := w.Order()
		w.Until("23:00")
		w.Reconcile()
		w.Start().Request(&ledger.Request{Verb: ledger.DismissOrder, Target: p.Order})
		w.Market.SetQuirks(p.Order, ordersim.Quirks{Unsearchable: true})
		w.Export(p)
		w.Until("23:40")
		w.Reconcile()
		w.WantOnTime(p)
	})
}

func TestALateRunWithTooMuchToConfirmDirectlySendsAFeed(t *testing.T) {
	play(t, func(w *world.World) {
		w.Run()
		w.Until("23:42")
		parcels := w.Orders(400)
		w.Send(parcels...)
		w.Run()
		w.Until("23:59")
		w.WantOnTime(parcels...)
	})
}

func TestAStepThatHangsLeavesTimeToSend(t *testing.T) {
	for name, story := range map[string]func(*world.World){
		"the queue, near the cut-off": func(w *world.World) {
			w.Until("23:56")
			w.AWS.Inject(world.Fail(unavailable))
			w.Reconcile()
		},
		"the queue, under a short timeout": func(w *world.World) {
			w.AWS.Inject(world.Fail(unavailable))
			w.Start().Reconcile(time.Now(), job.Options{Timeout: 4 * time.Minute})
		},
		"a run's search": func(w *world.World) {
			w.Market.Faults.Inject(world.Fail(sandbox.Fault{Hang: true}, "searchOrders", "getOrder"))
			w.Start().Run(job.Options{Timeout: time.Minute})
			time.Sleep(5 * time.Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(w *world.World) {
				p := w.Order()
				w.Despatch(p)
				story(w)
				w.WantOnTime(p)
			})
		})
	}
}

func TestDoubtThatNoReadingCanSettleIsSentAgainByFeed(t *testing.T) {
	play(t, func(w *world.World) {
		w.Until("23:40")
		parcels := w.Orders(4)
		w.Export(parcels...)
		w.Market.Faults.Inject(func(c sandbox.Call) sandbox.Fault {
			if c.Op == "getOrder" || c == (sandbox.Call{Op: "confirmShipment", N: 2}) {
				return sandbox.Fault{Status: 500}
			}
			return sandbox.Fault{}
		})
		w.Reconcile()
		w.WantOnTime(parcels...)
	})
}

func TestAMissingParcelInAnOpenFeedLeavesACompleteReconciliationUnfinished(t *testing.T) {
	play(t, func(w *world.World) {
		stick(w, amazonsim.InProgress)
		w.Despatch(w.Order().Untracked())
		w.Run()
		w.Until("23:00")
		if r := w.Reconcile(); r.Outcome != ledger.Unfinished || !r.Complete {
			w.T.Errorf("got %+v", r)
		}
		wantAlerts(w, 0, "(incomplete)")
	})
}

func TestEachFailingSourceIsAlertedAndClearedByItself(t *testing.T) {
	play(t, func(w *world.World) {
		w.Until("23:00")
		w.AWS.Inject(world.Fail(unavailable))
		w.Reconcile()
		w.Must(os.Remove(w.ExportPath()))
		w.Reconcile()
		wantAlerts(w, 1, "warehouse Leeds")
		w.Heal()
		w.Until("23:40")
		w.Reconcile()
		wantAlerts(w, 1, "last call", "warehouse Leeds")
		wantAlerts(w, 0, "last call", "the queue")
	})
}
