// Package amazon is a client for the parts of the Selling Partner API that confirm despatch.
// It holds the wire formats, the published rate limits and the reading of errors; [market.Client] makes the calls.
package amazon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/order"
)

// Options configures a Client.
type Options struct {
	// Name is the account's, by which advice names its settings. Empty means the amazon: block's.
	Name               string
	SellerID, ClientID string
	// MarketplaceID is the home marketplace's id. OtherMarketplaces are the ids that a search covers too.
	MarketplaceID     string
	OtherMarketplaces []string
	// Carriers overrides the code that a parcel's Shipping gives.
	Carriers market.CarrierCodes
	// ShipFrom is by warehouse, in any case and spacing.
	ShipFrom map[string]feed.ShipFrom
	// RateLimits replaces the published limits of some of the [LimitedCalls].
	RateLimits map[market.Call]RateLimit
	// Endpoint and TokenURL override Amazon's own.
	Endpoint, TokenURL string
	// Version is the program's, for the user agent.
	Version string
	// Secrets is called for each token exchange, so that a rotated secret needs no restart.
	Secrets func() (clientSecret, refreshToken string, err error)
	HTTP    *http.Client // nil for the default
	Log     *zap.Logger  // nil for none
}

// setting is the full name of one of the account's keys in the configuration.
func (o Options) setting(key string) string {
	if o.Name == "" || o.Name == order.FirstAccount {
		return "amazon." + key
	}
	return "accounts." + o.Name + "." + key
}

// A Client is safe for concurrent use. Keep one for the life of the process: it remembers what the rate limits have left.
type Client struct {
	options    Options
	warehouses feed.Warehouses
	api        *market.Client
	buckets    map[market.Call]*bucket
	listing    listingEvidence
}

// New checks the options. It makes no call.
func New(o Options) (*Client, error) {
	if o.MarketplaceID == "" || o.ClientID == "" || o.Secrets == nil {
		return nil, fmt.Errorf("%s, %s and the secrets are all required", o.setting("marketplace_id"), o.setting("client_id"))
	}
	o.Endpoint = strings.TrimRight(cmp.Or(o.Endpoint, regionalEndpoint(o.MarketplaceID)), "/")
	if o.Endpoint == "" {
		return nil, fmt.Errorf("%s %q is not a known marketplace: check it (the UK's is A1F83G8C2ARO7P), or set %s",
			o.setting("marketplace_id"), o.MarketplaceID, o.setting("endpoint"))
	}
	o.TokenURL = cmp.Or(o.TokenURL, "https://api.amazon.com/auth/o2/token")
	if !market.IsWebURL(o.Endpoint) {
		return nil, errors.New(o.setting("endpoint") + " must be an http or https URL, or empty for Amazon's own")
	}
	if !market.IsWebURL(o.TokenURL) {
		return nil, errors.New(o.setting("token_url") + " must be an http or https URL, or empty for Amazon's own")
	}
	warehouses, err := feed.NewWarehouses(o.ShipFrom)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.setting("ship_from"), err)
	}
	c := &Client{options: o, warehouses: warehouses, buckets: newBuckets(o.RateLimits)}
	oauth := market.OAuth{URL: o.TokenURL, ClientID: o.ClientID, Secrets: o.Secrets, Advice: o.grantAdvice}
	c.api = market.NewClient(market.API{
		Endpoint: o.Endpoint, RequestIDHeader: "X-Amzn-Requestid",
		UserAgent: fmt.Sprintf("despatch/%.60s (Language=Go/%s; Platform=%s)",
			cmp.Or(o.Version, "dev"), strings.TrimPrefix(runtime.Version(), "go"), runtime.GOOS),
		NewToken: func(ctx context.Context) (market.Token, error) { return c.api.Refresh(ctx, oauth) },
		Authorise: func(header http.Header, token string) {
			header.Set("X-Amz-Access-Token", token)
			header.Set("X-Amz-Date", time.Now().UTC().Format("20060102T150405Z"))
		},
		Explain: explain, SecretShapes: secretShapes, DeniedAdvice: deniedAdvice, RedirectAdvice: "check " + o.setting("endpoint"),
	}, o.HTTP, o.Log)
	return c, nil
}

// Terms implements [market.Market]. Four confirmations at once keep up with two a second even when each takes a while.
func (c *Client) Terms() market.Terms {
	return market.Terms{ReadsPerCall: 1, ConfirmsAtOnce: 4, RepeatIsSafe: true, SearchScope: strings.Join(c.options.marketplaceIDs(), ",")}
}

// ServerTime is [market.Client.ServerTime].
func (c *Client) ServerTime() (at time.Time, skew time.Duration, ok bool) { return c.api.ServerTime() }

func (c *Client) call(ctx context.Context, r market.Request) error {
	limiter := c.buckets[r.Call]
	r.ReadHeader = limiter.readRate
	return c.api.Do(ctx, limiter, r)
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
