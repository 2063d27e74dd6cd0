package job_test

import (
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/test/world"
)

var ebayAndShop = []world.Channel{world.Ebay, world.Shop}

func wantCopies(w *world.World, n int) {
	if w.T.Helper(); len(w.Forwarded.Bodies()) != n {
		w.T.Errorf("the shop's queue has %q, want %d messages", w.Forwarded.Bodies(), n)
	}
}

func TestAMixedMessageIsCopiedOnceThoughItTakesTwoRuns(t *testing.T) {
	playOn(t, ebayAndShop, func(w *world.World) {
		parcels := []*world.Parcel{w.OrderAt(world.Ebay), w.OrderAt(world.Shop)}
		w.SendTogether(parcels...)
		w.Faults(world.Ebay).Inject(world.Fail(unavailable))
		want(w, w.Start().Run(job.Options{Timeout: 3 * time.Minute}).Result, ledger.Unfinished, job.Messages{Received: 1, Released: 1, Forwarded: 1})
		w.Heal()
		want(w, w.Run().Result, ledger.Finished, allDeleted(1))
		w.WantOnTime(parcels...)
		wantCopies(w, 1)
	})
}

func TestAMessageStaysWhileTheQueueThatItIsForFails(t *testing.T) {
	playOn(t, ebayAndShop, func(w *world.World) {
		ours, theirs := w.OrderAt(world.Ebay), w.OrderAt(world.Shop)
		w.Send(ours, theirs)
		w.Faults(world.Shop).Inject(world.Fail(unavailable))
		want(w, w.Run().Result, ledger.Unfinished, job.Messages{Received: 2, Deleted: 1, Released: 1})
		w.WantOnTime(ours)
		wantAlerts(w, 1, "(outage)", "the queue of shop")
		w.Heal()
		want(w, w.Run().Result, ledger.Finished, job.Messages{Received: 1, Deleted: 1, Forwarded: 1})
		w.WantOnTime(theirs)
		wantNoProblems(w)
	})
}

func TestCopiesKeepTheOrderOfTheirFIFOGroup(t *testing.T) {
	t.Parallel()
	world.Play(t, world.Setup{Channels: ebayAndShop, Group: world.OneGroup}, func(w *world.World) {
		for range 12 {
			w.Send(w.OrderAt(world.Shop), w.OrderAt(world.Ebay), w.OrderAt(world.Shop))
		}
		w.Faults(world.Shop).Inject(world.FailOnce(unavailable, "SendMessageBatch"))
		want(w, w.Run().Result, ledger.Finished, job.Messages{Received: 36, Deleted: 36, Forwarded: 24})
		wantCopies(w, 24) // The world checks their order.
	})
}

func TestADryRunForwardsNothing(t *testing.T) {
	playOn(t, ebayAndShop, func(w *world.World) {
		ours := w.OrderAt(world.Ebay)
		w.Send(ours, w.OrderAt(world.Shop))
		r := w.Start().Run(job.Options{DryRun: true})
		if want(w, r.Result, ledger.Finished, job.Messages{Received: 2, Released: 2}); len(r.WouldSend) != 1 || r.WouldSend[0].Account != "ebay" {
			w.T.Errorf("it would send %+v", r.WouldSend)
		}
		wantCopies(w, 0)
		wantNeverSent(w, ours)
	})
}
