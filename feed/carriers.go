package feed

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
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

// A route is all that follows from a parcel's carrier and service.
type route struct {
	shipping  Shipping // no Code if no carrier is named
	known     *carrier
	untracked bool
	warning   string
}

// NewCarriers adds rules to the built-in carriers. A rule's key is a carrier, a carrier followed by a
// service, or a service alone, in any case and spacing. A code that differs from one of Amazon's only
// in case or spacing is put right; any other is sent as written, since Amazon's list grows.
func NewCarriers(rules map[string]CarrierRule) (*Carriers, error) {
	c := &Carriers{rules: make(map[string]CarrierRule, len(rules)), routes: map[[2]string]route{}}
	var errs []error
	names := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		rule, key := rules[name], fold(clean(name))
		rule.Code, rule.Name, rule.Service = clean(rule.Code), clean(rule.Name), clean(rule.Service)
		if known := carrierWithCode(rule.Code); known != nil {
			rule.Code = known.code
		} else if strings.EqualFold(rule.Code, otherCode) {
			rule.Code = otherCode
		}
		switch earlier, seen := c.rules[key]; {
		case key == "":
			errs = append(errs, errors.New("a carrier rule has no name; name it as the warehouse writes the carrier"))
		case seen && earlier != rule:
			errs = append(errs, fmt.Errorf("the carrier rules %s and %s differ, but match the same parcels; remove one", quote(names[key]), quote(name)))
		case utf8.RuneCountInString(rule.Code) > maxField:
			errs = append(errs, fmt.Errorf("the code in carrier rule %s is over %d characters; use Amazon's code, or Other with a name", quote(name), maxField))
		}
		c.rules[key], names[key] = rule, name
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return c, nil
}

// Resolve checks a parcel, cleans its text and sets its Shipping. It is idempotent.
// An unknown carrier and a doubtful tracking number are warnings; an error means that the parcel cannot be sent.
func (c *Carriers) Resolve(p Parcel) (Parcel, []string, error) {
	p = p.cleaned()
	p.Shipping = Shipping{}
	if err := checkOrderNumber(p.OrderNumber); err != nil {
		return p, nil, err
	}
	route := c.route(p.Carrier, p.Service)
	if route.shipping.Code == "" {
		return p, nil, fmt.Errorf("order %s has no carrier; name the carrier that took the parcel", p.OrderNumber)
	}
	number, err := route.trackingNumber(p.TrackingNumber)
	if err != nil {
		return p, nil, fmt.Errorf("order %s %w", p.OrderNumber, err)
	}
	p.TrackingNumber, p.Shipping = number, route.shipping
	if p.Replaces != "" && (isPlaceholder(p.Replaces) || TrackingKey(p.Replaces) == TrackingKey(number)) {
		p.Replaces = ""
	}

	var warnings []string
	if route.warning != "" {
		warnings = append(warnings, route.warning)
	}
	if doubt := route.doubt(number); doubt != "" {
		warnings = append(warnings, fmt.Sprintf("order %s: tracking number %s %s; it is sent as it is, so check it against the label", p.OrderNumber, quote(number), doubt))
	}
	return p, warnings, nil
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

func (c *Carriers) findRoute(name, service string) route {
	if isBlank(name) {
		name = ""
	}
	if isBlank(service) {
		service = ""
	}
	known, namedService := recognise(name)
	if name == "" || strings.EqualFold(name, otherCode) {
		known, _ = recognise(service)
	}
	rule, ruled := c.ruleFor(name, service, known)
	r := route{untracked: rule.Untracked}
	switch {
	case rule.Code == otherCode, rule.Code == "" && rule.Name != "":
		r.shipping.Code = otherCode
	case rule.Code != "":
		r.shipping.Code = rule.Code
		r.known, _ = recognise(rule.Code)
	case known != nil:
		r.shipping.Code, r.known = known.code, known
	case ruled:
		r.shipping.Code = otherCode
	case name != "":
		r.shipping.Code = otherCode
		r.warning = fmt.Sprintf("carrier %s is not known, so it is sent as Other; if Amazon lists it, give its code under carriers", quote(name))
	}
	if r.shipping.Code == otherCode {
		if strings.EqualFold(name, otherCode) {
			name = cmp.Or(service, name) // "Other" tells the buyer nothing.
		}
		r.shipping.Name = cut(cmp.Or(rule.Name, name, service), maxField)
	}
	usual := ""
	if r.known != nil {
		usual = r.known.method
	}
	r.shipping.Method = cut(cmp.Or(service, rule.Service, namedService, usual, defaultMethod), maxField)
	return r
}

// ruleFor picks the most exact rule. A rule on a service alone never moves a parcel
// away from a carrier that is certain, because many carriers have a "Next Day".
func (c *Carriers) ruleFor(name, service string, known *carrier) (CarrierRule, bool) {
	if rule, ok := c.rules[fold(name+service)]; ok {
		return rule, true
	}
	byName, named := c.rules[fold(name)]
	byService, served := c.rules[fold(service)]
	if !served {
		return byName, named
	}
	certain := byName.Code
	if certain == "" && known != nil {
		certain = known.code
	}
	switch {
	case byService.Code == "":
		byService.Code, byService.Name = byName.Code, cmp.Or(byService.Name, byName.Name)
	case certain != "" && certain != otherCode && companyOf(certain) != companyOf(byService.Code):
		return byName, named
	}
	return byService, true
}

func companyOf(code string) string {
	if known, _ := recognise(code); known != nil {
		return known.company()
	}
	return code
}
