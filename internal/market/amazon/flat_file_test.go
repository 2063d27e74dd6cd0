package amazon_test

import (
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/amazon"
)

func flatFile(t *testing.T, country string, shipFrom map[string]feed.ShipFrom) *amazon.FlatFile {
	t.Helper()
	m, _ := amazon.FindMarketplace(country)
	f, err := amazon.NewFlatFile(m, market.CarrierCodes{}, shipFrom)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func flatParcel(change func(*feed.Parcel)) feed.Parcel {
	p := feed.Parcel{OrderNumber: "203-0000000-0000001", TrackingNumber: "0012345", Shipping: feed.Shipping{Code: "DPD", Method: "Next Day"},
		Warehouse: "Lodz", DespatchedAt: time.Date(2026, 10, 6, 22, 30, 0, 0, time.UTC)}
	change(&p)
	return p
}

func TestAFlatFileHasARowForAWholeOrderOrForEachItem(t *testing.T) {
	f := flatFile(t, "UK", nil)
	for _, p := range []feed.Parcel{flatParcel(func(*feed.Parcel) {}), flatParcel(func(p *feed.Parcel) {
		p.Items = []feed.Item{{ID: "00000000000021", Quantity: 2}, {ID: "00000000000022", Quantity: 1}}
		p.TransparencyCodes = []feed.TransparencyCode{{ItemID: "00000000000022", Code: "AZ:1"}}
	})} {
		if err := f.Add(p); err != nil {
			t.Fatal(err)
		}
	}
	want := "order-id|order-item-id|quantity|ship-date|carrier-code|carrier-name|tracking-number|ship-method|transparency_code\r\n" +
		"203-0000000-0000001|||2026-10-06|DPD||0012345|Next Day|\r\n" +
		"203-0000000-0000001|00000000000021|2|2026-10-06|DPD||0012345|Next Day|\r\n" +
		"203-0000000-0000001|00000000000022|1|2026-10-06|DPD||0012345|Next Day|AZ:1\r\n"
	if got := strings.ReplaceAll(string(f.Bytes()), "\t", "|"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAFlatFileHasItsMarketplacesDateAndEncoding(t *testing.T) {
	shipFrom := map[string]feed.ShipFrom{"lodz": {SupplySourceID: "s1", Address: feed.Address{Name: "Magazyn", Line1: "ul. Długa 1", City: "Łódź", Country: "PL"}}}
	for country, c := range map[string]struct{ name, want string }{
		"DE": {"Mu\u0308ller\t\"Söhne\"\n", "|2026-10-07|Other|M\xfcller 'S\xf6hne'|0012345|||Magazyn|ul. Dluga 1|||L\xf3dz||||PL|\r\n"},
		"JP": {"佐川", "|2026-10-07|Other|\x8d\xb2\x90\xec|0012345|||Magazyn|ul. Dluga 1|||Lodz||||PL|\r\n"},
	} {
		f := flatFile(t, country, shipFrom)
		err := f.Add(flatParcel(func(p *feed.Parcel) { p.Shipping = feed.Shipping{Code: "Other", Name: c.name} }))
		if got := strings.ReplaceAll(string(f.Bytes()), "\t", "|"); err != nil || !strings.HasSuffix(got, c.want) {
			t.Errorf("%s: got %q, %v, want it to end %q", country, got, err, c.want)
		}
	}
}

func TestAFlatFileTakesNothingOfAParcelThatItCannotHold(t *testing.T) {
	one := feed.Item{ID: "00000000000021", Quantity: 2}
	for _, c := range []struct {
		why    string
		change func(*feed.Parcel)
	}{
		{"formula", func(p *feed.Parcel) { p.TrackingNumber = "=1+1" }},
		{"formula", func(p *feed.Parcel) { p.Shipping.Method = " \u200b＠SUM(A1)" }},
		{"cannot hold", func(p *feed.Parcel) { p.TrackingNumber = "1\t2" }},
		{"cannot hold", func(p *feed.Parcel) { p.TrackingNumber = `"12` }},
		{"cannot hold", func(p *feed.Parcel) { p.TrackingNumber = "Ś12" }},
		{"cannot hold", func(p *feed.Parcel) { p.Shipping.Name = "Почта" }},
		{"erase", func(p *feed.Parcel) { p.TrackingNumber = "null" }},
		{"lacks", func(p *feed.Parcel) { p.OrderNumber = "1001-A" }},
		{"lacks", func(p *feed.Parcel) { p.Items = []feed.Item{one, {SKU: "MUG", Quantity: 1}} }},
		{"Transparency", func(p *feed.Parcel) {
			p.Items, p.TransparencyCodes = []feed.Item{one}, []feed.TransparencyCode{{ItemID: one.ID, Code: "AZ:1"}, {ItemID: one.ID, Code: "AZ:2"}}
		}},
	} {
		f, p := flatFile(t, "UK", nil), flatParcel(c.change)
		if err := f.Add(p); err == nil || !strings.Contains(err.Error(), c.why) || strings.Count(string(f.Bytes()), "\n") != 1 {
			t.Errorf("%+v: got %v and %q, want an error with %q and no row", p, err, f.Bytes(), c.why)
		}
	}
}
