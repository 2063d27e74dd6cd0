// Package amazonsim is a marketplace behind the Selling Partner API's wire protocol, for tests and the demo.
//
// It shares no wire types with the client or the feed's writer, so that a mistake in one is not mirrored here.
// It starts no goroutine: each use first carries out whatever has fallen due, stamped with the time when it did.
package amazonsim

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// The account that a simulator holds unless its settings name another, and where it issues tokens.
const (
	SellerID      = "A1EXAMPLESELLER"
	MarketplaceID = "A1F83G8C2ARO7P"
	ClientID      = "amzn1.application-oa2-client.sandbox"
	ClientSecret  = "sandbox-client-secret"
	RefreshToken  = "Atzr|sandbox-refresh-token"
	TokenPath     = "/auth/o2/token"
)

// Settings is how the marketplace behaves. The zero value is healthy and instant, under the published rate limits.
type Settings struct {
	// SellerID, MarketplaceID and RefreshToken, where set, make it another seller's account with the same application.
	// MarketplaceID is the home marketplace. Orders may be placed at any other too.
	SellerID, MarketplaceID, RefreshToken string

	NoRateLimits bool
	// RateLimits replaces the published limits of some operations. A field that is zero keeps its published value.
	RateLimits map[string]RateLimit
	// RateHeader, unless nil, gives x-amzn-RateLimit-Limit for an operation, and may lie. An empty one is not sent.
	// Otherwise the header has the true rate. It must not call the Server.
	RateHeader func(op string) string
	// ProxyFaults gives each injected status a proxy's web page in place of Amazon's error body.
	ProxyFaults bool

	// A feed is IN_QUEUE for QueueTime, and until the one before has ended; then IN_PROGRESS for ProcessTime.
	QueueTime, ProcessTime time.Duration
	// Stuck, if InQueue or InProgress, keeps every feed from getting past that status.
	Stuck FeedStatus
	// Outcome decides the fate of the nth feed, counting from 1. It must not call the Server.
	Outcome func(n int) Outcome
	// ListLag is how long getFeeds takes to show a new feed.
	ListLag time.Duration

	// An order report takes ReportTime to make. It shows the orders as they were ReportLag before it was asked for.
	ReportTime, ReportLag time.Duration
	// ReportOutcome decides the fate of the nth order report, counting from 1. It must not call the Server.
	ReportOutcome func(n int) ReportOutcome
	// NoReportRole refuses every call of the Reports API with a 403.
	NoReportRole bool

	// SearchLag has a search leave out the orders that changed this recently. Amazon's is about two minutes.
	SearchLag time.Duration
	// OrderLag is how long an order takes to show a confirmation.
	OrderLag time.Duration
	// RefuseRepeats makes a feed message for what is already shipped an error. Otherwise it overwrites the tracking.
	RefuseRepeats bool
	// InventOrders places an unshipped order when a well-formed number is first mentioned.
	InventOrders bool
	// ExtraCarriers are accepted beside the usual codes.
	ExtraCarriers []string

	// Amazon's answer in each of the following cases is not known, so each setting plays the other plausible one.

	// AcceptWrongMarketplace applies a direct confirmation under another marketplace's id. It is still a violation.
	AcceptWrongMarketplace bool
	// RefuseOtherMarketplacesInFeed refuses a message for an order that is not of the feed's marketplace.
	RefuseOtherMarketplacesInFeed bool
	// EmptySearchOfSeveral finds nothing when a search names more than one marketplace.
	EmptySearchOfSeveral bool
	// RefuseSupplySourceInFeed refuses a message that ends with ShipFromSupplySourceId.
	RefuseSupplySourceInFeed bool
	// IgnoreDirectSupplySource has a direct confirmation start from the default address, whatever it says.
	IgnoreDirectSupplySource bool
	// RequireTransparency refuses a confirmation unless it has one code for each enrolled unit.
	RequireTransparency bool
	// IgnoreSerialsInFeed accepts a message without its plain serial numbers. Otherwise it is refused.
	IgnoreSerialsInFeed bool
	// RefuseRepeatedItems refuses a confirmation that lists one item twice.
	RefuseRepeatedItems bool

	// TokenLife is an hour if zero.
	TokenLife time.Duration
	// SecretRevoked refuses token exchanges with invalid_client. Tokens already issued last until ExpireTokens.
	SecretRevoked bool
	// SecretOverdue issues tokens, but refuses every API call with a 403.
	SecretOverdue bool
}

// A RateLimit allows Burst calls at once, and then Rate calls a second.
type RateLimit struct {
	Rate  float64
	Burst int
}

func (s *Settings) seller() string { return cmp.Or(s.SellerID, SellerID) }

func (s *Settings) home() string { return cmp.Or(s.MarketplaceID, MarketplaceID) }

func (s *Settings) refreshToken() string { return cmp.Or(s.RefreshToken, RefreshToken) }

// A Server is the token service, the API and the document store, on whatever host it is asked as.
type Server struct {
	ordersim.Store
	// Faults knows calls by the API's names, and as token, upload and download.
	Faults sandbox.Faults
	mux    *http.ServeMux

	settings     Settings
	changed      time.Time // when the settings last did
	tokens       map[string]time.Time
	published    map[string]RateLimit
	limiters     map[string]*rate.Limiter
	throttled    int
	documents    map[string]*document
	feeds        []*feed // as created
	feedsEnded   int     // how many at the front of feeds need no more work
	idleSince    time.Time
	orderReports []*orderReport // as created
}

// New returns a marketplace with no orders.
func New(settings Settings) *Server {
	s := &Server{
		settings: settings, tokens: map[string]time.Time{}, limiters: map[string]*rate.Limiter{},
		documents: map[string]*document{}, published: map[string]RateLimit{},
	}
	s.Advance = s.advance
	s.route()
	s.applyLimits(time.Now())
	return s
}

// Change alters the settings from now on.
func (s *Server) Change(change func(*Settings)) {
	now := s.Lock()
	defer s.Unlock()
	s.changed = now
	change(&s.settings)
	s.applyLimits(now)
}

// ExpireTokens ends the life of every access token issued so far.
func (s *Server) ExpireTokens() {
	s.Lock()
	defer s.Unlock()
	clear(s.tokens)
}

// Drain empties an operation's rate limit, as another program on the same account might.
func (s *Server) Drain(op string) {
	now := s.Lock()
	defer s.Unlock()
	old := s.limiters[op]
	if old == nil {
		panic("amazonsim: no rate limit for " + op)
	}
	s.limiters[op] = rate.NewLimiter(old.Limit(), old.Burst())
	s.limiters[op].AllowN(now, old.Burst())
}

// Throttled counts the calls that the rate limits have refused.
func (s *Server) Throttled() int {
	s.Lock()
	defer s.Unlock()
	return s.throttled
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
