package alert

import (
	"context"
	"errors"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/sns"
)

// These are within SNS's limits.
const topicBytes, subjectBytes = 200_000, 99

// A Topic is an SNS topic.
type Topic struct {
	ARN string
	SNS *sns.Client
}

// Name implements Channel.
func (Topic) Name() string { return "sns" }

// Send implements Channel.
func (t Topic) Send(ctx context.Context, m Message) error {
	subject := m.title()
	subject = subject[:min(len(subject), subjectBytes)]
	body := string(m.fit(topicBytes, func(all []paragraph) []byte { return []byte(asText(all)) }))
	_, err := t.SNS.Publish(ctx, &sns.PublishInput{TopicArn: &t.ARN, Subject: &subject, Message: &body}, t.inItsRegion)
	if answer, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		throttled := retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err).Bool()
		return &refusal{reason: err.Error(), lasting: isLasting(answer.HTTPStatusCode()) && !throttled}
	}
	return err
}

// Subscribers counts the topic's subscriptions. A pending one gets nothing until its owner confirms it.
func (t Topic) Subscribers(ctx context.Context) (confirmed, pending int, err error) {
	reply, err := t.SNS.GetTopicAttributes(ctx, &sns.GetTopicAttributesInput{TopicArn: &t.ARN}, t.inItsRegion)
	if err != nil {
		return 0, 0, err
	}
	pending, _ = strconv.Atoi(reply.Attributes["SubscriptionsPending"])
	confirmed, err = strconv.Atoi(reply.Attributes["SubscriptionsConfirmed"])
	return confirmed, pending, err
}

func (t Topic) inItsRegion(o *sns.Options) {
	if topic, err := arn.Parse(t.ARN); err == nil {
		o.Region = topic.Region
	}
}
