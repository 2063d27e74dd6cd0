package awssim_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
)

// leftByLoop polls 300 messages until the first empty reply, and counts those that it missed.
func leftByLoop(t *testing.T, seed uint64, waitSeconds int32) (left int) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, seed, "q", awssim.Quirks{})
		r.send(300)
		left = 300
		for n := -1; n != 0; left -= n {
			n = len(r.poll(waitSeconds))
		}
	})
	return left
}

func TestShortPollsLeaveMessagesBehindAndLongPollsDoNot(t *testing.T) {
	const nights = 20
	badNights, left := 0, 0
	for seed := range uint64(nights) {
		n := leftByLoop(t, seed, 0)
		badNights, left = badNights+min(n, 1), left+n
		equal(t, "left by the same seed", leftByLoop(t, seed, 0), n)
		equal(t, "left by long polls", leftByLoop(t, seed, 1), 0)
	}
	t.Logf("short polls left %d of %d messages, on %d of %d nights", left, nights*300, badNights, nights)
	if badNights < nights*3/4 || left < nights*10 || left > nights*100 {
		t.Error("want some tens of messages left on most nights")
	}
}

func TestAFalseEmptyTakesItsWholeWaitAndAnEarlyOneNone(t *testing.T) {
	onQueue(t, "q", awssim.Quirks{FalseEmpty: 1}, func(r *rig) {
		r.send(5)
		r.longPoll(0, 20*time.Second)
		r.server.SetQuirks(awssim.Quirks{EarlyEmpty: 1})
		r.longPoll(0, 0)
		r.server.SetQuirks(awssim.Quirks{})
		r.longPoll(5, 0)
	})
}

func TestPartialRepliesAreShortButNeverEmpty(t *testing.T) {
	onQueue(t, "q", awssim.Quirks{PartialReply: 1}, func(r *rig) {
		r.send(200)
		fewest := 10
		for range 20 {
			fewest = min(fewest, len(r.poll(20)))
		}
		equal(r, "some reply held 1 to 9", fewest > 0 && fewest < 10, true)
	})
}

func TestCountersShowTheQueueAsItWas(t *testing.T) {
	onQueue(t, "q", awssim.Quirks{CounterLag: time.Minute}, func(r *rig) {
		r.send(15)
		r.queue.SendMessage(awssim.Message{Body: "later", Delay: 15 * time.Minute})
		time.Sleep(10 * time.Second)
		r.longPoll(10, 0) // hidden for 30 seconds
		for _, step := range []struct {
			after time.Duration
			want  string
		}{{49 * time.Second, "0 0 0"}, {time.Second, "15 0 1"}, {10 * time.Second, "5 10 1"}, {30 * time.Second, "15 0 1"}} {
			time.Sleep(step.after)
			out, err := r.client.GetQueueAttributes(r.Context(), &sqs.GetQueueAttributesInput{
				QueueUrl: r.url(), AttributeNames: []types.QueueAttributeName{"All"},
			})
			r.must(err)
			const n = "ApproximateNumberOfMessages"
			equal(r, "visible, hidden, delayed", out.Attributes[n]+" "+out.Attributes[n+"NotVisible"]+" "+out.Attributes[n+"Delayed"], step.want)
		}
	})
}

func TestADuplicateDeliveryMakesTheFirstHandleStale(t *testing.T) {
	onQueue(t, "q", awssim.Quirks{Duplicate: 1}, func(r *rig) {
		first, second := r.hold(), r.longPoll(1, 0)[0]
		equal(r, "id", *second.MessageId, *first.MessageId)
		equal(r, "receive count", second.Attributes["ApproximateReceiveCount"], "2")
		r.refused(r.hide(first, time.Minute), "InvalidParameterValue")
		r.must(r.delete(first)) // succeeds, and deletes nothing
		r.queueIs(awssim.Counts{Hidden: 1})
		r.must(r.delete(second))
		r.queueIs(awssim.Counts{})
	})
}

func TestADeletedMessageCanReappear(t *testing.T) {
	onQueue(t, "q", awssim.Quirks{Reappear: 1}, func(r *rig) {
		r.must(r.delete(r.hold()))
		r.longPoll(1, 0)
	})
}

func TestTheSDKNoticesADamagedBody(t *testing.T) {
	onQueue(t, "q", awssim.Quirks{DamagedBody: 1}, func(r *rig) {
		r.send(1)
		_, err := r.client.ReceiveMessage(r.Context(), r.input(20))
		if err == nil || !strings.Contains(err.Error(), "checksum") {
			r.Errorf("got error %v, want one about the checksum", err)
		}
	})
}

func TestEntriesFailInsideASuccessAndHaveNoEffect(t *testing.T) {
	onQueue(t, "q", awssim.Quirks{EntryFailure: 0.5}, func(r *rig) {
		r.send(10)
		out, err := r.deleteBatch(r.longPoll(10, 0))
		r.must(err)
		if len(out.Failed) == 0 || len(out.Successful) == 0 || out.Failed[0].SenderFault {
			r.Fatalf("got %+v, want some of each, and the server to blame", out)
		}
		r.queueIs(awssim.Counts{Hidden: len(out.Failed)})
	})
}

func TestAtTheInFlightLimitOnlyAShortPollGetsAnError(t *testing.T) {
	onQueue(t, "q", awssim.Quirks{InFlightLimit: 4}, func(r *rig) {
		r.send(10)
		held := r.longPoll(4, 0)
		r.longPoll(0, 20*time.Second)
		_, err := r.client.ReceiveMessage(r.Context(), r.input(0))
		r.refused(err, "OverLimit")
		r.must(r.delete(held[0]))
		r.longPoll(1, 0)
	})
}

func TestAnAbandonedPollTakesAMessageOnlyUnderThatQuirk(t *testing.T) {
	for abandoned, want := range map[bool]awssim.Counts{true: {Hidden: 1}, false: {Visible: 1}} {
		onQueue(t, "q", awssim.Quirks{AbandonedPolls: abandoned}, func(r *rig) {
			ctx, cancel := context.WithTimeout(r.Context(), time.Second)
			defer cancel()
			_, err := r.client.ReceiveMessage(ctx, r.input(20))
			equal(r, "the poll was cut short", err != nil, true)
			r.send(1)
			synctest.Wait()
			r.queueIs(want)
		})
	}
}
