package amazonsim_test

import (
	"os"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
)

func TestEveryCodeThatCanBeSentIsAccepted(t *testing.T) {
	list, err := os.ReadFile("../../../feed/carrier_codes.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(list)) {
		code := strings.TrimSpace(line)
		t.Run(code, func(t *testing.T) {
			withMarketplace(t, amazonsim.Settings{}, func(m *caller) {
				m.submit(strings.Replace(envelope(box{"A", 0}), "DPD</CarrierCode>", code+"</CarrierCode><CarrierName>Van</CarrierName>", 1))
				m.wantOrder("SHIPPED A")
			})
		})
	}
}

func TestRoyalMailsNumberedServicesNeedANumber(t *testing.T) {
	for method, want := range map[string]string{
		"Royal Mail 24": "UNSHIPPED", "Royal Mail 48": "UNSHIPPED", "Royal Mail Tracked 48": "UNSHIPPED", "Tracked 24": "UNSHIPPED",
		"2nd Class": "SHIPPED ", "Royal Mail Untracked": "SHIPPED ",
	} {
		t.Run(method, func(t *testing.T) {
			withMarketplace(t, amazonsim.Settings{}, func(m *caller) {
				m.submit(strings.Replace(envelope(box{"A", 0}), "DPD</CarrierCode><ShipperTrackingNumber>A</ShipperTrackingNumber>",
					"Royal Mail</CarrierCode><ShippingMethod>"+method+"</ShippingMethod>", 1))
				m.wantOrder(want)
			})
		})
	}
}
