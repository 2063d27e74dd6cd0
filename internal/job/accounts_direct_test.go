package job_test

import (
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/reconcile"
	"github.com/despatchfeed/despatch/test/world"
)

func TestACallToEbayWithNoReplyNearTheDeadlineIsMadeAgainOnlyIfItHadNoEffect(t *testing.T) {
	for name, fault := range map[string]sandbox.Fault{"reply lost": {LoseReply: true}, "call lost": {Drop: true}} {
		t.Run(name, func(t *testing.T) {
			playOn(t, []world.Channel{world.Ebay}, func(w *world.World) {
				w.Ebay.Change(func(s *ebaysim.Settings) { s.OrderLag = 30 * time.Second })
				w.Until("23:50")
				p := w.OrderAt(world.Ebay)
				w.Send(p)
				w.Faults(world.Ebay).Inject(world.FailOnce(fault, "createShippingFulfillment"))
				want(w, w.Run().Result, ledger.Finished, allDeleted(1))
				if w.WantOnTime(p); len(w.Truth(p).Confirmations) != 1 {
					w.T.Error(world.Describe(w.Truth(p)))
				}
			})
		})
	}
}

func TestACancelledUnitIsNotTakenForAShipmentWhoseCallWasLost(t *testing.T) {
	playOn(t, operators, func(w *world.World) {
		p := w.OrderAt(world.Decathlon, func(o *ordersim.Order) { o.Items = []ordersim.Item{{SKU: "MUG", Quantity: 2}} })
		w.Decathlon.Cancel(p.Order, w.Truth(p).Items[0].ID, 1)
		p.Items = []feed.Item{{SKU: "MUG", Quantity: 1}}
		w.Send(p)
		w.Faults(world.Decathlon).Inject(world.FailOnce(sandbox.Fault{Drop: true}, "ST01"))
		want(w, w.Run().Result, ledger.Finished, allDeleted(1))
		w.WantOnTime(p)
	})
}

// firstPartAtBQ is the mug of an order that also has jugs, at an operator that takes only whole orders.
func firstPartAtBQ(w *world.World) *world.Parcel {
	p := w.OrderAt(world.BQ, func(o *ordersim.Order) { o.Items = []ordersim.Item{{SKU: "MUG"}, {SKU: "JUG", Quantity: 2}} })
	p.Items = []feed.Item{{SKU: "MUG", Quantity: 1}}
	return p
}

func TestAPartWaitsAcrossRunsForTheRestOfAnOrderThatMustGoWhole(t *testing.T) {
	playOn(t, operators, func(w *world.World) {
		mug := firstPartAtBQ(w)
		w.Send(mug)
		for _, clock := range []string{"17:30", "19:30"} {
			w.Until(clock)
			r := w.Run()
			if want(w, r.Result, ledger.Unfinished, job.Messages{Received: 1, Released: 1}); !r.Done || time.Since(w.At(clock)) > 5*time.Minute {
				w.T.Errorf("the run would be repeated, or waited: %+v", r)
			}
		}
		wantNeverSent(w, mug)
		w.Send(w.Another(mug, jug))
		want(w, w.Run().Result, ledger.Finished, allDeleted(2))
		w.WantOnTime(mug)
		wantAlerts(w, 0)
	})
}

func TestTheReconciliationNamesAWaitingPartAndSendsItOnceTheRestHasLeft(t *testing.T) {
	playOn(t, operators, func(w *world.World) {
		mug := firstPartAtBQ(w)
		w.Despatch(mug)
		w.Run()
		w.Until("23:00")
		wantFindings(w, w.Reconcile(), ledger.NeedsPerson, findings{mug.Order: reconcile.NotDespatched})
		wantAlertBy(w, w.At("23:10"), mug.Order)
		wantNeverSent(w, mug)
		w.Until("23:40")
		w.Despatch(w.Another(mug, jug))
		if r := w.Reconcile(); r.Outcome != ledger.Finished {
			w.T.Errorf("got %+v", r)
		}
		w.WantOnTime(mug)
		wantOnQueue(w, 0)
		wantNoProblems(w)
	})
}

func TestACorrectionIsSentToMiraklAndGoesToAPersonAtEbay(t *testing.T) {
	playOn(t, world.EveryChannel, func(w *world.World) {
		atEbay, whole, byShipment := w.OrderAt(world.Ebay), w.OrderAt(world.BQ), w.OrderAt(world.Decathlon)
		w.Send(atEbay, whole, byShipment)
		w.Run()
		unsendable, sendable := w.Correction(atEbay), []*world.Parcel{w.Correction(whole), w.Correction(byShipment)}
		w.Send(append(sendable, unsendable)...)
		want(w, w.Run().Result, ledger.NeedsPerson, job.Messages{Received: 3, Deleted: 2, DeadLettered: 1})
		w.WantOnTime(append(sendable, atEbay)...)
		if len(w.Truth(atEbay).Confirmations) != 1 || w.Shows(whole) || w.Shows(byShipment) {
			w.T.Error(world.Describe(w.Truth(atEbay)), world.Describe(w.Truth(whole)), world.Describe(w.Truth(byShipment)))
		}
		wantAlerts(w, 1, atEbay.Order, "by hand")
	})
}
