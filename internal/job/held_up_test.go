package job_test

import (
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/miraklsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

// playWithBQHanging gives a story an account that keeps every command at work until its timeout.
func playWithBQHanging(t *testing.T, story func(*world.World)) {
	t.Parallel()
	world.Play(t, world.Setup{Channels: []world.Channel{world.Ebay, world.BQ, world.Shop}}, func(w *world.World) {
		w.Send(w.OrderAt(world.BQ))
		w.Faults(world.BQ).Inject(world.Fail(sandbox.Fault{Hang: true}))
		story(w)
	})
}

func lastReconciliation(w *world.World) {
	w.Start().Reconcile(time.Now(), job.Options{Timeout: 19 * time.Minute})
}

func TestAQueueThatComesBackIsReadThoughAnAccountHangs(t *testing.T) {
	playWithBQHanging(t, func(w *world.World) {
		w.Start().Run(job.Options{Timeout: 2 * time.Minute})
		p := w.OrderAt(world.Ebay)
		w.Send(p)
		w.Until("23:40")
		w.AWS.Inject(world.Fail(sandbox.Fault{Status: 503}))
		time.AfterFunc(10*time.Minute, func() { w.AWS.Inject(nil) })
		lastReconciliation(w)
		w.WantOnTime(p)
	})
}

func TestAReconciliationReadsTheQueueAtARunsSlotThoughAnAccountHangs(t *testing.T) {
	playWithBQHanging(t, func(w *world.World) {
		w.Configure(`schedule: {runs: ["50 23 * * *"]}`)
		w.Until("23:40")
		p := w.Order()
		time.AfterFunc(5*time.Minute, func() { w.Send(p) })
		lastReconciliation(w)
		w.WantOnTime(p)
	})
}

func TestAnExportThatComesLateIsReadThoughAnAccountHangs(t *testing.T) {
	playWithBQHanging(t, func(w *world.World) {
		p := w.OrderAt(world.Ebay)
		w.Must(os.Remove(w.ExportPath()))
		w.Until("23:40")
		time.AfterFunc(10*time.Minute, func() { w.Export(p) })
		lastReconciliation(w)
		w.WantOnTime(p)
	})
}

func TestAPartThatAwaitsTheRestIsToldOfAtOnceThoughAnotherAccountIsDown(t *testing.T) {
	playOn(t, []world.Channel{world.Ebay, world.BQ}, func(w *world.World) {
		w.Until("23:00")
		mug := firstPartAtBQ(w)
		w.Despatch(mug, w.OrderAt(world.Ebay))
		w.Faults(world.Ebay).Inject(world.Fail(unavailable))
		w.Start().Reconcile(time.Now(), job.Options{Timeout: 10 * time.Minute})
		wantAlertBy(w, w.At("23:05"), mug.Order)
	})
}

func TestAFailedForwardIsTriedAgainThoughAnAccountHangs(t *testing.T) {
	for name, command := range map[string]func(*world.World){
		"in a run":            func(w *world.World) { w.Start().Run(job.Options{Timeout: 19 * time.Minute}) },
		"in a reconciliation": lastReconciliation,
	} {
		t.Run(name, func(t *testing.T) {
			playWithBQHanging(t, func(w *world.World) {
				p := w.OrderAt(world.Shop)
				w.Send(p)
				w.Faults(world.Shop).Inject(world.Fail(sandbox.Fault{Status: 503}))
				time.AfterFunc(5*time.Minute, func() { w.Faults(world.Shop).Inject(nil) })
				command(w)
				w.WantOnTime(p)
			})
		})
	}
}

func TestARefusalReachesAPersonAtAnOperatorThatAllowsOneReadAMinuteAndHidesItsFeatures(t *testing.T) {
	t.Parallel()
	operator := miraklsim.Settings{ReadInterval: time.Minute, ConfigurationStatus: http.StatusForbidden}
	world.Play(t, world.Setup{Channels: []world.Channel{world.BQ}, Mirakl: operator}, func(w *world.World) {
		p := w.OrderAt(world.BQ, func(o *ordersim.Order) { o.Refuse = "the tracking number is invalid" })
		w.Send(p)
		want(w, w.Run().Result, ledger.NeedsPerson, job.Messages{Received: 1, DeadLettered: 1})
		wantAlerts(w, 1, "(refused)", p.ID(), "the tracking number is invalid")
	})
}

func TestOnAFIFOQueueAFailingAccountDoesNotHoldBackTheExport(t *testing.T) {
	world.Play(t, world.Setup{Group: world.GroupByOrder, Channels: []world.Channel{world.Ebay}}, func(w *world.World) {
		w.Until("23:40")
		w.Despatch(w.OrderAt(world.Ebay))
		lost := w.Order()
		w.Export(lost)
		w.Faults(world.Ebay).Inject(world.Fail(unavailable))
		w.Start().Reconcile(time.Now(), job.Options{Timeout: 10 * time.Minute})
		if at := w.Truth(lost).ShippedAt; at.IsZero() || at.After(w.At("23:42")) {
			w.T.Errorf("Amazon's parcel was confirmed at %s", at)
		}
	})
}

func TestAParcelThatEbayKeepsAnsweringUnclearlyGoesToAPerson(t *testing.T) {
	playOn(t, []world.Channel{world.Ebay}, func(w *world.World) {
		p := w.OrderAt(world.Ebay)
		w.Send(p)
		w.Faults(world.Ebay).Inject(world.Fail(sandbox.Fault{Status: 409}, "createShippingFulfillment"))
		want(w, w.Run().Result, ledger.NeedsPerson, job.Messages{Received: 1, DeadLettered: 1})
		wantAlerts(w, 1, "(refused)", p.Order, "409")
		if n := w.Faults(world.Ebay).Calls()["createShippingFulfillment"]; n != 2 {
			w.T.Errorf("it was sent %d times", n)
		}
	})
}
