package mirakl_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/mirakl"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/miraklsim"
	"github.com/despatchfeed/despatch/test/adaptertest"
)

func TestACarrierGoesUnderTheOperatorsCodeOrElseByName(t *testing.T) {
	listed := append([]miraklsim.Carrier{
		{Code: "yodel", Label: "Home delivery"}, {Code: "X1", Label: "DHL Express"}, {Code: "X2", Label: "DHL eCommerce"}, {Code: "X3", Label: "Other"},
	}, miraklsim.UsualCarriers...)
	for carrier, want := range map[string]string{
		"Our Van": "0004", "ROYAL_MAIL": "0001", "myHermes": "0003", "UPS": "0005", "Yodel": "yodel", "DHL Express": "X1",
		"DHL": "DHL", "Smith & Sons": "Smith & Sons",
	} {
		onBoth(t, miraklsim.Settings{Carriers: listed}, func(b *bench) {
			b.Must(b.Confirm(b.Context(), parcel(carrier, number)))
			if got := b.truth().Packages[0].Carrier; got != want {
				b.Errorf("%s went as %q, want %q", carrier, got, want)
			}
		})
	}
}

func TestAForbiddenCarrierIsRefusedWithTheSettingAndSomeCodes(t *testing.T) {
	onBoth(t, miraklsim.Settings{OnlyListedCarriers: true}, func(b *bench) {
		b.wantFailure(b.Confirm(b.Context(), parcel("Smith & Sons", number)), refused, "accounts.bq.carriers. The operator has 0001 (Royal Mail)")
		if sent := b.truth().Confirmations; len(sent) > 0 {
			b.Errorf("it was sent: %+v", sent)
		}
	})
}

func TestTheOperatorsSettingsAreKeptForADayAndOutliveAFailure(t *testing.T) {
	onBench(t, withShipments, func(b *bench) {
		b.Must(b.send(number, mug))
		time.Sleep(23 * time.Hour)
		b.Must(b.send(otherNumber, mug))
		b.WantCalls("PC01", 1)
		b.WantCalls("SH21", 1)
		time.Sleep(time.Hour)
		b.sim.Change(func(s *miraklsim.Settings) { s.RetryAfter = time.Hour })
		b.Spoil("SH21", adaptertest.Always, sandbox.Fault{Status: http.StatusTooManyRequests})
		began := time.Now()
		b.Must(b.send("15501234567892", mug))
		b.WantCalls("PC01", 2)
		b.WantCalls("SH21", 2)
		if waited := time.Since(began); waited > 0 {
			b.Errorf("the parcel waited %s", waited)
		}
	})
}

func TestAFailureToLearnTheSettingsIsNoRefusalOfTheParcel(t *testing.T) {
	for _, c := range []struct {
		op     string
		status int
	}{{"PC01", 503}, {"PC01", 429}, {"SH21", 400}, {"SH21", 403}, {"SH21", 404}, {"SH21", 500}} {
		onBench(t, miraklsim.Settings{}, func(b *bench) {
			b.Spoil(c.op, adaptertest.Always, sandbox.Fault{Status: c.status})
			b.wantFailure(b.send(number), notApplied, c.op)
			b.sim.Faults.Inject(nil)
			b.Must(b.send(number))
		})
	}
}

func TestAnOrderShipsWhenTheConfigurationIsRefusedOrWrong(t *testing.T) {
	for _, settings := range []miraklsim.Settings{
		{ConfigurationStatus: 403}, {ConfigurationStatus: 404}, {ClaimsShipments: true}, {ClaimsShipments: true, ListsShipments: true},
	} {
		onBoth(t, settings, func(b *bench) {
			b.Must(b.send(number))
			b.wantOrder(feed.Shipped, 0, 0, number)
			if byShipment := b.sim.Faults.Calls()["OR24"] == 0; byShipment == b.read().WholeOnly {
				b.Errorf("%+v: WholeOnly is %t", settings, byShipment)
			}
		})
	}
}

func TestAStray404HoldsPartsBackOnlyBriefly(t *testing.T) {
	onBench(t, withShipments, func(b *bench) {
		b.Spoil("ST11", 1, sandbox.Fault{Status: http.StatusNotFound})
		b.wantFailure(b.send(number, mug), notApplied, "only whole orders")
		time.Sleep(15 * time.Minute)
		b.Must(b.send(number, mug))
	})
}

func TestAWrongKeyIsNotTakenForAForbiddenConfiguration(t *testing.T) {
	onBench(t, miraklsim.Settings{KeyRevoked: true, OnlyListedCarriers: true}, func(b *bench) {
		err := b.send(number)
		if b.wantFailure(err, notApplied, "accounts.bq.endpoint"); !errors.Is(err, market.ErrCredentials) {
			b.Errorf("%v does not blame the key", err)
		}
		b.sim.Change(func(s *miraklsim.Settings) { s.KeyRevoked = false })
		b.wantFailure(b.Confirm(b.Context(), parcel("Smith & Sons", number)), refused, "accounts.bq.carriers")
	})
}

func TestShopDescribesTheAccountAsItReallyIs(t *testing.T) {
	for _, has := range []bool{false, true} {
		onBench(t, miraklsim.Settings{Shipments: has, ClaimsShipments: true, OnlyListedCarriers: true}, func(b *bench) {
			shop, err := b.Shop(b.Context())
			b.Must(err)
			if shop.ID != miraklsim.ShopID || shop.Name != miraklsim.ShopName || shop.State != "OPEN" || shop.Shipments != has ||
				!shop.OnlyListedCarriers || len(shop.Carriers) != len(miraklsim.UsualCarriers) {
				b.Errorf("got %+v", shop)
			}
			if _, skew, ok := b.ServerTime(); !ok || skew != 0 {
				b.Errorf("the operator's clock: %s, %t", skew, ok)
			}
		})
	}
}

func TestAnEndpointThatIsNoAddressNamesItsSetting(t *testing.T) {
	if _, err := mirakl.New(mirakl.Options{Name: "bq", Endpoint: "kingfisher"}); err == nil || !strings.Contains(err.Error(), "accounts.bq.endpoint") {
		t.Errorf("got %v", err)
	}
}
