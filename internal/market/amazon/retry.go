package amazon

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/market"
)

const (
	maxFaults = 4 // within about four seconds: riding out an outage is the caller's job
	// Amazon sends stray 429s, so one or two say nothing about its bucket.
	throttlesToBelieve = 3
	maxThrottles       = 6
)

// retries counts one call's failures. Each method returns nil when it is time to try again, or else the error to give up with.
type retries struct {
	op                operation
	log               *zap.Logger
	faults, throttles int
	renewedToken      bool
}

func (r *retries) afterFault(ctx context.Context, cause error) error {
	r.faults++
	if errors.Is(cause, errNoAnswer) {
		r.faults++ // it has cost a whole timeout
	}
	if r.faults >= maxFaults {
		return cause
	}
	return r.pause(ctx, 250*time.Millisecond<<r.faults, cause)
}

func (r *retries) afterThrottle(ctx context.Context, b *bucket, cause error) error {
	cause = fmt.Errorf("%w: %w", market.ErrRateLimited, cause)
	r.throttles++
	if r.throttles >= throttlesToBelieve {
		b.empty()
	}
	if r.throttles >= maxThrottles {
		return cause
	}
	if r.throttles >= throttlesToBelieve && b.interval > time.Second {
		return nil // the bucket does the waiting, or says at once that there is no time to
	}
	return r.pause(ctx, time.Second<<min(r.throttles-1, 2), cause)
}

func (r *retries) afterDenial(cause error) error {
	if r.renewedToken {
		return fmt.Errorf("%w: %w; check in Seller Central that the client secret has not expired, and that the app is authorised for this marketplace with the Inventory and Order Tracking role",
			market.ErrCredentials, cause)
	}
	r.renewedToken = true
	return nil
}

func (r *retries) pause(ctx context.Context, wait time.Duration, cause error) error {
	wait += rand.N(wait / 5)
	if ctx.Err() == nil && hasTime(ctx, wait) {
		r.log.Info("marketplace call failed; trying again", zap.String("op", string(r.op)), zap.Duration("in", wait), zap.Error(cause))
		if sleep(ctx, wait) == nil {
			return nil
		}
	}
	if err := ctx.Err(); err != nil && !errors.Is(cause, err) {
		return fmt.Errorf("%w, after %w", err, cause)
	}
	return cause
}
