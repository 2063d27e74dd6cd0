// Package amazon is a client for the parts of the Selling Partner API that confirm despatch.
// It keeps to the published rate limits, gives every call a deadline, and repeats only what is safe to repeat.
package amazon

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

// Options configures a Client.
type Options struct {
	SellerID                string
	MarketplaceID, ClientID string
	// Endpoint and TokenURL override Amazon's own.
	Endpoint, TokenURL string
	// Version is the program's, for the user agent.
	Version string
	// Secrets is called for each token exchange, so that a rotated secret needs no restart.
	Secrets func() (clientSecret, refreshToken string, err error)
	HTTP    *http.Client // nil for the default
	Log     *zap.Logger  // nil for none
}

// A Client is safe for concurrent use. Keep one for the life of the process: it remembers what the rate limits have left.
type Client struct {
	options   Options
	userAgent string
	buckets   map[operation]*bucket
	tokens    tokenCache
	redactor  redactor
	clock     atomic.Pointer[clockReading]
}

type clockReading struct{ theirs, ours time.Time }

// New checks the options. It makes no call.
func New(o Options) (*Client, error) {
	if o.MarketplaceID == "" || o.ClientID == "" || o.Secrets == nil {
		return nil, errors.New("amazon.marketplace_id, amazon.client_id and the secrets are all required")
	}
	o.Endpoint = strings.TrimRight(cmp.Or(o.Endpoint, regionalEndpoint(o.MarketplaceID)), "/")
	if o.Endpoint == "" {
		return nil, fmt.Errorf("amazon.marketplace_id %q is not a known marketplace: check it (the UK's is A1F83G8C2ARO7P), or set amazon.endpoint", o.MarketplaceID)
	}
	o.TokenURL = cmp.Or(o.TokenURL, "https://api.amazon.com/auth/o2/token")
	if !isWebURL(o.Endpoint) {
		return nil, errors.New("amazon.endpoint must be an http or https URL, or empty for Amazon's own")
	}
	if !isWebURL(o.TokenURL) {
		return nil, errors.New("amazon.token_url must be an http or https URL, or empty for Amazon's own")
	}
	o.HTTP, o.Log = withoutRedirects(o.HTTP), cmp.Or(o.Log, zap.NewNop())
	return &Client{
		options: o,
		userAgent: fmt.Sprintf("despatch/%.60s (Language=Go/%s; Platform=%s)",
			cmp.Or(o.Version, "dev"), strings.TrimPrefix(runtime.Version(), "go"), runtime.GOOS),
		buckets: publishedLimits(),
		tokens:  tokenCache{exchanging: make(chan struct{}, 1)},
	}, nil
}

// ServerTime returns the time on the API's last reply, to the second, and how far that was ahead of our clock.
func (c *Client) ServerTime() (at time.Time, skew time.Duration, ok bool) {
	reading := c.clock.Load()
	if reading == nil {
		return time.Time{}, 0, false
	}
	return reading.theirs, reading.theirs.Sub(reading.ours.Truncate(time.Second)), true
}

// withoutRedirects copies a client, since net/http would carry the access token to wherever a redirect points.
func withoutRedirects(given *http.Client) *http.Client {
	var client http.Client
	if given != nil {
		client = *given
	} else if standard, ok := http.DefaultTransport.(*http.Transport); ok {
		transport := standard.Clone()
		transport.MaxIdleConnsPerHost = 16
		client.Transport = transport
	}
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client
}

func isWebURL(s string) bool {
	u, err := url.Parse(s)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Host != ""
}

func regionalEndpoint(marketplaceID string) string {
	switch marketplaceID {
	case "A1F83G8C2ARO7P", "A28R8C7NBKEWEA", "A1PA6795UKMFR9", "A13V1IB3VIYZZH", // UK, IE, DE, FR
		"APJ6JRA9NG5V4", "A1RKKUPIHCS9HS", "A1805IZSGTT6HS", "AMEN7PMS3EDWL", // IT, ES, NL, BE
		"A2NODRKZP88ZB9", "A1C3SOZRARQ6R3", "A33AVAJ2PDY3EV", "A2VIGQ35RCS4UG", // SE, PL, TR, AE
		"A17E79C6D8DWNP", "ARBP9OOSHTCHU", "A21TJRUUN4KGV", "AE08WJ6YKNBMC": // SA, EG, IN, ZA
		return "https://sellingpartnerapi-eu.amazon.com"
	case "ATVPDKIKX0DER", "A2EUQ1WTGCTBG2", "A1AM78C64UM0Y8", "A2Q3Y263D00KWC": // US, CA, MX, BR
		return "https://sellingpartnerapi-na.amazon.com"
	case "A1VC38T7YXB528", "A39IBJ37TRP1C6", "A19VAU5U5O7RUS": // JP, AU, SG
		return "https://sellingpartnerapi-fe.amazon.com"
	}
	return ""
}
