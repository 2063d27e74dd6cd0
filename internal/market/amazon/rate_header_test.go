package amazon_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/amazon"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
)

const publishedSearchInterval = 179 * time.Second

func (b *bench) grantSearches(limit amazonsim.RateLimit) {
	b.sim.Change(func(s *amazonsim.Settings) { s.RateLimits = map[string]amazonsim.RateLimit{"searchOrders": limit} })
}

func (b *bench) claimRate(header string) {
	b.sim.Change(func(s *amazonsim.Settings) { s.RateHeader = func(string) string { return header } })
}

func (b *bench) wantSearchInterval(want time.Duration) {
	b.Helper()
	if got := b.Ration().Interval.Round(time.Second); got != want {
		b.Errorf("a search is earned each %s, want %s", got, want)
	}
}

func (b *bench) searchTimes(n int) (took time.Duration) {
	b.Helper()
	began := time.Now()
	for range n {
		b.Must(b.search(b.Context()))
	}
	return time.Since(began)
}

func TestAHigherRateThatAmazonGrantsIsUsed(t *testing.T) {
	onBench(t, func(b *bench) {
		b.grantSearches(amazonsim.RateLimit{Rate: 0.05})
		if took := b.searchTimes(30); took > 201*time.Second || b.sim.Throttled() > 0 {
			b.Errorf("took %s, with %d calls throttled", took, b.sim.Throttled())
		}
		b.wantSearchInterval(20 * time.Second)
		if n := b.Allowance(market.SearchOrders, time.Now().Add(time.Hour)); n != 179 {
			b.Errorf("%d searches are allowed in an hour", n)
		}
	})
}

func TestAHeaderIsBoundedAndOneThatIsNoHigherRateChangesNothing(t *testing.T) {
	for header, want := range map[string]time.Duration{
		"5": 18 * time.Second, "1e300": 18 * time.Second,
		"": 0, "fast": 0, "0": 0, "-1": 0, "NaN": 0, "Inf": 0, "0.001": 0, "1e-300": 0,
	} {
		onBench(t, func(b *bench) {
			b.claimRate(header)
			b.searchTimes(1)
			if want == 0 {
				want = publishedSearchInterval
			}
			b.wantSearchInterval(want)
		})
	}
}

func TestAHeaderThatClaimsTooMuchIsGivenUpAtTheFirst429ThatItExplains(t *testing.T) {
	onBench(t, func(b *bench) {
		b.claimRate("0.05")
		b.searchTimes(1)
		b.Spoil("searchOrders", 1, sandbox.Fault{Status: http.StatusTooManyRequests})
		b.searchTimes(1)
		b.wantSearchInterval(20 * time.Second)
		b.searchTimes(40)
		b.wantSearchInterval(publishedSearchInterval)
		if n := b.sim.Throttled(); n != 1 {
			b.Errorf("%d calls were throttled", n)
		}
	})
}

func TestALowerRateIsBelievedOnce429sBearItOut(t *testing.T) {
	onBench(t, func(b *bench) {
		b.grantSearches(amazonsim.RateLimit{Rate: 0.004})
		b.searchTimes(22)
		b.wantSearchInterval(250 * time.Second)
	})
}

func TestARescueIsNotPlannedOnAHeadersHigherRate(t *testing.T) {
	onBench(t, func(b *bench) {
		b.claimRate("10")
		b.Must(b.Confirm(b.Context(), market.Shipment{Parcel: parcel(), Reference: "1"}))
		if n := b.Allowance(market.ConfirmShipment, time.Now().Add(time.Minute)); n != 126 {
			b.Errorf("%d confirmations are planned for a minute", n)
		}
	})
}

func TestAConfiguredLimitIsUsedWhateverTheHeaderSays(t *testing.T) {
	configure := func(o *amazon.Options) {
		o.RateLimits = map[market.Call]amazon.RateLimit{market.SearchOrders: {Rate: 0.05, Burst: 40}}
	}
	onBenchWith(t, configure, func(b *bench) {
		b.grantSearches(amazonsim.RateLimit{Rate: 0.05, Burst: 40})
		b.claimRate("0.2")
		if took := b.searchTimes(41).Round(time.Second); took != 20*time.Second || b.sim.Throttled() > 0 || b.Ration().Burst != 40 {
			b.Errorf("took %s, with %d calls throttled and the ration %+v", took, b.sim.Throttled(), b.Ration())
		}
	})
}

func TestWhatAnotherCommandSpentIsNotSpentAgain(t *testing.T) {
	onBench(t, func(b *bench) {
		wantLeft := func(want int) {
			b.Helper()
			if left := b.Allowance(market.SearchOrders, time.Time{}); left != want {
				b.Errorf("%d searches are left, want %d", left, want)
			}
		}
		interval := b.Ration().Interval
		b.Spent(time.Now().Add(5 * interval))
		b.Spent(time.Time{})
		b.searchTimes(1)
		wantLeft(14)
		b.Spent(time.Now().AddDate(1, 0, 0)) // by a wrong clock
		time.Sleep(interval)
		wantLeft(1)
	})
	onBench(t, func(b *bench) {
		b.grantSearches(amazonsim.RateLimit{Rate: 0.05})
		fullAt := time.Now().Add(300 * time.Second)
		b.Spent(fullAt)
		if b.searchTimes(1); b.Ration().FullAt.Before(fullAt) {
			b.Errorf("learning the rate moved the refill from %s to %s", fullAt, b.Ration().FullAt)
		}
	})
}
