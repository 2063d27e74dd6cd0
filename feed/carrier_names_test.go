package feed_test

import (
	"testing"

	"github.com/despatchfeed/despatch/feed"
)

func TestAmazonsOwnCodesComeBeforeAnyPrefix(t *testing.T) {
	checkRoutes(t, newCarriers(t, nil), []routeCase{
		{"DHL eCommerce", "", "DHL eCommerce", "", "Standard"},
		{"dhl paket", "", "DHL-Paket", "", "Standard"},
		{"DX Express", "", "DX Express", "", "Next Day"},
		{"UPS Mail Innovations", "", "UPS Mail Innovations", "", "Standard"},
		{"Hermes Logistik Gruppe", "", "Hermes Logistik Gruppe", "", "Standard"},
		{"TUFFNELLS", "", "Tuffnells", "", "Standard"},
		{"xdp", "", "XDP", "", "Standard"},
		{"ArrowXL", "", "Arrow XL", "", "Standard"},
		{"jersey_post", "", "Jersey Post", "", "Standard"},
		{"Spring", "Tracked", "SPRING", "", "Tracked"},

		{"Sendle", "", "Sendle", "", "Standard"},
		{"sendle", "", "SENDLE", "", "Standard"},
		{"postnl", "", "PostNL", "", "Standard"},
		{"post-nl", "", "Post NL", "", "Standard"},

		{"DHL eCommerce Packet", "", "DHL eCommerce", "", "Packet"},
		{"DHL (eCommerce Packet)", "", "DHL eCommerce", "", "Packet"},
		{"DHL eCommerce UK Next Day", "", "DHL Parcel UK", "", "Next Day"},
		{"Tuffnells Next Day", "", "Tuffnells", "", "Next Day"},
		{"Correos Express Paq 24", "", "Correos Express", "", "Paq 24"},
		{"XDP Overnight", "", "XDP", "", "Overnight"},
		{"", "Tuffnells Next Day", "Tuffnells", "", "Tuffnells Next Day"},
		{"Parcelhub DPD Next Day", "", "DPD", "", "Next Day"},
		{"Parcelhub UPS Saver", "", "UPS", "", "Saver"},
	})
}

func TestAnOrdinaryWordCapturesNoOtherNameOrService(t *testing.T) {
	carriers := newCarriers(t, nil)
	for _, name := range []string{
		"Target Express", "Spring Couriers", "Best Buy Deliveries", "Professional Movers", "Pilot Next Day", "Sending 24",
		"PIN Express", "Other Couriers", "A1 Express", "Go", "IDS International Haulage", "TPN", "TPN Pallets", "SD 2 Man",
	} {
		checkRoutes(t, carriers, []routeCase{{name, "", "Other", name, "Standard"}})
	}
	for _, service := range []string{"Target", "Spring", "Professional", "PIN", "Fastest", "Self Delivery"} {
		checkRoutes(t, carriers, []routeCase{{"Other", service, "Other", service, service}, {service, service, "Other", service, service}})
		_, _, err := carriers.Resolve(feed.Parcel{OrderNumber: order, Service: service, TrackingNumber: tracking})
		wantError(t, err, "has no carrier")
	}
}

func TestProductCodesAndIdentifiersAreSpeltOut(t *testing.T) {
	const rm = "Royal Mail"
	checkRoutes(t, newCarriers(t, nil), []routeCase{
		{"RM TPS48", "", rm, "", "Royal Mail Tracked 48"},
		{"RMTPN24", "", rm, "", "Royal Mail Tracked 24"},
		{"RM CRL48", "", rm, "", "Royal Mail 48"},
		{"TPN48", "", rm, "", "Royal Mail Tracked 48"},
		{"TOLP24SF", "", rm, "", "Royal Mail Tracked 24 with Signature"},
		{"Royal Mail (BPL2)", "", rm, "", "Royal Mail 2nd Class"},
		{"SD1", "SD1", rm, "", "Royal Mail Special Delivery by 1pm"},
		{rm, "TPN", rm, "", "Royal Mail Tracked 24"},
		{rm, "TSS", rm, "", "Royal Mail Tracked Returns 48"},
		{"DPD", "TPN", "DPD", "", "TPN"},

		{"royal_mail", "rm_tracked_24", rm, "", "Royal Mail Tracked 24"},
		{"royal_mail", "rm_tracked_returns_48", rm, "", "Royal Mail Tracked Returns 48"},
		{"royal_mail_tracked_48", "", rm, "", "Royal Mail Tracked 48"},
		{"stamps_com", "usps_first_class_mail", "USPS", "", "First Class Mail"},
		{"Endicia", "", "USPS", "", "Standard"},
		{"stamps_com", "ups_ground", "UPS", "", "Ground"},
		{"Stamps.com UPS Ground", "", "UPS", "", "Ground"},
	})
}

func TestTextThatNamesNoServiceGivesTheUsualMethod(t *testing.T) {
	checkRoutes(t, newCarriers(t, nil), []routeCase{
		{"DHL Parcel (UK Mail)", "", "DHL Parcel UK", "", "Next Day"},
		{"DHL Parcel UK", "UK Mail", "DHL Parcel UK", "", "Next Day"},
		{"Evri (Hermes)", "", "Hermes", "", "Standard"},
		{"RoyalMailV3", "", "Royal Mail", "", "Royal Mail 48"},
		{"RoyalMailV3", "RoyalMailV3", "Royal Mail", "", "Royal Mail 48"},
		{"RM Click & Drop Tracked 24", "", "Royal Mail", "", "Royal Mail Tracked 24"},
		{"ups_walleted", "", "UPS", "", "Standard"},
		{"DPD", "manual", "DPD", "", "Next Day"},
		{"DPD", "DPD", "DPD", "", "Next Day"},

		{"DPD", "Manual Handling", "DPD", "", "Manual Handling"},
		{"DHL", "DHL Express", "DHL", "", "DHL Express"},
	})
}

func TestNumbersAreChangedAndCheckedOnlyAsTheirCarrierNeeds(t *testing.T) {
	for _, c := range []struct{ carrier, written, sent string }{
		{"Tuffnells", "ab-12 3/4", "ab-12 3/4"},
		{"UPSMI", "ab-123", "ab-123"},
		{"DHL eCommerce", "33188 10010", "3318810010"},
		{"DHL Freight", "3318810010", "3318810010"},
		{"Hermes Logistik Gruppe", "12345678901234", "12345678901234"},
	} {
		p, warnings, err := newCarriers(t, nil).Resolve(feed.Parcel{OrderNumber: order, Carrier: c.carrier, TrackingNumber: c.written})
		if err != nil || p.TrackingNumber != c.sent || len(warnings) > 0 {
			t.Errorf("%s: got %q, %q, %v; want %q", c.carrier, p.TrackingNumber, warnings, err, c.sent)
		}
	}
}
