package sqsdrain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

// batchSender is optional, because a further method in API would break those who implement it.
type batchSender interface {
	SendMessageBatch(context.Context, *sqs.SendMessageBatchInput, ...func(*sqs.Options)) (*sqs.SendMessageBatchOutput, error)
}

var errDamagedCopy = errors.New("the copy's checksum differs from the message's")

// send makes one call and records each copy's outcome. It returns an error if the call failed as a whole.
func (c *copier) send(ctx context.Context, batch []*outgoing) error {
	// A call that is cancelled may still make its copies, which would then be made again.
	ctx, stop := withGrace(ctx)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var err error
	if len(batch) == 1 {
		err = c.sendOne(ctx, batch[0])
	} else {
		err = c.sendBatch(ctx, batch)
	}
	if err != nil {
		err = explainSend(err)
		for _, o := range batch {
			o.err = err
		}
	}
	return err
}

func (c *copier) sendOne(ctx context.Context, o *outgoing) error {
	in := &sqs.SendMessageInput{QueueUrl: &c.url, MessageBody: &o.body, MessageAttributes: wireAttributes(o.attributes)}
	in.MessageGroupId, in.MessageDeduplicationId = c.groupAndDeduplicationID(o)
	out, err := c.hold.api.SendMessage(ctx, in, singleAttempt, inRegionOf(c.url))
	if err == nil {
		o.answered(out.MessageId, out.MD5OfMessageBody)
	}
	return err
}

func (c *copier) sendBatch(ctx context.Context, batch []*outgoing) error {
	in := &sqs.SendMessageBatchInput{QueueUrl: &c.url}
	byPosition := make(map[string]*outgoing, len(batch))
	for i, o := range batch {
		entry := types.SendMessageBatchRequestEntry{Id: position(i), MessageBody: &o.body, MessageAttributes: wireAttributes(o.attributes)}
		entry.MessageGroupId, entry.MessageDeduplicationId = c.groupAndDeduplicationID(o)
		in.Entries, byPosition[strconv.Itoa(i)] = append(in.Entries, entry), o
		o.err = errors.New("the reply left out an entry")
	}
	out, err := c.hold.api.(batchSender).SendMessageBatch(ctx, in, singleAttempt, inRegionOf(c.url))
	if err != nil {
		return err
	}
	for _, failed := range out.Failed {
		if o := byPosition[aws.ToString(failed.Id)]; o != nil {
			o.err = explainSend(entryError(failed))
		}
	}
	for _, succeeded := range out.Successful {
		if o := byPosition[aws.ToString(succeeded.Id)]; o != nil {
			o.answered(succeeded.MessageId, succeeded.MD5OfMessageBody)
		}
	}
	return nil
}

// groupAndDeduplicationID gives what the target's kind of queue takes.
func (c *copier) groupAndDeduplicationID(o *outgoing) (group, deduplicationID *string) {
	switch {
	case c.fifo():
		return aws.String(cmp.Or(o.group, o.entry.id)), &o.entry.id
	case o.group != "" && !c.hold.info.FIFO: // Between standard queues, a group names a fair queue's tenant.
		return &o.group, nil
	}
	return nil, nil
}

// answered takes a reply as an acknowledgement only if it names the new message and has the body's checksum, or none.
func (o *outgoing) answered(messageID, checksum *string) {
	switch {
	case aws.ToString(messageID) == "":
		o.err = errors.New("the reply names no message")
	case damaged(o.body, checksum):
		o.err = errDamagedCopy
	default:
		o.acknowledged, o.err = true, nil
	}
}

// An entryError lets a failed entry of a batch be judged as a failed call is.
type entryError types.BatchResultErrorEntry

func (e entryError) Error() string     { return e.ErrorCode() + ": " + aws.ToString(e.Message) }
func (e entryError) ErrorCode() string { return aws.ToString(e.Code) }

func (e entryError) HTTPStatusCode() int {
	if e.SenderFault {
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

// explainSend marks with ErrRefused the errors that every message for the queue would meet.
func explainSend(err error) error {
	switch code := errorCode(err); {
	case keyRefused(code):
		return explainKey(err, "kms:GenerateDataKey and kms:Decrypt")
	case code == "InvalidAddress":
		return refused{fmt.Errorf("SQS does not know this address; check the queue's URL: %w", err)}
	case noCredentials(err): // They worked when the hold was opened, so they may be renewed in time.
		return err
	}
	return explain(err)
}

func wireAttributes(attributes []attribute) map[string]types.MessageAttributeValue {
	wire := make(map[string]types.MessageAttributeValue, len(attributes))
	for _, a := range attributes {
		if a.binary() {
			wire[a.name] = types.MessageAttributeValue{DataType: &a.dataType, BinaryValue: []byte(a.value)}
		} else {
			wire[a.name] = types.MessageAttributeValue{DataType: &a.dataType, StringValue: &a.value}
		}
	}
	return wire
}
