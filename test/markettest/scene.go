package markettest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// A Scene is a new client and its simulator, on virtual time.
type Scene struct {
	*testing.T
	Market market.Market
	Sim    Simulator

	subject     Subject
	wire        *wire
	log         *zap.Logger
	wrongSecret bool
	placed      int

	mu   sync.Mutex
	said []string // every result and error
}

// Play runs a test. It then fails it if the client broke the protocol, went to another host, or let out anything private.
func Play(t *testing.T, subject Subject, watch Watch, test func(*Scene)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &Scene{T: t, subject: subject, Sim: subject.Simulate()}
		s.wire = &wire{simulator: sandbox.Client(s.Sim).Transport}
		if watch != nil {
			s.wire.simulator = watch(t, s.wire.simulator)
		}
		core, logs := observer.New(zap.DebugLevel)
		s.log = zap.New(core)
		s.reconnect()
		test(s)

		for _, entry := range logs.All() {
			s.said = append(s.said, fmt.Sprint(entry.Message, entry.ContextMap()))
		}
		said := strings.Join(s.said, "\n")
		for _, private := range slices.Concat(subject.Private, s.wire.credentials()) {
			if at := strings.Index(said, private); at >= 0 {
				t.Errorf("a result, an error or the log holds %q: %s", private, said[max(at-200, 0):at+len(private)])
			}
		}
		if wrong := slices.Concat(s.Sim.Violations(), s.wire.strayed()); len(wrong) > 0 {
			t.Errorf("the client broke the protocol: %q", wrong)
		}
	})
}

// reconnect replaces the client with one that has made no call.
func (s *Scene) reconnect() {
	var err error
	s.Market, err = s.subject.Connect(Connection{HTTP: &http.Client{Transport: s.wire}, Log: s.log, Secret: s.secret})
	s.Must(err)
}

func (s *Scene) secret(right string) string {
	if s.wrongSecret {
		return "wrong-" + right
	}
	return right
}

// Must ends the test at an error.
func (s *Scene) Must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// Place gives an order the next number, and returns it as it was placed.
func (s *Scene) Place(o ordersim.Order) ordersim.Order {
	s.placed++
	o.Number = s.subject.Number(s.placed)
	s.Sim.Place(o)
	return s.truth(o)
}

func (s *Scene) placeMany(n int) (orders []ordersim.Order) {
	for range n {
		orders = append(orders, s.Place(ordersim.Order{}))
	}
	return orders
}

func (s *Scene) truth(o ordersim.Order) ordersim.Order {
	o, _ = s.Sim.Order(o.Number)
	return o
}

// Shipment is the nth tracked box of an order. It holds the items given, or else all of the order.
func Shipment(o ordersim.Order, n int, items ...ordersim.Item) market.Shipment {
	p := feed.Parcel{
		OrderNumber: o.Number, Carrier: "DPD", TrackingNumber: fmt.Sprintf("1550123456%04d", n),
		DespatchedAt: time.Now().Add(-time.Minute), Shipping: feed.Shipping{Code: "DPD", Method: "Next Day"},
	}
	if len(items) == 0 {
		items = o.Items
	}
	for _, item := range items {
		p.Items = append(p.Items, feed.Item{ID: item.ID, SKU: item.SKU, Quantity: item.Quantity})
	}
	return market.Shipment{Parcel: p, Reference: fmt.Sprint(n)}
}

func (s *Scene) note(result any, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.said = append(s.said, fmt.Sprintf("%+v %v", result, err))
}

// ask reads orders in as few calls as the terms allow, and stops at the first error.
func (s *Scene) ask(numbers ...string) (found []feed.Order, err error) {
	for batch := range slices.Chunk(numbers, s.Market.Terms().ReadsPerCall) {
		orders, err := s.Market.Orders(s.Context(), batch)
		s.note(orders, err)
		if found = append(found, orders...); err != nil {
			return found, err
		}
	}
	return found, nil
}

// Read returns what the client shows of one order.
func (s *Scene) Read(o ordersim.Order) feed.Order {
	s.Helper()
	found, err := s.ask(o.Number)
	if err != nil || len(found) != 1 || found[0].Number != o.Number {
		s.Fatalf("reading %s gave %+v, %v", o.Number, found, err)
	}
	return found[0]
}

func (s *Scene) search(query market.Search) (market.Page, error) {
	page, err := s.Market.Search(s.Context(), query)
	s.note(page, err)
	return page, err
}

// searchAll reads every page, and hands each to use before it asks for the next.
func (s *Scene) searchAll(query market.Search, use func(feed.Order)) (pages int) {
	s.Helper()
	for pages = 1; pages <= 50; pages++ {
		page, err := s.search(query)
		s.Must(err)
		for _, o := range page.Orders {
			use(o)
		}
		if query.Token = page.Next; page.Next == "" {
			return pages
		}
	}
	s.Fatal("the search has no last page")
	return pages
}

// unshipped is the search for what awaits despatch.
func unshipped() market.Search {
	return market.Search{UpdatedAfter: time.Now().AddDate(0, 0, -7), Statuses: []feed.OrderStatus{feed.Unshipped, feed.PartiallyShipped}}
}

func (s *Scene) confirm(shipment market.Shipment) error {
	return s.confirmBy(s.Context(), shipment)
}

// confirmBy fails the test if an error says "not applied" of a call that changed the order's packages.
func (s *Scene) confirmBy(ctx context.Context, shipment market.Shipment) error {
	s.Helper()
	before, _ := s.Sim.Order(shipment.Parcel.OrderNumber)
	err := s.Market.Confirm(ctx, shipment)
	s.note(nil, err)
	if after := s.truth(before); errors.Is(err, market.ErrNotApplied) && summary(after) != summary(before) {
		s.Errorf("the order went from %q to %q, but the error says that nothing was applied: %v", summary(before), summary(after), err)
	}
	return err
}

// summary is an order's status and the tracking number of each package.
func summary(o ordersim.Order) string {
	text := string(o.Status)
	for _, p := range o.Packages {
		text += " [" + p.TrackingNumber + "]"
	}
	return text
}

// wantTruth wants the order to have this status at the marketplace, and one package for each shipment.
func (s *Scene) wantTruth(o ordersim.Order, status ordersim.Status, shipments ...market.Shipment) {
	s.Helper()
	want := ordersim.Order{Status: status}
	for _, shipment := range shipments {
		want.Packages = append(want.Packages, ordersim.Package{TrackingNumber: shipment.Parcel.TrackingNumber})
	}
	if got := summary(s.truth(o)); got != summary(want) {
		s.Errorf("order %s is %q, want %q", o.Number, got, summary(want))
	}
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*market.Refusal](err)
	return refused
}
