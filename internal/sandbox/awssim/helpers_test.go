package awssim_test

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
)

// A rig is one queue, reached through the real SDK.
type rig struct {
	testing.TB
	server *awssim.Server
	queue  *awssim.Queue
	client *sqs.Client
}

func newRig(t testing.TB, seed uint64, name string, quirks awssim.Quirks) *rig {
	server := awssim.New(seed)
	server.SetQuirks(quirks)
	return &rig{t, server, server.CreateQueue(awssim.QueueConfig{Name: name}), server.SQS()}
}

// onQueue runs test on virtual time.
func onQueue(t *testing.T, name string, quirks awssim.Quirks, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newRig(t, 1, name, quirks)) })
}

func (r *rig) url() *string { return new(r.queue.URL()) }

func (r *rig) send(n int) {
	for i := range n {
		r.queue.Send(fmt.Sprint(i))
	}
}

func (r *rig) input(waitSeconds int32) *sqs.ReceiveMessageInput {
	return &sqs.ReceiveMessageInput{
		QueueUrl: r.url(), MaxNumberOfMessages: 10, WaitTimeSeconds: waitSeconds,
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{"All"}, MessageAttributeNames: []string{"All"},
	}
}

func (r *rig) poll(waitSeconds int32) []types.Message {
	r.Helper()
	out, err := r.client.ReceiveMessage(r.Context(), r.input(waitSeconds))
	r.must(err)
	return out.Messages
}

// longPoll demands that a 20-second poll brings n messages after the given virtual time.
func (r *rig) longPoll(n int, after time.Duration) []types.Message {
	r.Helper()
	began := time.Now()
	messages := r.poll(20)
	if len(messages) != n || time.Since(began) != after {
		r.Fatalf("a long poll brought %d messages after %s, want %d after %s", len(messages), time.Since(began), n, after)
	}
	return messages
}

// hold sends one message and receives it.
func (r *rig) hold() types.Message {
	r.Helper()
	r.send(1)
	return r.longPoll(1, 0)[0]
}

func (r *rig) delete(m types.Message) error {
	_, err := r.client.DeleteMessage(r.Context(), &sqs.DeleteMessageInput{QueueUrl: r.url(), ReceiptHandle: m.ReceiptHandle})
	return err
}

func (r *rig) deleteBatch(messages []types.Message) (*sqs.DeleteMessageBatchOutput, error) {
	in := &sqs.DeleteMessageBatchInput{QueueUrl: r.url(), Entries: []types.DeleteMessageBatchRequestEntry{}}
	for _, m := range messages {
		in.Entries = append(in.Entries, types.DeleteMessageBatchRequestEntry{Id: m.MessageId, ReceiptHandle: m.ReceiptHandle})
	}
	return r.client.DeleteMessageBatch(r.Context(), in)
}

func (r *rig) hide(m types.Message, d time.Duration) error {
	_, err := r.client.ChangeMessageVisibility(r.Context(), &sqs.ChangeMessageVisibilityInput{
		QueueUrl: r.url(), ReceiptHandle: m.ReceiptHandle, VisibilityTimeout: int32(d / time.Second),
	})
	return err
}

func (r *rig) queueIs(want awssim.Counts) {
	r.Helper()
	equal(r, "queue", r.queue.Counts(), want)
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) refused(err error, code string) {
	r.Helper()
	var coded interface{ ErrorCode() string }
	if !errors.As(err, &coded) || coded.ErrorCode() != code {
		r.Errorf("got error %v, want %s", err, code)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}
