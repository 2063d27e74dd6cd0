package amazon_test

import (
	"errors"
	"net/http"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

func TestAnOrderShowsItsDeadlinePackagesAndWhatRemains(t *testing.T) {
	for _, hideCounts := range []bool{false, true} {
		onBench(t, func(b *bench) {
			now, p := time.Now().UTC(), parcel()
			p.OrderNumber = "203-0000000-0000002"
			b.sim.Place(ordersim.Order{
				Number: p.OrderNumber, Created: now.Add(-2 * time.Hour), Deadline: now.Add(time.Hour),
				Items: []ordersim.Item{{ID: itemID, SKU: "MUG", Quantity: 3}}, Quirks: ordersim.Quirks{HideCounts: hideCounts},
			})
			b.Must(b.Confirm(b.Context(), market.Shipment{Parcel: p, Reference: "7"}))
			got, err := b.Order(b.Context(), p.OrderNumber)
			want := feed.Order{
				Number: p.OrderNumber, Status: feed.PartiallyShipped, Marketplace: amazonsim.MarketplaceID, Created: now.Add(-2 * time.Hour), Updated: now, Deadline: now.Add(time.Hour),
				Items:    []feed.OrderItem{{ID: itemID, SKU: "MUG", Ordered: 3, Remaining: 2}},
				Packages: []feed.Package{{Editable: true, Reference: "7", TrackingNumber: p.TrackingNumber, Created: now}},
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
		{http.StatusBadRequest, `{"errors": [{"code": "InvalidInput", "message": "Resource not found"}]}`, true},
		{http.StatusNotFound, "<html>Not found</html>", false},
		{http.StatusOK, `{}`, false},
		{http.StatusOK, `{"order": {"orderId": "` + order + `"}}`, false},
		{http.StatusOK, `{"order": {"orderId": "203-0000000-0000002", "fulfillment": {"fulfillmentStatus": "SHIPPED"}}}`, false},
	} {
		onBench(t, func(b *bench) {
			b.Answer("/orders/", c.status, c.body)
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
		b.sim.SetStatus(order, ordersim.Cancelled)
		b.sim.Place(ordersim.Order{Number: "205-0000000-0000001", FulfilledByAmazon: true})
		search := market.Search{UpdatedAfter: time.Now().AddDate(0, 0, -2), Statuses: []feed.OrderStatus{feed.Unshipped, feed.PartiallyShipped}}
		found := map[string]bool{}
		for more := true; more; more = search.Token != "" {
			page, err := b.Search(b.Context(), search)
			b.Must(err)
			for _, o := range page.Orders {
				found[o.Number] = true
			}
			search.Token = page.Next
		}
		if b.WantCalls("searchOrders", 3); len(found) != 250 {
			b.Errorf("found %d orders, want 250", len(found))
		}
	})
}

func TestAReplyWithNoListIsNotAnEmptySearch(t *testing.T) {
	onBench(t, func(b *bench) {
		b.Answer("/orders", http.StatusOK, `{"payload": {}}`)
		b.WantError(b.search(b.Context()), nil, "no list of orders")
	})
}

func TestAConfirmationCarriesTheParcelAndARefusalItsReason(t *testing.T) {
	onBench(t, func(b *bench) {
		p := parcel()
		b.Must(b.Confirm(b.Context(), market.Shipment{Parcel: p, Reference: "7"}))
		o, _ := b.sim.Order(order)
		if c := o.Confirmations[0]; o.Status != ordersim.Shipped || !c.ShipDate.Equal(p.DespatchedAt) ||
			(feed.Shipping{Code: c.CarrierCode, Name: c.CarrierName, Method: c.Service}) != p.Shipping {
			b.Errorf("got %+v", o)
		}
		b.sim.SetQuirks(order, ordersim.Quirks{Refuse: "The carrier is not approved."})
		b.WantError(b.Confirm(b.Context(), market.Shipment{Parcel: p, Reference: "7"}), market.ErrNotApplied, "The carrier is not approved.")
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
			if _, refused := errors.AsType[*market.Refusal](b.Confirm(b.Context(), market.Shipment{Parcel: p, Reference: "1"})); !refused {
				b.Errorf("%+v was not refused", p)
			}
		}
		b.WantCalls("confirmShipment", 0)
	})
}

func TestAnOrderWithNoStatusSpoilsNeitherItsPageNorTheNext(t *testing.T) {
	onBench(t, func(b *bench) {
		b.sim.SetQuirks(order, ordersim.Quirks{UnreadableInSearch: true})
		b.placeOrders(150)
		page, err := b.Search(b.Context(), market.Search{UpdatedAfter: time.Now().AddDate(0, 0, -2)})
		if err != nil || len(page.Orders) != 99 || page.Next == "" || !slices.Equal(page.Unreadable, []string{order}) {
			b.Errorf("got %d orders, %q unreadable, token %q, %v", len(page.Orders), page.Unreadable, page.Next, err)
		}
		b.WantCalls("searchOrders", 1)
		b.Must(b.readOrder())
	})
}

func TestAMalformedOrderIsListedAsUnreadableIfItHasANumber(t *testing.T) {
	onBench(t, func(b *bench) {
		b.Answer("/orders", http.StatusOK, `{"orders": [{"createdTime": "yesterday", "orderId": "`+order+`"}]}`)
		if page, err := b.Search(b.Context(), market.Search{}); err != nil || !slices.Equal(page.Unreadable, []string{order}) {
			b.Errorf("got %+v, %v", page, err)
		}
		b.Answer("/orders", http.StatusOK, `{"orders": [{}]}`)
		b.WantError(b.search(b.Context()), nil, "lacks its id")
	})
}

func TestACancelledPackageShowsNoNumberAndShipsNothing(t *testing.T) {
	onBench(t, func(b *bench) {
		p := parcel()
		p.OrderNumber = "203-0000000-0000002"
		b.sim.Place(ordersim.Order{Number: p.OrderNumber, Items: []ordersim.Item{{ID: itemID, Quantity: 2}}, Quirks: ordersim.Quirks{HideCounts: true}})
		b.Must(b.Confirm(b.Context(), market.Shipment{Parcel: p, Reference: "7"}))
		b.sim.ReplaceLabel(p.OrderNumber, "THEIRS1")
		got, err := b.Order(b.Context(), p.OrderNumber)
		if err != nil || !slices.Equal(got.TrackingNumbers(), []string{"THEIRS1"}) || got.Items[0].Remaining != 1 {
			b.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestAnOrderShowsARequestToCancelAndShipPlus(t *testing.T) {
	onBench(t, func(b *bench) {
		const asked, shipPlus = "203-0000000-0000002", "203-0000000-0000003"
		b.sim.Place(ordersim.Order{Number: asked, CancellationRequested: true},
			ordersim.Order{Number: shipPlus, ShipPlus: true, Items: []ordersim.Item{{ID: itemID}}})
		for _, number := range []string{order, asked, shipPlus} {
			got, err := b.Order(b.Context(), number)
			if err != nil || got.CancellationRequested != (number == asked) || got.NeedsNoConfirmation != (number == shipPlus) {
				b.Errorf("got %+v, %v", got, err)
			}
		}
		p := parcel()
		p.OrderNumber = shipPlus
		b.WantError(b.Confirm(b.Context(), market.Shipment{Parcel: p, Reference: "1"}), market.ErrNotApplied, "HTTP 400")
	})
}

func TestRepeatingAReferenceEditsThePackageOfAShippedOrder(t *testing.T) {
	onBench(t, func(b *bench) {
		b.sim.Change(func(s *amazonsim.Settings) { s.RefuseRepeats = true })
		p, shippedAt := parcel(), time.Now()
		b.Must(b.Confirm(b.Context(), market.Shipment{Parcel: p, Reference: "7"}))
		time.Sleep(time.Hour)
		p.TrackingNumber, p.Shipping = "CORRECTED1", feed.Shipping{Code: "DPD", Method: "Two Day"}
		b.WantError(b.Confirm(b.Context(), market.Shipment{Parcel: p, Reference: "8"}), market.ErrNotApplied, "HTTP 400") // Nothing is left for a new package.
		b.Must(b.Confirm(b.Context(), market.Shipment{Parcel: p, Reference: "7"}))
		o, _ := b.sim.Order(order)
		if got := o.Packages[0]; o.Status != ordersim.Shipped || !o.ShippedAt.Equal(shippedAt) || len(o.Packages) != 1 ||
			got.Reference != "7" || got.TrackingNumber != "CORRECTED1" || got.Carrier != "DPD" || got.Service != "Two Day" {
			b.Errorf("got %+v", o)
		}
	})
}
