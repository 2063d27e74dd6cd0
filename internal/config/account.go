package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/record"
)

// Kind is the company at which an account is held.
type Kind string

// The kinds of account. Forward is for orders that another program confirms.
const (
	Amazon  Kind = "amazon"
	Ebay    Kind = "ebay"
	Mirakl  Kind = "mirakl"
	Forward Kind = "forward"
)

// An Account is one seller at one company. Each kind uses only some of the keys.
type Account struct {
	Kind     Kind              `yaml:"kind"`
	Channels Values            `yaml:"channels"`
	Carriers map[string]string `yaml:"carriers"`
	Timezone string            `yaml:"timezone"`
	CutOff   string            `yaml:"cut_off"`

	Endpoint         string `yaml:"endpoint"`
	ClientID         string `yaml:"client_id"`
	TokenURL         string `yaml:"token_url"`
	ClientSecretFile string `yaml:"client_secret_file"`
	RefreshTokenFile string `yaml:"refresh_token_file"`

	SellerID          string               `yaml:"seller_id"`
	MarketplaceID     string               `yaml:"marketplace_id"`
	OtherMarketplaces Values               `yaml:"other_marketplaces"`
	ShipFrom          map[string]ShipFrom  `yaml:"ship_from"`
	RateLimits        map[string]RateLimit `yaml:"rate_limits"`

	ConsentDate string `yaml:"consent_date"`

	ShopID     int    `yaml:"shop_id"`
	APIKeyFile string `yaml:"api_key_file"`
	// LateLimit is the operator's limit on the late rate, in per cent. It is zero if none is set.
	LateLimit float64 `yaml:"late_limit"`

	QueueURL string `yaml:"queue_url"`

	// Derived when the file is loaded.
	Name string `yaml:"-"`
	// Marketplaces has an Amazon account's ids, the home marketplace first.
	Marketplaces []string `yaml:"-"`
	// Consented is ConsentDate, or zero.
	Consented time.Time `yaml:"-"`
}

// Account finds one by its name.
func (c *Config) Account(name string) (Account, bool) {
	if i := slices.IndexFunc(c.All, func(a Account) bool { return a.Name == name }); i >= 0 {
		return c.All[i], true
	}
	return Account{}, false
}

// Confirmed lists the accounts whose orders despatch confirms itself.
func (c *Config) Confirmed() []Account {
	return slices.DeleteFunc(slices.Clone(c.All), func(a Account) bool { return a.Kind == Forward })
}

// Key is the path of one of the account's settings, as errors and advice name it.
func (a Account) Key(setting string) string { return a.block() + "." + setting }

func (a Account) block() string {
	if a.Name == order.FirstAccount || a.Name == "" {
		return order.FirstAccount
	}
	return "accounts." + a.Name
}

// listAccounts fills All, and gives Amazon and Accounts the same derived fields.
// It leaves out an account whose name or kind is wrong, since nothing else about that one can be judged.
func (c *Config) listAccounts(p *problems, dir string) {
	if len(c.Accounts) == 0 || c.written["amazon.marketplace_id"] || !reflect.DeepEqual(c.Amazon, defaults().Amazon) {
		if !strings.EqualFold(string(cmp.Or(c.Amazon.Kind, Amazon)), string(Amazon)) {
			p.add("amazon.kind", "can only be amazon; move this account under accounts")
		}
		c.Amazon.Name, c.Amazon.Kind = order.FirstAccount, Amazon
		c.Amazon.derive(p, dir)
		c.All = append(c.All, c.Amazon)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Accounts)) {
		a := c.Accounts[name]
		a.Name, a.Kind = name, Kind(strings.ToLower(string(a.Kind)))
		if a.checkNameAndKind(p) {
			a.derive(p, dir)
			c.Accounts[name], c.All = a, append(c.All, a)
		}
	}
}

func (a *Account) derive(p *problems, dir string) {
	anchorPath(p, a.Key("client_secret_file"), &a.ClientSecretFile, dir)
	anchorPath(p, a.Key("refresh_token_file"), &a.RefreshTokenFile, dir)
	anchorPath(p, a.Key("api_key_file"), &a.APIKeyFile, dir)
	if a.Kind == Amazon {
		a.listMarketplaces(p)
		a.checkShipFrom(p)
		a.checkRateLimits(p)
	}
	if a.ConsentDate != "" {
		var err error
		a.Consented, err = record.ParseDate(a.ConsentDate)
		p.addError(a.Key("consent_date"), err)
	}
}
