package main

import (
	"context"
	"net/http"
	"strconv"
	"sync/atomic"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"golang.org/x/sync/errgroup"

	"github.com/despatchfeed/despatch/internal/job"
)

// bareLoop is the limit: despatch's SDK and concurrency, with no parsing and no record.
func bareLoop(queueURL string) error {
	ctx := context.Background()
	cloud, err := config.LoadDefaultConfig(ctx, config.WithHTTPClient(
		awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.MaxIdleConns, t.MaxIdleConnsPerHost = job.ParallelCalls, job.ParallelCalls })))
	if err != nil {
		return err
	}
	var (
		queue   = sqs.NewFromConfig(cloud)
		workers errgroup.Group
		deleted atomic.Int64
	)
	for range job.ParallelCalls {
		workers.Go(func() error {
			for deleted.Load() < messages {
				reply, err := queue.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: &queueURL, MaxNumberOfMessages: 10, WaitTimeSeconds: 1})
				if err != nil || len(reply.Messages) == 0 {
					return err
				}
				entries := make([]types.DeleteMessageBatchRequestEntry, len(reply.Messages))
				for i, m := range reply.Messages {
					entries[i] = types.DeleteMessageBatchRequestEntry{Id: new(strconv.Itoa(i)), ReceiptHandle: m.ReceiptHandle}
				}
				if _, err := queue.DeleteMessageBatch(ctx, &sqs.DeleteMessageBatchInput{QueueUrl: &queueURL, Entries: entries}); err != nil {
					return err
				}
				deleted.Add(int64(len(entries)))
			}
			return nil
		})
	}
	return workers.Wait()
}
