// Package ebaysim is a marketplace behind the wire protocol of eBay's Sell Fulfillment API, for tests and the demo.
//
// It shares no wire types with the client, so that a mistake in one is not mirrored here.
// Where eBay's documents are silent, [Settings] chooses among the plausible answers.
package ebaysim

import (
	"net/http"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// The only account that the simulator knows, and where it issues tokens.
const (
	ClientID     = "Example-despatch-SBX-0001"
	ClientSecret = "sandbox-cert-id"
	RefreshToken = "v^1.1#i^1#sandbox+refresh/token=="
	TokenPath    = "/identity/v1/oauth2/token"
)

// Buyer is the invented name on every order, which nothing of ours may keep or show.
const Buyer = "Philippa Quillfeather"

// Repeat is the answer to a second fulfilment of the same parcel.
type Repeat int

// The answers to a repeat. The default is the one that does harm.
const (
	RepeatAdds       Repeat = iota // 201, and a second fulfilment
	RepeatIgnored                  // 201, and no change
	RepeatAsksForPut               // 400 with 34500
	RepeatConflicts                // 409 with no body
)

// UnknownID is what an unknown id among orderIds does to the call.
type UnknownID int

// The answers to an unknown id.
const (
	UnknownAbsent   UnknownID = iota // it is left out
	UnknownWarns                     // it is left out, with a warning
	UnknownFails400                  // the whole call gets 32100
	UnknownFails404                  // the whole call gets a 404 with no body
)

// Split is the status of a line of which only some units have been sent.
type Split int

// The statuses of a split line.
const (
	SplitInProgress Split = iota
	SplitNotStarted
	SplitFulfilled
)

// Settings is how the marketplace behaves. The zero value is healthy and instant.
type Settings struct {
	// OrderLag is how long an order takes to show a confirmation.
	OrderLag time.Duration
	// InventOrders places an unshipped order when a well-formed number is first mentioned.
	InventOrders bool
	// ProxyFaults gives each injected status a proxy's web page in place of eBay's error body.
	ProxyFaults bool
	// ClockSkew is how far eBay's clock is ahead, in the Date header and in judging what is in the future.
	ClockSkew time.Duration

	Repeat Repeat
	Split  Split
	// RefuseSecondNumber answers 34500 to a new parcel for a line that is FULFILLED. Otherwise it adds a fulfilment.
	RefuseSecondNumber bool
	// RefuseCancelled refuses a fulfilment of a cancelled or unpaid order. Otherwise it is taken, and the order stays as it was.
	RefuseCancelled bool
	// RefuseEarlyDates answers 32500 to a date before the order's own.
	RefuseEarlyDates bool
	// Carriers, unless empty, are the only codes that are accepted beside Other.
	Carriers []string
	// MostFulfilments, unless zero, is how many an order takes before it answers 34100.
	MostFulfilments int

	UnknownID UnknownID
	// BareNotFound has getOrder answer an unknown id with a 404 and no body, in place of 32100.
	BareNotFound bool
	// OpaqueIDs gives fulfilments ids that look like tracking numbers and are not.
	OpaqueIDs bool
	// HideQuantities leaves the quantity out of the lines of a fulfilment.
	HideQuantities bool
	// NewestFirst reverses the order of a search.
	NewestFirst bool
	// RefuseOffsetPastEnd answers 31000 where there would be an empty page.
	RefuseOffsetPastEnd bool

	// QuotaSpent answers every API call with 2001. Its status is 429, or 200 with QuotaIn200.
	QuotaSpent, QuotaIn200 bool
	// Suspended answers every fulfilment with 32400.
	Suspended bool
	// TokenLife is two hours if zero.
	TokenLife time.Duration
	// SecretRevoked and ConsentEnded refuse token exchanges. Tokens already issued last until ExpireTokens.
	SecretRevoked, ConsentEnded bool
}

// Details are what an eBay order may have beyond an [ordersim.Order].
type Details struct {
	// Payment, such as FULLY_REFUNDED, replaces the payment status that the order's own status implies.
	Payment string
	// Instructions, such as DIGITAL, replaces SHIP_TO.
	Instructions string
	// ShipBy replaces the order's deadline for some of its lines, by id.
	ShipBy map[string]time.Time
}

// A Server is the token service and the API, on whatever host it is asked as.
type Server struct {
	ordersim.Store
	// Faults knows calls as token, getOrders, getOrder, getShippingFulfillments and createShippingFulfillment.
	Faults sandbox.Faults
	mux    *http.ServeMux

	settings Settings
	tokens   map[string]time.Time
	details  map[string]Details
}

// New returns a marketplace with no orders.
func New(settings Settings) *Server {
	s := &Server{settings: settings, tokens: map[string]time.Time{}, details: map[string]Details{}}
	s.route()
	return s
}

// Change alters the settings from now on.
func (s *Server) Change(change func(*Settings)) {
	s.Lock()
	defer s.Unlock()
	change(&s.settings)
}

// SetDetails replaces an order's details, at once.
func (s *Server) SetDetails(number string, details Details) {
	s.Lock()
	defer s.Unlock()
	s.details[number] = details
}

// ExpireTokens ends the life of every access token issued so far.
func (s *Server) ExpireTokens() {
	s.Lock()
	defer s.Unlock()
	clear(s.tokens)
}
