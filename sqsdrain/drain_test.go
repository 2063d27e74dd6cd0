package sqsdrain_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/sqsdrain"
)

func TestADrainEndsOnTwoEmptyLongPollsAndALookAtTheCounters(t *testing.T) {
	standard(t, func(w *world) {
		var counted []int
		w.opts.Progress = func(p sqsdrain.Progress) { counted = append(counted, p.EmptyPolls) }
		w.drains(0)
		equal(w.T, "time", w.elapsed(), 40*time.Second)
		equal(w.T, "polls", w.calls(receiveOp), 2)
		equal(w.T, "looks at the queue, with Open's", w.calls(countOp), 2)
		equal(w.T, "progress counts 1, 2", slices.Equal(counted, []int{1, 2}), true)
	})
}

func TestTheWaitAndTheNumberOfEmptyPollsCanBeSet(t *testing.T) {
	standard(t, func(w *world) {
		w.opts.Wait, w.opts.EmptyPolls = 2500*time.Millisecond, 4
		w.drains(0)
		equal(w.T, "time, in polls of whole seconds", w.elapsed(), 12*time.Second)
	})
}

func TestSimultaneousEmptyPollsCountAsOne(t *testing.T) {
	standard(t, func(w *world) {
		w.holding(300)
		equal(w.T, "time", w.elapsed(), 40*time.Second)
	})
}

func TestAMessageStartsTheCountAgain(t *testing.T) {
	standard(t, func(w *world) {
		time.AfterFunc(39*time.Second, func() { w.send(1) })
		w.drains(1)
		equal(w.T, "time", w.elapsed(), 79*time.Second)
	})
}

func TestAPollThatBeganBeforeTheLastMessageDoesNotCount(t *testing.T) {
	standard(t, func(w *world) {
		w.send(300)
		time.AfterFunc(19*time.Second, func() { w.send(1) }) // several polls are waiting
		w.drains(301)
		equal(w.T, "time", w.elapsed(), 59*time.Second)
	})
}

func TestFalseEmptiesLeaveNothingBehind(t *testing.T) {
	for name, blind := range map[string][]int{
		"one":                                    {1},
		"two, which the counters give away":      {1, 2},
		"five, which take two additional drains": {1, 2, 3, 4, 5},
	} {
		t.Run(name, func(t *testing.T) {
			standard(t, func(w *world) {
				w.quirkOn(awssim.Quirks{FalseEmpty: 1}, blind...)
				w.holding(5)
			})
		})
	}
}

func TestMessagesThatThreeDrainsCannotReachLeaveItUnfinished(t *testing.T) {
	standard(t, func(w *world) {
		w.aws.SetQuirks(awssim.Quirks{FalseEmpty: 1})
		w.send(5)
		w.unfinished("still shows 5 messages")
		equal(w.T, "polls", w.calls(receiveOp), 6)
	})
}

func TestAnEarlyEmptyReplyDoesNotCount(t *testing.T) {
	standard(t, func(w *world) {
		w.quirkOn(awssim.Quirks{EarlyEmpty: 1}, 1, 2, 4)
		w.drains(0)
		equal(w.T, "polls", w.calls(receiveOp), 5)
	})
}

func TestAServerThatNeverWaitsIsNeitherBelievedNorHammered(t *testing.T) {
	standard(t, func(w *world) {
		w.aws.SetQuirks(awssim.Quirks{EarlyEmpty: 1})
		w.unfinished("2 empty polls of 20s in a row were not seen within 5m")
		if polls := w.calls(receiveOp); polls > 110 {
			w.Errorf("%d polls in five minutes", polls)
		}
	})
}

func TestAFailedPollStartsTheCountAgain(t *testing.T) {
	for name, fault := range map[string]sandbox.Fault{
		"server error": {Status: http.StatusInternalServerError},
		"throttled":    {Status: http.StatusTooManyRequests},
		"dropped":      {Drop: true},
		"silent":       {Hang: true},
		"reply lost":   {LoseReply: true},
	} {
		t.Run(name, func(t *testing.T) {
			standard(t, func(w *world) {
				w.spoil(receiveOp, fault, 2) // were the SDK to retry it, the third poll would end the drain
				w.drains(0)
				equal(w.T, "polls", w.calls(receiveOp), 4)
				equal(w.T, "warned", w.warned("a poll failed"), true)
			})
		})
	}
}

func TestALostReplyIsNotMistakenForAnEmptyQueue(t *testing.T) {
	for _, lag := range []time.Duration{0, time.Minute} {
		t.Run("counters lag by "+lag.String(), func(t *testing.T) {
			standard(t, func(w *world) {
				w.aws.SetQuirks(awssim.Quirks{CounterLag: lag})
				w.spoil(receiveOp, sandbox.Fault{LoseReply: true}, 1)
				w.send(7)
				w.unfinished("7 messages hidden")
			})
		})
	}
}

func TestLaggingCountersCostTimeButNoAlarm(t *testing.T) {
	standard(t, func(w *world) {
		w.aws.SetQuirks(awssim.Quirks{CounterLag: time.Minute})
		w.send(300)
		time.Sleep(time.Hour)
		w.drains(300)
		w.must(w.deleteAll())
		w.drains(0) // while the counters still show the deleted ones as hidden
	})
}

func TestMessagesHiddenByAnotherReaderLeaveItUnfinished(t *testing.T) {
	standard(t, func(w *world) {
		w.send(25)
		w.steal()
		equal(w.T, "received", w.unfinished("10 messages hidden by another reader").Received, 15)
	})
}

func TestOurOwnDeletesDoNotCoverForHiddenMessages(t *testing.T) {
	standard(t, func(w *world) {
		w.send(25)
		w.steal()
		w.unfinished("10 messages hidden")
		w.must(w.deleteAll())
		w.unfinished("10 messages hidden")
	})
}

func TestDelayedMessagesAreReported(t *testing.T) {
	standard(t, func(w *world) {
		w.queue.SendMessage(awssim.Message{Body: "soon", Delay: 30 * time.Second})
		w.queue.SendMessage(awssim.Message{Body: "later", Delay: 15 * time.Minute})
		equal(w.T, "delayed", w.drains(1).Delayed, 1)
	})
}

func TestUnreadableCountersLeaveItUnfinished(t *testing.T) {
	standard(t, func(w *world) {
		w.send(3)
		w.open()
		w.spoil(countOp, sandbox.Fault{Status: http.StatusServiceUnavailable})
		result, err := w.hold.Drain(w.Context(), w.keep)
		failsWith(w.T, err, "ServiceUnavailable")
		equal(w.T, "received", result.Received, 3)
		equal(w.T, "unfinished", result.Unfinished != "", true)
	})
}

func TestAnOutageIsRiddenOut(t *testing.T) {
	standard(t, func(w *world) {
		w.spoil(receiveOp, sandbox.Fault{Status: http.StatusInternalServerError})
		time.AfterFunc(2*time.Minute, func() { w.aws.Inject(nil) })
		w.holding(300)
	})
}

func TestALastingOutageEndsAtMaxDrainAndARefusalAtOnce(t *testing.T) {
	for status, want := range map[int]struct {
		text  string
		after time.Duration
	}{
		http.StatusInternalServerError: {"InternalError", 5 * time.Minute},
		http.StatusForbidden:           {"AWS refused the credentials", 0},
	} {
		standard(t, func(w *world) {
			w.spoil(receiveOp, sandbox.Fault{Status: status})
			_, err := w.open().Drain(w.Context(), w.keep)
			failsWith(w.T, err, want.text)
			equal(w.T, "time", w.elapsed(), want.after)
		})
	}
}

func TestCancellingLetsOpenPollsFinishAndHandsOverWhatTheyBring(t *testing.T) {
	standard(t, func(w *world) {
		w.aws.SetQuirks(awssim.Quirks{AbandonedPolls: true})
		time.AfterFunc(10*time.Second, func() { w.send(1) })
		result, err := w.open().Drain(w.within(5*time.Second), w.keep)
		equal(w.T, "error is the context's", errors.Is(err, context.DeadlineExceeded), true)
		equal(w.T, "unfinished", result.Unfinished != "", true)
		equal(w.T, "handed over", len(w.got), 1)
		equal(w.T, "polls", w.calls(receiveOp), 1)
		w.closesWith(sqsdrain.Totals{Received: 1, Released: 1})
		w.queueIs(awssim.Counts{Visible: 1})
	})
}

func TestAnEndedContextReceivesNothing(t *testing.T) {
	standard(t, func(w *world) {
		w.send(5)
		_, err := w.open().Drain(w.within(0), w.keep)
		failsWith(w.T, err, "stopped")
		equal(w.T, "polls", w.calls(receiveOp), 0)
	})
}

func TestAFailingHandlerStopsTheDrainAndLosesNothing(t *testing.T) {
	standard(t, func(w *world) {
		w.send(100)
		diskFull := errors.New("disk full")
		_, err := w.open().Drain(w.Context(), func([]sqsdrain.Message) error { return diskFull })
		equal(w.T, "error is the handler's", errors.Is(err, diskFull), true)
		w.drains(100) // what the handler failed to take is offered again
		w.closesWith(sqsdrain.Totals{Received: 100, Released: 100})
		w.queueIs(awssim.Counts{Visible: 100})
	})
}

func TestOnlyOneDrainRunsAtATime(t *testing.T) {
	standard(t, func(w *world) {
		w.send(1)
		_, err := w.open().Drain(w.Context(), func([]sqsdrain.Message) error {
			_, err := w.hold.Drain(w.Context(), w.keep)
			return err
		})
		failsWith(w.T, err, "another drain")
	})
}

func TestADamagedBodyIsNotHandedOverAndSpoilsNoOther(t *testing.T) {
	standard(t, func(w *world) {
		w.api = tap{API: w.api, receive: func(_ *sqs.ReceiveMessageInput, call receiveFunc) (*sqs.ReceiveMessageOutput, error) {
			out, err := call()
			if err == nil && len(out.Messages) > 0 {
				out.Messages[0].Body = new("garbled")
			}
			return out, err
		}}
		w.send(5)
		equal(w.T, "received", w.unfinished("wrong checksum").Received, 4)
		w.must(w.deleteAll())
		w.closesWith(sqsdrain.Totals{Received: 5, Deleted: 4, Released: 1})
		w.queueIs(awssim.Counts{Visible: 1})
	})
}

func TestNothingOvertakesADamagedMessageOfItsFIFOGroup(t *testing.T) {
	fifo(t, func(w *world) {
		w.api = tap{API: w.api, receive: func(_ *sqs.ReceiveMessageInput, call receiveFunc) (*sqs.ReceiveMessageOutput, error) {
			out, err := call()
			for i := 0; err == nil && i < len(out.Messages); i++ {
				if *out.Messages[i].Body == "leeds 2" {
					out.Messages[i].Body = new("garbled")
				}
			}
			return out, err
		}}
		for _, m := range []awssim.Message{{Body: "leeds 1", Group: "leeds"}, {Body: "leeds 2", Group: "leeds"}, {Body: "leeds 3", Group: "leeds"}, {Body: "york 1", Group: "york"}} {
			w.queue.SendMessage(m)
		}
		// A later message may be a void, so it must still be read.
		equal(w.T, "received", w.unfinished("wrong checksum").Received, 3)
		var ids []string
		for _, m := range w.got {
			ids = append(ids, m.ID)
		}
		target := w.aws.CreateQueue(awssim.QueueConfig{Name: "other.fifo"})
		copied, err := w.hold.Forward(w.Context(), target.URL(), ids)
		failsWith(w.T, err, "must wait for an earlier one")
		equal(w.T, "copied", len(copied), 2)
		for _, m := range target.Messages() {
			equal(w.T, m.Body+" is the first of its group", strings.HasSuffix(m.Body, " 1"), true)
		}
	})
}

func TestAMessageArrivesWithItsAttributesAndSendTime(t *testing.T) {
	standard(t, func(w *world) {
		_, err := w.aws.SQS().SendMessage(w.Context(), &sqs.SendMessageInput{
			QueueUrl: new(w.queue.URL()), MessageBody: new("£ <parcel>"),
			MessageAttributes: map[string]types.MessageAttributeValue{
				"Courier": {DataType: new("String"), StringValue: new("DPD")},
				"Seal":    {DataType: new("Binary"), BinaryValue: []byte{0, 255}},
			},
		})
		w.must(err)
		time.Sleep(time.Hour)
		w.drains(1)
		m := w.got[0]
		equal(w.T, "body", m.Body, "£ <parcel>")
		equal(w.T, "text attribute", m.Attributes["Courier"], "DPD")
		equal(w.T, "binary attribute", m.Attributes["Seal"], "AP8=")
		equal(w.T, "send time is right", m.SentAt.Equal(w.began), true)
	})
}

func TestADamagedMessageShowsAgainForALaterDrain(t *testing.T) {
	standard(t, func(w *world) {
		garble := true
		w.api = tap{API: w.api, receive: func(_ *sqs.ReceiveMessageInput, call receiveFunc) (*sqs.ReceiveMessageOutput, error) {
			out, err := call()
			if err == nil && len(out.Messages) > 0 && garble {
				out.Messages[0].Body, garble = new("garbled"), false
			}
			return out, err
		}}
		w.send(5)
		w.unfinished("wrong checksum")
		time.Sleep(time.Hour)
		w.queueIs(awssim.Counts{Visible: 1, Hidden: 4})
	})
}
