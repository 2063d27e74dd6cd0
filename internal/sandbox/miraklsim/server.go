// Package miraklsim is a Mirakl operator behind the seller API's wire protocol, for tests and the demo.
//
// It shares no wire types with the client, so that a mistake in one is not mirrored here. It starts no goroutine.
//
// An order's Confirmations hold each OR24, ST01, ST23 and ST24, and each OR23 that is refused or corrects a shipped order.
// An OR23 that only prepares an order is left out, since it and its OR24 are one confirmation.
package miraklsim

import (
	"net/http"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// The only shop that the simulator knows, and the invented name that is in every order and shipment that it shows.
const (
	APIKey   = "00000000-sandbox-mirakl-key"
	ShopID   = 2001
	ShopName = "Example Shop"
	Buyer    = "Wilhelmina Inventedbuyer"
)

// Settings is how the operator behaves. The zero value is healthy and instant, and takes only whole orders.
type Settings struct {
	// Shipments gives the operator the shipment calls. Without it they answer 404.
	Shipments bool
	// InventOrders places an unshipped order when a number is first mentioned.
	InventOrders bool
	// OrderLag is how long an order takes to show a confirmation.
	OrderLag time.Duration

	// Carriers is the operator's list, or nil for [UsualCarriers].
	Carriers []Carrier
	// OnlyListedCarriers forbids any other.
	OnlyListedCarriers bool

	// RetryAfter comes with each 429, in whole seconds. It is one second if zero.
	RetryAfter time.Duration
	// ReadInterval, unless zero, answers 429 to an OR11 that follows the last one sooner.
	ReadInterval time.Duration
	// ManyClients is for calls from several processes, or from one that restarts.
	// Reads that overlap, and calls that come before Retry-After has passed, are then no violation.
	ManyClients bool
	// ProxyFaults gives each injected status a proxy's web page in place of Mirakl's error body.
	ProxyFaults bool
	// KeyRevoked answers every call with 401.
	KeyRevoked bool

	// The rest choose between answers that Mirakl's documents leave open.

	// ConfigurationStatus, unless zero, is the error with which PC01 is refused.
	ConfigurationStatus int
	// ClaimsShipments has PC01 say that there are shipments, and ListsShipments has ST11 answer, though there are none.
	ClaimsShipments, ListsShipments bool
	// OnlyPrepares has ST01 ignore "shipped", so that a shipment waits for ST24.
	OnlyPrepares bool
	// RefuseCorrections refuses OR23 and ST23 for what is already shipped.
	RefuseCorrections bool
	// RefuseNameAlone refuses an OR23 that has no tracking number.
	RefuseNameAlone bool
	// RequireTracking refuses to ship anything that has no tracking number.
	RequireTracking bool
	// NetQuantities takes cancelled units off a line's quantity.
	NetQuantities bool
	// NoNumberForShipments leaves an order's own number blank when it has shipments. Otherwise it is the last one's.
	NoNumberForShipments bool
}

// A Carrier is one on the operator's list.
type Carrier struct {
	Code, Label, StandardCode string
	// Untracked is set if it needs no tracking number.
	Untracked bool
}

// UsualCarriers has codes that are nothing like the carriers' names, as some operators' are.
var UsualCarriers = []Carrier{
	{Code: "0001", Label: "Royal Mail"}, {Code: "0002", Label: "DPD", StandardCode: "DPD"}, {Code: "0003", Label: "Evri"},
	{Code: "0004", Label: "Parcelforce"}, {Code: "0005", Label: "United Parcel Service", StandardCode: "UPS"},
}

// A Server is the API, on whatever host it is asked as.
type Server struct {
	ordersim.Store
	// Faults knows calls by Mirakl's names: A01, PC01, SH21, OR11, OR21, OR23, OR24, ST01, ST11, ST23 and ST24.
	Faults sandbox.Faults
	mux    *http.ServeMux

	settings  Settings
	details   map[string]*details // by order
	shipments int                 // ever made
	pages     map[string]shipmentQuery
	reading   map[*http.Request]bool // the reads that are under way
	lastRead  time.Time
	pauses    map[string]pause // by operation
}

// details are what Mirakl knows of an order beyond what every marketplace does.
type details struct {
	state string // shown in place of the usual one
	// label is what OR23 has set on an order that is still to ship.
	label               ordersim.Confirmation
	prepared            []ordersim.Package
	cancelled, refunded map[string]int // by line
}

// New returns an operator with no orders.
func New(settings Settings) *Server {
	s := &Server{
		settings: settings, details: map[string]*details{}, pages: map[string]shipmentQuery{},
		reading: map[*http.Request]bool{}, pauses: map[string]pause{},
	}
	s.route()
	return s
}

// Change alters the settings from now on.
func (s *Server) Change(change func(*Settings)) {
	s.Lock()
	defer s.Unlock()
	change(&s.settings)
}

// SetState gives an order one of Mirakl's own states, such as WAITING_ACCEPTANCE or CLOSED. An empty one restores the usual state.
func (s *Server) SetState(number, state string) {
	s.amend(number, func(_ *ordersim.Live, d *details) { d.state = state })
}

// Cancel cancels some unshipped units of a line, which leave the order's Items.
func (s *Server) Cancel(number, itemID string, units int) {
	s.amend(number, func(o *ordersim.Live, d *details) { withdraw(o, d.cancelled, itemID, units) })
}

// Refund refunds some unshipped units of a line, which leave the order's Items.
func (s *Server) Refund(number, itemID string, units int) {
	s.amend(number, func(o *ordersim.Live, d *details) { withdraw(o, d.refunded, itemID, units) })
}

func withdraw(o *ordersim.Live, tally map[string]int, itemID string, units int) {
	if units > ordersim.Quantity(o.Remainder(o.Packages), itemID) {
		panic("miraklsim: order " + o.Number + " has too few unshipped units of " + itemID)
	}
	for i := range o.Items {
		if o.Items[i].ID == itemID {
			o.Items[i].Quantity -= units
		}
	}
	tally[itemID] += units
	if last := len(o.Packages) - 1; last >= 0 {
		o.Put(last, o.Packages[last], o.Updated) // What has left may now be all of it.
	}
}

func (s *Server) amend(number string, change func(*ordersim.Live, *details)) {
	now := s.Lock()
	defer s.Unlock()
	o := s.Find(number)
	if o == nil {
		panic("miraklsim: no order " + number)
	}
	o.Updated = now
	change(o, s.detailsOf(o))
}

func (s *Server) detailsOf(o *ordersim.Live) *details {
	if s.details[o.Number] == nil {
		s.details[o.Number] = &details{cancelled: map[string]int{}, refunded: map[string]int{}}
	}
	return s.details[o.Number]
}

// mentioned finds the order that a client names, inventing it if the settings say so.
func (s *Server) mentioned(number string, now time.Time) *ordersim.Live {
	o := s.Find(number)
	if o == nil && s.settings.InventOrders && number != "" {
		// It is old enough for any likely despatch date.
		o = s.Add(ordersim.Order{Number: number, Created: now.AddDate(0, 0, -30), Deadline: now.Add(24 * time.Hour)}, now)
		o.Updated, o.Invented = now, true
	}
	return o
}
