package amazon

import (
	"slices"
	"strings"
)

// A Marketplace is one of Amazon's shops.
type Marketplace struct {
	// Country is the code by which the configuration may name it.
	Country, ID string
	// Region is eu, na or fe. All of one account's marketplaces are in one.
	Region string
	// Zone is the time zone at whose midnight its ship-by day ends.
	Zone string
}

var marketplaces = []Marketplace{
	{"UK", "A1F83G8C2ARO7P", "eu", "Europe/London"},
	{"IE", "A28R8C7NBKEWEA", "eu", "Europe/Dublin"},
	{"DE", "A1PA6795UKMFR9", "eu", "Europe/Berlin"},
	{"FR", "A13V1IB3VIYZZH", "eu", "Europe/Paris"},
	{"IT", "APJ6JRA9NG5V4", "eu", "Europe/Rome"},
	{"ES", "A1RKKUPIHCS9HS", "eu", "Europe/Madrid"},
	{"NL", "A1805IZSGTT6HS", "eu", "Europe/Amsterdam"},
	{"BE", "AMEN7PMS3EDWL", "eu", "Europe/Brussels"},
	{"SE", "A2NODRKZP88ZB9", "eu", "Europe/Stockholm"},
	{"PL", "A1C3SOZRARQ6R3", "eu", "Europe/Warsaw"},
	{"TR", "A33AVAJ2PDY3EV", "eu", "Europe/Istanbul"},
	{"AE", "A2VIGQ35RCS4UG", "eu", "Asia/Dubai"},
	{"SA", "A17E79C6D8DWNP", "eu", "Asia/Riyadh"},
	{"EG", "ARBP9OOSHTCHU", "eu", "Africa/Cairo"},
	{"IN", "A21TJRUUN4KGV", "eu", "Asia/Kolkata"},
	{"ZA", "AE08WJ6YKNBMC", "eu", "Africa/Johannesburg"},
	{"US", "ATVPDKIKX0DER", "na", "America/Los_Angeles"},
	{"CA", "A2EUQ1WTGCTBG2", "na", "America/Vancouver"},
	{"MX", "A1AM78C64UM0Y8", "na", "America/Mexico_City"},
	{"BR", "A2Q3Y263D00KWC", "na", "America/Sao_Paulo"},
	{"JP", "A1VC38T7YXB528", "fe", "Asia/Tokyo"},
	{"AU", "A39IBJ37TRP1C6", "fe", "Australia/Sydney"},
	{"SG", "A19VAU5U5O7RUS", "fe", "Asia/Singapore"},
}

// FindMarketplace takes an id or a country's code, in any letter case.
func FindMarketplace(name string) (Marketplace, bool) {
	if name = strings.ToUpper(name); name == "GB" {
		name = "UK"
	}
	if i := slices.IndexFunc(marketplaces, func(m Marketplace) bool { return m.ID == name || m.Country == name }); i >= 0 {
		return marketplaces[i], true
	}
	return Marketplace{}, false
}

// regionalEndpoint takes only an id, since that is what the calls must carry.
func regionalEndpoint(marketplaceID string) string {
	if m, known := FindMarketplace(marketplaceID); known && m.ID == marketplaceID {
		return "https://sellingpartnerapi-" + m.Region + ".amazon.com"
	}
	return ""
}
