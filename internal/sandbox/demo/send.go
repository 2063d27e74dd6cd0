package demo

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go"
)

const sendPath = "/sandbox/send"

// Sent is a message that a sandbox has put on its queue. Its JSON is part of the command line's contract.
type Sent struct {
	MessageID string `json:"message_id"`
}

// SendMessage has the sandbox at a URL put a message on its own queue, so that it cannot reach a real one.
func SendMessage(ctx context.Context, url, body string) (Sent, error) {
	return post[Sent](ctx, url+sendPath, body)
}

func (s *Sandbox) send(ctx context.Context, body string) (Sent, error) {
	out, err := s.cloud.SQS().SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: new(s.queue.URL()), MessageBody: &body})
	if refusal, refused := errors.AsType[smithy.APIError](err); refused {
		return Sent{}, fmt.Errorf("the queue refused the message: %s", refusal.ErrorMessage())
	} else if err != nil {
		return Sent{}, err
	}
	return Sent{MessageID: *out.MessageId}, nil
}
