package cluster

import (
	"slices"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/test/dbtest"
)

// stickFeeds keeps feeds from being processed. A server on a new ledger starts a run at once, and so gets no further than that.
func (c *cluster) stickFeeds() (waiting func() bool, unstick func()) {
	c.Market.Change(func(s *amazonsim.Settings) { s.Stuck = amazonsim.InQueue })
	return func() bool { return c.Market.Faults.Calls()["getFeed"] > 0 },
		func() { c.Market.Change(func(s *amazonsim.Settings) { s.Stuck = "" }) }
}

// expectFinishedByOneFeed waits for a run to finish, and then stops the server.
func (c *cluster) expectFinishedByOneFeed(server *process, numbers []string) {
	c.t.Helper()
	c.await("a run has finished", func() bool { return c.done("run") > 0 })
	c.terminate(server)
	c.ExpectConfirmedOnce(numbers...)
	unsettled, err := c.ledger.CountUnsettled()
	c.Must(err)
	if feeds, left := len(c.Market.Feeds()), c.Queue.Counts().Total()+c.DeadLetters.Counts().Total(); feeds != 1 || left != 0 || len(unsettled) != 0 {
		c.t.Errorf("%d feeds, %d messages left, unsettled: %v", feeds, left, unsettled)
	}
}

// clusterWithParcels has messages waiting, and fails the test if one is deleted before all are confirmed.
func clusterWithParcels(t *testing.T) (c *cluster, numbers []string) {
	c = newCluster(t, dbtest.Postgres(t), "")
	numbers = c.Despatch(25)
	c.Cloud.OnDelete(func(*awssim.Queue, awssim.Message) { c.ExpectConfirmedOnce(numbers...) })
	return c, numbers
}

func TestTwoServersRunEachSlotOnce(t *testing.T) {
	t.Parallel()
	const interval = 4 * time.Second
	c := newCluster(t, dbtest.Postgres(t), `runs: ["@every 4s"]`)
	servers := c.serve(2)
	var numbers []string
	for range 3 {
		numbers = append(numbers, c.Despatch(5)...)
		c.await("the queue is empty", func() bool { return c.Queue.Counts().Total() == 0 })
	}
	c.await("three runs have finished", func() bool { return c.done("run") >= 3 })
	c.terminate(servers...)

	c.ExpectConfirmedOnce(numbers...)
	runs := c.passes("run")
	for i, run := range runs[1:] {
		sameSlot := run.StartedAt.Truncate(interval).Equal(runs[i].StartedAt.Truncate(interval))
		if sameSlot && runs[i].Outcome.Done() || run.StartedAt.Before(runs[i].EndedAt) {
			t.Errorf("%+v repeats or overlaps %+v", run, runs[i])
		}
	}
}

func TestWhenTheActiveServerIsKilledInAFeedTheOtherFinishes(t *testing.T) {
	t.Parallel()
	c, numbers := clusterWithParcels(t)
	waiting, unstick := c.stickFeeds()
	servers := c.serve(2)
	c.await("a feed is open", waiting)

	active := slices.IndexFunc(servers, func(p *process) bool { return p.said("run started") })
	if servers[1-active].said("run started") {
		t.Fatal("both are at work")
	}
	servers[active].kill()
	unstick()
	c.expectFinishedByOneFeed(servers[1-active], numbers)
}

func TestAServerThatLosesItsConnectionStopsWaitingAndLetsItsMessagesGo(t *testing.T) {
	t.Parallel()
	c, numbers := clusterWithParcels(t)
	waiting, unstick := c.stickFeeds()
	cutOff := c.serve(1)[0]
	c.await("a feed is open", waiting)

	c.cutOffHolder()
	c.await("it has stopped work", func() bool { return cutOff.said("the work cannot go on") })
	c.terminate(cutOff)
	if counts := c.Queue.Counts(); counts.Visible != len(numbers) {
		t.Errorf("the queue has %+v", counts)
	}
	unstick()
	c.expectFinishedByOneFeed(c.serve(1)[0], numbers)
}

func TestAServerThatLosesItsConnectionCreatesNoFeed(t *testing.T) {
	t.Parallel()
	c, numbers := clusterWithParcels(t)
	uploading, release := c.hold(&c.Market.Faults, "upload")
	cutOff := c.serve(1)[0]
	c.await("a document is being uploaded", uploading)

	c.cutOffHolder()
	release() // most likely before it has noticed
	c.await("it has stopped work", func() bool { return cutOff.said("the work cannot go on") })
	if calls := c.Market.Faults.Calls(); calls["createFeed"]+calls["confirmShipment"] > 0 {
		t.Errorf("without the lock it called %v", calls)
	}
	c.terminate(cutOff)
	c.expectFinishedByOneFeed(c.serve(1)[0], numbers)
}

func TestSIGTERMInAFeedExitsCleanlyAndLosesNothing(t *testing.T) {
	t.Parallel()
	c, numbers := clusterWithParcels(t)
	waiting, unstick := c.stickFeeds()
	server := c.serve(1)[0]
	c.await("a feed is open", waiting)

	c.terminate(server)
	if run := c.passes("run")[0]; run.Outcome != ledger.Unfinished || run.Summary.Released != len(numbers) {
		t.Errorf("got %+v", run)
	}
	unstick()
	c.start("run").expectExit(0, "25 received = 25 deleted")
	c.ExpectConfirmedOnce(numbers...)
}
