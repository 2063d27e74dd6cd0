package sqsdrain

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

// callTimeout is what any call may take, beyond a poll's wait. The SDK sets no limit of its own.
const callTimeout = 10 * time.Second

// singleAttempt turns off two habits of the SDK: its silent retry makes a lost reply
// look like an empty poll, and its checksum test drops a whole reply for one bad body.
func singleAttempt(o *sqs.Options) {
	o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
	o.DisableMessageChecksumValidation = true
}

// retry repeats call until it succeeds, again says no, or ctx ends.
func retry(ctx context.Context, again func(error) bool, call func(context.Context) error) error {
	var last error
	for failures := 0; ; failures++ {
		callCtx, cancel := context.WithTimeout(ctx, callTimeout)
		err := call(callCtx)
		cancel()
		if err == nil || ctx.Err() == nil && !again(err) {
			return err
		}
		if last == nil || ctx.Err() == nil {
			last = err // an attempt that ctx cut short says less than the one before
		}
		if !sleep(ctx, backoff(failures)) {
			return gaveUp(ctx, last)
		}
	}
}

// briefly allows three attempts at a passing fault.
func briefly(isPassing func(error) bool) func(error) bool {
	attempts := 0
	return func(err error) bool {
		attempts++
		return attempts < 3 && isPassing(err)
	}
}

func gaveUp(ctx context.Context, last error) error {
	if last == nil {
		return ctx.Err()
	}
	if errors.Is(last, ctx.Err()) {
		return last
	}
	return fmt.Errorf("%w (gave up: %w)", last, ctx.Err())
}

// backoff doubles from about 0.1 s to about 5 s.
func backoff(failures int) time.Duration {
	limit := 100 * time.Millisecond << min(failures, 6)
	return limit/2 + rand.N(limit/2)
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return ctx.Err() == nil
	}
}

// grace is how long work that must not be cut in half may outlast its context.
const grace = 5 * time.Second

// withGrace returns a context that ends that long after ctx has, or after this call if ctx has ended already.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	extended, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		sleep(extended, grace)
		cancel()
	})
	return extended, func() { stop(); cancel() }
}

// passing reports whether a call is worth repeating: all are, unless AWS plainly refused.
func passing(err error) bool {
	status := httpStatus(err)
	refused := status >= 400 && status < 500 &&
		status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
	return !refused || passingCode(errorCode(err))
}

func passingCode(code string) bool {
	return strings.Contains(code, "Throttl") || code == "OverLimit" || code == "RequestTimeout" || code == "RequestLimitExceeded"
}

func httpStatus(err error) int {
	var response interface{ HTTPStatusCode() int }
	if errors.As(err, &response) {
		return response.HTTPStatusCode()
	}
	return 0
}

func errorCode(err error) string {
	var coded interface{ ErrorCode() string }
	if errors.As(err, &coded) {
		return coded.ErrorCode()
	}
	return ""
}

// The SDK has no error types for the next two.
func noCredentials(err error) bool { return strings.Contains(err.Error(), "get identity: ") }
func noEndpoint(err error) bool    { return strings.Contains(err.Error(), "endpoint rule error") }

// ErrRefused marks a queue, or a payload in S3, that cannot be used until its URL, region, key or credentials are mended.
var ErrRefused = errors.New("the queue cannot be used as it is set up")

type refused struct{ error }

func (r refused) Unwrap() []error { return []error{r.error, ErrRefused} }

// explain adds the next step to the errors that a wrong set-up causes.
func explain(err error) error {
	var missing *types.QueueDoesNotExist
	status, code := httpStatus(err), errorCode(err)
	switch {
	case errors.As(err, &missing) || strings.HasSuffix(code, "NonExistentQueue"):
		return refused{fmt.Errorf("the queue does not exist; check its URL, account and region: %w", err)}
	case noCredentials(err):
		return refused{fmt.Errorf("no AWS credentials could be loaded; set AWS_PROFILE or access keys, or attach a role: %w", err)}
	case noEndpoint(err):
		return refused{fmt.Errorf("no SQS endpoint could be chosen; check the AWS region: %w", err)}
	case keyRefused(code):
		return explainKey(err, "kms:Decrypt")
	case passing(err):
		return err
	case status == http.StatusUnauthorized || status == http.StatusForbidden || strings.HasPrefix(code, "AccessDenied"):
		return refused{fmt.Errorf("AWS refused the credentials; check that they are current and allowed to use this queue: %w", err)}
	}
	return err
}

// keyRefused knows both spellings, KMS.DisabledException and KmsDisabled. SQS sends them with status 400, not 403.
func keyRefused(code string) bool {
	return strings.HasPrefix(strings.ToUpper(code), "KMS") && !passingCode(code)
}

func explainKey(err error, permissions string) error {
	return refused{fmt.Errorf("the queue's KMS key cannot be used; check that it is enabled, and that the credentials have %s on it: %w", permissions, err)}
}
