package config

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/despatchfeed/despatch/internal/market/amazon"
)

// OrderURL is the seller's page for an order at its marketplace, or "" if there is none.
// marketplace is the order's own id at Amazon, and may be empty for the account's home marketplace.
func (c *Config) OrderURL(account, marketplace, number string) string {
	a, _ := c.Account(account)
	switch a.Kind {
	case Amazon:
		if m, known := amazon.FindMarketplace(cmp.Or(marketplace, a.MarketplaceID)); known {
			return m.SellerCentral() + "/orders-v3/order/" + url.PathEscape(number)
		}
	case Ebay:
		return "https://www.ebay.com/mesh/ord/details?orderid=" + url.QueryEscape(number)
	case Mirakl:
		if operator, err := url.Parse(a.Endpoint); err == nil {
			// The back office is beside the API. A name and password in the endpoint stay out of the link.
			operator.User = nil
			return strings.TrimSuffix(strings.TrimRight(operator.String(), "/"), "/api") + "/mmp/shop/order/" + url.PathEscape(number)
		}
	}
	return ""
}
