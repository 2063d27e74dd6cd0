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
	// Site is how a report names it, but for letter case.
	Site string
}

var marketplaces = []Marketplace{
	{"UK", "A1F83G8C2ARO7P", "eu", "Europe/London", "amazon.co.uk"},
	{"IE", "A28R8C7NBKEWEA", "eu", "Europe/Dublin", "amazon.ie"},
	{"DE", "A1PA6795UKMFR9", "eu", "Europe/Berlin", "amazon.de"},
	{"FR", "A13V1IB3VIYZZH", "eu", "Europe/Paris", "amazon.fr"},
	{"IT", "APJ6JRA9NG5V4", "eu", "Europe/Rome", "amazon.it"},
	{"ES", "A1RKKUPIHCS9HS", "eu", "Europe/Madrid", "amazon.es"},
	{"NL", "A1805IZSGTT6HS", "eu", "Europe/Amsterdam", "amazon.nl"},
	{"BE", "AMEN7PMS3EDWL", "eu", "Europe/Brussels", "amazon.com.be"},
	{"SE", "A2NODRKZP88ZB9", "eu", "Europe/Stockholm", "amazon.se"},
	{"PL", "A1C3SOZRARQ6R3", "eu", "Europe/Warsaw", "amazon.pl"},
	{"TR", "A33AVAJ2PDY3EV", "eu", "Europe/Istanbul", "amazon.com.tr"},
	{"AE", "A2VIGQ35RCS4UG", "eu", "Asia/Dubai", "amazon.ae"},
	{"SA", "A17E79C6D8DWNP", "eu", "Asia/Riyadh", "amazon.sa"},
	{"EG", "ARBP9OOSHTCHU", "eu", "Africa/Cairo", "amazon.eg"},
	{"IN", "A21TJRUUN4KGV", "eu", "Asia/Kolkata", "amazon.in"},
	{"ZA", "AE08WJ6YKNBMC", "eu", "Africa/Johannesburg", "amazon.co.za"},
	{"US", "ATVPDKIKX0DER", "na", "America/Los_Angeles", "amazon.com"},
	{"CA", "A2EUQ1WTGCTBG2", "na", "America/Vancouver", "amazon.ca"},
	{"MX", "A1AM78C64UM0Y8", "na", "America/Mexico_City", "amazon.com.mx"},
	{"BR", "A2Q3Y263D00KWC", "na", "America/Sao_Paulo", "amazon.com.br"},
	{"JP", "A1VC38T7YXB528", "fe", "Asia/Tokyo", "amazon.co.jp"},
	{"AU", "A39IBJ37TRP1C6", "fe", "Australia/Sydney", "amazon.com.au"},
	{"SG", "A19VAU5U5O7RUS", "fe", "Asia/Singapore", "amazon.sg"},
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

// SellerCentral is the address of the marketplace's site for sellers.
func (m Marketplace) SellerCentral() string { return "https://sellercentral." + m.Site }

// regionalEndpoint takes only an id, since that is what the calls must carry.
func regionalEndpoint(marketplaceID string) string {
	if m, known := FindMarketplace(marketplaceID); known && m.ID == marketplaceID {
		return "https://sellingpartnerapi-" + m.Region + ".amazon.com"
	}
	return ""
}

// marketplaceIDs lists the account's marketplaces, each once, with the home one first.
func (o Options) marketplaceIDs() []string {
	ids := []string{o.MarketplaceID}
	for _, id := range o.OtherMarketplaces {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}
