package job_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/report"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

var feedsAPI = []string{"getFeeds", "getFeed", "createFeed", "cancelFeed", "createFeedDocument", "getFeedDocument"}

// dueBefore makes an order due in the last second before a time of day.
func dueBefore(w *world.World, clock string) func(*ordersim.Order) {
	return func(o *ordersim.Order) { o.Deadline = w.At(clock).Add(-time.Second) }
}

func stillPending(o *ordersim.Order) { o.Status = ordersim.Pending }

// wantAlertBy fails the story unless an alert with all the words came by a time.
func wantAlertBy(w *world.World, by time.Time, words ...string) {
	w.T.Helper()
	if told := w.Alerts(words...); len(told) == 0 || told[0].At.After(by) {
		w.T.Errorf("no alert had %q by %s", words, by.In(w.Config.Calendar.Zone()).Format(time.TimeOnly))
	}
}

func wantNeverSent(w *world.World, p *world.Parcel) {
	if w.T.Helper(); len(w.Truth(p).Confirmations) > 0 {
		w.T.Error(world.Describe(w.Truth(p)))
	}
}

func TestServeRescuesAnOrderFromAStuckFeedBeforeItsOwnDeadline(t *testing.T) {
	play(t, func(w *world.World) {
		w.Until("21:00")
		defer w.Start().Serve()()
		w.Until("21:20")
		stick(w, amazonsim.InProgress)
		early, tonight := w.Order(dueBefore(w, "23:00")), w.Order()
		w.Despatch(early, tonight)
		w.Until("22:45")
		wantAlerts(w, 1, "(feed_stuck)", "Time left: 44m", "until Tue 6 Oct 22:59")
		w.Until("22:52")
		w.WantOnTime(early)
		wantAlerts(w, 1)
		w.Until("23:30")
		w.WantOnTime(tonight)
	})
}

func TestARunOnDemandWarnsOfAnOrderThatItLeavesInAStuckFeed(t *testing.T) {
	play(t, func(w *world.World) {
		w.Until("21:30")
		stick(w, amazonsim.InProgress)
		early, tonight := w.Order(dueBefore(w, "23:00")), w.Order()
		w.Despatch(early, tonight)
		if r := w.Run(); r.Outcome != ledger.Unfinished || r.Messages.Deleted > 0 {
			w.T.Errorf("got %+v", r)
		}
		wantAlertBy(w, w.At("22:17"), "(missing)", early.Order, "until Tue 6 Oct 22:59")
		wantAlerts(w, 0, "(missing)", "order "+tonight.Order)
	})
}

func TestAnUrgentParcelSoonLeavesAFailingRouteForAFeed(t *testing.T) {
	for name, calls := range map[string][]string{"confirmations": {"confirmShipment"}, "reads": {"getOrder", "searchOrders"}} {
		for _, status := range []int{429, 500} {
			t.Run(fmt.Sprint(name, " ", status), func(t *testing.T) {
				play(t, func(w *world.World) {
					w.Until("23:53")
					parcels, midnight := w.Orders(20), w.At("24:00")
					w.Export(parcels...)
					w.Market.Faults.Inject(world.Fail(sandbox.Fault{Status: status}, calls...))
					// A row waits for the queue to be read, since a message's number beats it.
					drained := time.Now().Add(time.Duration(w.Config.Queue.EmptyPolls) * w.Config.Queue.Wait)
					w.Start().Reconcile(time.Now(), job.Options{Timeout: 7 * time.Minute})
					time.Sleep(time.Until(midnight))
					w.WantOnTime(parcels...)
					wantFeeds(w, 20)
					if waited := w.Truth(parcels[0]).Confirmations[0].Submitted.Sub(drained); waited > 35*time.Second {
						w.T.Errorf("the feed went %s after the queue was read", waited)
					}
				})
			})
		}
	}
}

func TestAnOutageOfFeedsAloneHoldsUpNoDirectConfirmation(t *testing.T) {
	for name, command := range map[string]func(*world.World, *world.Parcel) ledger.Outcome{
		"retry": func(w *world.World, p *world.Parcel) ledger.Outcome { return w.Start().Request(retry(w, p)).Outcome },
		"run":   func(w *world.World, p *world.Parcel) ledger.Outcome { w.Send(p); return w.Run().Outcome },
	} {
		for how, fault := range map[string]sandbox.Fault{"503": unavailable, "hang": {Hang: true}} {
			t.Run(name+" "+how, func(t *testing.T) {
				play(t, func(w *world.World) {
					w.Until("23:45")
					p, limit := w.Order(), w.At("23:52")
					w.Market.Faults.Inject(world.Fail(fault, feedsAPI...))
					if outcome := command(w, p); outcome != ledger.Finished || time.Now().After(limit) {
						w.T.Errorf("%s, %s after 23:52", outcome, time.Since(limit))
					}
					w.WantOnTime(p)
					wantFeeds(w)
				})
			})
		}
	}
}

func TestAnOrderWithTooManyParcelsNeedsAPersonAndHoldsUpNoOther(t *testing.T) {
	for name, pass := range map[string]func(*world.World, []*world.Parcel) job.Result{
		"messages": func(w *world.World, all []*world.Parcel) job.Result { w.Send(all...); return w.Run().Result },
		"rows":     func(w *world.World, all []*world.Parcel) job.Result { w.Export(all...); return w.Reconcile().Result },
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(w *world.World) {
				boxes, good := []*world.Parcel{w.Order()}, w.Orders(20)
				for len(boxes) < 250 {
					boxes = append(boxes, w.Another(boxes[0]))
				}
				if r := pass(w, slices.Concat(boxes, good)); r.Outcome != ledger.NeedsPerson || time.Now().After(w.At("17:10")) {
					w.T.Errorf("at %s: %+v", time.Now(), r)
				}
				w.WantOnTime(good...)
				wantAlerts(w, 1, boxes[0].Order, "over 200 parcels")
				if o := w.Truth(boxes[0]); len(o.Confirmations) != 1 || w.Queue.Counts().Total() > 0 {
					w.T.Errorf("%+v on the queue; %s", w.Queue.Counts(), world.Describe(o))
				}
			})
		})
	}
}

func TestADismissedOrderWhoseFeedLandsIsConfirmedAndNotLate(t *testing.T) {
	play(t, func(w *world.World) {
		p := w.Order()
		w.Despatch(p)
		wait := meanwhile(func() { w.Run() })
		time.Sleep(2 * time.Minute)
		wantFeeds(w, 1)
		w.Start().Request(&ledger.Request{Verb: ledger.DismissOrder, Target: p.Order})
		wait()
		w.WantOnTime(p)
		w.Until("23:00")
		w.Reconcile()
		w.Until("25:00")
		w.Ledger(func(l *ledger.Ledger) {
			w.Must(l.View(time.Now(), []string{p.Order}, func(o *order.Order) {
				if !o.Has(order.Confirmed) {
					w.T.Errorf("the ledger has %+v", o.Parcels[0])
				}
			}))
			found, err := report.FindOrders(l, w.Config, time.Now(), p.Order, "")
			if w.Must(err); found[0].Verdict.Late() {
				w.T.Errorf("its verdict is %s", found[0].Verdict)
			}
		})
		wantAlerts(w, 0)
	})
}

func TestADismissedOrderIsNotRescuedFromItsFeed(t *testing.T) {
	play(t, func(w *world.World) {
		stick(w, amazonsim.InProgress)
		w.Until("22:00")
		p := w.Order()
		w.Despatch(p)
		defer w.Start().Serve()()
		w.Until("22:10")
		w.Start().Request(&ledger.Request{Verb: ledger.DismissOrder, Target: p.Order})
		w.Until("24:00")
		if n := w.Market.Faults.Calls()["confirmShipment"]; n > 0 {
			w.T.Errorf("%d direct confirmations", n)
		}
	})
}

func TestAPendingOrderCausesNoRepeatedRunsAndGoesBeforeItIsDue(t *testing.T) {
	for _, released := range []string{"19:10", "19:55"} {
		t.Run("released at "+released, func(t *testing.T) {
			play(t, func(w *world.World) {
				p := w.Order(stillPending, dueBefore(w, "20:00"))
				w.Despatch(p)
				defer w.Start().Serve()()
				w.Until("19:00")
				if wantPasses(w, time.Time{}, "run 17:00", "run 17:30"); len(w.Beats()) != 2 {
					w.T.Errorf("heartbeats at %v", w.Beats())
				}
				wantAlerts(w, 0)
				w.Until(released)
				w.Market.SetStatus(p.Order, ordersim.Unshipped)
				w.Until("20:05")
				w.WantOnTime(p)
				wantNoProblems(w)
				if all := passes(w, time.Time{}, false); len(all) > 10 || w.Queue.Counts().Total() > 0 {
					w.T.Errorf("%+v on the queue after %q", w.Queue.Counts(), all)
				}
			})
		})
	}
}

func TestAPassCountsItsLateConfirmations(t *testing.T) {
	for name, pass := range map[string]func(*world.World) job.Result{
		"by feed":  func(w *world.World) job.Result { return w.Run().Result },
		"directly": func(w *world.World) job.Result { return w.Reconcile().Result },
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(w *world.World) {
				w.Despatch(w.Order(), w.Order(dueBefore(w, "16:00")), w.Order(dueBefore(w, "16:30")))
				if got := pass(w).Parcels; got != (job.Parcels{Confirmed: 3, Late: 2}) {
					w.T.Errorf("got %+v", got)
				}
			})
		})
	}
}

func TestAnUrgentLabelWhoseVoidIsBehindItIsNeverConfirmed(t *testing.T) {
	for name, pass := range map[string]func(*world.World){
		"run":       func(w *world.World) { w.Run() },
		"reconcile": func(w *world.World) { w.Reconcile() },
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(w *world.World) {
				w.Until("23:55")
				void, good := w.Order(), w.Orders(30)
				w.Despatch(void)
				w.Despatch(good...)
				w.SendVoid(void)
				pass(w)
				wantNeverSent(w, void)
				w.WantOnTime(good...)
			})
		})
	}
}

func TestEveryCommandWorksAtAMarketplaceWithNoFeeds(t *testing.T) {
	for name, command := range map[string]func(*world.World, []*world.Parcel) ledger.Outcome{
		"run": func(w *world.World, all []*world.Parcel) ledger.Outcome { w.Send(all...); return w.Run().Outcome },
		"reconcile": func(w *world.World, all []*world.Parcel) ledger.Outcome {
			w.Export(all...)
			return w.Reconcile().Outcome
		},
		"retry": func(w *world.World, all []*world.Parcel) ledger.Outcome {
			var requests []*ledger.Request
			for _, p := range all {
				requests = append(requests, retry(w, p))
			}
			return w.Start().Request(requests...).Outcome
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			world.Play(t, world.Setup{Market: usual, NoFeeds: true}, func(w *world.World) {
				parcels := w.Orders(30)
				if outcome := command(w, parcels); outcome != ledger.Finished || time.Now().After(w.At("17:05")) || w.Queue.Counts().Total() > 0 {
					w.T.Errorf("%s at %s, with %+v on the queue", outcome, time.Now(), w.Queue.Counts())
				}
				w.WantOnTime(parcels...)
				wantAlerts(w, 0)
				for _, call := range feedsAPI {
					if w.Market.Faults.Calls()[call] > 0 {
						w.T.Errorf("%s was called", call)
					}
				}
			})
		})
	}
}

func TestWithNoFeedsUntrackedPostNeedsAPerson(t *testing.T) {
	world.Play(t, world.Setup{NoFeeds: true}, func(w *world.World) {
		untracked, tracked := w.Order().Untracked(), w.Order()
		w.Send(untracked, tracked)
		want(w, w.Run().Result, ledger.NeedsPerson, job.Messages{Received: 2, Deleted: 1, DeadLettered: 1})
		w.WantOnTime(tracked)
		wantAlerts(w, 1, untracked.Order)
	})
}

func TestAVoidThatHasLainOnTheQueueStopsAnUrgentParcel(t *testing.T) {
	play(t, func(w *world.World) {
		p := w.Order(stillPending, dueBefore(w, "20:00"))
		w.Send(p)
		defer w.Start().Serve()()
		w.Until("19:00")
		w.SendVoid(p)
		w.Market.SetStatus(p.Order, ordersim.Unshipped)
		w.Until("20:05")
		wantNeverSent(w, p)
	})
}

func TestARetryThatAwaitsAFeedMakesNoOtherOrderLate(t *testing.T) {
	play(t, func(w *world.World) {
		stick(w, amazonsim.InProgress)
		p := w.Order(dueBefore(w, "19:00"))
		w.Despatch(p)
		defer w.Start().Serve()()
		w.Until("18:30")
		untracked := retry(w, w.Order().Untracked())
		untracked.Details.Carriers = w.Config.CarrierRules()
		w.Start().Request(untracked)
		w.Until("19:30")
		w.WantOnTime(p)
	})
}

func TestARetryWhoseDirectConfirmationAlwaysFailsGoesByFeed(t *testing.T) {
	play(t, func(w *world.World) {
		p := w.Order()
		w.Market.Faults.Inject(world.Fail(sandbox.Fault{Status: 500}, "confirmShipment"))
		if r := w.Start().Request(retry(w, p)); r.Outcome != ledger.Finished || time.Now().After(w.At("17:30")) {
			w.T.Errorf("at %s: %+v", time.Now(), r)
		}
	})
}

func TestAnOrderThatAPersonHasConfirmedIsNotRescuedFromItsFeed(t *testing.T) {
	play(t, func(w *world.World) {
		stick(w, amazonsim.InProgress)
		p := w.Order(dueBefore(w, "18:00"))
		w.Despatch(p)
		defer w.Start().Serve()()
		w.Until("17:47")
		w.Market.ShipElsewhere(p.Order, "THEIRS1")
		w.Until("18:05")
		if w.Market.Faults.Calls()["confirmShipment"] > 0 {
			w.T.Error(world.Describe(w.Truth(p)))
		}
	})
}
