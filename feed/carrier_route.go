package feed

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/despatchfeed/despatch/internal/plain"
)

// A route is all that follows from a parcel's carrier and service.
type route struct {
	shipping Shipping // no Code if no carrier is named
	// known is set only for a built-in carrier. Any other's tracking numbers are sent as written.
	known     *carrier
	untracked bool
	warning   string
	// advice finishes the error for a parcel that lacks a carrier, or else for one that lacks a tracking number.
	advice string
	// amazonAdvice, unless empty, stands instead of advice for an Amazon order.
	amazonAdvice string
}

func (c *Carriers) findRoute(name, service string) route {
	if isBlank(name) {
		name = ""
	}
	if isBlank(service) {
		service = ""
	}
	known, namedService := identify(name, service)
	rule, ruled := c.ruleFor(name, service, known)
	var r route
	carriedBy := known
	switch {
	case rule.Code == otherCode, rule.Code == "" && rule.Name != "":
		r.shipping.Code, carriedBy = otherCode, nil
	case rule.Code != "":
		r.shipping.Code = rule.Code
		carriedBy, _ = recognise(rule.Code)
	case known != nil:
		r.shipping.Code = known.code
	case ruled || name != "":
		r.shipping.Code = otherCode
	case service != "":
		return route{advice: ", or give " + quoteRule(service) + " a rule under carriers with its code"}
	default:
		return route{}
	}
	if r.shipping.Code == otherCode {
		shown := cmp.Or(name, service)
		if strings.EqualFold(name, otherCode) {
			shown = cmp.Or(service, name) // "Other" tells the buyer nothing.
		}
		r.shipping.Name = cut(cmp.Or(rule.Name, shown), maxField)
		if !ruled {
			r.warning = fmt.Sprintf("carrier %s is not known, so it is sent as Other; if Amazon lists it, give %s a rule under carriers with its code", plain.Quote(name), quoteRule(shown))
		}
	}
	if carriedBy != nil && !carriedBy.listedOnly {
		r.known = carriedBy
	}
	if known != nil && known.listedOnly && known != carriedBy {
		namedService = "" // It is not a service of the carrier that the rule names.
	}

	own := service
	if service != rule.Service { // A rule that repeats the service keeps its spelling.
		own = carriedBy.methodFor(service)
	}
	if own == "" && c.bracketsAreService(name) {
		own = namedService
	}
	r.shipping.Method = cut(cmp.Or(own, rule.Service, namedService, usualMethod(r.known, name, rule)), maxField)
	r.untracked = rule.Untracked && !needsNumber(r.shipping.Code, r.shipping.Method)
	if rule.Service == "" {
		own = cmp.Or(own, namedService)
	}
	r.advice, r.amazonAdvice = untrackedAdvice(ruleName(name, service), own, r.shipping)
	return r
}

// identify finds a parcel's carrier without the rules, and the service that is written in the carrier's name.
func identify(name, service string) (known *carrier, namedService string) {
	known, namedService = recognise(name)
	unnamed := name == "" || strings.EqualFold(name, otherCode)
	if unnamed {
		known, _ = recognise(service)
	}
	// An export with no carrier column gives its service as both.
	if known != nil && known.ordinary && (unnamed || name == service) {
		return nil, ""
	}
	if postageSellers[joinWords(splitWords(name))] != "" {
		if byService, _ := recognise(service); byService != nil && !byService.listedOnly {
			return byService, ""
		}
	}
	return known, namedService
}

// bracketsAreService reports whether a name such as "Royal Mail (Tracked 24)" has no rule of its own.
// The rule for the bare carrier matches it, but must not replace its service.
func (c *Carriers) bracketsAreService(name string) bool {
	forms := withoutRemarks(name)
	if _, ruled := c.firstRule(forms[:len(forms)-1], ""); ruled || len(forms) == 1 {
		return false
	}
	_, service := recognise(forms[len(forms)-1])
	return service == ""
}

// usualMethod is the method for a parcel that names no service, under a rule that names none.
func usualMethod(known *carrier, name string, rule CarrierRule) string {
	switch {
	case known == nil || known.method == "":
		return defaultMethod
	case rule.Untracked && needsNumber(known.code, known.method) && namesPlainPost(name):
		return name // The warehouse writes the service, such as "Second class", in place of the carrier.
	}
	return known.method
}
