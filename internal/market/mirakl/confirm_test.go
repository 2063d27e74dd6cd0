package mirakl_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/miraklsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

func TestANumberWithoutTheSecondCallLeavesTheOrderUnshipped(t *testing.T) {
	onBench(t, miraklsim.Settings{}, func(b *bench) {
		b.Spoil("OR24", 1, sandbox.Fault{Drop: true})
		b.wantFailure(b.send(number), unknown, "OR24")
		b.wantOrder(feed.Unshipped, 3, 1)
		b.Must(b.send(number))
		b.wantOrder(feed.Shipped, 0, 0, number)
	})
}

func TestPartsShipOneAtATime(t *testing.T) {
	onBench(t, withShipments, func(b *bench) {
		b.Must(b.send(number, mug, jug))
		b.wantOrder(feed.PartiallyShipped, 2, 0, number)
		b.Must(b.send(otherNumber, feed.Item{ID: "mug", Quantity: 2}))
		b.wantOrder(feed.Shipped, 0, 0, number, otherNumber)
		b.WantCalls("OR23", 0)
	})
}

func TestALostReplyNeverMakesASecondShipment(t *testing.T) {
	onBench(t, withShipments, func(b *bench) {
		b.Spoil("ST01", 1, sandbox.Fault{LoseReply: true})
		b.wantFailure(b.send(number, mug), unknown, "ST01")
		b.Must(b.send(number, mug))
		b.WantCalls("ST01", 1)
		b.wantOrder(feed.PartiallyShipped, 2, 1, number)
	})
}

func TestAShipmentThatIsOnlyPreparedIsShippedAndNotMadeAgain(t *testing.T) {
	onBench(t, miraklsim.Settings{Shipments: true, OnlyPrepares: true}, func(b *bench) {
		b.Spoil("ST24", 1, sandbox.Fault{Status: http.StatusBadRequest})
		b.wantFailure(b.send(number, mug), unknown, "not yet shipped")
		b.wantOrder(feed.Unshipped, 3, 1)
		b.Must(b.send(number, mug))
		b.WantCalls("ST01", 1)
		b.wantOrder(feed.PartiallyShipped, 2, 1, number)
	})
}

func TestA201IsReadForItsVerdict(t *testing.T) {
	onBench(t, withShipments, func(b *bench) {
		b.wantFailure(b.send(number, feed.Item{ID: "mug", Quantity: 4}), refused, "quantity is invalid")
		for _, body := range []string{
			`{"shipment_success":[],"shipment_errors":[]}`, `<html>`, `{"shipment_success":[{"id":"1","order_id":"other","status":"SHIPPED"}]}`,
		} {
			b.Answer("POST /api/shipments", http.StatusCreated, body)
			b.wantFailure(b.send(number), unknown, "unexpected reply")
		}
	})
}

func TestAWebPageDoesNotPassForAShippedOrder(t *testing.T) {
	onBench(t, miraklsim.Settings{}, func(b *bench) {
		b.Answer("PUT /api/orders/"+order+"/ship", http.StatusOK, "<html>")
		b.wantFailure(b.send(number), unknown, "unexpected reply")
	})
}

func TestAPartIsNeverSentAsTheWholeOrder(t *testing.T) {
	onBench(t, miraklsim.Settings{ClaimsShipments: true, ListsShipments: true}, func(b *bench) {
		b.wantFailure(b.send(number, mug), notApplied, "only whole orders")
		b.WantCalls("OR23", 0)
		if !b.read().WholeOnly {
			b.Error("the 404 was not remembered")
		}
	})
}

func TestSomebodyElsesNumberIsNotOverwritten(t *testing.T) {
	onBoth(t, miraklsim.Settings{}, func(b *bench) {
		b.read()
		b.sim.ShipElsewhere(order, otherNumber)
		b.wantFailure(b.send(number), refused, "")
		b.wantOrder(feed.Shipped, 0, 0, otherNumber)
	})
}

func TestAnOrderIsReadAgainAfterALongRetryAfter(t *testing.T) {
	onBench(t, miraklsim.Settings{RetryAfter: time.Minute}, func(b *bench) {
		b.Spoil("OR23", 1, sandbox.Fault{Status: http.StatusTooManyRequests})
		time.AfterFunc(30*time.Second, func() { b.sim.ShipElsewhere(order, otherNumber) })
		b.wantFailure(b.send(number), refused, "already shipped")
		b.wantOrder(feed.Shipped, 0, 0, otherNumber)
	})
}

func TestA400IsDecidedByReadingTheOrder(t *testing.T) {
	onBench(t, miraklsim.Settings{}, func(b *bench) {
		b.sim.Faults.Inject(func(c sandbox.Call) sandbox.Fault {
			if c.Op == "OR24" {
				b.sim.ShipElsewhere(order, number)
			}
			return sandbox.Fault{}
		})
		b.Must(b.send(number))
	})
}

func TestARepeatWhileTheOrderLagsIsNotARefusal(t *testing.T) {
	onBoth(t, miraklsim.Settings{OrderLag: time.Minute}, func(b *bench) {
		b.Must(b.send(number))
		b.wantFailure(b.send(number), notApplied, "'SHIPPED'")
		time.Sleep(time.Minute)
		b.Must(b.send(number))
		b.wantOrder(feed.Shipped, 0, 0, number)
	})
}

func TestAnOrderThatAwaitsAcceptanceIsLeftAloneAndNotGivenUp(t *testing.T) {
	onBoth(t, miraklsim.Settings{}, func(b *bench) {
		b.sim.SetState(order, "WAITING_ACCEPTANCE")
		b.wantFailure(b.send(number), notApplied, "WAITING_ACCEPTANCE")
		b.sim.SetState(order, "CANCELED")
		b.wantFailure(b.send(number), refused, "")
		b.WantCalls("OR21", 0)
	})
}

func TestAPackageIsCorrectedByItsReference(t *testing.T) {
	onBoth(t, miraklsim.Settings{}, func(b *bench) {
		b.Must(b.send(number))
		shown, correction := b.read().Packages[0], parcel("DPD", otherNumber)
		correction.Reference, correction.Edit = shown.Reference, shown.Editable
		b.sim.Change(func(s *miraklsim.Settings) { s.RefuseCorrections = true })
		b.wantFailure(b.Confirm(b.Context(), correction), refused, "cannot be updated")
		b.sim.Change(func(s *miraklsim.Settings) { s.RefuseCorrections = false })
		b.Must(b.Confirm(b.Context(), correction))
		b.wantOrder(feed.Shipped, 0, 0, otherNumber)
	})
}

func TestUntrackedPostGoesWhereverTheOperatorAllowsIt(t *testing.T) {
	for _, c := range []struct {
		settings miraklsim.Settings
		carrier  string
	}{
		{miraklsim.Settings{}, "Royal Mail"},
		{miraklsim.Settings{OnlyListedCarriers: true}, ""},
		{miraklsim.Settings{Carriers: []miraklsim.Carrier{{Code: "RM", Label: "Post", Untracked: true}}}, "RM"},
	} {
		onBoth(t, c.settings, func(b *bench) {
			b.Must(b.Confirm(b.Context(), parcel("Royal Mail", "")))
			b.wantOrder(feed.Shipped, 0, 0)
			if got := b.truth().Packages[0].Carrier; got != c.carrier {
				b.Errorf("it went by %q, want %q", got, c.carrier)
			}
		})
	}
	onBench(t, miraklsim.Settings{RefuseNameAlone: true}, func(b *bench) {
		b.Must(b.send(""))
		b.wantOrder(feed.Shipped, 0, 0)
	})
	onBoth(t, miraklsim.Settings{RequireTracking: true}, func(b *bench) { b.wantFailure(b.send(""), refused, "mandatory") })
}

func TestUntrackedPostIsNotShippedUnderALeftoverNumber(t *testing.T) {
	onBench(t, miraklsim.Settings{RefuseNameAlone: true}, func(b *bench) {
		b.Spoil("OR24", 1, sandbox.Fault{Drop: true})
		b.wantFailure(b.send(number), unknown, "OR24")
		b.wantFailure(b.send(""), refused, "cannot clear")
		b.wantOrder(feed.Unshipped, 3, 1)
	})
}

func TestARetryAfterPastTheDeadlineFailsAtOnceAndIsRemembered(t *testing.T) {
	onBench(t, miraklsim.Settings{Shipments: true, RetryAfter: 10 * time.Minute}, func(b *bench) {
		b.Spoil("ST01", 1, sandbox.Fault{Status: http.StatusTooManyRequests})
		ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
		defer cancel()
		err := b.Confirm(ctx, parcel("DPD", number))
		b.wantFailure(err, notApplied, "10m0s")
		if calls := b.Allowance(market.ConfirmShipment, time.Now().Add(time.Minute)); calls != 0 || !errors.Is(err, market.ErrRateLimited) {
			b.Errorf("%d calls are allowed after %v", calls, err)
		}
		time.Sleep(time.Minute)
		b.Must(b.send(number))
	})
}

func TestAnOddOrderNumberIsEscaped(t *testing.T) {
	onBoth(t, miraklsim.Settings{}, func(b *bench) {
		s := parcel("DPD", number, mug)
		s.Parcel.OrderNumber = "a/b?c #1+&%-A"
		b.sim.Place(ordersim.Order{Number: s.Parcel.OrderNumber, Items: []ordersim.Item{{ID: "mug"}}})
		b.Must(b.Confirm(b.Context(), s))
		if o, _ := b.sim.Order(s.Parcel.OrderNumber); o.Status != ordersim.Shipped {
			b.Errorf("the order is %s", o.Status)
		}
		s.Parcel.OrderNumber = order + ",1002-A"
		b.wantFailure(b.Confirm(b.Context(), s), refused, "not an order number")
	})
}
