package feed_test

import (
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/feed"
)

func TestAShipFromThatCouldFailAFeedIsRefused(t *testing.T) {
	address := func(line1, country string) map[string]feed.ShipFrom {
		return map[string]feed.ShipFrom{"Leeds": {Address: feed.Address{Name: "Depot", Line1: line1, Country: country}}}
	}
	for want, shipFrom := range map[string]map[string]feed.ShipFrom{
		"has no name":                   {" ": {SupplySourceID: "1"}},
		"listed twice":                  {"Leeds 2": {SupplySourceID: "1"}, "leeds2": {SupplySourceID: "2"}},
		"an address or both":            {"Leeds": {SupplySourceID: " "}},
		"supply source id is over 50":   {"Leeds": {SupplySourceID: strings.Repeat("1", 51)}},
		"needs a name and a line1":      address(" ", "GB"),
		`country is "UK"`:               address("1 Way", "uk"),
		`country is "FRANCE"`:           address("1 Way", "France"),
		"line1 is over Amazon's limit ": address(strings.Repeat("é", 61), "GB"),
	} {
		if _, err := feed.NewWarehouses(shipFrom); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := feed.NewWarehouses(address(strings.Repeat("é", 60), "gb")); err != nil {
		t.Error(err)
	}
}
