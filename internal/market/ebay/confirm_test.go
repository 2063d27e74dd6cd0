package ebay_test

import (
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/test/adaptertest"
)

// outcome is what a caller of Confirm makes of its error.
func outcome(err error) string {
	switch _, refused := errors.AsType[*market.Refusal](err); {
	case err == nil:
		return "accepted"
	case refused:
		return "refused"
	case errors.Is(err, market.ErrNotApplied):
		return "not applied"
	}
	return "unknown"
}

func TestTheCarrierIsTheShopsCodeThenTheBuiltInOneThenOther(t *testing.T) {
	known, _ := feed.NewCarriers(nil)
	for carrier, want := range map[string]string{
		"Yodel": "YodelDirect", "inpost uk": "InPostUK", "RM48": "RoyalMail", "Evri": "Hermes", "DPD Local": "Interlink", "DPD": "DPD",
		"DHL Express": "DHLEXPRESS", "DHL Parcel UK": "UKMail", "APC Overnight": "APC", "DX": "Other", "Smith & Sons": "Other",
	} {
		onBench(t, ebaysim.Settings{}, func(b *bench) {
			p := parcel(order)
			p.Carrier, p.TrackingNumber = carrier, "ab 1234-5678 5gb"
			p, _, err := known.ResolveShipping(p)
			b.Must(err)
			b.Must(b.send(p))
			if got := b.received(order)[0]; got.CarrierCode != want || got.TrackingNumber != tracking || !got.ShipDate.Equal(p.DespatchedAt) {
				b.Errorf("%s went as %+v, want %s", carrier, got, want)
			}
		})
	}
}

func TestOnlyABuiltInCarrierCodeFallsBackToOther(t *testing.T) {
	onBench(t, ebaysim.Settings{Carriers: []string{"DPD"}}, func(b *bench) {
		p := parcel(order)
		p.Shipping.Code = "Yodel"
		if got := outcome(b.send(p)); got != "refused" || len(b.received(order)) != 1 {
			b.Fatalf("the shop's own code was %s after %+v", got, b.received(order))
		}
		b.Must(b.send(parcel(order)))
		if got := b.received(order)[1:]; len(got) != 2 || got[1].CarrierCode != "Other" || b.Logs.FilterMessageSnippet("accounts.outlet.carriers").Len() != 1 {
			b.Errorf("eBay received %+v, and the log has %v", got, b.Logs.All())
		}
	})
}

func TestUntrackedPostGoesWithoutACarrierAndShowsNoNumber(t *testing.T) {
	for _, opaque := range []bool{false, true} {
		onBench(t, ebaysim.Settings{OpaqueIDs: opaque}, func(b *bench) {
			p := parcel(order)
			p.TrackingNumber = ""
			b.Must(b.send(p))
			if got := b.read(order); got.Status != feed.Shipped || len(got.Packages) != 1 || got.TrackingNumbers() != nil || got.Packages[0].Editable {
				b.Errorf("got %+v", got)
			}
		})
	}
}

func TestADateAheadOfEitherClockIsLeftOut(t *testing.T) {
	for skew, ahead := range map[time.Duration]time.Duration{0: time.Hour, time.Hour: time.Minute, -10 * time.Minute: -5 * time.Minute} {
		onBench(t, ebaysim.Settings{ClockSkew: skew}, func(b *bench) {
			b.read(order)
			p := parcel(order)
			p.DespatchedAt = time.Now().Add(ahead)
			b.Must(b.send(p))
			if _, got, _ := b.ServerTime(); got != skew || len(b.received(order)) != 1 {
				b.Errorf("with a skew of %s, the client saw %s and eBay received %+v", skew, got, b.received(order))
			}
		})
	}
}

func TestARefusedDateIsLeftOutOfOneMoreTry(t *testing.T) {
	onBench(t, ebaysim.Settings{RefuseEarlyDates: true}, func(b *bench) {
		p := parcel(order)
		p.DespatchedAt = time.Now().AddDate(0, 0, -7)
		b.Must(b.send(p))
		if got := b.received(order); len(got) != 2 || got[0].Applied || !got[1].ShipDate.Equal(time.Now()) {
			b.Errorf("eBay received %+v", got)
		}
	})
}

func TestEachAnswerToAWriteHasItsOutcome(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
		tries      int
	}{
		{201, "", "accepted", 1}, {201, "{}", "accepted", 1},
		{200, "<html>Sign in</html>", "unknown", 1}, {200, errorBody(30500), "unknown", 1}, {201, `{"errors":[{}]}`, "unknown", 1},
		{400, errorBody(32100), "refused", 1}, {400, errorBody(32200), "refused", 1}, {400, errorBody(32600), "refused", 1},
		{400, errorBody(34200), "refused", 1}, {400, errorBody(32300), "refused", 2}, {400, errorBody(32500), "refused", 2},
		{400, errorBody(34100), "unknown", 1}, {400, errorBody(34500), "unknown", 1},
		{409, "", "unknown", 1}, {409, errorBody(32600), "unknown", 1}, {500, errorBody(30500), "unknown", 1},
		{400, "", "unknown", 1}, {404, "<html>", "unknown", 1}, {404, errorBody(2002), "not applied", 1},
	} {
		onBench(t, ebaysim.Settings{}, func(b *bench) {
			tries := 0
			b.Intercept = func(r *http.Request) (*http.Response, error) {
				if r.URL.Path == ebaysim.TokenPath {
					return nil, nil
				}
				tries++
				return adaptertest.Response(c.status, c.body), nil
			}
			if err := b.send(parcel(order)); outcome(err) != c.want || tries != c.tries {
				b.Errorf("%d %s was %s after %d tries (%v), want %s after %d", c.status, c.body, outcome(err), tries, err, c.want, c.tries)
			}
		})
	}
}

func TestALostReplyIsNotRepeatedAndARepeatIsNeverRefused(t *testing.T) {
	for repeat, want := range map[ebaysim.Repeat]struct {
		outcome  string
		packages int
	}{
		ebaysim.RepeatAdds: {"accepted", 2}, ebaysim.RepeatIgnored: {"accepted", 1},
		ebaysim.RepeatAsksForPut: {"unknown", 1}, ebaysim.RepeatConflicts: {"unknown", 1},
	} {
		onBench(t, ebaysim.Settings{Repeat: repeat, OrderLag: time.Minute}, func(b *bench) {
			b.sim.Faults.Inject(func(c sandbox.Call) sandbox.Fault { return sandbox.Fault{LoseReply: c.Op == create && c.N == 1} })
			if got := outcome(b.send(parcel(order))); got != "unknown" || len(b.received(order)) != 1 || b.read(order).Status != feed.Unshipped {
				b.Fatalf("a lost reply was %s, after %+v", got, b.received(order))
			}
			got := outcome(b.send(parcel(order)))
			time.Sleep(time.Minute)
			if o, _ := b.sim.Order(order); got != want.outcome || len(o.Packages) != want.packages || !o.Confirmations[1].Repeat || !b.read(order).Shows(tracking) {
				b.Errorf("a repeat was %s and left %+v, want %+v", got, o, want)
			}
		})
	}
}

func TestALineNamedTwiceIsSentOnce(t *testing.T) {
	onBench(t, ebaysim.Settings{}, func(b *bench) {
		b.sim.Place(ordersim.Order{Number: "two", Items: []ordersim.Item{{ID: line, Quantity: 2}}})
		p := parcel("two")
		p.Items = append(p.Items, p.Items...)
		b.Must(b.send(p))
		if got := b.received("two")[0].Items; !slices.Equal(got, []ordersim.Item{{ID: line, Quantity: 2}}) {
			b.Errorf("eBay received %+v", got)
		}
	})
}

func TestWhatEbayCannotTakeIsRefusedWithoutACall(t *testing.T) {
	onBench(t, ebaysim.Settings{}, func(b *bench) {
		for reason, spoil := range map[string]func(*market.Shipment){
			"correct it in Seller Hub": func(s *market.Shipment) { s.Edit = true },
			"not an eBay order number": func(s *market.Shipment) { s.Parcel.OrderNumber = ".." },
			"the parcel's items":       func(s *market.Shipment) { s.Parcel.Items = nil },
			"an id and a quantity":     func(s *market.Shipment) { s.Parcel.Items[0].Quantity = 0 },
			"only letters and digits":  func(s *market.Shipment) { s.Parcel.TrackingNumber = "123456/001" },
		} {
			s := market.Shipment{Parcel: parcel(order)}
			spoil(&s)
			err := b.Confirm(b.Context(), s)
			if b.WantError(err, nil, reason); outcome(err) != "refused" {
				b.Errorf("%v is not a refusal", err)
			}
		}
		b.WantCalls(create, 0)
	})
}

func TestACancelledOrderStaysCancelledWhetherOrNotEbayTakesItsParcel(t *testing.T) {
	for refuses, want := range map[bool]string{false: "accepted", true: "refused"} {
		onBench(t, ebaysim.Settings{RefuseCancelled: refuses}, func(b *bench) {
			b.sim.SetStatus(order, ordersim.Cancelled)
			if got := outcome(b.send(parcel(order))); got != want || b.read(order).Status != feed.Cancelled {
				b.Errorf("the parcel was %s, and the order is %+v", got, b.read(order))
			}
		})
	}
}
