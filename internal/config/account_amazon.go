package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/amazon"
	"github.com/despatchfeed/despatch/internal/plain"
)

var (
	sellerID      = regexp.MustCompile(`^[!-~]{0,50}$`)
	marketplaceID = regexp.MustCompile(`^A[A-Z0-9]{9,19}$`)
)

// ShipFrom is where one warehouse's parcels start, as Amazon is told.
type ShipFrom struct {
	SupplySourceID string  `yaml:"supply_source_id"`
	Address        Address `yaml:"address"`
}

// An Address is a warehouse's.
type Address struct {
	Name     string `yaml:"name"`
	Line1    string `yaml:"line1"`
	Line2    string `yaml:"line2"`
	Line3    string `yaml:"line3"`
	City     string `yaml:"city"`
	County   string `yaml:"county"`
	Region   string `yaml:"region"`
	Postcode string `yaml:"postcode"`
	Country  string `yaml:"country"`
}

// A RateLimit replaces one of Amazon's published limits. A field that is left out keeps its published value.
type RateLimit struct {
	Rate  float64 `yaml:"rate"`
	Burst int     `yaml:"burst"`
}

// These bounds lie well outside any limit that Amazon publishes, and catch a slip of the keyboard.
const leastRate, mostRate, mostBurst = 0.001, 100.0, 1000

// marketplaceKey is the setting that gave the marketplace at an index of Marketplaces.
func (a Account) marketplaceKey(i int) string {
	if i == 0 {
		return a.Key("marketplace_id")
	}
	return a.Key("other_marketplaces")
}

// region is "" if the home marketplace is not a known one.
func (a Account) region() string {
	home, _ := amazon.FindMarketplace(a.MarketplaceID)
	return home.Region
}

func (a *Account) listMarketplaces(p *problems) {
	home, _ := amazon.FindMarketplace(a.MarketplaceID)
	a.MarketplaceID = cmp.Or(home.ID, a.MarketplaceID)
	a.Marketplaces = []string{a.MarketplaceID}
	key := a.Key("other_marketplaces")
	// "DE, FR" without its brackets is one value to YAML.
	for given := range strings.FieldsFuncSeq(strings.Join(a.OtherMarketplaces, ","), func(r rune) bool { return r == ',' || r == ';' }) {
		given = strings.TrimSpace(given)
		m, known := amazon.FindMarketplace(given)
		switch id := cmp.Or(m.ID, given); {
		case !known && !marketplaceID.MatchString(id):
			p.add(key, "has %s, which is not a marketplace; use a country's code, such as DE, or a marketplace's id", plain.Quote(given))
		case id == a.MarketplaceID:
			p.add(key, "has %s, which is already the home marketplace; remove it", given)
		case slices.Contains(a.Marketplaces, id):
			p.add(key, "has %s twice; remove one", cmp.Or(m.Country, id))
		case known && home.Region != "" && m.Region != home.Region:
			p.add(key, "has %s, which is in another of Amazon's regions than %s; give it an account of its own under accounts, with kind: amazon", m.Country, home.Country)
		default:
			a.Marketplaces = append(a.Marketplaces, id)
		}
	}
}

func (a Account) checkSellerID(p *problems) {
	if !sellerID.MatchString(a.SellerID) {
		p.add(a.Key("seller_id"), "must be the merchant token, which has no spaces and at most 50 characters")
	}
	if a.SellerID != "" && slices.Contains(a.Marketplaces, a.SellerID) {
		p.add(a.Key("seller_id"), "is the marketplace's id; set it to the merchant token that Seller Central shows")
	}
}

// ShipFromRules is ShipFrom as the feed package takes it.
func (a Account) ShipFromRules() map[string]feed.ShipFrom {
	rules := make(map[string]feed.ShipFrom, len(a.ShipFrom))
	for warehouse, from := range a.ShipFrom {
		rules[warehouse] = feed.ShipFrom{SupplySourceID: from.SupplySourceID, Address: feed.Address(from.Address)}
	}
	return rules
}

// checkShipFrom also writes each country as Amazon takes it.
func (a *Account) checkShipFrom(p *problems) {
	for warehouse, from := range a.ShipFrom {
		if from.Address.Country = strings.ToUpper(from.Address.Country); from.Address.Country == "UK" {
			from.Address.Country = "GB"
		}
		a.ShipFrom[warehouse] = from
	}
	// Each warehouse is tried alone first, so that its fault is given its own line.
	rules, sound := a.ShipFromRules(), true
	for _, warehouse := range slices.Sorted(maps.Keys(rules)) {
		if _, err := feed.NewWarehouses(map[string]feed.ShipFrom{warehouse: rules[warehouse]}); err != nil {
			p.addAt(p.lineOf(a.Key("ship_from."+warehouse)), "%s: %v", a.Key("ship_from"), err)
			sound = false
		}
	}
	if _, err := feed.NewWarehouses(rules); sound {
		p.addError(a.Key("ship_from"), err)
	}
}

// AmazonRateLimits is RateLimits as the client takes it.
func (a Account) AmazonRateLimits() map[market.Call]amazon.RateLimit {
	limits := make(map[market.Call]amazon.RateLimit, len(a.RateLimits))
	for call, limit := range a.RateLimits {
		limits[market.Call(call)] = amazon.RateLimit(limit)
	}
	return limits
}

func (a Account) checkRateLimits(p *problems) {
	for _, call := range slices.Sorted(maps.Keys(a.RateLimits)) {
		key, limit := a.Key("rate_limits."+plain.Clip(call, 60)), a.RateLimits[call]
		switch rateInRange := limit.Rate >= leastRate && limit.Rate <= mostRate; {
		case !slices.Contains(amazon.LimitedCalls(), call):
			p.add(key, "is not a call that despatch makes to Amazon; %s", suggest(call, amazon.LimitedCalls()))
		case limit == RateLimit{}:
			p.add(key, "needs a rate or a burst above zero, such as {rate: 0.05, burst: 40}")
		case limit.Rate != 0 && !rateInRange:
			p.add(key+".rate", "must be in calls a second, from %g to %g", leastRate, mostRate)
		case limit.Burst < 0 || limit.Burst > mostBurst:
			p.add(key+".burst", "must be a number of calls, from 1 to %d", mostBurst)
		}
	}
}

// Country is the code by which people know one of Amazon's marketplaces, or its id if it has none.
func Country(marketplaceID string) string {
	if m, known := amazon.FindMarketplace(marketplaceID); known {
		return m.Country
	}
	return marketplaceID
}
