package sqsdrain_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/sqsdrain"
)

const sendBatchOp = "SendMessageBatch"

func (w *world) newQueue(name string) *awssim.Queue {
	return w.aws.CreateQueue(awssim.QueueConfig{Name: name})
}

func (w *world) forward(to *awssim.Queue, ids []string) ([]string, error) {
	return w.hold.Forward(w.within(time.Minute), to.URL(), ids)
}

// forwards demands that every id is acknowledged.
func (w *world) forwards(to *awssim.Queue, ids []string) {
	w.Helper()
	copied, err := w.forward(to, ids)
	w.must(err)
	if !slices.Equal(copied, ids) {
		w.Fatalf("%d ids came back, want the %d given, in their order", len(copied), len(ids))
	}
}

func (w *world) limitSize(q *awssim.Queue, bytes int) {
	_, err := w.aws.SQS().SetQueueAttributes(w.Context(), &sqs.SetQueueAttributesInput{
		QueueUrl: new(q.URL()), Attributes: map[string]string{"MaximumMessageSize": fmt.Sprint(bytes)},
	})
	w.must(err)
}

// byGroup prints the bodies of each group in the queue's order.
func byGroup(q *awssim.Queue) string {
	groups := map[string][]string{}
	for _, m := range q.Messages() {
		groups[m.Group] = append(groups[m.Group], m.Body)
	}
	return fmt.Sprint(groups)
}

func TestAForwardedMessageStaysHeldUntilItIsDeleted(t *testing.T) {
	standard(t, func(w *world) {
		shop := w.newQueue("shop")
		w.holding(25)
		w.forwards(shop, w.ids())
		equal(w.T, "bodies", fmt.Sprint(slices.Sorted(slices.Values(shop.Bodies()))), fmt.Sprint(slices.Sorted(slices.Values(w.queue.Bodies()))))
		time.Sleep(time.Hour)
		w.queueIs(awssim.Counts{Hidden: 25})
		w.must(w.hold.Delete(w.Context(), w.ids()[:20]))
		w.closesWith(sqsdrain.Totals{Received: 25, Deleted: 20, Released: 5})
	})
}

func TestForwardingKeepsEveryKindOfAttribute(t *testing.T) {
	attributes := map[string]types.MessageAttributeValue{
		"Label":            {DataType: new("Binary.png"), BinaryValue: []byte{0, 0xff, 0x89}},
		"Raw":              {DataType: new("Binary"), BinaryValue: []byte{0xfe}},
		"Weight":           {DataType: new("Number.kg"), StringValue: new("1.50")},
		"DeadLetterReason": {DataType: new("String"), StringValue: new("its own")},
	}
	for i := range 6 {
		attributes[fmt.Sprint("Note", i)] = types.MessageAttributeValue{DataType: new("String.fr"), StringValue: new("été\n")}
	}
	for _, n := range []int{1, 2} { // alone, and in a batch
		standard(t, func(w *world) {
			shop, body := w.newQueue("shop"), " {\"to\": \"Zoë 📦\"}\r\n"
			for range n {
				_, err := w.api.SendMessage(w.Context(), &sqs.SendMessageInput{QueueUrl: new(w.queue.URL()), MessageBody: &body, MessageAttributes: attributes})
				w.must(err)
			}
			w.drains(n)
			w.forwards(shop, w.ids())
			out, err := w.api.ReceiveMessage(w.Context(), &sqs.ReceiveMessageInput{QueueUrl: new(shop.URL()), WaitTimeSeconds: 1, MessageAttributeNames: []string{"All"}})
			w.must(err)
			if m := out.Messages[0]; *m.Body != body || !reflect.DeepEqual(m.MessageAttributes, attributes) {
				w.Errorf("the copy is %q with %v", *m.Body, m.MessageAttributes)
			}
		})
	}
}

func TestGroupsKeepTheirOrderOnceEachThroughFaultsWhateverTheOrderOfIDs(t *testing.T) {
	for _, suffix := range []string{".fifo", ""} {
		inWorld(t, 1, suffix, func(w *world) {
			shop := w.newQueue("shop.fifo")
			for group := range 12 {
				for i := range 5 {
					w.queue.SendMessage(awssim.Message{Body: fmt.Sprint(i), Group: fmt.Sprint("warehouse", group)})
					if suffix == "" {
						time.Sleep(time.Millisecond)
					}
				}
			}
			w.drains(60)
			w.aws.SetQuirks(awssim.Quirks{EntryFailure: 0.3})
			w.spoil(sendBatchOp, sandbox.Fault{LoseReply: true}, 1, 4)
			ids := w.ids()
			slices.Reverse(ids)
			w.forwards(shop, ids)
			equal(w.T, "groups", byGroup(shop), byGroup(w.queue))
		})
	}
}

func TestAFailureStopsTheRestOfItsGroupAndNoOther(t *testing.T) {
	for name, want := range map[string]string{"shop.fifo": "map[leeds:[a1] lille:[b1 b2 b3]]", "shop": "map[:[a1 b1 b2 b3]]"} {
		fifo(t, func(w *world) {
			shop := w.newQueue(name)
			w.limitSize(shop, 1024)
			for group, bodies := range [][]string{{"a1", strings.Repeat("x", 2000), "a3"}, {"b1", "b2", "b3"}} {
				for _, body := range bodies {
					w.queue.SendMessage(awssim.Message{Body: body, Group: []string{"leeds", "lille"}[group]})
				}
			}
			w.drains(6)
			copied, err := w.forward(shop, w.ids())
			failsWith(w.T, err, "2 of 6 messages could not be forwarded")
			equal(w.T, "refused", errors.Is(err, sqsdrain.ErrRefused), false)
			equal(w.T, "copied", fmt.Sprint(copied), fmt.Sprint(slices.Delete(w.ids(), 1, 3)))
			equal(w.T, "groups", byGroup(shop), want)
		})
	}
}

func TestMessagesWithoutAGroupGetOneEachAndAreDeduplicatedByID(t *testing.T) {
	standard(t, func(w *world) {
		shop := w.newQueue("shop.fifo")
		first, second := w.queue.Send("same"), w.queue.Send("same")
		w.drains(2)
		w.forwards(shop, w.ids())
		w.forwards(shop, w.ids())
		equal(w.T, "groups", byGroup(shop), fmt.Sprint(map[string][]string{first: {"same"}, second: {"same"}}))
	})
}

func TestAGroupIsKeptBetweenStandardQueues(t *testing.T) {
	standard(t, func(w *world) {
		shop := w.newQueue("shop")
		w.queue.SendMessage(awssim.Message{Body: "parcel", Group: "tenant"})
		w.drains(1)
		w.forwards(shop, w.ids())
		equal(w.T, "groups", byGroup(shop), "map[tenant:[parcel]]")
	})
}

func TestABatchStaysWithinTheSizeLimit(t *testing.T) {
	standard(t, func(w *world) {
		for range 4 { // Three bodies would fit, but not with their attributes.
			w.queue.SendMessage(awssim.Message{Body: strings.Repeat("x", 340_000), Attributes: map[string]string{"Note": strings.Repeat("y", 20_000)}})
		}
		w.drains(4)
		w.forwards(w.newQueue("shop"), w.ids())
		equal(w.T, "batches and single sends", [2]int{w.calls(sendBatchOp), w.calls(sendOp)}, [2]int{2, 0})
	})
}

func TestMessagesGoSinglyWhereBatchesCannot(t *testing.T) {
	for name, arrange := range map[string]func(*world){
		"the API has no such method": func(w *world) { w.api = tap{API: w.api} },
		"the batch is rejected":      func(w *world) { w.spoil(sendBatchOp, sandbox.Fault{Status: http.StatusBadRequest}) },
	} {
		t.Run(name, func(t *testing.T) {
			standard(t, func(w *world) {
				arrange(w)
				w.holding(15)
				w.forwards(w.newQueue("shop"), w.ids())
				equal(w.T, "single sends", w.calls(sendOp), 15)
			})
		})
	}
}

func TestAQueueInAnotherRegionCanBeDescribedAndForwardedTo(t *testing.T) {
	standard(t, func(w *world) {
		shop := w.aws.CreateQueue(awssim.QueueConfig{Name: "shop", Region: "us-east-2"})
		w.holding(11)
		w.forwards(shop, w.ids())
		info, err := sqsdrain.Describe(w.Context(), w.api, shop.URL())
		w.must(err)
		equal(w.T, "copies", info.Visible, 11)
		_, err = w.hold.Forward(w.Context(), shop.URLAt(awssim.Endpoint), w.ids())
		failsWith(w.T, err, "does not exist")
	})
}

func TestARefusalEndsForwardingAtOnce(t *testing.T) {
	for want, arrange := range map[string]func(*world, *awssim.Queue) string{
		"does not exist": func(_ *world, shop *awssim.Queue) string { return shop.URL() + "-gone" },
		"refused the credentials": func(w *world, shop *awssim.Queue) string {
			w.spoil(sendBatchOp, sandbox.Fault{Status: http.StatusForbidden})
			return shop.URL()
		},
		"kms:GenerateDataKey":  func(_ *world, shop *awssim.Queue) string { shop.BreakKey("KmsAccessDenied"); return shop.URL() },
		"KmsDisabled":          func(_ *world, shop *awssim.Queue) string { shop.BreakKey("KmsDisabled"); return shop.URL() },
		"is not a queue's URL": func(*world, *awssim.Queue) string { return "shop" },
		"forwarded to itself":  func(w *world, _ *awssim.Queue) string { return w.queue.URL() },
		"; name another queue": func(w *world, _ *awssim.Queue) string { return w.queue.URLAt("https://eu-west-2.queue.amazonaws.com") },
	} {
		t.Run(want, func(t *testing.T) {
			standard(t, func(w *world) {
				w.opts.MaxPollers = 2
				w.holding(60)
				began := time.Now()
				copied, err := w.hold.Forward(w.within(time.Hour), arrange(w, w.newQueue("shop")), w.ids())
				failsWith(w.T, err, want)
				if !errors.Is(err, sqsdrain.ErrRefused) || len(copied) > 0 || time.Since(began) > 0 || w.calls(sendBatchOp)+w.calls(sendOp) > 2 {
					w.Errorf("%d copied after %s and calls %v: %v", len(copied), time.Since(began), w.aws.Calls(), err)
				}
				w.closesWith(sqsdrain.Totals{Received: 60, Released: 60})
			})
		})
	}
}

func TestAThrottledKeyIsWaitedFor(t *testing.T) {
	standard(t, func(w *world) {
		shop := w.newQueue("shop")
		w.holding(11)
		shop.BreakKey("KmsThrottled")
		time.AfterFunc(20*time.Second, func() { shop.BreakKey("") })
		w.forwards(shop, w.ids())
		equal(w.T, "copies", shop.Counts().Total(), 11)
	})
}

func TestCopiesMadeBeforeAFailureAreReported(t *testing.T) {
	for want, fault := range map[error]sandbox.Fault{
		sqsdrain.ErrRefused:      {Status: http.StatusForbidden},
		context.DeadlineExceeded: {Hang: true},
	} {
		standard(t, func(w *world) {
			shop := w.newQueue("shop")
			w.holding(20)
			w.aws.Inject(func(c sandbox.Call) sandbox.Fault {
				if c.Op == sendBatchOp && c.N > 1 {
					return fault
				}
				return sandbox.Fault{Delay: time.Second} // The good call is still open when the other fails.
			})
			copied, err := w.forward(shop, w.ids())
			failsWith(w.T, err, "10 of 20 messages could not be forwarded")
			equal(w.T, "error is "+want.Error(), errors.Is(err, want), true)
			for _, m := range w.got {
				equal(w.T, m.Body+" is reported", slices.Contains(copied, m.ID), slices.Contains(shop.Bodies(), m.Body))
			}
		})
	}
}

// An alteredReplies client changes what SQS answers to a batch of sends.
type alteredReplies struct {
	*sqs.Client
	alter func(*sqs.SendMessageBatchOutput)
}

func (a alteredReplies) SendMessageBatch(ctx context.Context, in *sqs.SendMessageBatchInput, opts ...func(*sqs.Options)) (*sqs.SendMessageBatchOutput, error) {
	out, err := a.Client.SendMessageBatch(ctx, in, opts...)
	if err == nil {
		a.alter(out)
	}
	return out, err
}

func TestACopyWithTheWrongChecksumIsNotAcknowledged(t *testing.T) {
	standard(t, func(w *world) {
		w.api = alteredReplies{w.aws.SQS(), func(out *sqs.SendMessageBatchOutput) { out.Successful[0].MD5OfMessageBody = new("00") }}
		w.holding(3)
		copied, err := w.forward(w.newQueue("shop"), w.ids())
		failsWith(w.T, err, "checksum")
		equal(w.T, "copied", fmt.Sprint(copied), fmt.Sprint(w.ids()[1:]))
	})
}

func TestACopyThatTheReplyDoesNotNameIsSentAgain(t *testing.T) {
	for _, alter := range []func(*sqs.SendMessageBatchOutput){
		func(out *sqs.SendMessageBatchOutput) { out.Successful = out.Successful[1:] },
		func(out *sqs.SendMessageBatchOutput) { out.Successful[0].MessageId = nil },
	} {
		standard(t, func(w *world) {
			w.api = alteredReplies{w.aws.SQS(), alter}
			w.holding(3)
			w.forwards(w.newQueue("shop"), w.ids())
			equal(w.T, "sent again", w.calls(sendOp), 1)
		})
	}
}

func TestOnlyHeldMessagesAreForwarded(t *testing.T) {
	standard(t, func(w *world) {
		shop := w.newQueue("shop")
		w.holding(2)
		held, deleted := w.ids()[0], w.ids()[1]
		w.must(w.hold.Delete(w.Context(), []string{deleted}))
		for other, want := range map[string]string{deleted: "already deleted", "stranger": "did not come from this hold"} {
			copied, err := w.forward(shop, []string{other, held, held})
			failsWith(w.T, err, want)
			equal(w.T, "copied", strings.Join(copied, " "), held)
		}
		w.must(w.hold.Close(w.Context()))
		_, err := w.forward(shop, []string{held})
		failsWith(w.T, err, "closed")
		equal(w.T, "copies", shop.Counts().Total(), 2)
	})
}

func TestThousandsGoToTwoQueuesInParallelBatchesBesideDeletes(t *testing.T) {
	standard(t, func(w *world) {
		w.holding(2000)
		const latency = 100 * time.Millisecond
		w.aws.Inject(func(sandbox.Call) sandbox.Fault { return sandbox.Fault{Delay: latency} })
		began := time.Now()
		var calls sync.WaitGroup
		for _, shop := range []*awssim.Queue{w.newQueue("shop"), w.newQueue("shop.fifo")} {
			calls.Go(func() {
				copied, err := w.hold.Forward(w.Context(), shop.URL(), w.ids())
				if err != nil || len(copied) != 2000 || shop.Counts().Total() != 2000 {
					w.Errorf("%s has %d copies, and %d are reported: %v", shop.Name(), shop.Counts().Total(), len(copied), err)
				}
			})
		}
		time.Sleep(latency / 2)
		err := w.deleteAll()
		calls.Wait()
		w.must(err)
		equal(w.T, "batches", w.calls(sendBatchOp), 400)
		equal(w.T, "virtual time, at 64 calls at once", time.Since(began), 4*latency+latency/2)
		w.closesWith(sqsdrain.Totals{Received: 2000, Deleted: 2000})
	})
}
