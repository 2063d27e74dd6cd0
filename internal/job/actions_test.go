package job_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

// refuseOnce has a run meet a refusal of the parcels, which the marketplace would now accept.
func refuseOnce(w *world.World, parcels ...*world.Parcel) {
	for _, p := range parcels {
		w.Market.SetQuirks(p.Order, ordersim.Quirks{Refuse: "no such carrier"})
	}
	w.Send(parcels...)
	w.Run()
	for _, p := range parcels {
		w.Market.SetQuirks(p.Order, ordersim.Quirks{})
	}
}

func propose(w *world.World, ask job.Retry) (p job.Proposal) {
	withJob(w, func(j *job.Job) {
		var err error
		p, err = j.ProposeRetry(w.T.Context(), ask)
		w.Must(err)
	})
	return p
}

var allWithUPS = job.Retry{Refused: true, Amendment: order.Amendment{Carrier: "UPS"}}

func TestHundredsOfRefusedOrdersAreProposedWithoutACall(t *testing.T) {
	play(t, func(w *world.World) {
		parcels := w.Orders(200)
		refuseOnce(w, append(parcels, w.Order(func(o *ordersim.Order) { o.Status = ordersim.Cancelled }))...)
		before := fmt.Sprint(w.Market.Faults.Calls())
		p := propose(w, allWithUPS)
		if after := fmt.Sprint(w.Market.Faults.Calls()); len(p.Parcels) != 200 || after != before {
			w.T.Fatalf("%d parcels, and the calls went from %s to %s", len(p.Parcels), before, after)
		}
		asked := time.Now()
		if r := w.Start().Request(p.Requests...); r.Outcome != ledger.Finished || time.Since(asked) > 10*time.Minute {
			w.T.Errorf("after %s: %s, %q", time.Since(asked), r.Outcome, r.Causes)
		}
		w.WantOnTime(parcels...)
	})
}

func TestANewCarrierForAllThatAreRefusedReachesEachParcelOfAnOrder(t *testing.T) {
	play(t, func(w *world.World) {
		first := w.Order(func(o *ordersim.Order) {
			o.Items = []ordersim.Item{{ID: "11111111111111", SKU: "MUG", Quantity: 1}, {ID: "22222222222222", SKU: "PEN", Quantity: 1}}
		})
		first.Items = []feed.Item{{SKU: "MUG", Quantity: 1}}
		refuseOnce(w, first, w.Another(first, feed.Item{SKU: "PEN", Quantity: 1}))
		w.Start().Request(propose(w, allWithUPS).Requests...)
		if got := w.Truth(first); len(got.Packages) != 2 || got.Packages[0].Carrier != "UPS" || got.Packages[1].Carrier != "UPS" {
			w.T.Error(world.Describe(got))
		}
	})
}

func TestARetryIsNotAppliedToAnOrderThatChangedAfterItWasShown(t *testing.T) {
	play(t, func(w *world.World) {
		p := w.Order()
		refuseOnce(w, p)
		shown := propose(w, job.Retry{Orders: []string{p.Order}, Amendment: order.Amendment{Carrier: "DHL"}})
		w.Start().Request(propose(w, allWithUPS).Requests...)
		r := w.Start().Request(shown.Requests...)
		if r.Outcome != ledger.Unfinished || r.Orders[0].Standing != job.NotApplied || !strings.Contains(r.Orders[0].Detail, "changed after it was shown") {
			w.T.Errorf("got %+v", r)
		}
		if got := w.Truth(p); got.Packages[0].Carrier != "UPS" {
			w.T.Error(world.Describe(got))
		}
	})
}

func TestAnIdleServeTakesUpAnActionThatAnotherProcessLeft(t *testing.T) {
	play(t, func(w *world.World) {
		p := w.Order()
		refuseOnce(w, p)
		defer w.Start().Serve()()
		time.Sleep(time.Minute)
		requests := propose(w, allWithUPS).Requests
		w.Ledger(func(l *ledger.Ledger) {
			w.Must(l.Submit(time.Now(), &ledger.Action{Kind: ledger.RetryAction}, requests...))
		})
		time.Sleep(30 * time.Second)
		w.WantOnTime(p)
	})
}
