package sqsdrain_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/sqsdrain"
)

func TestOnlyTheNamedMessagesAreDeletedAndTheRestAreReleasedOnce(t *testing.T) {
	standard(t, func(w *world) {
		w.holding(50)
		w.must(w.hold.Delete(w.Context(), w.ids()[:20]))
		w.queueIs(awssim.Counts{Hidden: 30})
		for range 2 {
			w.closesWith(sqsdrain.Totals{Received: 50, Deleted: 20, Released: 30})
		}
		w.queueIs(awssim.Counts{Visible: 30})
		for _, m := range w.queue.Messages() {
			equal(w.T, m.Body+" was not named", slices.Contains(w.ids()[20:], m.ID), true)
		}
		time.Sleep(time.Hour)
		equal(w.T, "visibility calls", w.calls(hideOp), 3)
		equal(w.T, "most receives", w.queue.MostReceives(), 1)
	})
}

func TestDuplicatesAreHandedOverOnceAndDeletedByTheirNewestHandle(t *testing.T) {
	standard(t, func(w *world) {
		w.aws.SetQuirks(awssim.Quirks{Duplicate: 1})
		w.holding(100)
		equal(w.T, "most receives", w.queue.MostReceives(), 2)
		w.must(w.deleteAll())
		w.queueIs(awssim.Counts{})
	})
}

func TestTheNewestHandleWinsWhenRepliesArriveOutOfOrder(t *testing.T) {
	standard(t, func(w *world) {
		w.aws.SetQuirks(awssim.Quirks{Duplicate: 1})
		w.api = tap{API: w.api, receive: func(_ *sqs.ReceiveMessageInput, call receiveFunc) (*sqs.ReceiveMessageOutput, error) {
			out, err := call()
			if err == nil && slices.ContainsFunc(out.Messages, func(m types.Message) bool { return m.Attributes["ApproximateReceiveCount"] == "1" }) {
				time.Sleep(time.Second) // the second delivery overtakes the first
			}
			return out, err
		}}
		w.holding(100)
		w.must(w.deleteAll())
		w.queueIs(awssim.Counts{})
	})
}

func TestADeletedMessageThatComesBackIsDeletedAgainUnseen(t *testing.T) {
	standard(t, func(w *world) {
		w.holding(5)
		w.aws.SetQuirks(awssim.Quirks{Reappear: 1})
		w.must(w.deleteAll())
		w.aws.SetQuirks(awssim.Quirks{})
		w.queueIs(awssim.Counts{Visible: 5})
		w.drains(0)
		w.queueIs(awssim.Counts{})
		w.closesWith(sqsdrain.Totals{Received: 5, Deleted: 5})
	})
}

func TestDeletesAndReleasesOutlastFaults(t *testing.T) {
	for name, fault := range map[string]sandbox.Fault{
		"entries failing inside a 200": {},
		"server error":                 {Status: http.StatusInternalServerError},
		"silence":                      {Hang: true},
		"lost reply":                   {LoseReply: true},
	} {
		t.Run(name, func(t *testing.T) {
			standard(t, func(w *world) {
				w.holding(100)
				w.aws.SetQuirks(awssim.Quirks{EntryFailure: 0.2})
				w.spoil(deleteOp, fault, 1, 2, 6)
				w.must(w.hold.Delete(w.Context(), w.ids()[:50]))
				w.spoil(hideOp, fault, 1, 2, 6)
				w.closesWith(sqsdrain.Totals{Received: 100, Deleted: 50, Released: 50})
				w.queueIs(awssim.Counts{Visible: 50})
			})
		})
	}
}

func TestAnEntryThatTheReplyLeavesOutIsNotTakenAsDeleted(t *testing.T) {
	standard(t, func(w *world) {
		var once sync.Once
		w.api = tap{API: w.api, delete: func(in *sqs.DeleteMessageBatchInput, call deleteFunc) (*sqs.DeleteMessageBatchOutput, error) {
			once.Do(func() { in.Entries = in.Entries[1:] })
			return call()
		}}
		w.holding(10)
		w.must(w.deleteAll())
		w.queueIs(awssim.Counts{})
	})
}

func TestOneBadHandleDoesNotHoldBackItsBatch(t *testing.T) {
	standard(t, func(w *world) {
		var bad string
		w.api = tap{API: w.api, delete: func(in *sqs.DeleteMessageBatchInput, call deleteFunc) (*sqs.DeleteMessageBatchOutput, error) {
			if bad == "" {
				bad = *in.Entries[0].ReceiptHandle
			}
			if *in.Entries[0].ReceiptHandle == bad {
				return nil, &types.ReceiptHandleIsInvalid{}
			}
			return call()
		}}
		w.holding(10)
		failsWith(w.T, w.deleteAll(), "1 of 10 messages could not be deleted")
		w.closesWith(sqsdrain.Totals{Received: 10, Deleted: 9, Released: 1})
	})
}

func TestAFailedDeleteIsTriedAgainOnClosing(t *testing.T) {
	for status, text := range map[int]string{
		http.StatusInternalServerError: "InternalError",
		http.StatusForbidden:           "AWS refused the credentials",
	} {
		standard(t, func(w *world) {
			w.holding(25)
			w.spoil(deleteOp, sandbox.Fault{Status: status})
			err := w.deleteAll()
			failsWith(w.T, err, "25 of 25 messages could not be deleted")
			failsWith(w.T, err, text)
			w.aws.Inject(nil)
			w.closesWith(sqsdrain.Totals{Received: 25, Deleted: 25})
		})
	}
}

func TestAnUnknownIDIsAnErrorThatSpoilsNoOther(t *testing.T) {
	standard(t, func(w *world) {
		w.holding(2)
		failsWith(w.T, w.hold.Delete(w.Context(), append(w.ids(), "stranger", w.got[0].ID)), `"stranger" did not come from this hold`)
		w.queueIs(awssim.Counts{})
	})
}

func TestClosingWaitsForAnOpenPollBeforeItReleases(t *testing.T) {
	standard(t, func(w *world) {
		w.aws.SetQuirks(awssim.Quirks{AbandonedPolls: true})
		w.send(5)
		w.open()
		var drain sync.WaitGroup
		drain.Go(func() {
			_, err := w.hold.Drain(w.Context(), w.keep)
			failsWith(w.T, err, "closed")
		})
		time.Sleep(5 * time.Second)
		w.closesWith(sqsdrain.Totals{Received: 5, Released: 5})
		drain.Wait()
		w.queueIs(awssim.Counts{Visible: 5})
		equal(w.T, "most receives", w.queue.MostReceives(), 1)
	})
}

func TestASlowExtensionDoesNotHideReleasedMessages(t *testing.T) {
	standard(t, func(w *world) {
		w.holding(5)
		w.spoil(hideOp, sandbox.Fault{Delay: 5 * time.Second}, 1)
		for w.calls(hideOp) == 0 {
			time.Sleep(time.Second)
		}
		w.closesWith(sqsdrain.Totals{Received: 5, Released: 5})
		time.Sleep(10 * time.Second)
		w.queueIs(awssim.Counts{Visible: 5})
	})
}

func TestWhatCannotBeReleasedReturnsByItself(t *testing.T) {
	standard(t, func(w *world) {
		w.holding(5)
		w.spoil(hideOp, sandbox.Fault{Hang: true})
		failsWith(w.T, w.hold.Close(w.within(15*time.Second)), "will return to the queue within 5m")
		equal(w.T, "time", w.elapsed(), 55*time.Second)
		time.Sleep(5 * time.Minute)
		w.queueIs(awssim.Counts{Visible: 5})
	})
}

func TestAClosedHoldTouchesNothing(t *testing.T) {
	standard(t, func(w *world) {
		w.holding(1)
		w.closesWith(sqsdrain.Totals{Received: 1, Released: 1})
		_, err := w.hold.Drain(w.Context(), w.keep)
		failsWith(w.T, err, "closed")
		failsWith(w.T, w.deleteAll(), "closed")
		failsWith(w.T, w.rejectAll("late"), "closed")
		w.queueIs(awssim.Counts{Visible: 1})
	})
}

func TestAFIFOGroupIsUncoveredRoundByRoundInOrder(t *testing.T) {
	fifo(t, func(w *world) {
		w.send(25)
		equal(w.T, "FIFO", w.open().Info().FIFO, true)
		for _, behind := range []string{"15", "5"} {
			w.unfinished("keep back " + behind + " messages")
			w.must(w.deleteAll())
		}
		w.drains(5)
		equal(w.T, "time, with no drain repeated in vain", w.elapsed(), 3*40*time.Second)
		for i, m := range w.got {
			equal(w.T, "body", m.Body, fmt.Sprint("parcel ", i))
		}
	})
}

func TestAFIFOQueueOfManyGroupsIsDrainedAtOnce(t *testing.T) {
	fifo(t, func(w *world) {
		for i := range 200 {
			w.queue.SendMessage(awssim.Message{Body: "parcel", Group: fmt.Sprint(i)})
		}
		w.drains(200)
		time.Sleep(20 * time.Minute) // a FIFO handle dies with its visibility
		w.must(w.deleteAll())
		w.queueIs(awssim.Counts{})
	})
}

func TestUnderEveryQuirkNothingIsLostAndNoDrainClaimsTooMuch(t *testing.T) {
	for seed := range uint64(25) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inWorld(t, seed, "", func(w *world) {
				w.aws.SetQuirks(awssim.Quirks{
					FalseEmpty: 0.2, EarlyEmpty: 0.1, PartialReply: 0.5, Duplicate: 0.1, EntryFailure: 0.1,
					CounterLag: time.Duration(seed%3) * 30 * time.Second,
				})
				w.send(120)
				time.Sleep(time.Hour)
				w.spoil(receiveOp, sandbox.Fault{LoseReply: seed%2 == 0, Drop: true}, int(seed))
				if result := w.drain(); result.Unfinished == "" {
					equal(w.T, "received by a finished drain", result.Received, 120)
				}
				settled := w.ids()[:len(w.got)/2]
				w.aws.OnDelete(func(_ *awssim.Queue, m awssim.Message) {
					equal(w.T, m.Body+" was settled", slices.Contains(settled, m.ID), true)
				})
				w.must(w.hold.Delete(w.Context(), settled))
				w.closesWith(sqsdrain.Totals{Received: len(w.got), Deleted: len(settled), Released: len(w.got) - len(settled)})
			})
		})
	}
}
