package config

// A requirement is a setting without which a service cannot be reached. `preview` and the reports work without it.
type requirement struct{ key, value, placeholder, want string }

// RequireServices checks that the settings which reach the queue and every account have been filled in.
func (c *Config) RequireServices() error {
	all := []requirement{{"queue.url", c.Queue.URL, placeholderQueueURL, "the URL of the SQS queue that the warehouse writes to"}}
	for _, a := range c.All {
		all = append(all, a.requirements()...)
	}
	p := &problems{lines: c.lines}
	for _, r := range all {
		switch r.value {
		case "":
			p.add(r.key, "is missing; set it to %s", r.want)
		case r.placeholder:
			p.add(r.key, "is still the placeholder; set it to %s", r.want)
		}
	}
	return p.err(c.file)
}

func (a Account) requirements() []requirement {
	switch a.Kind {
	case Amazon:
		return []requirement{
			{a.Key("seller_id"), a.SellerID, placeholderSellerID, "the merchant token that Seller Central shows"},
			{a.Key("client_id"), a.ClientID, placeholderClientID, "the client id of your Selling Partner application"},
			{a.Key("marketplace_id"), a.MarketplaceID, "", "the marketplace's id, which is A1F83G8C2ARO7P for the UK"},
		}
	case Ebay:
		return []requirement{{a.Key("client_id"), a.ClientID, placeholderClientID, "the App ID of your eBay application's production keys"}}
	case Mirakl:
		return []requirement{{a.Key("endpoint"), a.Endpoint, "", "the address of the operator's seller portal, such as https://marketplace.kingfisher.com"}}
	default:
		return []requirement{{a.Key("queue_url"), a.QueueURL, "", "the URL of the SQS queue that the other program reads"}}
	}
}
