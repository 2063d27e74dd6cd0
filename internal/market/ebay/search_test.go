package ebay_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

var unshipped = []feed.OrderStatus{feed.Unshipped, feed.PartiallyShipped}

// searchAll reads every page, calls between after each, and returns the sorted numbers that it saw.
func (b *bench) searchAll(s market.Search, between func(market.Page)) []string {
	b.Helper()
	seen, tokens := map[string]bool{}, map[string]bool{}
	for !tokens[""] {
		page, err := b.Search(b.Context(), s)
		if err != nil || tokens[page.Next] {
			b.Fatalf("got the token %q and %v", page.Next, err)
		}
		s.Token, tokens[page.Next] = page.Next, true
		for _, o := range page.Orders {
			seen[o.Number] = true
		}
		between(page)
	}
	return slices.Sorted(maps.Keys(seen))
}

func TestConfirmingBetweenPagesSkipsNoOrder(t *testing.T) {
	for _, settings := range []ebaysim.Settings{{}, {NewestFirst: true}, {RefuseOffsetPastEnd: true}} {
		onBench(t, settings, func(b *bench) {
			want := append([]string{order}, b.place(650)...)
			got := b.searchAll(market.Search{Statuses: unshipped}, func(page market.Page) {
				for _, o := range page.Orders {
					b.sim.ShipElsewhere(o.Number, tracking)
				}
			})
			if !slices.Equal(got, want) {
				b.Errorf("with %+v it saw %d of %d orders", settings, len(got), len(want))
			}
		})
	}
}

func TestASearchGivesOnlyTheStatusesAskedFor(t *testing.T) {
	onBench(t, ebaysim.Settings{}, func(b *bench) {
		b.sim.Place(
			ordersim.Order{Number: "cancelled", Status: ordersim.Cancelled}, ordersim.Order{Number: "pending", Status: ordersim.Pending},
			ordersim.Order{Number: "shipped", Status: ordersim.Shipped}, ordersim.Order{Number: "old", Created: time.Now().AddDate(0, 0, -9)},
			ordersim.Order{Number: "part", Items: []ordersim.Item{{ID: line, Quantity: 2}}},
		)
		b.Must(b.send(parcel("part")))
		for _, c := range []struct {
			statuses []feed.OrderStatus
			want     []string
		}{
			{unshipped, []string{order, "part"}},
			{[]feed.OrderStatus{feed.Shipped}, []string{"shipped"}},
			{[]feed.OrderStatus{feed.Cancelled, feed.Shipped}, []string{"cancelled", "shipped"}},
			{nil, []string{order, "cancelled", "part", "pending", "shipped"}},
		} {
			if got := b.searchAll(market.Search{UpdatedAfter: time.Now().AddDate(0, 0, -2), Statuses: c.statuses}, func(market.Page) {}); !slices.Equal(got, c.want) {
				b.Errorf("%v gave %v, want %v", c.statuses, got, c.want)
			}
		}
	})
}

func TestASearchNeverStartsAheadOfEbaysClock(t *testing.T) {
	onBench(t, ebaysim.Settings{ClockSkew: -10 * time.Minute}, func(b *bench) {
		b.read(order)
		_, err := b.Search(b.Context(), market.Search{UpdatedAfter: time.Now()})
		b.Must(err)
	})
}

func TestASearchNamesTheOrdersThatItCannotRead(t *testing.T) {
	onBench(t, ebaysim.Settings{}, func(b *bench) {
		b.sim.Place(
			ordersim.Order{Number: "garbled", Quirks: ordersim.Quirks{UnreadableInSearch: true}},
			ordersim.Order{Number: "part", Items: []ordersim.Item{{ID: line, Quantity: 2}}},
		)
		b.Must(b.send(parcel("part")))
		b.Answer("/shipping_fulfillment", 500, errorBody(30500))
		page, err := b.Search(b.Context(), market.Search{Statuses: unshipped})
		if err != nil || len(page.Orders) != 1 || !slices.Equal(page.Unreadable, []string{"garbled", "part"}) {
			b.Errorf("got %+v and %v", page, err)
		}
	})
}

func TestADoubtfulPageIsAnErrorAndNeverAnEmptyOne(t *testing.T) {
	for _, body := range []string{`{}`, `{"orders":[]}`, `{"total":3,"orders":[]}`, `{"total":1,"orders":[{}]}`, `{"total":0,"errors":[{"errorId":30500}]}`} {
		onBench(t, ebaysim.Settings{}, func(b *bench) {
			b.Answer("filter", 200, body)
			_, err := b.Search(b.Context(), market.Search{Statuses: unshipped})
			b.WantError(err, nil, "unexpected reply")
		})
	}
}
