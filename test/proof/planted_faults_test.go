package proof

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/despatchfeed/despatch/sqsdrain"
	"github.com/despatchfeed/despatch/test/world"
)

// deletesOnReceipt does what many queue consumers do.
type deletesOnReceipt struct{ sqsdrain.API }

func (q deletesOnReceipt) ReceiveMessage(ctx context.Context, in *sqs.ReceiveMessageInput, options ...func(*sqs.Options)) (*sqs.ReceiveMessageOutput, error) {
	out, err := q.API.ReceiveMessage(ctx, in, options...)
	if err == nil && len(out.Messages) > 0 {
		m := out.Messages[0]
		_, err = q.DeleteMessageBatch(ctx, &sqs.DeleteMessageBatchInput{QueueUrl: in.QueueUrl,
			Entries: []types.DeleteMessageBatchRequestEntry{{Id: m.MessageId, ReceiptHandle: m.ReceiptHandle}}})
	}
	return out, err
}

// believesAnEmptyPoll shows an empty queue from the first empty reply on.
type believesAnEmptyPoll struct {
	sqsdrain.API
	empty *atomic.Bool
}

func (q believesAnEmptyPoll) ReceiveMessage(ctx context.Context, in *sqs.ReceiveMessageInput, options ...func(*sqs.Options)) (*sqs.ReceiveMessageOutput, error) {
	if q.empty.Load() {
		time.Sleep(time.Duration(in.WaitTimeSeconds) * time.Second)
		return &sqs.ReceiveMessageOutput{}, nil
	}
	out, err := q.API.ReceiveMessage(ctx, in, options...)
	if err == nil && len(out.Messages) == 0 {
		q.empty.Store(true)
	}
	return out, err
}

func (q believesAnEmptyPoll) GetQueueAttributes(ctx context.Context, in *sqs.GetQueueAttributesInput, options ...func(*sqs.Options)) (*sqs.GetQueueAttributesOutput, error) {
	out, err := q.API.GetQueueAttributes(ctx, in, options...)
	if err == nil && q.empty.Load() {
		out.Attributes[string(types.QueueAttributeNameApproximateNumberOfMessages)] = "0"
	}
	return out, err
}

// overlooksVoids passes over the messages that say that a label is void.
type overlooksVoids struct{ sqsdrain.API }

func (q overlooksVoids) ReceiveMessage(ctx context.Context, in *sqs.ReceiveMessageInput, options ...func(*sqs.Options)) (*sqs.ReceiveMessageOutput, error) {
	out, err := q.API.ReceiveMessage(ctx, in, options...)
	if err == nil {
		out.Messages = slices.DeleteFunc(out.Messages, func(m types.Message) bool { return strings.Contains(*m.Body, "voided") })
	}
	return out, err
}

func readAll(body io.ReadCloser) string {
	if body == nil {
		return ""
	}
	defer body.Close()
	text, _ := io.ReadAll(body) // it is in memory
	return string(text)
}

func withBody(ctx context.Context, r *http.Request, body string) *http.Request {
	r = r.Clone(ctx)
	r.Body, r.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
	return r
}

func answer(r *http.Request, body string) *http.Response {
	return &http.Response{StatusCode: http.StatusOK, Request: r, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
}

func isAlert(r *http.Request) bool { return r.Method == http.MethodPost && r.URL.Path == "/hook" }

// resendsBlindly repeats a call to a path whose reply was lost.
func resendsBlindly(pathEnd string) httpFault {
	return func(r *http.Request, next world.RoundTripper) (*http.Response, error) {
		if r.Method == http.MethodGet || !strings.HasSuffix(r.URL.Path, pathEnd) {
			return next(r)
		}
		body := readAll(r.Body)
		if response, err := next(withBody(r.Context(), r, body)); err == nil {
			return response, nil
		}
		return next(withBody(r.Context(), r, body))
	}
}

// trustsAnEmptySearch finds nothing in a search, and takes every order for shipped.
func trustsAnEmptySearch(r *http.Request, next world.RoundTripper) (*http.Response, error) {
	if strings.HasSuffix(r.URL.Path, "/orders") {
		return answer(r, `{"orders": []}`), nil
	}
	response, err := next(r)
	if err != nil || r.Method != http.MethodGet || !strings.HasPrefix(r.URL.Path, "/orders/") {
		return response, err
	}
	shipped := strings.NewReplacer(`"UNSHIPPED"`, `"SHIPPED"`, `"quantityFulfilled":0`, `"quantityFulfilled":1`, `"quantityUnfulfilled":1`, `"quantityUnfulfilled":0`)
	defer response.Body.Close()
	return answer(r, shipped.Replace(readAll(response.Body))), nil
}

// confirmsTheWholeLine confirms two units where one left.
func confirmsTheWholeLine(r *http.Request, next world.RoundTripper) (*http.Response, error) {
	if strings.HasSuffix(r.URL.Path, "/shipmentConfirmation") {
		r = withBody(r.Context(), r, strings.ReplaceAll(readAll(r.Body), `"quantity":1`, `"quantity":2`))
	}
	return next(r)
}

func dropsAlerts(r *http.Request, next world.RoundTripper) (*http.Response, error) {
	if isAlert(r) {
		return answer(r, ""), nil
	}
	return next(r)
}

// saysOnlyIncomplete puts an alert that names nothing in place of each real one.
func saysOnlyIncomplete(r *http.Request, next world.RoundTripper) (*http.Response, error) {
	if isAlert(r) {
		r = withBody(r.Context(), r, `{"text": "The reconciliation could not check everything (incomplete)"}`)
	}
	return next(r)
}

// alertsHoursLater holds each alert back for three hours.
func alertsHoursLater(r *http.Request, next world.RoundTripper) (*http.Response, error) {
	if !isAlert(r) {
		return next(r)
	}
	held := withBody(context.Background(), r, readAll(r.Body))
	time.AfterFunc(3*time.Hour, func() {
		if response, err := next(held); err == nil {
			_ = response.Body.Close()
		}
	})
	return answer(r, ""), nil
}
