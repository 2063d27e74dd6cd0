package sqsdrain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/despatchfeed/despatch/internal/sqsurl"
)

// API is the part of *sqs.Client that this package calls.
type API interface {
	ReceiveMessage(context.Context, *sqs.ReceiveMessageInput, ...func(*sqs.Options)) (*sqs.ReceiveMessageOutput, error)
	DeleteMessageBatch(context.Context, *sqs.DeleteMessageBatchInput, ...func(*sqs.Options)) (*sqs.DeleteMessageBatchOutput, error)
	ChangeMessageVisibilityBatch(context.Context, *sqs.ChangeMessageVisibilityBatchInput, ...func(*sqs.Options)) (*sqs.ChangeMessageVisibilityBatchOutput, error)
	SendMessage(context.Context, *sqs.SendMessageInput, ...func(*sqs.Options)) (*sqs.SendMessageOutput, error)
	GetQueueAttributes(context.Context, *sqs.GetQueueAttributesInput, ...func(*sqs.Options)) (*sqs.GetQueueAttributesOutput, error)
	GetQueueUrl(context.Context, *sqs.GetQueueUrlInput, ...func(*sqs.Options)) (*sqs.GetQueueUrlOutput, error)
}

// Info is what a queue says of itself.
type Info struct {
	ARN  string
	FIFO bool
	// The counters are approximate, and can lag by a minute or more.
	Visible, Hidden, Delayed int
	// The queue's own settings. A Hold overrides Wait and Visibility on each poll.
	Wait, Delay, Retention, Visibility time.Duration
	// The redrive policy; zero if there is none.
	DeadLetterARN string
	MaxReceives   int
	// KMSKey is the id, ARN or alias of the KMS key that encrypts the queue; empty if there is none.
	KMSKey string
}

var errNotAQueue = errors.New("the reply names no queue ARN; check that the endpoint is SQS")

// Describe reads a queue's settings and counters. It receives nothing, and retries only briefly.
// The queue may be in another region than the client's.
func Describe(ctx context.Context, api API, queueURL string) (Info, error) {
	return describe(ctx, api, queueURL, briefly(passingAtStart), inRegionOf(queueURL))
}

// inRegionOf sends a call to the region that a queue's URL names, if any. The SDK pays no heed to the URL's host.
func inRegionOf(queueURL string) func(*sqs.Options) {
	return func(o *sqs.Options) { o.Region = cmp.Or(sqsurl.Region(queueURL), o.Region) }
}

// passingAtStart leaves out the faults that, before any call has worked, point to the set-up.
func passingAtStart(err error) bool {
	return passing(err) && !noCredentials(err) && !noEndpoint(err) && !errors.Is(err, errNotAQueue)
}

func describe(ctx context.Context, api API, queueURL string, again func(error) bool, options ...func(*sqs.Options)) (Info, error) {
	var info Info
	err := retry(ctx, again, func(ctx context.Context) error {
		out, err := api.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{
			QueueUrl:       &queueURL,
			AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameAll},
		}, append(options, singleAttempt)...)
		if err != nil {
			return err
		}
		if info = parseInfo(out.Attributes); info.ARN == "" {
			return errNotAQueue
		}
		return nil
	})
	if err != nil {
		return Info{}, fmt.Errorf("read queue %s: %w", queueURL, explain(err))
	}
	return info, nil
}

func parseInfo(attributes map[string]string) Info {
	number := func(name string) int {
		n, _ := strconv.Atoi(attributes[name])
		return n
	}
	duration := func(name string) time.Duration { return time.Duration(number(name)) * time.Second }
	info := Info{
		ARN:        attributes["QueueArn"],
		FIFO:       attributes["FifoQueue"] == "true" || strings.HasSuffix(attributes["QueueArn"], ".fifo"),
		Visible:    number("ApproximateNumberOfMessages"),
		Hidden:     number("ApproximateNumberOfMessagesNotVisible"),
		Delayed:    number("ApproximateNumberOfMessagesDelayed"),
		Wait:       duration("ReceiveMessageWaitTimeSeconds"),
		Delay:      duration("DelaySeconds"),
		Retention:  duration("MessageRetentionPeriod"),
		Visibility: duration("VisibilityTimeout"),
		KMSKey:     attributes["KmsMasterKeyId"],
	}
	var redrive struct {
		Target      string      `json:"deadLetterTargetArn"`
		MaxReceives json.Number `json:"maxReceiveCount"` // comes quoted or bare
	}
	if json.Unmarshal([]byte(attributes["RedrivePolicy"]), &redrive) == nil {
		info.DeadLetterARN = redrive.Target
		info.MaxReceives, _ = strconv.Atoi(redrive.MaxReceives.String())
	}
	return info
}
