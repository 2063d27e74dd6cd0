package config

import (
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/record"
)

// leastLateLimit catches a limit that was written as a fraction, such as 0.04 for 4%.
const leastLateLimit = 0.1

var (
	kinds = []Kind{Amazon, Ebay, Mirakl, Forward}

	marketKeys = []string{"kind", "channels", "carriers", "timezone", "cut_off", "endpoint"}
	oauthKeys  = []string{"client_id", "token_url", "client_secret_file", "refresh_token_file"}
	keysOfKind = map[Kind][]string{
		Amazon:  slices.Concat(marketKeys, oauthKeys, []string{"seller_id", "marketplace_id", "other_marketplaces", "ship_from", "rate_limits"}),
		Ebay:    slices.Concat(marketKeys, oauthKeys, []string{"consent_date"}),
		Mirakl:  slices.Concat(marketKeys, []string{"shop_id", "api_key_file", "late_limit"}),
		Forward: {"kind", "channels", "queue_url"},
	}
)

// takes reports whether a key applies to the kind. Any may apply to a kind that is not known.
func (k Kind) takes(key string) bool {
	keys, known := keysOfKind[k]
	return !known || slices.Contains(keys, key)
}

func kindNames(wanted func(Kind) bool) (names []string) {
	for _, k := range kinds {
		if wanted(k) {
			names = append(names, string(k))
		}
	}
	return names
}

// checkNameAndKind reports whether both are right.
func (a Account) checkNameAndKind(p *problems) bool {
	key, before := "accounts."+plain.Clip(a.Name, 60), len(p.list)
	switch {
	case a.Name == order.FirstAccount:
		p.add(key, "has the name of the amazon: block's account; move it there, not indented, or give it another name, such as amazon-us")
	case !order.IsAccountName(a.Name):
		p.add(key, "is not a name for an account; use up to 30 small letters, digits and hyphens, beginning with a letter, and put the warehouse's spelling in channels")
	}
	switch all := kindNames(func(Kind) bool { return true }); {
	case a.Kind == "":
		p.add(key+".kind", "is missing; set it to one of %s, indented under the account's name", strings.Join(all, ", "))
	case !slices.Contains(kinds, a.Kind):
		p.add(key+".kind", "is %s, which is not a kind of account; %s", plain.Quote(string(a.Kind)), suggest(string(a.Kind), all))
	}
	return len(p.list) == before
}

func (c *Config) checkAccounts(p *problems) {
	for i, a := range c.All {
		a.checkKeysApply(p)
		a.checkCarriers(p)
		switch a.Kind {
		case Amazon:
			a.checkSellerID(p)
			checkWebURL(p, a.Key("endpoint"), a.Endpoint)
			checkWebURL(p, a.Key("token_url"), a.TokenURL)
		case Ebay:
			checkEndpoint(p, a.Key("endpoint"), a.Endpoint)
			checkEndpoint(p, a.Key("token_url"), a.TokenURL)
		case Mirakl:
			a.checkMirakl(p)
		case Forward:
			a.checkForward(p, c.Queue)
		}
		for _, earlier := range c.All[:i] {
			a.checkIsAnotherSeller(p, earlier)
		}
	}
	c.checkChannels(p)
	if len(c.All) == len(c.Accounts) && len(c.Confirmed()) == 0 {
		p.add("accounts", "has only forward accounts, so despatch would confirm nothing; add an Amazon, eBay or Mirakl account")
	}
}

// checkKeysApply looks at the values and not the file, so that it also sees what YAML has merged in.
func (a Account) checkKeysApply(p *problems) {
	for field, value := range reflect.ValueOf(a).Fields() {
		if key := field.Tag.Get("yaml"); key != "-" && !value.IsZero() && !a.Kind.takes(key) {
			others := kindNames(func(k Kind) bool { return k.takes(key) })
			p.add(a.Key(key), "does not apply to an account of kind %s; remove it, since it is only for %s", a.Kind, strings.Join(others, ", "))
		}
	}
}

func (a Account) checkCarriers(p *problems) {
	named := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(a.Carriers)) {
		letters := record.Letters(name)
		switch earlier, seen := named[letters]; {
		case letters == "" || a.Carriers[name] == "":
			p.add(a.Key("carriers."+name), "needs a carrier's name and the marketplace's code for it, such as {Evri: HERMES}")
		case seen && a.Carriers[earlier] != a.Carriers[name]:
			p.add(a.Key("carriers."+name), "is the same carrier as %s, since only letters and digits are compared; remove one", earlier)
		}
		named[letters] = name
	}
}

// checkEndpoint is for a URL to which a secret is sent. It never shows the URL.
func checkEndpoint(p *problems, key, value string) {
	switch u, _ := url.Parse(value); {
	case value == "":
	case !market.IsWebURL(value):
		p.add(key, "must be a URL that begins https://")
	case u.Scheme == "http" && !isLoopback(u.Hostname()):
		p.add(key, "begins http://, so the account's secrets would cross the network unencrypted; use https://")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		p.add(key, "must be an address alone; remove any user name or password, and anything from ? or # onwards")
	}
}

func (a Account) checkMirakl(p *problems) {
	checkEndpoint(p, a.Key("endpoint"), a.Endpoint)
	if a.ShopID < 0 {
		p.add(a.Key("shop_id"), "must be the shop's number, as the operator's portal shows it")
	}
	if inRange := a.LateLimit >= leastLateLimit && a.LateLimit < 100; a.LateLimit != 0 && !inRange {
		p.add(a.Key("late_limit"), "must be in per cent, from %g to under 100; write 4 for 4%%", leastLateLimit)
	}
}

func (a Account) checkForward(p *problems, source Queue) {
	key := a.Key("queue_url")
	checkQueueURL(p, key, a.QueueURL)
	if SameQueue(a.QueueURL, source.URL) {
		p.add(key, "is queue.url itself, so its messages would go round for ever; name the other program's own queue")
	}
	if SameQueue(a.QueueURL, source.DeadLetterURL) {
		p.add(key, "is the dead-letter queue, so its messages would be mixed with unreadable ones; name the other program's own queue")
	}
}

// checkIsAnotherSeller refuses one seller under two names, whose lanes would share rate limits and search the same orders.
func (a Account) checkIsAnotherSeller(p *problems, earlier Account) {
	same := func(x, y string) bool { return x != "" && x == y }
	sameHost := strings.EqualFold(strings.TrimRight(a.Endpoint, "/"), strings.TrimRight(earlier.Endpoint, "/"))
	switch {
	case a.Kind != earlier.Kind:
	case a.Kind == Amazon && same(a.SellerID, earlier.SellerID) && a.region() == earlier.region():
		p.add(a.Key("seller_id"), "is already that of %s, and Amazon's rate limits are for a seller's whole region; remove this account, and list its marketplaces in %s",
			earlier.Name, earlier.Key("other_marketplaces"))
	case same(a.RefreshTokenFile, earlier.RefreshTokenFile):
		p.add(a.Key("refresh_token_file"), "is already that of %s, so both are one seller; give each its own token, or remove one account", earlier.Name)
	case a.Kind == Mirakl && sameHost && a.ShopID == earlier.ShopID && (a.ShopID != 0 || same(a.APIKeyFile, earlier.APIKeyFile)):
		p.add(a.block(), "is the same shop as %s; give each its own shop_id, or remove one", earlier.Name)
	}
}

// checkChannels refuses a channel that two accounts claim, since none of its records could be routed.
func (c *Config) checkChannels(p *problems) {
	owners := map[string]string{}
	for _, a := range c.All {
		owners[a.Name] = a.Name
	}
	for _, a := range c.All {
		for _, channel := range a.Channels {
			folded := strings.ToLower(record.Clean(channel))
			switch owner, claimed := owners[folded]; {
			case folded == "":
				p.add(a.Key("channels"), `has an empty value; list the values of a record's channel, such as [eBay, "eBay *"]`)
			case claimed && owner != a.Name:
				p.add(a.Key("channels"), "has %s, which already means the account %s; give each channel to one account", plain.Quote(channel), owner)
			default:
				owners[folded] = a.Name
			}
		}
	}
}
