package ebay_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/adaptertest"
)

func TestAnOrdersStatusIsReadFromThreeFields(t *testing.T) {
	type details = ebaysim.Details
	part := []ordersim.Package{{TrackingNumber: tracking, Items: []ordersim.Item{{ID: line, Quantity: 1}}}}
	for name, c := range map[string]struct {
		placed  ordersim.Order
		details details
		want    string
	}{
		"paid":                    {want: "UNSHIPPED 2"},
		"partly refunded":         {details: details{Payment: "PARTIALLY_REFUNDED"}, want: "UNSHIPPED 2"},
		"unpaid":                  {placed: ordersim.Order{Status: ordersim.Pending}, want: "PENDING 2"},
		"payment failed":          {details: details{Payment: "FAILED"}, want: "PENDING 2"},
		"cancelled, not refunded": {ordersim.Order{Status: ordersim.Cancelled}, details{Payment: "PAID"}, "CANCELLED 0"},
		"refunded":                {details: details{Payment: "FULLY_REFUNDED"}, want: "CANCELLED 0"},
		"refunded after a part":   {ordersim.Order{Packages: part}, details{Payment: "FULLY_REFUNDED"}, "CANCELLED 0"},
		"refunded after despatch": {ordersim.Order{Status: ordersim.Shipped}, details{Payment: "FULLY_REFUNDED"}, "SHIPPED 0"},
		"cancelling":              {placed: ordersim.Order{CancellationRequested: true}, want: "UNSHIPPED 2 cancelling"},
		"digital":                 {details: details{Instructions: "DIGITAL"}, want: "UNSHIPPED 2 not ours"},
		"fulfilled by eBay":       {placed: ordersim.Order{FulfilledByAmazon: true}, want: "UNSHIPPED 2 not ours"},
		"the seller's own way":    {details: details{Instructions: "SELLER_DEFINED"}, want: "UNSHIPPED 2"},
	} {
		onBench(t, ebaysim.Settings{}, func(b *bench) {
			c.placed.Number, c.placed.Items = "it", []ordersim.Item{{ID: line, Quantity: 2}}
			b.sim.Place(c.placed)
			b.sim.SetDetails("it", c.details)
			o := b.read("it")
			got := fmt.Sprint(o.Status, " ", o.Items[0].Remaining)
			if o.CancellationRequested {
				got += " cancelling"
			}
			if o.NeedsNoConfirmation {
				got += " not ours"
			}
			if got != c.want {
				b.Errorf("%s: got %s, want %s", name, got, c.want)
			}
		})
	}
}

func TestTheDeadlineIsTheEarliestOpenLinesUntilAllAreShipped(t *testing.T) {
	onBench(t, ebaysim.Settings{}, func(b *bench) {
		soon, later := time.Now().Add(time.Hour), time.Now().Add(48*time.Hour)
		b.sim.Place(ordersim.Order{Number: "it", Items: []ordersim.Item{{ID: "undated"}, {ID: "slow"}, {ID: line}}})
		b.sim.SetDetails("it", ebaysim.Details{ShipBy: map[string]time.Time{line: soon, "slow": later}})
		deadlines := []time.Time{b.read(order).Deadline, b.read("it").Deadline}
		b.Must(b.send(parcel("it")))
		deadlines = append(deadlines, b.read("it").Deadline)
		b.sim.ShipElsewhere("it", "15500000000001")
		deadlines = append(deadlines, b.read("it").Deadline)
		if want := []time.Time{{}, soon, later, soon}; !slices.EqualFunc(deadlines, want, time.Time.Equal) {
			b.Errorf("got %v, want %v", deadlines, want)
		}
	})
}

func TestALineSplitByQuantityIsCountedUnlessEbayCallsItFulfilled(t *testing.T) {
	for _, c := range []struct {
		settings ebaysim.Settings
		want     string
	}{
		{ebaysim.Settings{Split: ebaysim.SplitInProgress}, "PARTIALLY_SHIPPED 2, accepted, SHIPPED 2"},
		{ebaysim.Settings{Split: ebaysim.SplitNotStarted, HideQuantities: true}, "PARTIALLY_SHIPPED 2, accepted, SHIPPED 2"},
		{ebaysim.Settings{Split: ebaysim.SplitFulfilled}, "SHIPPED 0, accepted, SHIPPED 2"},
		{ebaysim.Settings{Split: ebaysim.SplitFulfilled, RefuseSecondNumber: true}, "SHIPPED 0, unknown, SHIPPED 1"},
		{ebaysim.Settings{MostFulfilments: 1}, "PARTIALLY_SHIPPED 2, unknown, PARTIALLY_SHIPPED 1"},
	} {
		onBench(t, c.settings, func(b *bench) {
			b.sim.Place(ordersim.Order{Number: "it", Items: []ordersim.Item{{ID: line, Quantity: 3}}})
			b.Must(b.send(parcel("it")))
			between, rest := b.read("it"), parcel("it")
			rest.TrackingNumber, rest.Items[0].Quantity = "15500000000001", 2
			second := outcome(b.send(rest))
			after := b.read("it")
			if got := fmt.Sprintf("%s %d, %s, %s %d", between.Status, between.Items[0].Remaining, second, after.Status, len(after.TrackingNumbers())); got != c.want {
				b.Errorf("with %+v\ngot  %s\nwant %s", c.settings, got, c.want)
			}
		})
	}
}

func TestIDsAreTakenForTrackingNumbersOnlyOnceOneHasMatched(t *testing.T) {
	for opaque, wantReads := range map[bool]int{false: 1, true: 20} {
		onBench(t, ebaysim.Settings{OpaqueIDs: opaque}, func(b *bench) {
			numbers := b.place(20)
			for i, number := range numbers {
				b.sim.ShipElsewhere(number, fmt.Sprint(15500000000000+i))
			}
			found, err := b.Orders(b.Context(), numbers)
			b.Must(err)
			for i := range numbers {
				if got := found[i].TrackingNumbers(); !slices.Equal(got, []string{fmt.Sprint(15500000000000 + i)}) {
					b.Errorf("order %d shows %q", i, got)
				}
			}
			b.WantCalls(getFulfilments, wantReads)
			b.sim.ShipElsewhere(order, "4321")
			if !b.read(order).Shows("4321") {
				b.Error("a number as short as a stand-in was not looked up")
			}
		})
	}
}

func TestFulfilmentsThatLagBehindTheOrderAreNotBelieved(t *testing.T) {
	for _, body := range []string{`{"total":0,"fulfillments":[]}`, `{}`, errorBody(30500)} {
		onBench(t, ebaysim.Settings{}, func(b *bench) {
			b.sim.Place(ordersim.Order{Number: "it", Items: []ordersim.Item{{ID: line, Quantity: 2}}})
			b.Must(b.send(parcel("it")))
			b.Answer("/shipping_fulfillment", 200, body)
			found, err := b.Orders(b.Context(), []string{"it", order})
			if b.WantError(err, nil, "order it"); len(found) != 1 || found[0].Number != order {
				b.Errorf("got %+v", found)
			}
		})
	}
}

func TestAnUnknownOrderAmongFiftyIsNotFoundAndHidesNoOther(t *testing.T) {
	for answer := ebaysim.UnknownAbsent; answer <= ebaysim.UnknownFails404; answer++ {
		for _, bare := range []bool{false, true} {
			onBench(t, ebaysim.Settings{UnknownID: answer, BareNotFound: bare}, func(b *bench) {
				numbers := slices.Insert(b.place(59), 17, "99-99999-99999")
				found, err := b.Orders(b.Context(), numbers)
				b.Must(err)
				for i, number := range numbers {
					if found[i].Number != number || (found[i].Status == feed.NotFound) != (i == 17) {
						b.Errorf("for %s, got %+v", number, found[i])
					}
				}
				if b.WantCalls(getOne, 1); b.Calls(list) > 15 {
					b.Errorf("it took %d calls", b.Calls(list))
				}
			})
		}
	}
}

func TestAnOrderThatTheListLacksOrGarblesIsReadAlone(t *testing.T) {
	for _, body := range []string{`{"total":0}`, `{"total":2,"orders":[7,{"orderId":"` + order + `","creationDate":"today"}]}`} {
		onBench(t, ebaysim.Settings{}, func(b *bench) {
			b.Answer("orderIds", 200, body)
			if got := b.read(order); got.Status != feed.Unshipped {
				b.Errorf("got %+v", got)
			}
		})
	}
}

func TestAnOrderThatAlwaysFailsHidesNoOther(t *testing.T) {
	for status, body := range map[int]string{500: errorBody(30500), 200: `{"total":0,"orderId":"` + order + `"}`} {
		onBench(t, ebaysim.Settings{}, func(b *bench) {
			b.Answer(order, status, body)
			found, err := b.Orders(b.Context(), append([]string{order}, b.place(9)...))
			if b.WantError(err, nil, order); len(found) != 9 {
				b.Errorf("got %+v", found)
			}
		})
	}
}

func TestAFailureOfTheWholeAPINeverMakesAnOrderNotFound(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
	}{{404, ""}, {404, errorBody(2002)}, {400, errorBody(32100)}, {500, errorBody(30500)}, {200, errorBody(30500)}, {200, `{"orders":[]}`}, {200, "<html>"}} {
		onBench(t, ebaysim.Settings{}, func(b *bench) {
			tries := 0
			b.Intercept = func(r *http.Request) (*http.Response, error) {
				if !strings.Contains(r.URL.Path, "/order") {
					return nil, nil
				}
				tries++
				return adaptertest.Response(c.status, c.body), nil
			}
			if found, err := b.Orders(b.Context(), b.place(120)); err == nil || len(found) > 0 || tries > 8 {
				b.Errorf("%d %s gave %+v and %v, after %d tries", c.status, c.body, found, err, tries)
			}
		})
	}
}

func TestAnOddNumberNamesOnlyItself(t *testing.T) {
	onBench(t, ebaysim.Settings{}, func(b *bench) {
		for _, number := range []string{order + "," + order, order + "/shipping_fulfillment", order + "?a=b", order + "&limit=1", "..", "", strings.Repeat("9", 5000)} {
			if got := b.read(number); got.Number != number || got.Status != feed.NotFound {
				b.Errorf("%.40q gave %+v", number, got)
			}
		}
		b.sim.Place(ordersim.Order{Number: "110!22/3 4#", Items: []ordersim.Item{{ID: line}}})
		b.Must(b.send(parcel("110!22/3 4#")))
		if got := b.read("110!22/3 4#"); !got.Shows(tracking) {
			b.Errorf("got %+v", got)
		}
	})
}
