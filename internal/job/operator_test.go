package job_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

func retry(w *world.World, p *world.Parcel) *ledger.Request {
	w.Vouch(p)
	return &ledger.Request{Verb: ledger.RetryOrder, Target: p.Order,
		Details: ledger.RequestDetails{Amendment: order.Amendment{Carrier: p.Carrier, TrackingNumber: p.Tracking}}}
}

func TestRetryMendsARefusedOrderAtOnce(t *testing.T) {
	play(t, func(w *world.World) {
		p := w.Order(func(o *ordersim.Order) { o.Refuse = "invalid number" })
		w.Send(p)
		w.Run()
		mended := w.Correction(p)
		if r := w.Start().Request(retry(w, mended)); r.Outcome != ledger.NeedsPerson || len(r.Problems) != 1 {
			w.T.Fatalf("it was refused again, and retry says %+v", r)
		}
		w.Market.SetQuirks(p.Order, ordersim.Quirks{})
		if r := w.Start().Request(retry(w, mended)); r.Outcome != ledger.Finished {
			w.T.Fatalf("got %+v", r)
		}
		w.WantOnTime(mended)
		wantFeeds(w, 1)
		wantNoProblems(w)
	})
}

func TestTheLocksHolderActsOnRequestsWithinThirtySeconds(t *testing.T) {
	for verb, hold := range map[string]func(*world.World){
		"run":       func(w *world.World) { w.Run() },
		"reconcile": func(w *world.World) { w.Reconcile() },
	} {
		t.Run(verb, func(t *testing.T) {
			play(t, func(w *world.World) {
				stick(w, amazonsim.InProgress)
				forgotten, unwanted := w.Order(), w.Order(func(o *ordersim.Order) { o.Status = ordersim.Cancelled })
				w.Despatch(w.Order().Untracked(), unwanted)
				done := make(chan struct{})
				go func() { defer close(done); hold(w) }()
				defer func() { <-done }()
				time.Sleep(5*time.Minute + time.Second)

				asked := time.Now()
				r := w.Start().Request(retry(w, forgotten), &ledger.Request{Verb: ledger.DismissOrder, Target: unwanted.Order})
				if r.Outcome != ledger.Finished || time.Since(asked) > 30*time.Second {
					w.T.Errorf("after %s: %+v", time.Since(asked), r)
				}
				select {
				case <-done:
					w.T.Error("the lock was free, so this shows nothing")
				default:
				}
				w.WantOnTime(forgotten)
				wantNoProblems(w)
			})
		})
	}
}

func TestAPanicBesideAPassStopsItAtOnceAndSaysWhy(t *testing.T) {
	play(t, func(w *world.World) {
		stick(w, amazonsim.InProgress)
		holder, forgotten := w.Start(), w.Order()
		w.Send(w.Order())
		holder.Progress = func(text string) {
			if strings.HasPrefix(text, "confirming directly") {
				panic("planted")
			}
		}
		ended := make(chan job.RunResult)
		go func() { ended <- holder.Run(job.Options{}) }()
		time.Sleep(5*time.Minute + time.Second)

		asked := time.Now()
		defer meanwhile(func() { w.Start().Request(retry(w, forgotten)) })()
		r := <-ended
		if r.Outcome != ledger.Unfinished || !slices.Contains(r.Causes, "a fault in despatch itself: planted") || time.Since(asked) > time.Minute {
			w.T.Errorf("after %s: %+v", time.Since(asked), r)
		}
	})
}

func TestRetryRescuesAParcelFromAStuckFeed(t *testing.T) {
	play(t, func(w *world.World) {
		stick(w, amazonsim.InProgress)
		p := w.Order()
		w.Send(p)
		w.Run()
		if r := w.Start().Request(retry(w, p)); r.Outcome != ledger.Finished {
			w.T.Errorf("got %+v", r)
		}
		w.WantOnTime(p)
	})
}

func TestARequestThatMeetsABriefOutageIsTriedAgain(t *testing.T) {
	play(t, func(w *world.World) {
		stick(w, amazonsim.InProgress)
		w.Send(w.Order())
		p, wait := w.Order(), meanwhile(func() { w.Run() })
		defer wait()
		time.Sleep(2 * time.Minute)
		w.Market.Faults.Inject(world.Fail(sandbox.Fault{Status: 503}, "getOrder", "searchOrders"))
		if r := w.Start().Request(retry(w, p)); !r.HandedOver {
			w.T.Errorf("got %+v", r)
		}
		w.Market.Faults.Inject(nil)
		time.Sleep(3 * time.Minute)
		w.WantOnTime(p)
	})
}

func TestANewCarrierIsNotSettledByTheFeedThatHasTheOldOne(t *testing.T) {
	play(t, func(w *world.World) {
		w.Market.Change(func(s *amazonsim.Settings) {
			s.Outcome = func(n int) amazonsim.Outcome { return map[int]amazonsim.Outcome{2: {Status: amazonsim.Fatal}}[n] }
		})
		p := w.Order()
		w.Send(p)
		wait := meanwhile(func() { w.Run() })
		time.Sleep(time.Minute)
		p.Carrier = "DHL"
		w.Start().Request(retry(w, p))
		if wait(); w.Truth(p).Packages[0].Carrier != "DHL" {
			w.T.Error(world.Describe(w.Truth(p)))
		}
	})
}

func meanwhile(command func()) (wait func()) {
	var running sync.WaitGroup
	running.Go(command)
	return running.Wait
}

func TestKeptBodiesAreReadAgainUnderTodaysConfiguration(t *testing.T) {
	play(t, func(w *world.World) {
		p := w.Order()
		w.SendBody(fmt.Sprintf(`{"x": {"y": %q}, "carrier": "DPD", "tracking": %q}`, p.Order, p.Tracking), p)
		want(w, w.Run().Result, ledger.NeedsPerson, job.Messages{Received: 1, DeadLettered: 1})

		w.Configure("message: {fields: {order_number: x.y}}")
		operator := w.Start()
		kept, err := operator.ProposeRereading(context.Background())
		w.Must(err)
		operator.Request(kept.Requests...)
		w.WantOnTime(p)
		wantNoProblems(w)
	})
}
