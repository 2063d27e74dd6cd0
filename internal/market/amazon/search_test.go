package amazon_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// wantSearch reads every page, and checks how many orders and calls that took.
func (b *bench) wantSearch(since time.Time, orders, calls int) {
	b.Helper()
	found, before := 0, b.Calls("searchOrders")
	for query, more := (market.Search{UpdatedAfter: since}), true; more; more = query.Token != "" {
		page, err := b.Search(b.Context(), query)
		b.Must(err)
		found, query.Token = found+len(page.Orders), page.Next
	}
	if made := b.Calls("searchOrders") - before; found != orders || made != calls {
		b.Errorf("found %d orders in %d calls, want %d in %d", found, made, orders, calls)
	}
}

func TestASearchOfSeveralMarketplacesThatWronglyFindsNothingIsRepeatedAnotherWay(t *testing.T) {
	onBenchWith(t, withGermany, func(b *bench) {
		b.sim.Change(func(s *amazonsim.Settings) { s.EmptySearchOfSeveral = true })
		b.place(ordersim.Order{Marketplace: germany})
		b.place(ordersim.Order{Marketplace: france})
		b.placeOrders(100)
		lastWeek := time.Now().AddDate(0, 0, -7)
		b.wantSearch(lastWeek, 102, 3)
		b.wantSearch(lastWeek, 102, 2)
		b.wantSearch(time.Now(), 0, 1)
	})
}

func TestAnEmptySearchCostsOneMoreCallOnlyUntilASearchOfSeveralHasWorked(t *testing.T) {
	onBenchWith(t, withGermany, func(b *bench) {
		b.wantSearch(time.Now(), 0, 2)
		b.wantSearch(time.Now().AddDate(0, 0, -7), 1, 1)
		b.wantSearch(time.Now(), 0, 1)
	})
	onBench(t, func(b *bench) { b.wantSearch(time.Now(), 0, 1) })
}

func TestASearchThatGoesOnFromThroughFindsWhatTheLastWasTooEarlyFor(t *testing.T) {
	for _, lag := range []time.Duration{0, 2 * time.Minute} {
		onBench(t, func(b *bench) {
			b.sim.Change(func(s *amazonsim.Settings) { s.SearchLag = lag })
			time.Sleep(500 * time.Millisecond)
			page, err := b.Search(b.Context(), market.Search{UpdatedAfter: time.Now().Add(-time.Hour)})
			if err != nil || !page.Through.Equal(time.Now().Add(-lag)) {
				b.Errorf("with a lag of %s, got %+v, %v", lag, page, err)
			}
			b.place(ordersim.Order{Created: time.Now()})
			if lag > 0 {
				b.wantSearch(page.Through, 0, 1)
			}
			time.Sleep(lag)
			b.wantSearch(page.Through, 1, 1)
		})
	}
}

func TestAThroughThatCannotBeTrueIsLeftOut(t *testing.T) {
	onBench(t, func(b *bench) {
		for _, through := range []string{time.Now().Add(time.Minute).Format(time.RFC3339), "soon", ""} {
			b.Answer("/orders", http.StatusOK, `{"orders": [], "lastUpdatedBefore": "`+through+`"}`)
			if page, err := b.Search(b.Context(), market.Search{}); err != nil || !page.Through.IsZero() {
				b.Errorf("%q gave %s, %v", through, page.Through, err)
			}
		}
	})
}
