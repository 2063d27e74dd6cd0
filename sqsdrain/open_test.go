package sqsdrain_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/sqsdrain"
)

func TestUnsafeOptionsAreRefused(t *testing.T) {
	standard(t, func(w *world) {
		for text, opts := range map[string]sqsdrain.Options{
			"Wait is 500ms":         {Wait: 500 * time.Millisecond},
			"Wait is 21s":           {Wait: 21 * time.Second},
			"Visibility is 1s":      {Visibility: time.Second},
			"Visibility is 13h":     {Visibility: 13 * time.Hour},
			"EmptyPolls is 1":       {EmptyPolls: 1},
			"must not be negative":  {MaxHeld: -1},
			"own dead-letter queue": {DeadLetterURL: w.queue.URL()},
		} {
			_, err := sqsdrain.Open(w.Context(), w.api, w.queue.URL(), opts)
			failsWith(w.T, err, text)
		}
	})
}

func TestAWrongSetUpFailsAtOnceAndNamesTheNextStep(t *testing.T) {
	standard(t, func(w *world) {
		answer := func(status int) func(*sqs.Options) {
			return func(o *sqs.Options) {
				o.HTTPClient = sandbox.Client(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
			}
		}
		for text, change := range map[string]func(*sqs.Options){
			"check its URL, account and region": func(o *sqs.Options) { o.HTTPClient = sandbox.Client(awssim.New(1)) },
			"check that the endpoint is SQS":    answer(http.StatusOK),
			"AWS refused the credentials":       answer(http.StatusForbidden),
			"check the AWS region":              func(o *sqs.Options) { o.Region, o.BaseEndpoint = "", nil },
			"no AWS credentials could be loaded": func(o *sqs.Options) {
				o.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
					return aws.Credentials{}, errors.New("no profile")
				})
			},
		} {
			_, err := sqsdrain.Open(w.Context(), sqs.NewFromConfig(w.aws.Config(), change), w.queue.URL(), w.opts)
			failsWith(w.T, err, text)
		}
		equal(w.T, "time", w.elapsed(), 0)
	})
}

func TestOpeningRetriesUntilMaxDrain(t *testing.T) {
	standard(t, func(w *world) {
		w.spoil(countOp, sandbox.Fault{Drop: true})
		_, err := sqsdrain.Open(w.Context(), w.api, w.queue.URL(), w.opts)
		failsWith(w.T, err, "connection reset")
		equal(w.T, "time", w.elapsed(), 5*time.Minute)
	})
}

func TestOpeningAndTheFirstDrainShareMaxDrain(t *testing.T) {
	standard(t, func(w *world) {
		w.spoil(countOp, sandbox.Fault{Drop: true})
		time.AfterFunc(3*time.Minute, func() { w.spoil(receiveOp, sandbox.Fault{Drop: true}) })
		_, err := w.open().Drain(w.Context(), w.keep)
		failsWith(w.T, err, "connection reset")
		equal(w.T, "time", w.elapsed(), 5*time.Minute)
	})
}

func TestDescribeReadsAQueueWithoutReceiving(t *testing.T) {
	standard(t, func(w *world) {
		w.send(3)
		w.spoil(countOp, sandbox.Fault{Drop: true}, 1, 2)
		info, err := sqsdrain.Describe(w.Context(), w.api, w.queue.URL())
		w.must(err)
		equal(w.T, "info", info, sqsdrain.Info{
			ARN: w.queue.ARN(), Visible: 3, Retention: 96 * time.Hour, Visibility: 30 * time.Second,
			DeadLetterARN: w.dead.ARN(), MaxReceives: 10,
		})
		equal(w.T, "polls", w.calls(receiveOp), 0)
	})
}
