package config

import "regexp"

var sellerID = regexp.MustCompile(`^[!-~]{0,50}$`)

func (c *Config) checkAccounts(p *problems) {
	for _, a := range c.All {
		if !sellerID.MatchString(a.SellerID) {
			p.add(a.Key("seller_id"), "must be the merchant token, which has no spaces and at most 50 characters")
		}
		if a.SellerID != "" && a.SellerID == a.MarketplaceID {
			p.add(a.Key("seller_id"), "is the marketplace's id; set it to the merchant token that Seller Central shows")
		}
		checkWebURL(p, a.Key("endpoint"), a.Endpoint)
		checkWebURL(p, a.Key("token_url"), a.TokenURL)
	}
}
