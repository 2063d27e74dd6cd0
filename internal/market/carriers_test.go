package market_test

import (
	"testing"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

func TestTheMostExactNameGivesACarriersCode(t *testing.T) {
	known, _ := feed.NewCarriers(nil)
	codes := market.NewCarrierCodes(map[string]string{
		"Evri": "EV", "Royal Mail Tracked 24": "RM24", "Royal Mail Tracked 48": "RM48", "dpd": "D", "DPD Next Day": "DN", "Smith & Sons": "SS",
	}, known)
	for _, c := range []struct{ carrier, service, want string }{
		{"EVRI", "", "EV"},
		{"myHermes", "", "EV"},
		{"Royal Mail", "tracked 24", "RM24"},
		{"Royal Mail", "Special Delivery", ""},
		{"DPD", "Next Day", "DN"},
		{"DPD UK", "Two Day", "D"},
		{"smith&sons", "", "SS"},
		{"Jones Haulage", "", ""},
	} {
		p, _, err := known.ResolveShipping(feed.Parcel{Carrier: c.carrier, Service: c.service, TrackingNumber: "15501234567890"})
		if got := codes.For(p); got != c.want || err != nil {
			t.Errorf("%s %s gave %q and %v, want %q", c.carrier, c.service, got, err, c.want)
		}
		if got := (market.CarrierCodes{}).For(p); got != "" {
			t.Errorf("with no setting, %s gave %q", c.carrier, got)
		}
	}
}
