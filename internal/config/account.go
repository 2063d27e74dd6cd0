package config

import (
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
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

	SellerID          string              `yaml:"seller_id"`
	MarketplaceID     string              `yaml:"marketplace_id"`
	OtherMarketplaces Values              `yaml:"other_marketplaces"`
	ShipFrom          map[string]ShipFrom `yaml:"ship_from"`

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

func (c *Config) listAccounts() {
	c.Amazon.Name, c.Amazon.Kind, c.Amazon.Marketplaces = order.FirstAccount, Amazon, []string{c.Amazon.MarketplaceID}
	c.All = []Account{c.Amazon}
}
