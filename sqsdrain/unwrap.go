package sqsdrain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
)

const maxEnvelopes = 4

// ErrUnreadable marks a fault of the message itself, which trying again will not mend.
var ErrUnreadable = errors.New("unreadable message")

// An Unwrapper finds the payload in SNS notifications, EventBridge events and the
// S3 pointers of the extended clients. The zero value follows no pointer.
type Unwrapper struct {
	S3      ObjectGetter // may be nil if Buckets is empty
	Buckets []string     // the only buckets that a pointer may name
}

// Unwrap returns m with its payload as Body, and with any SNS attributes added to its own.
// A body in no envelope is returned as it is, and so is m on error. At most 4 envelopes are opened,
// and an S3 object may hold 64 MiB. An error that is not ErrUnreadable may pass: leave that message on the queue.
// If it is ErrRefused, either a permission is lacking, or the object is gone and the credentials lack s3:ListBucket.
func (u Unwrapper) Unwrap(ctx context.Context, m Message) (Message, error) {
	inner := m
	for depth := 0; ; depth++ {
		e, err := recognise(inner, depth == 0)
		switch {
		case err != nil:
			return m, err
		case e == nil:
			return inner, nil
		case depth == maxEnvelopes:
			return m, fmt.Errorf("%w: more than %d envelopes, one inside another", ErrUnreadable, maxEnvelopes)
		case e.pointer != nil:
			if e.payload, err = u.fetch(ctx, *e.pointer); err != nil {
				return m, err
			}
		}
		inner.Body = e.payload
		if e.attributes != nil {
			merged := make(map[string]string)
			maps.Copy(merged, inner.Attributes)
			maps.Copy(merged, e.attributes)
			inner.Attributes = merged
		}
	}
}

// An envelope holds a payload, or points to one.
type envelope struct {
	payload    string
	attributes map[string]string
	pointer    *pointer
}

// recognise returns nil for a plain body, which as a rule it does not have to parse.
func recognise(m Message, outermost bool) (*envelope, error) {
	if location, ok := m.Attributes[pointerAttribute]; ok && outermost {
		return attributePointer(location)
	}
	for _, kind := range []struct {
		sign string
		open func([]byte) *envelope
	}{{`"TopicArn"`, openSNS}, {`"detail-type"`, openEvent}, {`"s3BucketName"`, openPointer}} {
		if strings.Contains(m.Body, kind.sign) {
			if e := kind.open([]byte(m.Body)); e != nil {
				return e, nil
			}
		}
	}
	return nil, nil
}

func openSNS(body []byte) *envelope {
	var n struct {
		Type, TopicArn    string
		Message           *string
		MessageAttributes map[string]struct{ Value json.RawMessage }
	}
	if json.Unmarshal(body, &n) != nil || n.Type != "Notification" || n.TopicArn == "" || n.Message == nil {
		return nil
	}
	e := &envelope{payload: *n.Message}
	if len(n.MessageAttributes) > 0 {
		e.attributes = make(map[string]string, len(n.MessageAttributes))
	}
	for name, a := range n.MessageAttributes {
		e.attributes[name] = unquote(a.Value)
	}
	return e
}

func openEvent(body []byte) *envelope {
	var event struct {
		DetailType *string         `json:"detail-type"`
		Source     string          `json:"source"`
		Detail     json.RawMessage `json:"detail"`
	}
	if json.Unmarshal(body, &event) != nil || event.DetailType == nil || event.Source == "" || event.Detail == nil {
		return nil
	}
	return &envelope{payload: unquote(event.Detail)}
}

// unquote returns a JSON string's text, and any other value as it was written.
func unquote(value json.RawMessage) string {
	var text string
	if len(value) > 0 && value[0] == '"' && json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}
