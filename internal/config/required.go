package config

import (
	"github.com/despatchfeed/despatch/internal/market/amazon"
	"github.com/despatchfeed/despatch/internal/plain"
)

// A requirement is a setting without which a service cannot be reached. `preview` and the reports work without it.
type requirement struct{ key, value, placeholder, want string }

// RequireServices checks that the settings which reach the queue and every account have been filled in.
func (c *Config) RequireServices() error {
	p := &problems{lines: c.lines}
	c.requireQueue(p)
	for _, a := range c.All {
		a.require(p)
	}
	return p.err(c.file)
}

// HasQueue reports whether [Config.RequireServices] is content with the queue's settings.
func (c *Config) HasQueue() bool {
	var p problems
	c.requireQueue(&p)
	return len(p.list) == 0
}

// Complete reports whether [Config.RequireServices] is content with the account's settings.
func (a Account) Complete() bool {
	var p problems
	a.require(&p)
	return len(p.list) == 0
}

func (c *Config) requireQueue(p *problems) {
	requirement{"queue.url", c.Queue.URL, placeholderQueueURL, "the URL of the SQS queue that the warehouse writes to"}.check(p)
}

func (a Account) require(p *problems) {
	for _, r := range a.requirements() {
		r.check(p)
	}
	for i, id := range a.Marketplaces {
		if _, known := amazon.FindMarketplace(id); !known && id != "" && a.Endpoint == "" {
			p.add(a.marketplaceKey(i), "%s is not a known marketplace; check it (the UK's is A1F83G8C2ARO7P, or UK), or set %s", plain.Quote(id), a.Key("endpoint"))
		}
	}
}

func (r requirement) check(p *problems) {
	switch r.value {
	case "":
		p.add(r.key, "is missing; set it to %s", r.want)
	case r.placeholder:
		p.add(r.key, "is still the placeholder; set it to %s", r.want)
	}
}

func (a Account) requirements() []requirement {
	switch a.Kind {
	case Amazon:
		return []requirement{
			{a.Key("seller_id"), a.SellerID, placeholderSellerID, "the merchant token that Seller Central shows"},
			{a.Key("client_id"), a.ClientID, placeholderClientID, "the client id of your Selling Partner application"},
			{a.Key("marketplace_id"), a.MarketplaceID, "", "the marketplace's country code or its id, which is A1F83G8C2ARO7P for the UK"},
		}
	case Ebay:
		return []requirement{{a.Key("client_id"), a.ClientID, placeholderClientID, "the App ID of your eBay application's production keys"}}
	case Mirakl:
		return []requirement{{a.Key("endpoint"), a.Endpoint, "", "the address of the operator's seller portal, such as https://marketplace.kingfisher.com"}}
	default:
		return []requirement{{a.Key("queue_url"), a.QueueURL, "", "the URL of the SQS queue that the other program reads"}}
	}
}
