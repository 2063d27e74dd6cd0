package sqsdrain_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/sqsdrain"
)

// trickle sends a message at each interval, for just over the default MaxDrain.
func (w *world) trickle(every time.Duration) {
	for at := every; at < 5*time.Minute+every; at += every {
		time.AfterFunc(at-time.Millisecond, func() { w.send(1) })
	}
}

func TestATrickleEndsAtMaxDrainAndIsNoFault(t *testing.T) {
	for _, every := range []time.Duration{time.Second, 15 * time.Second, 35 * time.Second} {
		t.Run(every.String(), func(t *testing.T) {
			standard(t, func(w *world) {
				w.send(100)
				w.trickle(every)
				equal(w.T, "unfinished", w.drain().Unfinished, "")
				equal(w.T, "time", w.elapsed().Truncate(2*time.Second), 5*time.Minute)
				equal(w.T, "left on the queue", w.queue.Counts().Visible, 0)
			})
		})
	}
}

func TestADrainThatAnOutageLeftLittleTimeIsNotTakenForATrickle(t *testing.T) {
	standard(t, func(w *world) {
		w.spoil("GetQueueAttributes", sandbox.Fault{Status: 500})
		time.AfterFunc(4*time.Minute, func() { w.aws.Inject(nil) })
		w.trickle(15 * time.Second)
		if w.drain().Unfinished == "" {
			w.Error("the queue was called drained")
		}
	})
}

func TestATrickleDoesNotCoverForHiddenMessages(t *testing.T) {
	standard(t, func(w *world) {
		w.send(10)
		w.steal()
		w.trickle(15 * time.Second)
		w.unfinished("10 messages hidden")
	})
}

func TestABacklogAtMaxDrainLeavesItUnfinished(t *testing.T) {
	for name, c := range map[string]struct {
		quirks awssim.Quirks
		why    string
	}{
		"full replies":    {awssim.Quirks{}, "full batches"},
		"partial replies": {awssim.Quirks{PartialReply: 1}, "still"},
	} {
		t.Run(name, func(t *testing.T) {
			standard(t, func(w *world) {
				w.opts.MaxDrain, w.opts.MaxPollers = time.Minute, 1
				w.aws.SetQuirks(c.quirks)
				w.spoil(receiveOp, sandbox.Fault{Delay: 2 * time.Second})
				w.send(1000)
				w.unfinished(c.why)
			})
		})
	}
}

func TestTheHoldStopsAtItsCap(t *testing.T) {
	standard(t, func(w *world) {
		w.opts.MaxHeld = 255
		w.send(1000)
		w.unfinished("the hold is full")
		w.queueIs(awssim.Counts{Visible: 744, Hidden: 256}) // one more than the cap is the proof that more exist
		w.must(w.deleteAll())
		equal(w.T, "received once there is room", w.drain().Received, 256)
	})
}

func TestAQueueOfExactlyTheCapIsDrained(t *testing.T) {
	standard(t, func(w *world) {
		w.opts.MaxHeld = 255
		w.holding(255)
	})
}

func TestLargeBodiesFillTheHoldSooner(t *testing.T) {
	standard(t, func(w *world) {
		body := strings.Repeat("x", 1<<20)
		w.api = tap{API: w.api, receive: func(_ *sqs.ReceiveMessageInput, call receiveFunc) (*sqs.ReceiveMessageOutput, error) {
			out, err := call()
			for i := 0; err == nil && i < len(out.Messages); i++ {
				out.Messages[i].Body, out.Messages[i].MD5OfBody = &body, nil
			}
			return out, err
		}}
		w.send(1000)
		if held := w.unfinished("the hold is full").Received; held < 128 || held > 138 {
			w.Errorf("held %d MiB, want 128 and at most one more reply", held)
		}
	})
}

func TestTheInFlightLimitIsNotMistakenForAnEmptyQueue(t *testing.T) {
	standard(t, func(w *world) {
		w.aws.SetQuirks(awssim.Quirks{InFlightLimit: 50})
		w.send(80)
		equal(w.T, "received", w.unfinished("still shows 30 messages").Received, 50)
	})
}

func TestPollersFollowTheDepthOfTheQueue(t *testing.T) {
	for depth, want := range map[int]int{5: 1, 300: 11, 3000: 64} {
		t.Run(fmt.Sprint(depth), func(t *testing.T) {
			standard(t, func(w *world) {
				polls, deletes := w.gauges()
				w.holding(depth)
				w.must(w.deleteAll())
				equal(w.T, "most polls in flight", polls.most, want)
				equal(w.T, "most deletes in flight", deletes.most, min(64, (depth+9)/10))
				equal(w.T, "delete calls", w.calls(deleteOp), (depth+9)/10)
			})
		})
	}
}

func TestPollersMultiplyWhenTheCountersUnderstateTheDepth(t *testing.T) {
	standard(t, func(w *world) {
		w.aws.SetQuirks(awssim.Quirks{CounterLag: time.Hour})
		polls, _ := w.gauges()
		w.holding(3000)
		equal(w.T, "most polls in flight", polls.most, 64)
	})
}

func TestASlowHandlerHoldsUpNeitherPollsNorExtensions(t *testing.T) {
	standard(t, func(w *world) {
		w.gauges()
		w.send(2000)
		result, err := w.open().Drain(w.Context(), func(messages []sqsdrain.Message) error {
			time.Sleep(time.Second)
			w.queueIs(awssim.Counts{Hidden: 2000})
			if len(w.got) == 0 {
				time.Sleep(6 * time.Minute)
				w.queueIs(awssim.Counts{Hidden: 2000})
			}
			return w.keep(messages)
		})
		w.must(err)
		equal(w.T, "result", result, sqsdrain.Result{Received: 2000})
	})
}

func TestHolding300MessagesForTenMinutesTakesAtMost250Calls(t *testing.T) {
	for _, lag := range []time.Duration{0, time.Minute} {
		standard(t, func(w *world) {
			w.aws.SetQuirks(awssim.Quirks{CounterLag: lag})
			w.gauges()
			w.send(300)
			time.Sleep(time.Hour)
			w.drains(300)
			time.Sleep(10 * time.Minute)
			w.queueIs(awssim.Counts{Hidden: 300})
			w.must(w.deleteAll())
			w.closesWith(sqsdrain.Totals{Received: 300, Deleted: 300})
			total := 0
			for _, n := range w.aws.Calls() {
				total += n
			}
			w.Logf("counters lagging by %s: %d calls, %v", lag, total, w.aws.Calls())
			if total > 250 {
				w.Fail()
			}
		})
	}
}
