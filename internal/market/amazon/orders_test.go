package amazon_test

import (
	"errors"
	"net/http"
	"reflect"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
)

func TestAnOrderShowsItsDeadlinePackagesAndWhatRemains(t *testing.T) {
	for _, hideCounts := range []bool{false, true} {
		onBench(t, func(b *bench) {
			now, p := time.Now().UTC(), parcel()
			p.OrderNumber = "203-0000000-0000002"
			b.sim.Place(amazonsim.Order{
				Number: p.OrderNumber, Created: now.Add(-2 * time.Hour), Deadline: now.Add(time.Hour),
				Items: []amazonsim.Item{{ID: itemID, SKU: "MUG", Quantity: 3}}, Quirks: amazonsim.Quirks{HideCounts: hideCounts},
			})
			b.must(b.Confirm(b.Context(), p, "7"))
			got, err := b.Order(b.Context(), p.OrderNumber)
			want := feed.Order{
				Number: p.OrderNumber, Status: feed.PartiallyShipped, Created: now.Add(-2 * time.Hour), Updated: now, Deadline: now.Add(time.Hour),
				Items:    []feed.OrderItem{{ID: itemID, SKU: "MUG", Ordered: 3, Remaining: 2}},
				Packages: []feed.Package{{Reference: "7", TrackingNumber: p.TrackingNumber, Created: now}},
			}
			if err != nil || !reflect.DeepEqual(got, want) {
				b.Errorf("got  %+v, %v\nwant %+v", got, err, want)
			}
		})
	}
}

func TestOnlyTheAPIsWordAboutTheOrderMakesItNotFound(t *testing.T) {
	for _, c := range []struct {
		status   int
		body     string
		notFound bool
	}{
		{http.StatusNotFound, `{"errors": [{"code": "NotFound", "message": "Not found."}]}`, true},
		{http.StatusBadRequest, `{"errors": [{"code": "InvalidInput", "message": "Invalid Order Id"}]}`, true},
		{http.StatusBadRequest, `{"errors": [{"code": "400", "message": "Invalid Input", "details": "` + order + `"}]}`, true},
		{http.StatusBadRequest, `{"errors": [{"code": "InvalidInput", "message": "includedData is not valid"}]}`, false},
		{http.StatusNotFound, "<html>Not found</html>", false},
		{http.StatusOK, `{}`, false},
		{http.StatusOK, `{"order": {"orderId": "` + order + `"}}`, false},
		{http.StatusOK, `{"order": {"orderId": "203-0000000-0000002", "fulfillment": {"fulfillmentStatus": "SHIPPED"}}}`, false},
	} {
		onBench(t, func(b *bench) {
			b.answer("/orders/", c.status, c.body)
			got, err := b.Order(b.Context(), order)
			if (got.Status == feed.NotFound) != c.notFound || (err == nil) != c.notFound {
				b.Errorf("%d %s: got %q, %v", c.status, c.body, got.Status, err)
			}
		})
	}
}

func TestASearchPagesThroughTheMerchantsOrdersInTheGivenStatuses(t *testing.T) {
	onBench(t, func(b *bench) {
		b.placeOrders(250)
		b.sim.SetStatus(order, amazonsim.Cancelled)
		b.sim.Place(amazonsim.Order{Number: "205-0000000-0000001", FulfilledByAmazon: true})
		search := market.Search{UpdatedAfter: time.Now().AddDate(0, 0, -2), Statuses: []feed.OrderStatus{feed.Unshipped, feed.PartiallyShipped}}
		found := map[string]bool{}
		for more := true; more; more = search.Token != "" {
			page, err := b.Search(b.Context(), search)
			b.must(err)
			for _, o := range page.Orders {
				found[o.Number] = true
			}
			search.Token = page.Next
		}
		if b.wantCalls("searchOrders", 3); len(found) != 250 {
			b.Errorf("found %d orders, want 250", len(found))
		}
	})
}

func TestAReplyWithNoListIsNotAnEmptySearch(t *testing.T) {
	onBench(t, func(b *bench) {
		b.answer("/orders", http.StatusOK, `{"payload": {}}`)
		b.wantError(b.search(b.Context()), nil, "no list of orders")
	})
}

func TestAConfirmationCarriesTheParcelAndARefusalItsReason(t *testing.T) {
	onBench(t, func(b *bench) {
		p := parcel()
		b.must(b.Confirm(b.Context(), p, "7"))
		o, _ := b.sim.Order(order)
		if c := o.Confirmations[0]; o.Status != amazonsim.Shipped || !c.ShipDate.Equal(p.DespatchedAt) ||
			(feed.Shipping{Code: c.CarrierCode, Name: c.CarrierName, Method: c.Service}) != p.Shipping {
			b.Errorf("got %+v", o)
		}
		b.sim.SetQuirks(order, amazonsim.Quirks{Refuse: "The carrier is not approved."})
		b.wantError(b.Confirm(b.Context(), p, "7"), market.ErrNotApplied, "The carrier is not approved.")
	})
}

func TestAParcelThatCannotGoDirectlyIsRefusedWithoutACall(t *testing.T) {
	onBench(t, func(b *bench) {
		for _, spoil := range []func(*feed.Parcel){
			func(p *feed.Parcel) { p.OrderNumber = ".." },
			func(p *feed.Parcel) { p.TrackingNumber = "" },
			func(p *feed.Parcel) { p.Items = nil },
			func(p *feed.Parcel) { p.Items[0].Quantity = 0 },
		} {
			p := parcel()
			spoil(&p)
			if _, refused := errors.AsType[*market.Refusal](b.Confirm(b.Context(), p, "1")); !refused {
				b.Errorf("%+v was not refused", p)
			}
		}
		b.wantCalls("confirmShipment", 0)
	})
}
