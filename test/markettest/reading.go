package markettest

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

var readingPromises = []promise{
	{"terms and allowances are usable and make no call", termsMakeNoCall},
	{"each number of a full batch is answered once", fullBatch},
	{"unknown and odd numbers are not found and hide no other order", oddNumbers},
	{"an order shows its status, deadline and lines, by number and by search", orderFields},
	{"a search keeps to its time and statuses", searchFilters},
	{"a search with no statuses lists every order that changed, whatever it became", searchListsEveryChange},
	{"confirming between pages skips no order", confirmBetweenPages},
	{"a link to another host is not followed", foreignLinks},
}

func termsMakeNoCall(s *Scene) {
	if terms := s.Market.Terms(); terms.ReadsPerCall < 1 || terms.ConfirmsAtOnce < 1 {
		s.Errorf("the terms are %+v", terms)
	}
	for _, call := range []market.Call{market.SearchOrders, market.GetOrder, market.ConfirmShipment} {
		soon, later := s.Market.Allowance(call, time.Now().Add(time.Minute)), s.Market.Allowance(call, time.Now().Add(time.Hour))
		if soon < 1 || later < soon {
			s.Errorf("%s is allowed %d times in a minute, and %d in an hour", call, soon, later)
		}
	}
	if n := len(s.wire.sent()); n > 0 {
		s.Errorf("%d calls were made", n)
	}
}

// wantStatuses reads some numbers, and wants exactly one answer for each.
func (s *Scene) wantStatuses(want map[string]feed.OrderStatus) {
	s.Helper()
	found, err := s.ask(slices.Sorted(maps.Keys(want))...)
	s.Must(err)
	got := map[string]feed.OrderStatus{}
	for _, o := range found {
		got[o.Number] = o.Status
	}
	if len(found) != len(want) || !maps.Equal(got, want) {
		s.Errorf("got %d answers, %.40q; want %.40q", len(found), got, want)
	}
}

func fullBatch(s *Scene) {
	want := map[string]feed.OrderStatus{}
	for _, o := range s.placeMany(s.Market.Terms().ReadsPerCall + 1) {
		want[o.Number] = feed.Unshipped
	}
	s.wantStatuses(want)
}

func oddNumbers(s *Scene) {
	orders := s.placeMany(3)
	asked, other := orders[0].Number, orders[1].Number
	want := map[string]feed.OrderStatus{asked: feed.Unshipped, orders[2].Number: feed.Unshipped}
	for _, number := range []string{
		s.subject.Number(999), "", " ", ".", "..", "é", "%2F", "a\x00b", "a\nb", strings.Repeat("9", 20_000),
		asked + "," + other, other + "/", other + "?x=1", other + "#", other + "&max=1", "../" + other,
	} {
		want[number] = feed.NotFound
	}
	s.wantStatuses(want)
}

func orderFields(s *Scene) {
	created, deadline := time.Now().Add(-3*time.Hour), time.Now().Add(5*time.Hour-time.Second)
	lines := []ordersim.Item{{SKU: "MUG & <JUG>", Quantity: 3}, {SKU: "007"}}
	var placed []ordersim.Order
	for _, status := range []ordersim.Status{ordersim.Unshipped, ordersim.Pending, ordersim.Shipped, ordersim.Cancelled} {
		placed = append(placed, s.Place(ordersim.Order{Status: status, Created: created, Deadline: deadline, Items: lines}))
	}
	placed = append(placed, s.Place(ordersim.Order{Created: created, Items: lines}))
	searched := map[string]feed.Order{}
	s.searchAll(market.Search{UpdatedAfter: created.Add(-time.Hour)}, func(o feed.Order) { searched[o.Number] = o })

	for _, o := range placed {
		var want []feed.OrderItem
		for _, line := range o.Items {
			want = append(want, feed.OrderItem{ID: line.ID, SKU: line.SKU, Ordered: line.Quantity, Remaining: line.Quantity})
			if o.Status == ordersim.Shipped || o.Status == ordersim.Cancelled {
				want[len(want)-1].Remaining = 0
			}
		}
		for _, got := range []feed.Order{s.Read(o), searched[o.Number]} {
			if string(got.Status) != string(o.Status) || !got.Created.Equal(created) || !got.Deadline.Equal(o.Deadline) || !slices.Equal(got.Items, want) {
				s.Errorf("got %+v, want %s by %s with %+v", got, o.Status, o.Deadline, want)
			}
		}
	}
}

func searchFilters(s *Scene) {
	longAgo := time.Now().AddDate(0, 0, -20)
	waiting, shipped := s.Place(ordersim.Order{}), s.Place(ordersim.Order{Status: ordersim.Shipped})
	cancelled, changed := s.Place(ordersim.Order{Status: ordersim.Cancelled}), s.Place(ordersim.Order{Created: longAgo, Status: ordersim.Pending})
	s.Place(ordersim.Order{Created: longAgo})
	s.Sim.SetStatus(changed.Number, ordersim.Unshipped)
	time.Sleep(time.Minute)

	want := func(query market.Search, orders ...ordersim.Order) {
		var got, want []string
		s.searchAll(query, func(o feed.Order) { got = append(got, o.Number) })
		for _, o := range orders {
			want = append(want, o.Number)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			s.Errorf("a search for %q found %q, want %q", query.Statuses, got, want)
		}
	}
	want(unshipped(), waiting, changed)
	want(market.Search{UpdatedAfter: unshipped().UpdatedAfter}, waiting, shipped, cancelled, changed)
	want(market.Search{UpdatedAfter: unshipped().UpdatedAfter, Statuses: []feed.OrderStatus{feed.Shipped}}, shipped)
	want(market.Search{UpdatedAfter: time.Now().Add(-time.Hour)}, changed)
}

func searchListsEveryChange(s *Scene) {
	since, want := time.Now(), map[string]feed.OrderStatus{}
	s.Place(ordersim.Order{})
	time.Sleep(time.Minute)
	for _, status := range []ordersim.Status{ordersim.Pending, ordersim.Unshipped, ordersim.Shipped, ordersim.Cancelled} {
		old, fresh := s.Place(ordersim.Order{}), s.Place(ordersim.Order{Status: status, Created: time.Now()})
		if status == ordersim.Shipped {
			s.Sim.ShipElsewhere(old.Number, "15509999999999")
		} else {
			s.Sim.SetStatus(old.Number, status)
		}
		want[old.Number], want[fresh.Number] = feed.OrderStatus(status), feed.OrderStatus(status)
	}
	time.Sleep(time.Minute)
	got := map[string]feed.OrderStatus{}
	s.searchAll(market.Search{UpdatedAfter: since}, func(o feed.Order) { got[o.Number] = o.Status })
	if !maps.Equal(got, want) {
		s.Errorf("found %q, want %q", got, want)
	}
}

func confirmBetweenPages(s *Scene) {
	unseen := map[string]ordersim.Order{}
	for _, o := range s.placeMany(s.subject.PageSize + 20) {
		unseen[o.Number] = o
	}
	pages := s.searchAll(unshipped(), func(found feed.Order) {
		o, isNew := unseen[found.Number]
		if delete(unseen, found.Number); isNew && len(unseen)%10 == 0 {
			s.Must(s.confirm(Shipment(o, len(unseen)+1)))
		}
	})
	if len(unseen) > 0 || pages < 2 {
		s.Errorf("%d orders were skipped in %d pages, want none in several", len(unseen), pages)
	}
}

func foreignLinks(s *Scene) {
	const elsewhere = "https://elsewhere.invalid"
	orders := s.placeMany(s.subject.PageSize + 2)
	s.Must(s.confirm(Shipment(orders[0], 1)))
	s.wire.setMeddler(func(r *http.Request, simulator http.RoundTripper) (*http.Response, error) {
		reply, err := rewrite(r, simulator, strings.NewReplacer(r.URL.Host, "elsewhere.invalid").Replace)
		if err == nil {
			reply.Header.Set("Link", "<"+elsewhere+r.URL.RequestURI()+`>; rel="next"`)
			reply.Header.Set("Location", elsewhere+r.URL.Path)
		}
		return reply, err
	})
	seen := map[string]bool{}
	s.searchAll(unshipped(), func(o feed.Order) { seen[o.Number] = true })
	s.Must(s.confirm(Shipment(orders[1], 2)))
	if shown := s.Read(orders[0]); len(seen) != len(orders)-1 || shown.Status != feed.Shipped {
		s.Errorf("found %d orders, and read %+v", len(seen), shown)
	}
}
