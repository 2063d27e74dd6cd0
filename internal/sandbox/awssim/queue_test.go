package awssim_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
)

var healthy awssim.Quirks

func TestALongPollAnswersAsSoonAsAMessageShows(t *testing.T) {
	onQueue(t, "q", healthy, func(r *rig) {
		r.longPoll(0, 20*time.Second)
		time.AfterFunc(3*time.Second, func() { r.send(1) })
		m := r.longPoll(1, 3*time.Second)[0]
		r.must(r.hide(m, 7*time.Second))
		r.must(r.delete(r.longPoll(1, 7*time.Second)[0]))
		r.queue.SendMessage(awssim.Message{Body: "later", Delay: 11 * time.Second})
		r.queueIs(awssim.Counts{Delayed: 1})
		r.longPoll(1, 11*time.Second)
	})
}

func TestNoMessageIsHiddenPastTwelveHoursFromItsReceive(t *testing.T) {
	onQueue(t, "q", healthy, func(r *rig) {
		m := r.hold()
		r.must(r.hide(m, 11*time.Hour))
		time.Sleep(10 * time.Hour)
		r.refused(r.hide(m, 2*time.Hour+time.Second), "InvalidParameterValue")
		r.must(r.hide(m, 2*time.Hour))
		time.Sleep(2*time.Hour - time.Second)
		r.must(r.hide(r.longPoll(1, time.Second)[0], 12*time.Hour)) // a new receive starts afresh
	})
}

func TestAHandleOutlivesItsTimeoutOnlyOnAStandardQueue(t *testing.T) {
	onQueue(t, "q", healthy, func(r *rig) {
		m := r.hold()
		time.Sleep(time.Minute)
		r.must(r.delete(m))
		r.must(r.delete(m))
		r.queueIs(awssim.Counts{})
		r.refused(r.hide(m, time.Minute), "InvalidParameterValue")
		r.refused(r.delete(types.Message{ReceiptHandle: new("junk")}), "ReceiptHandleIsInvalid")
	})
	onQueue(t, "q.fifo", healthy, func(r *rig) {
		m := r.hold()
		time.Sleep(time.Minute)
		r.refused(r.delete(m), "InvalidParameterValue")
	})
}

func TestRetentionRemovesEvenAHeldMessage(t *testing.T) {
	onQueue(t, "q", healthy, func(r *rig) {
		r.queue = r.server.CreateQueue(awssim.QueueConfig{Name: "brief", Retention: time.Minute, Visibility: time.Hour})
		r.hold()
		time.Sleep(time.Minute)
		r.queueIs(awssim.Counts{})
	})
}

func TestRedriveMovesAMessageAfterItsLastReceiveAndBackUnderANewID(t *testing.T) {
	for _, suffix := range []string{"", ".fifo"} {
		onQueue(t, "dead"+suffix, healthy, func(r *rig) {
			dead := r.queue
			r.queue = r.server.CreateQueue(awssim.QueueConfig{Name: "q" + suffix, DeadLetter: dead, MaxReceives: 2})
			first := r.hold()
			r.must(r.hide(first, 0))
			r.must(r.hide(r.longPoll(1, 0)[0], 0))
			r.queueIs(awssim.Counts{Visible: 1})
			r.longPoll(0, 20*time.Second)
			r.queueIs(awssim.Counts{})
			equal(r, "dead letters", fmt.Sprint(dead.Bodies()), "[0]")

			_, err := r.client.StartMessageMoveTask(r.Context(), &sqs.StartMessageMoveTaskInput{SourceArn: new(dead.ARN())})
			r.must(err)
			equal(r, "same id", *r.longPoll(1, 0)[0].MessageId == *first.MessageId, false)
			equal(r, "dead letters", dead.Counts().Total(), 0)
		})
	}
}

func TestAFIFOGroupIsLockedWhileAnyOfItIsHeld(t *testing.T) {
	onQueue(t, "q.fifo", healthy, func(r *rig) {
		r.send(12)
		held := r.longPoll(10, 0)
		_, err := r.deleteBatch(held[:9])
		r.must(err)
		r.queue.SendMessage(awssim.Message{Body: "apart", Group: "other"})
		equal(r, "body", *r.longPoll(1, 0)[0].Body, "apart")
		r.longPoll(0, 20*time.Second)
		r.must(r.delete(held[9]))
		rest := r.longPoll(2, 0)
		equal(r, "bodies", *rest[0].Body+" "+*rest[1].Body, "10 11")
	})
}

// Go's SDK cannot send a visibility timeout of zero; other clients can.
func TestAReceiveThatHidesNothingBringsEachMessageOnce(t *testing.T) {
	for _, name := range []string{"q", "q.fifo"} {
		onQueue(t, name, healthy, func(r *rig) {
			r.send(2)
			request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(
				`{"QueueUrl": "`+*r.url()+`", "MaxNumberOfMessages": 10, "WaitTimeSeconds": 1, "VisibilityTimeout": 0}`))
			request.Header.Set("X-Amz-Target", "AmazonSQS.ReceiveMessage")
			reply := httptest.NewRecorder()
			r.server.ServeHTTP(reply, request)
			var out struct{ Messages []struct{ Body string } }
			r.must(json.Unmarshal(reply.Body.Bytes(), &out))
			equal(r, name+": messages", len(out.Messages), 2)
			r.queueIs(awssim.Counts{Visible: 2})
		})
	}
}

func TestAFIFOQueueDropsARepeatForFiveMinutes(t *testing.T) {
	onQueue(t, "q.fifo", healthy, func(r *rig) {
		for _, want := range []int{1, 1, 2} {
			_, err := r.client.SendMessage(r.Context(), &sqs.SendMessageInput{
				QueueUrl: r.url(), MessageBody: new("parcel"), MessageGroupId: new("g"), MessageDeduplicationId: new("d"),
			})
			r.must(err)
			r.queueIs(awssim.Counts{Visible: want})
			time.Sleep(3 * time.Minute)
		}
	})
}

func TestAClientCanMakeFillAndPurgeItsOwnQueue(t *testing.T) {
	onQueue(t, "q", healthy, func(r *rig) {
		made, err := r.client.CreateQueue(r.Context(), &sqs.CreateQueueInput{QueueName: new("mine")})
		r.must(err)
		listed, err := r.client.ListQueues(r.Context(), &sqs.ListQueuesInput{QueueNamePrefix: new("m")})
		r.must(err)
		equal(r, "queues", fmt.Sprint(listed.QueueUrls), "["+*made.QueueUrl+"]")

		r.queue = r.server.CreateQueue(awssim.QueueConfig{Name: "mine"})
		_, err = r.client.SendMessageBatch(r.Context(), &sqs.SendMessageBatchInput{QueueUrl: made.QueueUrl, Entries: []types.SendMessageBatchRequestEntry{
			{Id: new("a"), MessageBody: new("£1"), MessageAttributes: map[string]types.MessageAttributeValue{
				"Courier": {DataType: new("String"), StringValue: new("DPD")},
			}},
			{Id: new("b"), MessageBody: new("later"), DelaySeconds: 60},
		}})
		r.must(err)
		m := r.longPoll(1, 0)[0]
		equal(r, "message", *m.Body+" "+*m.MessageAttributes["Courier"].StringValue, "£1 DPD")
		_, err = r.client.PurgeQueue(r.Context(), &sqs.PurgeQueueInput{QueueUrl: made.QueueUrl})
		r.must(err)
		r.queueIs(awssim.Counts{})
	})
}

func TestWhatSQSRefusesIsRefusedByItsOwnCode(t *testing.T) {
	onQueue(t, "q", healthy, func(r *rig) {
		const legacy = "AWS.SimpleQueueService."
		for code, in := range map[string]sqs.SendMessageInput{
			legacy + "NonExistentQueue": {QueueUrl: new(*r.url() + "x"), MessageBody: new("parcel")},
			"InvalidParameterValue":     {QueueUrl: r.url(), MessageBody: new(strings.Repeat("x", 1<<20+1))},
			"InvalidMessageContents":    {QueueUrl: r.url(), MessageBody: new("\x00")},
		} {
			_, err := r.client.SendMessage(r.Context(), &in)
			r.refused(err, code)
		}
		r.send(11)
		held := append(r.longPoll(10, 0), r.longPoll(1, 0)...)
		for code, batch := range map[string][]types.Message{
			"EmptyBatchRequest": nil, "TooManyEntriesInBatchRequest": held, "BatchEntryIdsNotDistinct": {held[0], held[0]},
		} {
			_, err := r.deleteBatch(batch)
			r.refused(err, legacy+code)
		}
		_, err := r.client.ReceiveMessage(r.Context(), r.input(21))
		r.refused(err, "InvalidParameterValue")
		r.queueIs(awssim.Counts{Hidden: 11})
	})
}

// BenchmarkTenMessages sends, receives and deletes ten messages on a queue of a steady depth.
// The time must not grow with the depth.
func BenchmarkTenMessages(b *testing.B) {
	for _, name := range []string{"q", "q.fifo"} {
		for _, depth := range []int{1000, 100_000} {
			b.Run(fmt.Sprint(name, "/", depth), func(b *testing.B) {
				r := newRig(b, 1, name, healthy)
				r.send(depth)
				for b.Loop() {
					r.send(10)
					_, err := r.deleteBatch(r.poll(20))
					r.must(err)
				}
				r.queueIs(awssim.Counts{Visible: depth})
			})
		}
	}
}
