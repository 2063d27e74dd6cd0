package sqsdrain_test

import (
	"context"
	"fmt"
	"log"
	"strconv"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/despatchfeed/despatch/sqsdrain"
)

// Add up everything on a queue, and delete only what went into the sum.
func Example() {
	ctx := context.Background()
	client := &fakeQueue{bodies: []string{"40", "two", "2"}} // in earnest, sqs.NewFromConfig(cfg)

	// The default Wait of 20 seconds is the one to use on a real queue.
	hold, err := sqsdrain.Open(ctx, client, "https://sqs.example/123456789012/numbers", sqsdrain.Options{Wait: time.Second})
	if err != nil {
		log.Fatal(err)
	}

	var sum int
	var settled []string
	result, err := hold.Drain(ctx, func(messages []sqsdrain.Message) error {
		for _, m := range messages {
			if n, err := strconv.Atoi(m.Body); err == nil {
				sum, settled = sum+n, append(settled, m.ID)
			}
		}
		return nil
	})
	if err != nil || result.Unfinished != "" {
		log.Print("more may be waiting: ", result.Unfinished)
	}

	fmt.Println("sum:", sum) // the slow step: the messages stay hidden while it lasts

	if err := hold.Delete(ctx, settled); err != nil {
		log.Print(err)
	}
	if err := hold.Close(ctx); err != nil {
		log.Print(err)
	}
	fmt.Printf("%+v\n", hold.Totals())
	// Output:
	// sum: 42
	// {Received:3 Deleted:2 DeadLettered:0 Released:1}
}

// A fakeQueue delivers its bodies once, and agrees to everything else.
type fakeQueue struct {
	sqsdrain.API
	bodies []string
	once   sync.Once
}

func (*fakeQueue) GetQueueAttributes(context.Context, *sqs.GetQueueAttributesInput, ...func(*sqs.Options)) (*sqs.GetQueueAttributesOutput, error) {
	return &sqs.GetQueueAttributesOutput{Attributes: map[string]string{"QueueArn": "numbers"}}, nil
}

func (q *fakeQueue) ReceiveMessage(_ context.Context, in *sqs.ReceiveMessageInput, _ ...func(*sqs.Options)) (*sqs.ReceiveMessageOutput, error) {
	var out sqs.ReceiveMessageOutput
	q.once.Do(func() {
		for _, body := range q.bodies {
			out.Messages = append(out.Messages, types.Message{MessageId: &body, ReceiptHandle: &body, Body: &body})
		}
	})
	if len(out.Messages) == 0 {
		time.Sleep(time.Duration(in.WaitTimeSeconds) * time.Second)
	}
	return &out, nil
}

func (*fakeQueue) DeleteMessageBatch(_ context.Context, in *sqs.DeleteMessageBatchInput, _ ...func(*sqs.Options)) (*sqs.DeleteMessageBatchOutput, error) {
	var out sqs.DeleteMessageBatchOutput
	for _, e := range in.Entries {
		out.Successful = append(out.Successful, types.DeleteMessageBatchResultEntry{Id: e.Id})
	}
	return &out, nil
}

func (*fakeQueue) ChangeMessageVisibilityBatch(_ context.Context, in *sqs.ChangeMessageVisibilityBatchInput, _ ...func(*sqs.Options)) (*sqs.ChangeMessageVisibilityBatchOutput, error) {
	var out sqs.ChangeMessageVisibilityBatchOutput
	for _, e := range in.Entries {
		out.Successful = append(out.Successful, types.ChangeMessageVisibilityBatchResultEntry{Id: e.Id})
	}
	return &out, nil
}
