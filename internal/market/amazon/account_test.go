package amazon_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/amazon"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

const germany, france, america = "A1PA6795UKMFR9", "A13V1IB3VIYZZH", "ATVPDKIKX0DER"

// place adds an order with one line, and returns a parcel of all of it.
func (b *bench) place(o ordersim.Order) feed.Parcel {
	o.Number = fmt.Sprintf("302-0000000-%07d", len(b.sim.Orders()))
	b.sim.Place(o)
	placed, _ := b.sim.Order(o.Number)
	p := parcel()
	p.OrderNumber, p.Items = o.Number, []feed.Item{{ID: placed.Items[0].ID, Quantity: placed.Items[0].Quantity}}
	return p
}

func (b *bench) confirmAt(marketplace string, p feed.Parcel) error {
	return b.Confirm(b.Context(), market.Shipment{Parcel: p, Reference: "1", Marketplace: marketplace})
}

func (b *bench) lastConfirmation(p feed.Parcel) ordersim.Confirmation {
	b.Helper()
	o, _ := b.sim.Order(p.OrderNumber)
	if len(o.Confirmations) == 0 {
		b.Fatalf("order %s was never confirmed", p.OrderNumber)
	}
	return o.Confirmations[len(o.Confirmations)-1]
}

func withGermany(o *amazon.Options) { o.OtherMarketplaces = []string{germany, amazonsim.MarketplaceID} }

func TestOneSearchCoversTheConfiguredMarketplacesAndNamesEachOrdersOwn(t *testing.T) {
	onBenchWith(t, withGermany, func(b *bench) {
		b.place(ordersim.Order{Marketplace: germany})
		b.place(ordersim.Order{Marketplace: france})
		b.place(ordersim.Order{Marketplace: germany, Quirks: ordersim.Quirks{HideMarketplace: true}})
		page, err := b.Search(b.Context(), market.Search{UpdatedAfter: time.Now().AddDate(0, 0, -2)})
		b.Must(err)
		var got []string
		for _, o := range page.Orders {
			got = append(got, o.Marketplace)
		}
		if want := []string{amazonsim.MarketplaceID, germany, ""}; !slices.Equal(got, want) {
			b.Errorf("found orders of %q, want %q", got, want)
		}
		b.WantCalls("searchOrders", 1)
	})
}

func TestAnOrderIsConfirmedUnderItsOwnMarketplaceEvenIfThatIsNotConfigured(t *testing.T) {
	onBenchWith(t, withGermany, func(b *bench) {
		p := b.place(ordersim.Order{Marketplace: france})
		read, err := b.Order(b.Context(), p.OrderNumber)
		b.Must(err)
		b.Must(b.confirmAt(read.Marketplace, p))
		b.Must(b.confirmAt("", parcel()))
		if abroad, home := b.lastConfirmation(p).Marketplace, b.lastConfirmation(parcel()).Marketplace; abroad != france || home != amazonsim.MarketplaceID {
			b.Errorf("confirmed under %s and %s", abroad, home)
		}
	})
}

func TestTheWrongMarketplaceIsAViolationWhetherOrNotItIsAccepted(t *testing.T) {
	for _, accepted := range []bool{false, true} {
		onBench(t, func(b *bench) {
			b.wantViolations = 1
			b.sim.Change(func(s *amazonsim.Settings) { s.AcceptWrongMarketplace = accepted })
			p := b.place(ordersim.Order{Marketplace: germany})
			if err := b.confirmAt("", p); errors.Is(err, market.ErrNotApplied) == accepted || b.lastConfirmation(p).Applied != accepted {
				b.Errorf("accepted is %t, and got %v", accepted, err)
			}
		})
	}
}

func TestAdviceNamesTheAccountsOwnSettings(t *testing.T) {
	for name, want := range map[string]string{"": "check amazon.client_id", "amazon": "check amazon.client_id", "amazon-us": "check accounts.amazon-us.client_id"} {
		onBenchWith(t, func(o *amazon.Options) { o.Name = name }, func(b *bench) {
			b.secret = "wrong"
			b.WantError(b.readOrder(), market.ErrCredentials, want)
		})
	}
	_, err := amazon.New(amazon.Options{Name: "eu", MarketplaceID: germany, ClientID: "id", Secrets: someSecrets, ShipFrom: map[string]feed.ShipFrom{"Lille": {}}})
	if err == nil || !strings.HasPrefix(err.Error(), `accounts.eu.ship_from: warehouse "Lille"`) {
		t.Errorf("got %v", err)
	}
}

func TestASecondSellerUsesItsOwnIdsAndToken(t *testing.T) {
	second := func(o *amazon.Options) {
		o.SellerID, o.MarketplaceID = "A2SECOND", america
		o.Secrets = func() (string, string, error) { return amazonsim.ClientSecret, "Atzr|second", nil }
	}
	onBenchWith(t, second, func(b *bench) {
		b.WantError(b.readOrder(), market.ErrCredentials, "invalid_grant")
		b.sim.Change(func(s *amazonsim.Settings) {
			s.SellerID, s.MarketplaceID, s.RefreshToken = "A2SECOND", america, "Atzr|second"
		})
		b.sendFeed(parcel())
		if c := b.lastConfirmation(parcel()); !c.Applied || c.Marketplace != america {
			b.Errorf("got %+v", c)
		}
	})
}

// byBothRoutes confirms one such parcel by feed, and another directly.
func (b *bench) byBothRoutes(o ordersim.Order, change func(*feed.Parcel)) (byFeed, directly ordersim.Confirmation) {
	b.Helper()
	first, second := b.place(o), b.place(o)
	change(&first)
	change(&second)
	b.sendFeed(first)
	b.Must(b.confirmAt(o.Marketplace, second))
	return b.lastConfirmation(first), b.lastConfirmation(second)
}

func TestTheAccountsCarrierCodesWinByBothRoutes(t *testing.T) {
	known, _ := feed.NewCarriers(nil)
	codes := market.NewCarrierCodes(map[string]string{"evri": "Hermes UK", "Smith & Sons": "DX", "Yodel": "Other"}, known)
	for carrier, want := range map[string]string{"Evri": "Hermes UK/", "Smith & Sons": "DX/", "Yodel": "Other/Yodel", "DPD": "DPD/"} {
		onBenchWith(t, func(o *amazon.Options) { o.Carriers = codes }, func(b *bench) {
			byFeed, directly := b.byBothRoutes(ordersim.Order{}, func(p *feed.Parcel) {
				p.Carrier = carrier
				*p, _, _ = known.Resolve(*p)
			})
			for _, c := range []ordersim.Confirmation{byFeed, directly} {
				if got := c.CarrierCode + "/" + c.CarrierName; got != want || !c.Applied {
					b.Errorf("%s went as %s, want %s: %s", carrier, got, want, c.Refusal)
				}
			}
		})
	}
}

func withWarehouses(o *amazon.Options) {
	address := feed.Address{Name: "Dépôt", Line1: "1 rue A", Line2: "B", Line3: "C", City: "Lille", County: "Nord", Region: "HdF", Postcode: "59000", Country: "fr"}
	o.ShipFrom = map[string]feed.ShipFrom{
		"Lille Nord": {SupplySourceID: "source-1", Address: address}, "By address": {Address: address}, "By id": {SupplySourceID: "source-2"},
	}
}

func TestEachRouteCarriesWhatItCanOfAWarehousesShipFrom(t *testing.T) {
	address := ordersim.ShipFrom{Name: "Dépôt", Line1: "1 rue A", City: "Lille", Postcode: "59000", Country: "FR"}
	for warehouse, want := range map[string][2]ordersim.ShipFrom{
		"LILLENORD":   {address, {SupplySourceID: "source-1"}},
		"by  address": {address, {}},
		"By id":       {{SupplySourceID: "source-2"}, {SupplySourceID: "source-2"}},
		"Leeds":       {},
	} {
		onBenchWith(t, withWarehouses, func(b *bench) {
			byFeed, directly := b.byBothRoutes(ordersim.Order{}, func(p *feed.Parcel) { p.Warehouse = warehouse })
			if got := [2]ordersim.ShipFrom{byFeed.ShipFrom, directly.ShipFrom}; got != want {
				b.Errorf("%s: got %+v, want %+v", warehouse, got, want)
			}
		})
	}
}

// withCodes gives each unit a code, numbered in a format.
func withCodes(format string) func(*feed.Parcel) {
	return func(p *feed.Parcel) {
		for i := range p.Items[0].Quantity {
			p.TransparencyCodes = append(p.TransparencyCodes, feed.TransparencyCode{ItemID: p.Items[0].ID, Code: fmt.Sprintf(format, i)})
		}
	}
}

func enrolled(units int) ordersim.Order {
	return ordersim.Order{Items: []ordersim.Item{{Quantity: units, Transparency: true}, {}}}
}

func TestEveryTransparencyCodeArrivesByBothRoutes(t *testing.T) {
	for _, units := range []int{1, 10, 25} {
		onBench(t, func(b *bench) {
			b.sim.Change(func(s *amazonsim.Settings) { s.RequireTransparency = true })
			bare := b.place(enrolled(units))
			read, err := b.Order(b.Context(), bare.OrderNumber)
			if b.Must(err); !read.Items[0].Transparency || read.Items[1].Transparency {
				b.Errorf("read %+v", read.Items)
			}
			b.WantError(b.confirmAt("", bare), market.ErrNotApplied, "0 Transparency codes")
			byFeed, directly := b.byBothRoutes(enrolled(units), withCodes("AZ:%026d"))
			for _, c := range []ordersim.Confirmation{byFeed, directly} {
				if !c.Applied || len(slices.Compact(c.TransparencyCodes)) != units {
					b.Errorf("%d units: got %+v", units, c)
				}
			}
		})
	}
}

func TestWhatAFeedMayRefuseCostsOnlyItsOwnMessageAndGoesDirectly(t *testing.T) {
	for name, c := range map[string]struct {
		settings amazonsim.Settings
		order    ordersim.Order
		change   func(*feed.Parcel)
	}{
		"another marketplace": {amazonsim.Settings{RefuseOtherMarketplacesInFeed: true}, ordersim.Order{Marketplace: germany}, func(*feed.Parcel) {}},
		"a supply source":     {amazonsim.Settings{RefuseSupplySourceInFeed: true}, ordersim.Order{NeedsShipFrom: true}, func(p *feed.Parcel) { p.Warehouse = "By id" }},
		"serial numbers":      {amazonsim.Settings{RequireTransparency: true}, enrolled(2), withCodes("SN%07d")},
		"ignored serials":     {amazonsim.Settings{RequireTransparency: true, IgnoreSerialsInFeed: true}, enrolled(2), withCodes("SN%07d")},
		"over ten codes":      {amazonsim.Settings{RequireTransparency: true, RefuseRepeatedItems: true}, enrolled(11), withCodes("AZ:%026d")},
	} {
		onBenchWith(t, withWarehouses, func(b *bench) {
			b.sim.Change(func(s *amazonsim.Settings) { *s = c.settings })
			p := b.place(c.order)
			c.change(&p)
			b.sendFeed(p, parcel())
			if b.lastConfirmation(p).Refusal == "" || !b.lastConfirmation(parcel()).Applied {
				b.Errorf("%s: want only the first message refused", name)
			}
			b.Must(b.confirmAt(c.order.Marketplace, p))
		})
	}
}

func TestAnIgnoredSupplySourceShowsAsARefusalWhereTheOriginMatters(t *testing.T) {
	onBenchWith(t, withWarehouses, func(b *bench) {
		b.sim.Change(func(s *amazonsim.Settings) { s.IgnoreDirectSupplySource = true })
		p := b.place(ordersim.Order{NeedsShipFrom: true})
		p.Warehouse = "Lille Nord"
		b.WantError(b.confirmAt("", p), market.ErrNotApplied, "ship-from")
		if b.sendFeed(p); !b.lastConfirmation(p).Applied {
			b.Error("the feed's address was not enough")
		}
	})
}
