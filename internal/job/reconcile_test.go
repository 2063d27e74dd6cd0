package job_test

import (
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/reconcile"
	"github.com/despatchfeed/despatch/test/world"
)

type findings map[string]reconcile.Finding

func wantFindings(w *world.World, r job.ReconcileResult, outcome ledger.Outcome, want findings) {
	w.T.Helper()
	got := findings{}
	for _, f := range r.Orders {
		got[f.OrderNumber] = f.Finding
	}
	if !maps.Equal(got, want) || r.Outcome != outcome || r.Complete != outcome.Done() {
		w.T.Fatalf("got %+v\nwant %s with %v", r, outcome, want)
	}
}

func TestEachOrderGetsItsFindingAndEachProblemOneAlertAndOneReminder(t *testing.T) {
	play(t, func(w *world.World) {
		matched, theirs := w.Order(), w.Order()
		w.Despatch(matched)
		w.Run()
		w.Until("23:00")
		lost, untracked, differs, silent, ruined := w.Order(), w.Order().Untracked(), w.Order(), w.Order(), w.Order()
		refused := w.Order(func(o *ordersim.Order) { o.Refuse = "never" })
		cancelled := w.Order(func(o *ordersim.Order) { o.Status = ordersim.Cancelled })
		w.Order(func(o *ordersim.Order) { o.Deadline = o.Deadline.Add(24 * time.Hour) })
		w.Market.ShipElsewhere(theirs.Order, theirs.Tracking)
		w.Market.ShipElsewhere(differs.Order, "THEIRS1")
		w.Market.ShipElsewhere(ruined.Order, ruined.Tracking)
		w.Export(theirs, lost, untracked, differs, refused, cancelled)
		const unknown = "999-0000000-0000001"
		w.ExportText(unknown + ",DPD,15500000000999,06/10/2026,\n" + ruined.Order + ",DPD,1.55E+13,06/10/2026,\n")

		problems := findings{differs.Order: reconcile.TrackingDiffers, silent.Order: reconcile.NotDespatched, ruined.Order: reconcile.BadRecord,
			refused.Order: reconcile.Missing, cancelled.Order: reconcile.Cancelled, unknown: reconcile.UnknownOrder}
		all := maps.Clone(problems)
		all[lost.Order], all[untracked.Order] = reconcile.Repaired, reconcile.Repaired
		wantFindings(w, w.Reconcile(), ledger.NeedsPerson, all)
		w.WantOnTime(lost, untracked)
		for order := range problems {
			wantAlerts(w, 1, order)
		}
		w.Until("23:40")
		wantFindings(w, w.Reconcile(), ledger.NeedsPerson, problems)
		w.Reconcile()
		wantAlerts(w, 2, silent.Order)
		wantAlerts(w, 1, "last call", refused.Order)
	})
}

func TestAnOrderThatTurnsOutToHaveAnotherProblemIsAlertedAgain(t *testing.T) {
	play(t, func(w *world.World) {
		p := w.Order(func(o *ordersim.Order) { o.Refuse = "never" })
		w.Reconcile()
		wantAlerts(w, 1, "(not_despatched)", p.Order)
		w.Send(p)
		w.Run()
		w.Reconcile()
		wantAlerts(w, 1, "(refused)", p.Order)
	})
}

func TestAMessagesNumberBeatsAnExports(t *testing.T) {
	play(t, func(w *world.World) {
		row := w.Order()
		message := w.Another(row)
		w.Export(row)
		w.Send(message)
		wantFindings(w, w.Reconcile(), ledger.Finished, findings{row.Order: reconcile.Repaired})
		w.WantOnTime(message)
	})
}

func TestTheMarketplaceIsBelievedOverTheLedger(t *testing.T) {
	play(t, func(w *world.World) {
		forgotten := w.Order(func(o *ordersim.Order) { o.Forget, o.Unsearchable = 1, true })
		w.Send(forgotten)
		want(w, w.Run().Result, ledger.Finished, allDeleted(1))
		w.Until("23:00")
		wantFindings(w, w.Reconcile(), ledger.Finished, findings{forgotten.Order: reconcile.Repaired})
		w.WantOnTime(forgotten)
	})
}

func TestYesterdaysLostParcelIsFoundByLookingBack(t *testing.T) {
	play(t, func(w *world.World) {
		p := w.Order(func(o *ordersim.Order) { o.Deadline = o.Deadline.Add(24 * time.Hour) })
		w.Export(p)
		w.Until("47:00")
		w.Export()
		wantFindings(w, w.Reconcile(), ledger.Finished, findings{p.Order: reconcile.Repaired})
	})
}

func TestASourceThatFailsMakesItIncompleteAndTheOthersStillCount(t *testing.T) {
	for cause, breakIt := range map[string]func(*world.World, *world.Parcel){
		"queue": func(w *world.World, p *world.Parcel) {
			w.Export(p)
			w.AWS.Inject(world.Fail(sandbox.Fault{Hang: true}))
		},
		"warehouse Leeds": func(w *world.World, p *world.Parcel) {
			w.Send(p)
			w.Must(os.Remove(w.ExportPath()))
		},
	} {
		t.Run(cause, func(t *testing.T) {
			play(t, func(w *world.World) {
				w.Until("23:00")
				p := w.Order()
				breakIt(w, p)
				r := w.Reconcile()
				wantFindings(w, r, ledger.Unfinished, findings{p.Order: reconcile.Repaired})
				if !strings.Contains(r.Causes[0], cause) || w.Truth(p).ShippedAt.After(w.At("23:06")) {
					w.T.Errorf("causes %q, shipped at %s", r.Causes, w.Truth(p).ShippedAt)
				}
				wantAlerts(w, 1, "(incomplete)", cause)
				w.Heal()
				w.Export()
				wantFindings(w, w.Reconcile(), ledger.Finished, findings{})
				wantNoProblems(w)
			})
		})
	}
}

func TestAnOutageThroughMidnightIsAlertedWhileThereIsStillTime(t *testing.T) {
	play(t, func(w *world.World) {
		w.Until("23:40")
		p := w.Order()
		cutOff := w.At("24:00")
		w.Export(p)
		w.Market.Faults.Inject(world.Fail(sandbox.Fault{Status: 503}))
		wantFindings(w, w.Reconcile(), ledger.Unfinished, findings{p.Order: reconcile.Unchecked})
		if told := w.Alerts("(incomplete)", p.Order); len(told) == 0 || cutOff.Sub(told[0].At) < 5*time.Minute {
			w.T.Errorf("alerts: %v", w.Alerts())
		}
	})
}

func TestAFeedGoesWhenTheOrdersAPIIsDown(t *testing.T) {
	play(t, func(w *world.World) {
		w.Until("23:40")
		queued, lost := w.Order(), w.Order()
		w.Send(queued)
		w.Export(lost)
		w.Market.Faults.Inject(world.Fail(sandbox.Fault{Status: 503}, "searchOrders", "getOrder", "confirmShipment"))
		if r := w.Start().Reconcile(time.Now(), job.Options{Timeout: 15 * time.Minute}); r.Complete {
			w.T.Errorf("it read nothing, and says %+v", r)
		}
		w.WantOnTime(queued, lost)
	})
}

func TestTheEarliestDeadlineGoesFirst(t *testing.T) {
	play(t, func(w *world.World) {
		for range 60 {
			w.Export(w.Order(func(o *ordersim.Order) { o.Deadline = o.Deadline.Add(24 * time.Hour) }))
		}
		urgent := w.Order()
		w.Export(urgent)
		w.Reconcile()
		w.WantOnTime(urgent)
		ahead := 0
		for _, o := range w.Market.Orders() {
			if o.ShippedAt.Before(w.Truth(urgent).ShippedAt) {
				ahead++
			}
		}
		// The twelve calls of a batch are made side by side, and race for their turns.
		if ahead > 20 {
			w.T.Errorf("%d of 60 orders went before the one that is due", ahead)
		}
	})
}

func TestADryRunOnlyReads(t *testing.T) {
	play(t, func(w *world.World) {
		p := w.Order()
		w.Despatch(p)
		wantFindings(w, w.Start().Reconcile(time.Now(), job.Options{DryRun: true}), ledger.NeedsPerson, findings{p.Order: reconcile.Missing})
		if w.Queue.MostReceives() > 0 || len(w.Truth(p).Confirmations) > 0 {
			w.T.Error("it received or sent")
		}
	})
}

func TestALateRatePastTwoPerCentIsAlertedOnce(t *testing.T) {
	play(t, func(w *world.World) {
		w.Despatch(w.Orders(57)...)
		for range 3 {
			w.Despatch(w.Order(func(o *ordersim.Order) { o.Deadline = time.Now().Add(-time.Hour) }))
		}
		w.Until("23:00")
		w.Reconcile()
		w.Until("47:00")
		w.Export()
		w.Reconcile()
		wantAlerts(w, 1, "(late_rate)", "despatch report")
	})
}
