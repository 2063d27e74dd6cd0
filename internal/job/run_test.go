package job_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/world"
)

// usual is a marketplace that takes its time, as the real one does.
var usual = amazonsim.Settings{QueueTime: 2 * time.Minute, ProcessTime: 30 * time.Second, OrderLag: 30 * time.Second}

func play(t *testing.T, story func(*world.World)) {
	t.Helper()
	t.Parallel()
	world.Play(t, world.Setup{Market: usual}, story)
}

func want(w *world.World, r job.Result, outcome ledger.Outcome, messages job.Messages) {
	if w.T.Helper(); r.Outcome != outcome || r.Messages != messages {
		w.T.Fatalf("got %+v, want %s with %+v", r, outcome, messages)
	}
}

func allDeleted(n int) job.Messages { return job.Messages{Received: n, Deleted: n} }

func wantFeeds(w *world.World, sizes ...int) {
	w.T.Helper()
	var got []int
	for _, f := range w.Market.Feeds() {
		got = append(got, len(f.Orders))
	}
	if !slices.Equal(got, sizes) {
		w.T.Fatalf("the feeds held %v messages, want %v", got, sizes)
	}
}

func wantAlerts(w *world.World, n int, words ...string) {
	if w.T.Helper(); len(w.Alerts(words...)) != n {
		w.T.Fatalf("%d alerts have %q, want %d", len(w.Alerts(words...)), words, n)
	}
}

func TestAHealthyRunSendsOneFeedInFewCallsAndAlertsNobody(t *testing.T) {
	play(t, func(w *world.World) {
		w.Market.Change(func(s *amazonsim.Settings) { s.QueueTime = 10 * time.Minute })
		parcels := w.Orders(300)
		w.Send(parcels...)
		want(w, w.Run().Result, ledger.Finished, allDeleted(300))
		w.WantOnTime(parcels...)
		wantFeeds(w, 300)
		wantAlerts(w, 0)
		calls := 0
		for _, n := range w.AWS.Calls() {
			calls += n
		}
		if w.T.Logf("%d SQS calls", calls); calls > 250 || len(w.Beats()) != 1 || w.Queue.MostReceives() != 1 {
			w.T.Errorf("%d SQS calls, %d heartbeats, %d receives of one message", calls, len(w.Beats()), w.Queue.MostReceives())
		}
	})
}

func TestNothingOwedMeansNoFeed(t *testing.T) {
	play(t, func(w *world.World) {
		p := w.Order()
		w.Send(p)
		w.Run()
		want(w, w.Run().Result, ledger.Finished, allDeleted(0))
		w.Send(p, p)
		want(w, w.Run().Result, ledger.Finished, allDeleted(2))
		wantFeeds(w, 1)
	})
}

func TestNothingIsReceivedWhileTheMarketplaceIsDown(t *testing.T) {
	play(t, func(w *world.World) {
		w.Send(w.Order())
		w.Market.Faults.Inject(world.Fail(sandbox.Fault{Status: 503}))
		want(w, w.Start().Run(job.Options{Timeout: 5 * time.Minute}).Result, ledger.Unfinished, job.Messages{})
		if w.Queue.MostReceives() != 0 || len(w.Beats()) != 0 {
			w.T.Error("it received, or called the heartbeat")
		}
	})
}

func TestRefusedCredentialsAlertOnceAndClearWhenMended(t *testing.T) {
	play(t, func(w *world.World) {
		w.Send(w.Order())
		w.Market.Change(func(s *amazonsim.Settings) { s.SecretOverdue = true })
		want(w, w.Run().Result, ledger.Unfinished, job.Messages{})
		w.Run()
		wantAlerts(w, 1, "(credentials)", "despatch doctor")
		w.Heal()
		want(w, w.Run().Result, ledger.Finished, allDeleted(1))
		wantNoProblems(w)
	})
}

func wantNoProblems(w *world.World) {
	w.T.Helper()
	w.Ledger(func(l *ledger.Ledger) {
		if open, err := l.OpenProblems(); err != nil || len(open) > 0 {
			w.T.Fatalf("open problems: %+v, %v", open, err)
		}
	})
}

func TestOneBadMessageHoldsBackNoOther(t *testing.T) {
	play(t, func(w *world.World) {
		good, listed := w.Order(), w.Order()
		refused := w.Order(func(o *ordersim.Order) { o.Refuse = "no such carrier" })
		entry, _ := json.Marshal(listed)
		w.Send(good, refused)
		w.SendBody("<xml/>")
		w.SendBody(`[{"order_number": 5}, `+string(entry)+`]`, listed)
		want(w, w.Run().Result, ledger.NeedsPerson, job.Messages{Received: 4, Deleted: 1, DeadLettered: 3})
		w.WantOnTime(good, listed)
		wantAlerts(w, 1, "(unreadable)")
		wantAlerts(w, 1, refused.Order, "no such carrier", "Time left", "despatch retry "+refused.Order)
		if early := w.Alerts()[0].At; !early.Before(w.Market.Feeds()[0].Ended) {
			w.T.Errorf("the first alert waited for the feed, until %s", early)
		}
	})
}

func TestWithNoDeadLetterQueueABadMessageStaysUntilItIsDismissed(t *testing.T) {
	world.Play(t, world.Setup{NoDeadLetter: true}, func(w *world.World) {
		w.SendBody("junk")
		r := w.Run()
		want(w, r.Result, ledger.NeedsPerson, job.Messages{Received: 1, Released: 1})
		w.Start().Request(&ledger.Request{Verb: ledger.DismissProblem, Target: r.Problems[0].ID})
		want(w, w.Run().Result, ledger.Finished, allDeleted(1))
		wantAlerts(w, 1)
	})
}

func TestAnOrderShippedBySomeoneElseIsNotSent(t *testing.T) {
	play(t, func(w *world.World) {
		same, other := w.Order(), w.Order()
		w.Market.ShipElsewhere(same.Order, same.Tracking)
		w.Market.ShipElsewhere(other.Order, "THEIRS1")
		w.Send(same, other)
		want(w, w.Run().Result, ledger.NeedsPerson, allDeleted(2))
		wantFeeds(w)
		wantAlerts(w, 1, "(tracking_differs)", other.Order, "THEIRS1")
		wantAlerts(w, 0, same.Order)
	})
}

func TestAnErrorOnOneMessageIsDecidedByItsOrder(t *testing.T) {
	play(t, func(w *world.World) {
		passing := w.Order(func(o *ordersim.Order) { o.RefuseFeed = "internal error" })
		cancelled, pending := w.Order(), w.Order()
		w.Send(passing, cancelled, pending)
		time.AfterFunc(time.Minute, func() {
			w.Market.SetStatus(cancelled.Order, ordersim.Cancelled)
			w.Market.SetStatus(pending.Order, ordersim.Pending)
		})
		want(w, w.Run().Result, ledger.Unfinished, job.Messages{Received: 3, Deleted: 1, DeadLettered: 1, Released: 1})
		wantAlerts(w, 1, "(cancelled)", cancelled.Order)
		time.Sleep(time.Minute)
		w.Market.SetStatus(pending.Order, ordersim.Unshipped)
		want(w, w.Run().Result, ledger.Finished, allDeleted(1))
		w.WantOnTime(passing, pending)
	})
}

func TestSplitShipmentsGoWithTheirItemsAndAnExtraBoxDoesNotGo(t *testing.T) {
	play(t, func(w *world.World) {
		mug := w.Order(func(o *ordersim.Order) { o.Items = []ordersim.Item{{SKU: "MUG"}, {SKU: "JUG", Quantity: 2}} })
		mug.Items = []feed.Item{{SKU: "MUG", Quantity: 1}}
		rest, first := w.Another(mug), w.Order()
		extra := w.Another(first)
		w.Send(extra, rest, mug, first)
		want(w, w.Run().Result, ledger.Finished, allDeleted(4))
		w.WantOnTime(mug, rest, first)
		wantFeeds(w, 3)
	})
}

func TestACorrectionGoesWithTheFirstDespatchTimeAndTheOldNumberNeverReturns(t *testing.T) {
	play(t, func(w *world.World) {
		old, unseen := w.Order(), w.Order()
		correction, early := w.Correction(old), w.Correction(unseen)
		w.Send(old, early)
		w.Run()
		w.Send(correction)
		w.Run()
		w.Send(old, unseen)
		want(w, w.Run().Result, ledger.Finished, allDeleted(2))
		w.WantOnTime(correction, early)
		wantFeeds(w, 2, 1)
		if sent := w.Truth(old).Packages[0].ShipDate; !sent.Equal(old.Left) {
			w.T.Errorf("the correction says that it left at %s, want %s", sent, old.Left)
		}
	})
}

func TestAFIFOQueueIsUncoveredRoundByRound(t *testing.T) {
	world.Play(t, world.Setup{Group: world.OneGroup, Market: usual}, func(w *world.World) {
		parcels := w.Orders(35)
		w.Send(parcels...)
		want(w, w.Run().Result, ledger.Finished, allDeleted(35))
		w.WantOnTime(parcels...)
		wantFeeds(w, 10)
	})
}

func TestDelayedMessagesAreReportedAndHiddenOnesLeaveTheRunUnfinished(t *testing.T) {
	play(t, func(w *world.World) {
		w.Queue.SendMessage(awssim.Message{Body: "later", Delay: 15 * time.Minute})
		if r := w.Run(); r.Outcome != ledger.Finished || r.Delayed != 1 {
			w.T.Errorf("got %+v", r)
		}
		w.Send(w.Order())
		doomed := w.Start()
		time.AfterFunc(10*time.Second, doomed.Kill)
		doomed.Run(job.Options{})
		if r := w.Run(); r.Outcome != ledger.Unfinished || !strings.Contains(r.Causes[0], "hidden") {
			w.T.Errorf("got %+v", r)
		}
	})
}

func TestAStoppedRunReleasesItsMessagesAndTheNextDoesNotSendThemAgain(t *testing.T) {
	play(t, func(w *world.World) {
		w.Send(w.Orders(5)...)
		p := w.Start()
		time.AfterFunc(time.Minute, p.Stop)
		want(w, p.Run(job.Options{}).Result, ledger.Unfinished, job.Messages{Received: 5, Released: 5})
		if counts := w.Queue.Counts(); counts.Visible != 5 {
			w.T.Errorf("the queue is at %+v", counts)
		}
		want(w, w.Run().Result, ledger.Finished, allDeleted(5))
		wantFeeds(w, 5)
	})
}

func TestARunGivesTheLockUpAMinuteBeforeTheReconciliation(t *testing.T) {
	play(t, func(w *world.World) {
		w.Market.Change(func(s *amazonsim.Settings) { s.Stuck = amazonsim.InProgress })
		w.Until("22:40")
		w.Send(w.Order())
		want(w, w.Run().Result, ledger.Unfinished, job.Messages{Received: 1, Released: 1})
		if time.Now().After(w.At("22:59")) || time.Now().Before(w.At("22:58")) {
			w.T.Errorf("it ended at %s", time.Now())
		}
	})
}

func TestAMessageThatOutlivesARunByHoursIsAlerted(t *testing.T) {
	play(t, func(w *world.World) {
		pending := w.Order(func(o *ordersim.Order) { o.Status = ordersim.Pending })
		w.Send(pending)
		w.Run()
		wantAlerts(w, 0)
		w.Until("21:30")
		w.Run()
		w.Run()
		wantAlerts(w, 1, "(old_message)", pending.Order)
	})
}
