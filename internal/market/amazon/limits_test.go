package amazon_test

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/test/adaptertest"
)

func (b *bench) search(ctx context.Context) error {
	_, err := b.Search(ctx, market.Search{UpdatedAfter: time.Now().AddDate(0, 0, -7)})
	return err
}

func (b *bench) within(limit time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(b.Context(), limit)
	b.Cleanup(cancel)
	return ctx
}

func TestTheAllowanceIsWhatParallelCallersGetWithoutBeingThrottled(t *testing.T) {
	for call, c := range map[market.Call]struct {
		within      time.Duration
		burst, want int
		make        func(context.Context, *bench) error
	}{
		market.SearchOrders: {time.Hour, 20, 40, func(ctx context.Context, b *bench) error { return b.search(ctx) }},
		market.GetOrder: {10 * time.Minute, 30, 328, func(ctx context.Context, b *bench) error {
			_, err := b.Order(ctx, order)
			return err
		}},
		market.ConfirmShipment: {time.Minute, 10, 127, func(ctx context.Context, b *bench) error {
			return b.Confirm(ctx, market.Shipment{Parcel: parcel(), Reference: "1"})
		}},
	} {
		onBench(t, func(b *bench) {
			if now, later := b.Allowance(call, time.Time{}), b.Allowance(call, time.Now().Add(c.within)); now != c.burst || later != c.want {
				b.Errorf("%s: allowed %d now and %d later, want %d and %d", call, now, later, c.burst, c.want)
			}
			ctx := b.within(c.within)
			var made atomic.Int64
			var callers sync.WaitGroup
			for range 4 {
				callers.Go(func() {
					err := c.make(ctx, b)
					for ; err == nil; err = c.make(ctx, b) {
						made.Add(1)
					}
					b.WantError(err, market.ErrRateLimited, "the next call is allowed in")
				})
			}
			callers.Wait()
			if int(made.Load()) != c.want || b.sim.Throttled() != 0 || ctx.Err() != nil {
				b.Errorf("%s: made %d calls of %d; %d throttled; %v", call, made.Load(), c.want, b.sim.Throttled(), ctx.Err())
			}
		})
	}
}

func TestTheFeedCallsKeepToTheirLimits(t *testing.T) {
	onBench(t, func(b *bench) {
		for range 20 {
			_, err := b.verdicts(b.reportID(b.sendFeed(parcel())), 1)
			b.Must(err)
		}
		for range 20 {
			_, err := b.FeedsSince(b.Context(), time.Now())
			b.Must(err)
		}
		if n := b.sim.Throttled(); n != 0 {
			b.Errorf("%d calls were throttled", n)
		}
	})
}

func TestALimitSpentByAnotherProgramIsLearnedAndWaitedFor(t *testing.T) {
	onBench(t, func(b *bench) {
		b.sim.Drain("searchOrders")
		began := time.Now()
		b.WantError(b.search(b.within(2*time.Minute)), market.ErrRateLimited, "searchOrders")
		if left := b.Allowance(market.SearchOrders, time.Time{}); left != 0 || time.Since(began) > 5*time.Second {
			b.Errorf("%d calls are still allowed after %s", left, time.Since(began))
		}
		b.Must(b.search(b.Context()))
		b.WantCalls("searchOrders", 4)
	})
}

func TestFailedCallsDoNotUseUpTheNightsSearches(t *testing.T) {
	onBench(t, func(b *bench) {
		b.Spoil("searchOrders", adaptertest.Always, sandbox.Fault{Status: http.StatusServiceUnavailable})
		for range 10 {
			b.WantError(b.search(b.Context()), nil, "HTTP 503")
		}
		b.Spoil("searchOrders", 2, sandbox.Fault{Status: http.StatusTooManyRequests})
		b.Must(b.search(b.Context()))
		if left := b.Allowance(market.SearchOrders, time.Time{}); left != 19 {
			b.Errorf("%d searches are left, want 19", left)
		}
	})
}

func TestAPassingStormOfThrottlingCostsOneWait(t *testing.T) {
	onBench(t, func(b *bench) {
		b.Spoil("searchOrders", 3, sandbox.Fault{Status: http.StatusTooManyRequests})
		ctx := b.within(4 * time.Minute)
		for range 20 {
			b.Must(b.search(ctx))
		}
	})
}
