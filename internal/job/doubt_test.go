package job_test

import (
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/internal/schedule"
	"github.com/despatchfeed/despatch/test/world"
)

func TestAnUnknownOutcomeIsReadBeforeAnythingIsSentAgain(t *testing.T) {
	for name, c := range map[string]struct {
		first amazonsim.Outcome
		fault sandbox.Fault // of the first createFeed
		feeds []int
	}{
		"a lost reply":                   {fault: sandbox.Fault{LoseReply: true}, feeds: []int{5}},
		"a call that never arrived":      {fault: sandbox.Fault{Drop: true}, feeds: []int{5}},
		"a server error":                 {fault: sandbox.Fault{Status: 500}, feeds: []int{5}},
		"no report":                      {first: amazonsim.Outcome{Report: amazonsim.NoReport}, feeds: []int{5}},
		"a report that does not add up":  {first: amazonsim.Outcome{Report: amazonsim.UnlistedError}, feeds: []int{5}},
		"a report cut short":             {first: amazonsim.Outcome{Report: amazonsim.TruncatedReport}, feeds: []int{5}},
		"DONE, with nothing processed":   {first: amazonsim.Outcome{Report: amazonsim.FeedRejected}, feeds: []int{5, 5}},
		"FATAL after three messages":     {first: amazonsim.Outcome{Status: amazonsim.Fatal, After: 3}, feeds: []int{5, 2}},
		"a feed that someone has killed": {first: amazonsim.Outcome{Status: amazonsim.FeedCancelled}, feeds: []int{5, 5}},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(w *world.World) {
				w.Market.Faults.Inject(world.FailOnce(c.fault, "createFeed"))
				w.Market.Change(func(s *amazonsim.Settings) {
					s.ListLag = time.Minute
					s.Outcome = func(n int) amazonsim.Outcome { return map[int]amazonsim.Outcome{1: c.first}[n] }
				})
				parcels := w.Orders(5)
				w.Send(parcels...)
				want(w, w.Run().Result, ledger.Finished, allDeleted(5))
				w.WantOnTime(parcels...)
				wantFeeds(w, c.feeds...)
			})
		})
	}
}

func stick(w *world.World, at amazonsim.FeedStatus) {
	w.Market.Change(func(s *amazonsim.Settings) { s.Stuck = at })
}

func TestAFeedStuckInTheQueueIsCancelledAndItsParcelsGoDirectly(t *testing.T) {
	play(t, func(w *world.World) {
		stick(w, amazonsim.InQueue)
		parcels := w.Orders(30)
		w.Send(parcels...)
		want(w, w.Run().Result, ledger.Finished, allDeleted(30))
		w.WantOnTime(parcels...)
		wantAlerts(w, 1, "(feed_stuck)", "cancelled")
	})
}

func TestAFeedThatCannotBeCancelledStaysOpenUntilTheReconciliationRescuesWhatIsDue(t *testing.T) {
	play(t, func(w *world.World) {
		stick(w, amazonsim.InProgress)
		tonight, tomorrow := w.Order(), w.Order(func(o *ordersim.Order) { o.Deadline = o.Deadline.Add(24 * time.Hour) })
		w.Despatch(tonight, tomorrow)
		want(w, w.Run().Result, ledger.Unfinished, job.Messages{Received: 2, Released: 2})
		want(w, w.Start().Run(job.Options{Slot: schedule.Slot{Kind: schedule.Run, Drained: true}}).Result, ledger.Unfinished, job.Messages{})
		w.Until("21:30")
		w.Run()
		wantFeeds(w, 2)
		wantAlerts(w, 1, "(feed_stuck)", tonight.Order)

		w.Until("23:00")
		w.Reconcile()
		w.WantOnTime(tonight)
		if w.Shows(tomorrow) {
			w.T.Error("a parcel that is not due was sent a second time")
		}
		w.Heal()
		w.Until("25:00")
		want(w, w.Run().Result, ledger.Finished, allDeleted(1))
		wantNoProblems(w)
	})
}

func TestAnOldFeedThatLandsOnACorrectionHasItSentAgain(t *testing.T) {
	play(t, func(w *world.World) {
		stick(w, amazonsim.InProgress)
		old := w.Order()
		w.Send(old)
		w.Run()
		correction := w.Correction(old)
		w.Send(correction)
		w.Until("23:00")
		w.Reconcile()
		w.WantOnTime(correction)

		w.Heal()
		time.Sleep(10 * time.Minute)
		if !w.Shows(old) {
			w.T.Fatal("the old feed did not land, so this shows nothing")
		}
		w.Run()
		w.WantOnTime(correction)
	})
}

func TestAFeedThatEndedLongBeforeACorrectionDoesNotHaveItSentAgain(t *testing.T) {
	play(t, func(w *world.World) {
		w.Market.Faults.Inject(world.Fail(sandbox.Fault{Status: 500}, "getFeed"))
		w.Market.Change(func(s *amazonsim.Settings) {
			s.Outcome = func(int) amazonsim.Outcome { return amazonsim.Outcome{Status: amazonsim.Fatal} }
		})
		old := w.Order()
		w.Send(old)
		w.Run()
		correction := w.Correction(old)
		w.Send(correction)
		w.Until("23:00")
		w.Reconcile()
		w.Heal()
		w.Until("25:00")
		w.Run()
		w.WantOnTime(correction)
		wantFeeds(w, 1)
	})
}
