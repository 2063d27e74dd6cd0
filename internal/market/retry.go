package market

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	maxFailures  = 4 // within about four seconds: waiting out an outage is the caller's job
	maxThrottles = 6
	longestPause = 4 * time.Second
	// timeToAnswer must be left after a pause, or the deadline would make the outcome of the retry unknown.
	timeToAnswer = time.Second
)

// Retries counts one call's failures. Each method returns nil when it is time to try again, or else the error to give up with.
type Retries struct {
	call                Call
	log                 *zap.Logger
	failures, throttles int
	renewedToken        bool
}

// Retries starts a count, for a caller that repeats [Client.Send] itself.
func (c *Client) Retries(call Call) *Retries { return &Retries{call: call, log: c.log} }

// AfterFailure counts a transient failure.
func (r *Retries) AfterFailure(ctx context.Context, cause error) error {
	r.failures++
	if errors.Is(cause, errTimeout) {
		r.failures++ // It has cost a whole timeout.
	}
	if r.failures >= maxFailures {
		return cause
	}
	return r.pause(ctx, plain.Backoff(r.failures, 500*time.Millisecond, longestPause), cause)
}

func (r *Retries) afterThrottle(ctx context.Context, limiter Limiter, cause error) error {
	answer, _ := errors.AsType[throttle](cause)
	cause = fmt.Errorf("%w: %w", ErrRateLimited, cause)
	r.throttles++
	switch limiterWaits := limiter.Throttled(r.throttles, answer.retryAfter); {
	case r.throttles >= maxThrottles:
		return cause
	case limiterWaits:
		return nil
	}
	return r.pause(ctx, plain.Backoff(r.throttles, time.Second, longestPause), cause)
}

func (r *Retries) afterDenial(advice string, cause error) error {
	if r.renewedToken {
		return fmt.Errorf("%w: %w; %s", ErrCredentials, cause, advice)
	}
	r.renewedToken = true
	return nil
}

func (r *Retries) pause(ctx context.Context, wait time.Duration, cause error) error {
	wait += rand.N(wait / 5)
	if ctx.Err() == nil && HasTime(ctx, wait+timeToAnswer) {
		r.log.Info("marketplace call failed; trying again", zap.String("op", string(r.call)), zap.Duration("in", wait), zap.Error(cause))
		if plain.Sleep(ctx, wait) {
			return nil
		}
	}
	if err := ctx.Err(); err != nil && !errors.Is(cause, err) {
		return fmt.Errorf("%w, after %w", err, cause)
	}
	return cause
}

// HasTime reports whether ctx's deadline leaves something after a wait.
func HasTime(ctx context.Context, wait time.Duration) bool {
	deadline, ok := ctx.Deadline()
	return !ok || time.Until(deadline) > wait
}
