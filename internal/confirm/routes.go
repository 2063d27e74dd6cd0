package confirm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
)

// A routeID names one kind of call. Each can fail by itself.
type routeID int

const (
	bySearch routeID = iota
	byNumber
	direct
	byFeed
	watching
	// reaching is any read at all, before the queue is touched.
	reaching
	// reporting follows the order reports. Its failures are not recorded, since reads take over.
	reporting
	routeCount
)

const (
	// A route that fails for this long is worth a person's attention.
	outageWorthTelling = 2 * time.Minute

	credentialsID, outageID, feedErrorsID = "credentials", "outage", "feed-errors"
)

type route struct {
	health order.Health
	err    error
	// answeredAt and failedAt are when its last calls of each kind ended.
	answeredAt, failedAt time.Time
	// failingSince is when the calls began to fail, however long the route has been idle since.
	failingSince time.Time
	busy         bool
	busySince    time.Time
}

// routes is how the marketplace has answered this command.
type routes struct {
	all [routeCount]route
	// setbacks counts an order's failed calls, which send it to the back of each queue.
	setbacks map[string]int
	// answered is set once any call has been, and refused once the credentials have been.
	answered, refused bool
	// failing and outage say what has been reported.
	failing, outage bool
	// sendFailedAt is [order.Facts.SendFailedAt].
	sendFailedAt time.Time
}

func (r *routes) free(id routeID, now time.Time) bool {
	return !r.all[id].busy && !now.Before(r.all[id].health.RetryAt)
}

// forgetIdle gives a fresh start to each route that nothing has tried since it could be tried again, as its failure may be long over.
// A feed's failure is still reported, since feeds are rare, and the next may be the last chance.
func (r *routes) forgetIdle(now time.Time) {
	for _, id := range []routeID{byNumber, direct, byFeed} {
		if route := &r.all[id]; !route.busy && route.health.Failures > 0 && !route.health.Permanent && now.Sub(route.health.RetryAt) > time.Minute {
			if route.health = (order.Health{}); id != byFeed {
				route.err = nil
			}
		}
	}
}

// inTrouble reports whether any call has been failing, or the first has gone unanswered, for as long as an urgent parcel would wait.
func (r *routes) inTrouble(now time.Time) bool {
	unanswered := !r.answered && r.all[reaching].busy && now.Sub(r.all[reaching].busySince) >= order.UrgentFallbackAfter
	return unanswered || slices.ContainsFunc(r.all[:], func(route route) bool {
		return route.health.Failures > 0 && now.Sub(route.health.FailingSince) >= order.UrgentFallbackAfter
	})
}

// wakeTimes lists the times at which a route may be tried again, or an urgent parcel may leave it.
func (r *routes) wakeTimes() (times []time.Time) {
	for i := range r.all {
		if h := r.all[i].health; h.Failures > 0 {
			times = append(times, h.RetryAt, h.FailingSince.Add(order.UrgentFallbackAfter))
		}
	}
	return times
}

// failures says how the marketplace is failing, and for how long the worst route has been seen to.
func (r *routes) failures() (causes []string, longest time.Duration) {
	for i := range r.all {
		if route := &r.all[i]; route.err != nil {
			longest = max(longest, route.failedAt.Sub(route.failingSince))
			if cause := plain.Text(route.err.Error()); !slices.Contains(causes, cause) {
				causes = append(causes, cause)
			}
		}
	}
	return causes, longest
}

// isPermanent reports whether trying again within this command is pointless.
func isPermanent(err error) bool {
	_, refused := errors.AsType[*market.Refusal](err)
	return refused || errors.Is(err, market.ErrCredentials)
}

// limitFor ends an urgent parcel's call when it should try the other route, if there is one.
func (l *Lane) limitFor(id routeID, urgent bool) (limit time.Duration) {
	l.locked(func() {
		limit = time.Until(cmp.Or(l.routes.all[id].health.FailingSince, time.Now()).Add(order.UrgentFallbackAfter))
	})
	if !urgent || limit <= 0 || l.feeds == nil {
		return order.CallLimit
	}
	return max(limit, time.Second)
}

// call makes one call within a limit, and records how its route answered. It returns the call's error.
func (l *Lane) call(ctx context.Context, id routeID, limit time.Duration, what string, do func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	began := time.Now()
	err := plain.Recover(l.settings.Log, func() error { return do(limited) })
	if left := time.Until(l.settings.Stop); errors.Is(err, market.ErrRateLimited) && left < tick {
		plain.Sleep(ctx, left+time.Millisecond) // Its turn under the rate limit would come after the command's end.
	}
	if err != nil && ctx.Err() != nil {
		return err // The command is ending, which says nothing of the route.
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now, r := time.Now(), &l.routes.all[id]
	// The refusal of one parcel, or of one feed's id, is an answer.
	if _, refused := errors.AsType[*market.Refusal](err); err == nil || refused && (id == direct || id == watching) ||
		errors.Is(err, market.ErrUnsoundReport) || errors.Is(err, market.ErrUnclear) || id == reaching && l.routes.answered {
		r.health, r.err, r.answeredAt, l.routes.answered = order.Health{}, nil, now, true
		l.routes.all[reaching].health, l.routes.all[reaching].err = order.Health{}, nil
		return err
	}
	l.settings.Log.Warn("could not "+what, zap.Error(err))
	h := &r.health
	if h.Failures == 0 || !began.Before(r.failedAt) { // Calls that were made side by side count as one.
		h.Failures++
	}
	h.FailingSince, h.Permanent = cmp.Or(h.FailingSince, plain.Later(began, r.answeredAt)), isPermanent(err)
	if h.RetryAt = now.Add(plain.Backoff(h.Failures, time.Second, 30*time.Second)); h.Permanent {
		h.RetryAt = now.Add(outageWorthTelling)
	}
	if r.err == nil {
		r.failingSince = h.FailingSince
	}
	r.err, r.failedAt = fmt.Errorf("%s: %w", l.Of("could not "+what), err), now
	if id == direct || id == byFeed || id == reaching {
		l.routes.sendFailedAt = now
	}
	if errors.Is(err, market.ErrCredentials) {
		l.routes.refused = true
		if err := l.ledger.Raise(now, l.problem(ledger.Problem{ID: credentialsID, Kind: ledger.Credentials, Detail: err.Error(), Deadline: l.CutOff()})); err != nil {
			l.settings.Fail(err)
		}
	}
	return err
}

// Failures says how the marketplace is failing, if it is.
func (l *Lane) Failures() (causes []string) {
	l.locked(func() { causes, _ = l.routes.failures() })
	return causes
}

// reportFailures keeps the status and the outage problem in step with the routes. The mutex is held.
func (l *Lane) reportFailures(p *plan) error {
	causes, longest := l.routes.failures()
	if failing := len(causes) > 0; failing != l.routes.failing {
		l.routes.failing = failing
		if err := l.settings.Failing(l.account, causes); err != nil {
			return err
		}
	}
	if outage := longest >= outageWorthTelling; outage != l.routes.outage {
		return l.noteOutage(outage, p.due)
	}
	return nil
}

func (l *Lane) noteOutage(outage bool, due time.Time) error {
	if l.routes.outage = outage; !outage {
		return l.ledger.Resolve(time.Now(), order.ID(l.account, outageID))
	}
	if l.routes.refused { // That has a problem of its own.
		return nil
	}
	causes, _ := l.routes.failures()
	if len(causes) == 0 {
		causes = []string{"no call was answered before the command ended"}
	}
	return l.ledger.Raise(time.Now(), l.problem(ledger.Problem{ID: outageID, Kind: ledger.Outage, Deadline: cmp.Or(due, l.CutOff()),
		Detail: order.MarketName(l.account) + " is failing, so parcels may not be confirmed in time: " + strings.Join(causes, "; ")}))
}
