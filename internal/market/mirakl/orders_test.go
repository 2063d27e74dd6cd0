package mirakl_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/miraklsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

func TestEachStateHasItsStatus(t *testing.T) {
	onBoth(t, miraklsim.Settings{}, func(b *bench) {
		for state, want := range map[string]feed.OrderStatus{
			"STAGING": feed.Pending, "WAITING_ACCEPTANCE": feed.Pending, "WAITING_DEBIT": feed.Pending, "WAITING_DEBIT_PAYMENT": feed.Pending,
			"SHIPPING": feed.Unshipped, "SHIPPED": feed.Shipped, "TO_COLLECT": feed.Shipped, "RECEIVED": feed.Shipped, "CLOSED": feed.Shipped,
			"REFUSED": feed.Cancelled, "CANCELED": feed.Cancelled, "UNSHIPPED": "MIRAKL_UNSHIPPED",
		} {
			b.sim.SetState(order, state)
			if got := b.read().Status; got != want {
				b.Errorf("%s gave %s, want %s", state, got, want)
			}
		}
	})
}

func TestCancelledAndRefundedUnitsDoNotRemain(t *testing.T) {
	onBoth(t, miraklsim.Settings{}, func(b *bench) {
		b.sim.Cancel(order, "mug", 1)
		b.sim.Refund(order, "mug", 1)
		b.sim.Cancel(order, "jug", 1)
		b.wantOrder(feed.Unshipped, 1, 0)
		b.Must(b.send(number, mug))
		b.wantOrder(feed.Shipped, 0, 0, number)
	})
}

func TestAQuantityThatAlreadyAllowsForACancellationLosesNoUnit(t *testing.T) {
	onBench(t, miraklsim.Settings{Shipments: true, NetQuantities: true}, func(b *bench) {
		b.sim.Cancel(order, "mug", 1)
		b.Must(b.send(number, mug, jug))
		b.wantOrder(feed.PartiallyShipped, 1, 0, number)
	})
}

func TestAShipmentThatACancellationMayHaveLeftShortMustBeReadBack(t *testing.T) {
	for _, net := range []bool{false, true} {
		onBench(t, miraklsim.Settings{Shipments: true, NetQuantities: net}, func(b *bench) {
			b.sim.Cancel(order, "mug", 1)
			read, err := b.Orders(b.Context(), []string{order})
			b.Must(err)
			err = b.send(number, feed.Item{ID: "mug", Quantity: read[0].Items[0].Remaining}, jug)
			if unknown := err != nil && !errors.Is(err, market.ErrNotApplied); unknown != net {
				b.Errorf("with net quantities %t: %v", net, err)
			}
		})
	}
}

func TestARefundCancelsOnlyAnOrderOfWhichNothingLeft(t *testing.T) {
	onBoth(t, miraklsim.Settings{}, func(b *bench) {
		b.sim.Refund(order, "mug", 3)
		b.sim.Refund(order, "jug", 1)
		b.wantOrder(feed.Cancelled, 0, 0)
		b.sim.SetState(order, "CLOSED")
		b.wantOrder(feed.Cancelled, 0, 0)
	})
	onBoth(t, miraklsim.Settings{}, func(b *bench) {
		b.sim.Refund(order, "jug", 1)
		b.Must(b.send(number, mugs))
		b.sim.SetState(order, "CLOSED")
		b.wantOrder(feed.Shipped, 0, 0, number)
	})
}

func TestACancelledShipmentIsNoPackage(t *testing.T) {
	onBench(t, miraklsim.Settings{Shipments: true, NoNumberForShipments: true}, func(b *bench) {
		b.Must(b.send(number, mug))
		b.sim.ReplaceLabel(order, otherNumber)
		b.wantOrder(feed.PartiallyShipped, 2, 1, otherNumber)
	})
}

func (b *bench) place(n int) (numbers []string) {
	for i := range n {
		numbers = append(numbers, fmt.Sprintf("2%04d-A", i))
		b.sim.Place(ordersim.Order{Number: numbers[i]})
	}
	return numbers
}

func TestAHundredOrdersTakeOneCallAndAllTheirShipmentsAreRead(t *testing.T) {
	onBench(t, withShipments, func(b *bench) {
		numbers := b.place(100)
		for _, n := range numbers {
			b.sim.ShipElsewhere(n, number)
			b.sim.ReplaceLabel(n, otherNumber)
		}
		orders, err := b.Orders(b.Context(), numbers)
		b.Must(err)
		if len(orders) != 100 || slices.ContainsFunc(orders, func(o feed.Order) bool { return !o.Shows(otherNumber) }) {
			b.Errorf("got %d orders: %+v", len(orders), orders)
		}
		b.WantCalls("OR11", 1)
		b.WantCalls("ST11", 2)
		_, err = b.Orders(b.Context(), append(numbers, order))
		b.wantFailure(err, unknown, "at most 100")
	})
}

func TestANumberWithACommaIsNotTwoNumbers(t *testing.T) {
	onBench(t, miraklsim.Settings{}, func(b *bench) {
		orders, err := b.Orders(b.Context(), []string{order + ",1002-A", ""})
		if err != nil || len(orders) != 2 || orders[0].Status != feed.NotFound || orders[1].Status != feed.NotFound {
			b.Errorf("got %+v, %v", orders, err)
		}
		b.WantCalls("OR11", 0)
	})
}

func TestAReplyThatIsNotUnderstoodIsNeverNoOrders(t *testing.T) {
	onBench(t, withShipments, func(b *bench) {
		for call, bodies := range map[string][]string{
			"GET /api/orders":    {`{}`, `null`, `<html>`, `{"orders":[]}`, `{"orders":[],"total_count":1}`, `{"orders":[{}],"total_count":1}`},
			"GET /api/shipments": {`{}`, `{"data":[{}]}`, `{"data":[],"next_page_token":"again"}`},
		} {
			for _, body := range bodies {
				b.Answer(call, http.StatusOK, body)
				orders, err := b.Orders(b.Context(), []string{order})
				if _, searchErr := b.Search(b.Context(), market.Search{}); err == nil || searchErr == nil || len(orders) > 0 {
					b.Errorf("%s gave %+v and %v, and %v in a search", body, orders, err, searchErr)
				}
			}
		}
		b.Answer("GET /api/orders", http.StatusOK, `{"orders":[{"order_id":"other","order_state":"STAGING"}],"total_count":1}`)
		_, err := b.Orders(b.Context(), []string{order})
		b.wantFailure(err, unknown, "not asked for")
	})
}

func TestOneUnreadableOrderHidesNoOther(t *testing.T) {
	for call, body := range map[string]string{
		"GET /api/orders":    `{"total_count":2,"orders":[{"created_date":"soon","order_id":"20000-A"},{"order_id":"1001-A","order_state":"STAGING"}]}`,
		"GET /api/shipments": `{"data":[{"id":"1","order_id":"20000-A","status":"TELEPORTED"}]}`,
	} {
		onBench(t, withShipments, func(b *bench) {
			bad := b.place(1)
			b.Answer(call, http.StatusOK, body)
			orders, err := b.Orders(b.Context(), []string{bad[0], order, "absent"})
			if b.wantFailure(err, unknown, bad[0]); len(orders) != 2 || orders[0].Number != order || orders[1].Status != feed.NotFound {
				b.Errorf("got %+v", orders)
			}
			if page, err := b.Search(b.Context(), market.Search{}); err != nil || len(page.Orders) != 1 || !slices.Equal(page.Unreadable, bad) {
				b.Errorf("the search gave %+v, %v", page, err)
			}
		})
	}
}

func TestConfirmingBetweenPagesSkipsNoOrder(t *testing.T) {
	onBench(t, withShipments, func(b *bench) {
		b.place(230)
		search := market.Search{UpdatedAfter: time.Now().AddDate(0, 0, -2), Statuses: []feed.OrderStatus{feed.Unshipped, feed.PartiallyShipped}}
		for first := true; first || search.Token != ""; first = false {
			page, err := b.Search(b.Context(), search)
			b.Must(err)
			for _, o := range page.Orders {
				b.sim.ShipElsewhere(o.Number, number)
			}
			search.Token = page.Next
		}
		for _, o := range b.sim.Orders() {
			if o.Status != ordersim.Shipped {
				b.Errorf("%s was skipped", o.Number)
			}
		}
	})
}

func TestReadsGoOneAtATimeAndWaitAsTheyAreTold(t *testing.T) {
	onBench(t, miraklsim.Settings{Shipments: true, ReadInterval: time.Minute}, func(b *bench) {
		b.sim.Faults.Inject(func(sandbox.Call) sandbox.Fault { return sandbox.Fault{Delay: time.Second} })
		var readers sync.WaitGroup
		for range 4 {
			readers.Go(func() {
				if _, err := b.Orders(b.Context(), []string{order}); err != nil {
					b.Error(err)
				}
			})
		}
		readers.Wait()
		b.WantCalls("OR11", 7) // Each after the first is told to wait once.
	})
}
