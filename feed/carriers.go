package feed

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/record"
)

// A CarrierRule maps a warehouse's name for a carrier or a service to Amazon's terms.
type CarrierRule struct {
	// Code is Amazon's carrier code; empty means the carrier that is recognised without the rule.
	// Name is sent with the code "Other". Service is sent for a parcel that names none.
	Code, Name, Service string
	// Untracked allows a parcel to have no tracking number.
	Untracked bool
}

// Carriers maps what warehouses write to Amazon's carrier codes. It is safe for concurrent use.
type Carriers struct {
	rules map[string]CarrierRule // by folded name

	mu     sync.RWMutex
	routes map[[2]string]route // by carrier and service
}

// maxRoutes bounds the cache, whose keys come from outside.
const maxRoutes = 4096

// NewCarriers adds rules to the built-in carriers. A rule's key is a carrier, a carrier followed by a
// service, or a service alone, in any case and spacing. A code that differs from one of Amazon's only
// in case or spacing is put right; any other is sent as written, since Amazon's list grows.
// An untracked rule whose method needs a tracking number is an error.
func NewCarriers(rules map[string]CarrierRule) (*Carriers, error) {
	c := &Carriers{rules: make(map[string]CarrierRule, len(rules)), routes: map[[2]string]route{}}
	if err := c.addRules(rules); err != nil {
		return nil, err
	}
	return c, nil
}

// Resolve checks a parcel, cleans its text and sets its Shipping. It is idempotent.
// An unknown carrier and a doubtful tracking number are warnings; an error means that the parcel cannot be sent.
func (c *Carriers) Resolve(p Parcel) (Parcel, []string, error) {
	if err := checkOrderNumber(plainOrderNumber(tidy(p.OrderNumber))); err != nil {
		p = p.cleaned()
		p.Shipping = Shipping{}
		return p, nil, err
	}
	return c.resolve(p, true)
}

// ResolveShipping is [Carriers.Resolve] for an order of any marketplace: it does not ask for an Amazon order number.
// Nor does it warn of a carrier that Amazon does not list, since each marketplace has its own list.
func (c *Carriers) ResolveShipping(p Parcel) (Parcel, []string, error) { return c.resolve(p, false) }

func (c *Carriers) resolve(p Parcel, forAmazon bool) (Parcel, []string, error) {
	p = p.cleaned()
	p.Shipping = Shipping{}
	route := c.route(p.Carrier, p.Service)
	if route.shipping.Code == "" {
		return p, nil, fmt.Errorf("order %s has no carrier; name the carrier that took the parcel%s", p.OrderNumber, route.advice)
	}
	number, err := route.trackingNumber(p.TrackingNumber, forAmazon)
	if err != nil {
		return p, nil, fmt.Errorf("order %s %w", p.OrderNumber, err)
	}
	p.TrackingNumber, p.Shipping = number, route.shipping
	if p.Replaces != "" && (record.NoTrackingNumber(p.Replaces) || TrackingKey(p.Replaces) == TrackingKey(number)) {
		p.Replaces = ""
	}

	var warnings []string
	if route.warning != "" && forAmazon {
		warnings = append(warnings, route.warning)
	}
	if doubt := route.doubt(number); doubt != "" {
		warnings = append(warnings, fmt.Sprintf("order %s: tracking number %s %s; it is sent as it is, so check it against the label", p.OrderNumber, plain.Quote(number), doubt))
	}
	return p, warnings, nil
}

// Company is the same for all the names and codes of one carrier. It is empty for a broker, and for a carrier that Amazon does not list.
func (c *Carriers) Company(carrier string) string {
	if company := companyOf(c.route(tidy(carrier), "").shipping.Code); company != otherCode {
		return company
	}
	return ""
}

// Fits reports whether a carrier is known, and finds nothing odd in a tracking number.
func (c *Carriers) Fits(carrier, service, trackingNumber string) bool {
	route := c.route(tidy(carrier), tidy(service))
	number, err := route.trackingNumber(tidy(trackingNumber), true)
	return err == nil && route.shipping.Code != "" && route.warning == "" && route.doubt(number) == ""
}

// cleaned returns the parcel with all of its text safe and bounded.
func (p Parcel) cleaned() Parcel {
	p.OrderNumber = plainOrderNumber(tidy(p.OrderNumber))
	p.Carrier, p.Service, p.Warehouse = tidy(p.Carrier), tidy(p.Service), tidy(p.Warehouse)
	p.TrackingNumber, p.Replaces = tidy(p.TrackingNumber), tidy(p.Replaces)
	p.Items = slices.Clone(p.Items)
	for i, item := range p.Items {
		p.Items[i].ID, p.Items[i].SKU = tidy(item.ID), tidy(item.SKU)
	}
	return p
}

func (c *Carriers) route(name, service string) route {
	c.mu.RLock()
	r, ok := c.routes[[2]string{name, service}]
	c.mu.RUnlock()
	if ok {
		return r
	}
	// Copies, so that the cache holds no message body in memory.
	name, service = strings.Clone(name), strings.Clone(service)
	r = c.findRoute(name, service)
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.routes) >= maxRoutes {
		clear(c.routes)
	}
	c.routes[[2]string{name, service}] = r
	return r
}
