package feed_test

import (
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/feed"
)

type routeCase struct{ carrier, service, code, name, method string }

func checkRoutes(t *testing.T, carriers *feed.Carriers, cases []routeCase) {
	t.Helper()
	for _, c := range cases {
		p, _, err := carriers.Resolve(feed.Parcel{OrderNumber: order, Carrier: c.carrier, Service: c.service, TrackingNumber: tracking})
		if want := (feed.Shipping{Code: c.code, Name: c.name, Method: c.method}); err != nil || p.Shipping != want {
			t.Errorf("%q, %q: got %+v, %v; want %+v", c.carrier, c.service, p.Shipping, err, want)
		}
	}
}

func TestCarriersGetAmazonsExactCodeAndAMethod(t *testing.T) {
	checkRoutes(t, newCarriers(t, nil), []routeCase{
		{"ROYAL_MAIL", "", "Royal Mail", "", "Royal Mail 48"},
		{"RoyalMail Tracked 24", "", "Royal Mail", "", "Royal Mail Tracked 24"},
		{"RM24", "", "Royal Mail", "", "Royal Mail 24"},
		{"TPS48", "", "Royal Mail", "", "Royal Mail Tracked 48"},
		{"rm", "Signed For", "Royal Mail", "", "Signed For"},
		{"Parcel Force 24", "", "Parcelforce", "", "Parcelforce 24"},
		{"EVRi", "", "Hermes", "", "Standard"},
		{"Hermes Corporate", "", "Hermes (Corporate)", "", "Standard"},
		{"DPD UK", "", "DPD", "", "Next Day"},
		{"Interlink", "", "DPD Local", "", "Next Day"},
		{"Two Day (DPD)", "", "DPD", "", "Two Day"},
		{"DHL eCommerce UK", "", "DHL Parcel UK", "", "Next Day"},
		{"uk mail", "", "UK MAIL", "", "Next Day"},
		{"Fed Ex - Priority", "", "FedEx", "", "Priority"},
		{"U.P.S.", "", "UPS", "", "Standard"},
		{"SWA", "", "Amazon Shipping", "", "Standard"},
		{"", "Yodel Xpect", "Yodel", "", "Yodel Xpect"},
		{"Other", "Yodel Xpect", "Yodel", "", "Yodel Xpect"},
		{"DPD", strings.Repeat("é", 60), "DPD", "", strings.Repeat("é", 50)},

		{"Smith & Sons", "", "Other", "Smith & Sons", "Standard"},
		{"Other", "Smith & Sons", "Other", "Smith & Sons", "Smith & Sons"},
		{"Other", "", "Other", "Other", "Standard"},
		{"Local pick ups", "", "Other", "Local pick ups", "Standard"},
		{"RM Haulage", "", "Other", "RM Haulage", "Standard"},
	})
}

func TestTheMostExactRuleWins(t *testing.T) {
	checkRoutes(t, newCarriers(t, map[string]feed.CarrierRule{
		"Hub":          {Code: "yodel", Service: "Xpect 48"},
		"Hub Overseas": {Code: "DHL Express"},
		"Evri":         {Code: "Evri"},
		"Our van":      {Name: "Acme Deliveries"},
		"Next Day":     {Code: "DPD Local"},
	}), []routeCase{
		{"HUB", "", "Yodel", "", "Xpect 48"},
		{"Hub", "Saturday", "Yodel", "", "Saturday"},
		{"Hub", "overseas", "DHL Express", "", "overseas"},
		{"Evri", "", "Evri", "", "Standard"},
		{"our-van", "", "Other", "Acme Deliveries", "Standard"},
		{"Broker", "Next Day", "DPD Local", "", "Next Day"},
		{"DPD", "Next Day", "DPD Local", "", "Next Day"},
		{"FedEx", "Next Day", "FedEx", "", "Next Day"},
		{"Hub", "Next Day", "Yodel", "", "Next Day"},
	})
}

func TestRulesThatCannotWorkAreRefused(t *testing.T) {
	for want, rules := range map[string]map[string]feed.CarrierRule{
		"has no name":            {" ": {Code: "DPD"}},
		"match the same parcels": {"Our Van": {Code: "DPD"}, "our_van": {Code: "UPS"}},
		"over 50 characters":     {"Van": {Code: strings.Repeat("x", 51)}},
	} {
		_, err := feed.NewCarriers(rules)
		wantError(t, err, want)
	}
}

func TestADoubtWarnsAndHoldsNothingBack(t *testing.T) {
	const sound, checkDigit, length = "", "fails its check digit", "unusual length"
	for _, c := range []struct{ carrier, written, sent, warning string }{
		{"Royal Mail", "rb 1234 5678 5gb", "RB123456785GB", sound},
		{"Royal Mail", "32-000 000 0000-00A 1B2 C3D", "32000000000000A1B2C3D", sound},
		{"Royal Mail", "AB000000005GB", "", sound}, // 11 becomes 5
		{"Royal Mail", "AB000000080GB", "", sound}, // 10 becomes 0
		{"Royal Mail", "RB123456786GB", "", checkDigit},
		{"Royal Mail", "RB12345678GB", "", length},
		{"Royal Mail", "RB/123456785", "", "more than letters and digits"},
		{"UPS", "1Z5R89390357567127", "", sound},
		{"UPS", "1Z5R89390357567128", "", checkDigit},
		{"UPS", "1Z5R8939035756712", "", length},
		{"FedEx", "986578788855", "", sound},
		{"FedEx", "996578788855", "", checkDigit},
		{"DPD", "09980000020033F", "", sound},
		{"DPD", "09980000020033D", "", checkDigit},
		{"DPD", "15501234567890", "", sound},
		{"DHL Express", "3318810025", "", sound},
		{"DHL Express", "3318810010", "", checkDigit},
		{"Evri", "H01ABC0012345678", "", sound},
		{"Evri", "12E45678901234", "", length},
		{"Smith & Sons", "ab-12 3", "", "sent as Other"},
	} {
		t.Run(c.carrier+" "+c.written, func(t *testing.T) {
			p, warnings, err := newCarriers(t, nil).Resolve(feed.Parcel{OrderNumber: order, Carrier: c.carrier, TrackingNumber: c.written})
			if c.sent == "" {
				c.sent = c.written
			}
			if err != nil || p.TrackingNumber != c.sent {
				t.Errorf("got %q, %v; want %q", p.TrackingNumber, err, c.sent)
			}
			wantWarning(t, warnings, c.warning)
		})
	}
}

func TestOnlyAnUntrackedServiceMayLackANumber(t *testing.T) {
	carriers := newCarriers(t, map[string]feed.CarrierRule{"Royal Mail 2nd Class": {Untracked: true}})
	for _, number := range []string{"", "N/A", "#N/A", "-", "0", "TBC", "null", "[object Object]"} {
		p := feed.Parcel{OrderNumber: order, Carrier: "Royal Mail", Service: "2nd class", TrackingNumber: number}
		if got, _, err := carriers.Resolve(p); err != nil || got.TrackingNumber != "" || got.Shipping.Code != "Royal Mail" {
			t.Errorf("%q: got %+v, %v", number, got, err)
		}
		p.Service = "Tracked 24"
		_, _, err := carriers.Resolve(p)
		wantError(t, err, "tracking number")
	}
}

func TestANumberThatCannotBeTheRealOneIsNeverSent(t *testing.T) {
	for number, want := range map[string]string{
		"1.55012E+13":           "ruined",
		"1,55E+13":              "ruined",
		"15501234567890.0":      "ruined",
		"15,501,234,567,890":    "ruined",
		"########":              "ruined",
		"#VALUE!":               "ruined",
		strings.Repeat("1", 51): "over Amazon's 50 characters",
	} {
		_, _, err := newCarriers(t, nil).Resolve(feed.Parcel{OrderNumber: order, Carrier: "DPD", TrackingNumber: number})
		wantError(t, err, want)
	}
}
