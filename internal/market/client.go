package market

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

// An API is what a [Client] must be told about one marketplace.
type API struct {
	Endpoint, UserAgent, RequestIDHeader string
	// NewToken is called when there is no token, or the last is old or was refused.
	NewToken  func(ctx context.Context) (Token, error)
	Authorise func(header http.Header, token string)
	// Explain reads the body of a failure. It returns nothing unless the marketplace wrote it, since a proxy may have.
	Explain func(body []byte) string
	// SecretShapes, unless nil, matches secrets that the client never held or has forgotten.
	SecretShapes *regexp.Regexp
	// DeniedAdvice says what to check when a new token is refused, and RedirectAdvice when a call is redirected.
	DeniedAdvice, RedirectAdvice string
}

// A Client makes an adapter's HTTP calls. It bounds every wait, repeats only what is safe to repeat,
// and keeps secrets out of logs and errors. It is safe for concurrent use.
type Client struct {
	api      API
	http     http.Client
	log      *zap.Logger
	token    atomic.Pointer[Token]
	renewing chan struct{} // a lock that a context can give up on
	clock    atomic.Pointer[clockReading]
	mu       sync.Mutex // guards secrets
	secrets  []string   // to redact, the most recent last
}

type clockReading struct{ theirs, ours time.Time }

// NewClient makes no call. The HTTP client and the log may be nil.
func NewClient(api API, base *http.Client, log *zap.Logger) *Client {
	c := &Client{api: api, log: cmp.Or(log, zap.NewNop()), renewing: make(chan struct{}, 1)}
	if base != nil {
		c.http = *base
	} else if standard, ok := http.DefaultTransport.(*http.Transport); ok {
		transport := standard.Clone()
		transport.MaxIdleConnsPerHost = 16
		c.http.Transport = transport
	}
	// Following a redirect would carry the token or the secrets to wherever it points.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c
}

// ServerTime returns the time on the API's last reply, to the second, and how far that was ahead of our clock.
func (c *Client) ServerTime() (at time.Time, skew time.Duration, ok bool) {
	reading := c.clock.Load()
	if reading == nil {
		return time.Time{}, 0, false
	}
	return reading.theirs, reading.theirs.Sub(reading.ours.Truncate(time.Second)), true
}
