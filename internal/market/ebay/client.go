// Package ebay is a client for the parts of eBay's Sell Fulfillment API that confirm despatch.
// It holds the wire formats and the reading of errors; [market.Client] makes the calls.
package ebay

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/market"
)

const (
	ordersPath = "/sell/fulfillment/v1/order"
	tokenPath  = "/identity/v1/oauth2/token"
	// readsPerCall is eBay's limit on orderIds.
	readsPerCall = 50
	// callsAtOnce is our own bound, since eBay publishes only a daily quota. Every kind of call shares it, as they share that quota.
	callsAtOnce = 16
)

// Options configures a Client.
type Options struct {
	// Name is the account's, for advice that names a setting.
	Name     string
	ClientID string
	// Endpoint overrides eBay's own. TokenURL defaults to the endpoint's, so that the secrets of eBay's sandbox go to the sandbox.
	Endpoint, TokenURL string
	// Version is the program's, for the user agent.
	Version string
	// Secrets is called for each token exchange, so that a rotated secret needs no restart.
	Secrets  func() (clientSecret, refreshToken string, err error)
	Carriers market.CarrierCodes
	HTTP     *http.Client // nil for the default
	Log      *zap.Logger  // nil for none
}

// A Client is safe for concurrent use. Keep one for the life of the process: it remembers being throttled.
type Client struct {
	options Options
	api     *market.Client
	gate    *market.Gate
	ids     idEvidence
}

var _ market.Market = (*Client)(nil)

// New checks the options. It makes no call.
func New(o Options) (*Client, error) {
	o.Name, o.Log = cmp.Or(o.Name, "ebay"), cmp.Or(o.Log, zap.NewNop())
	o.Endpoint = strings.TrimRight(cmp.Or(o.Endpoint, "https://api.ebay.com"), "/")
	o.TokenURL = cmp.Or(o.TokenURL, o.Endpoint+tokenPath)
	c := &Client{options: o, gate: market.NewGate(callsAtOnce)}
	if o.ClientID == "" || o.Secrets == nil {
		return nil, fmt.Errorf("%s and the secrets are required; the client id is the App ID of your eBay keyset", c.setting("client_id"))
	}
	for _, address := range [][2]string{{"endpoint", o.Endpoint}, {"token_url", o.TokenURL}} {
		if !market.IsWebURL(address[1]) {
			return nil, fmt.Errorf("%s must be an http or https URL, or empty for eBay's own", c.setting(address[0]))
		}
	}
	oauth := market.OAuth{URL: o.TokenURL, ClientID: o.ClientID, Basic: true, Secrets: o.Secrets, Advice: c.grantAdvice}
	c.api = market.NewClient(market.API{
		Endpoint: o.Endpoint, RequestIDHeader: "X-Ebay-C-Request-Id",
		UserAgent: fmt.Sprintf("despatch/%.60s", cmp.Or(o.Version, "dev")),
		NewToken:  func(ctx context.Context) (market.Token, error) { return c.api.Refresh(ctx, oauth) },
		Authorise: func(header http.Header, token string) { header.Set("Authorization", "Bearer "+token) },
		Explain:   explain, SecretShapes: secretShapes, DeniedAdvice: deniedAdvice, RedirectAdvice: "check " + c.setting("endpoint"),
	}, o.HTTP, o.Log)
	return c, nil
}

// Terms implements [market.Market].
func (c *Client) Terms() market.Terms {
	return market.Terms{ReadsPerCall: readsPerCall, ConfirmsAtOnce: callsAtOnce, DirectUntracked: true}
}

// Allowance implements [market.Market]. It is an estimate, since no reply says what is left of the daily quota.
func (c *Client) Allowance(_ market.Call, until time.Time) int { return c.gate.Allowance(until) }

// ServerTime is [market.Client.ServerTime].
func (c *Client) ServerTime() (at time.Time, skew time.Duration, ok bool) { return c.api.ServerTime() }

// ConsentEnds is when a refresh token stops working, 18 months after the seller consented. A short month ends it early, never late.
func ConsentEnds(consented time.Time) time.Time {
	ends := consented.AddDate(0, 18, 0)
	if ends.Day() != consented.Day() {
		return ends.AddDate(0, 0, -ends.Day())
	}
	return ends
}

// latestPast is the latest time that is certainly past by both clocks. eBay's is known only to the second.
func (c *Client) latestPast() time.Time {
	_, skew, _ := c.api.ServerTime()
	return time.Now().Add(min(skew, 0) - time.Second)
}

func (c *Client) setting(key string) string { return "accounts." + c.options.Name + "." + key }

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func orderPath(number string) string { return ordersPath + "/" + url.PathEscape(number) }

func fulfilmentsPath(number string) string { return orderPath(number) + "/shipping_fulfillment" }

// canBeID reports whether s could name something at eBay, whose ids travel in paths and in comma-joined lists.
func canBeID(s string) bool {
	const longest = 100 // Real ids have under 30 characters, and fifty must fit in one URL.
	return strings.Trim(s, ". ") != "" && len(s) <= longest && !strings.Contains(s, ",") && market.Printable(s) == s
}
