package feed

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/despatchfeed/despatch/internal/plain"
)

// addRules stores the rules, and reports each that cannot work.
func (c *Carriers) addRules(rules map[string]CarrierRule) error {
	var errs []error
	names := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		rule, key := rules[name], plain.Fold(clean(name))
		rule.Code, rule.Name, rule.Service = clean(rule.Code), clean(rule.Name), clean(rule.Service)
		if known := carrierWithCode(rule.Code); known != nil {
			rule.Code = known.code
		} else if strings.EqualFold(rule.Code, otherCode) {
			rule.Code = otherCode
		}
		earlier, seen := c.rules[key]
		c.rules[key] = rule
		switch {
		case key == "":
			errs = append(errs, errors.New("a carrier rule has no name; name it as the warehouse writes the carrier"))
		case seen && earlier != rule:
			errs = append(errs, fmt.Errorf("the carrier rules %s and %s differ, but match the same parcels; remove one", plain.Quote(names[key]), plain.Quote(name)))
		case utf8.RuneCountInString(rule.Code) > maxField:
			errs = append(errs, fmt.Errorf("the code in carrier rule %s is over %d characters; use Amazon's code, or Other with a name", plain.Quote(name), maxField))
		case rule.Untracked:
			if s := c.findRoute(clean(name), "").shipping; needsNumber(s.Code, s.Method) {
				errs = append(errs, fmt.Errorf("the carrier rule %s is untracked, but its method is %s, for which Amazon needs a tracking number; "+
					"name an untracked service, such as service: 2nd Class, or remove untracked", plain.Quote(name), plain.Quote(s.Method)))
			}
		}
		names[key] = name
	}
	return errors.Join(errs...)
}

// ruleFor picks the most exact rule. A rule on a service alone never moves a parcel
// away from a carrier that is certain, because many carriers have a "Next Day".
func (c *Carriers) ruleFor(name, service string, known *carrier) (CarrierRule, bool) {
	if len(c.rules) == 0 {
		return CarrierRule{}, false
	}
	names := withoutRemarks(name)
	byName, named := c.firstRule(names, "")
	certain := byName.Code
	if certain == "" && known != nil && !known.broker {
		certain = known.code
	}
	for _, service := range withoutRemarks(service) {
		if rule, ok := c.firstRule(names, service); ok {
			return rule, true
		}
		byService, served := c.rules[plain.Fold(service)]
		switch {
		case !served:
		case byService.Code == "":
			byService.Code, byService.Name = byName.Code, cmp.Or(byService.Name, byName.Name)
			return byService, true
		case certain == "" || certain == otherCode || companyOf(certain) == companyOf(byService.Code):
			return byService, true
		}
	}
	return byName, named
}

// firstRule finds the rule for the first of the names that has one with this service.
func (c *Carriers) firstRule(names []string, service string) (CarrierRule, bool) {
	for _, name := range names {
		if rule, ok := c.rules[plain.Fold(name+service)]; ok {
			return rule, true
		}
	}
	return CarrierRule{}, false
}

// remark matches a text that ends in brackets, and captures what stands before them.
var remark = regexp.MustCompile(`^(.*\S)\s*(\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\})$`)

// withoutRemarks returns text, and then text without each of its closing remarks in turn.
// Brackets that decide the carrier, as in "Hermes (Corporate)" or "Two Day (DPD)", are not a remark.
func withoutRemarks(text string) []string {
	const mostRemarks = 3
	forms := []string{text}
	for range mostRemarks {
		match := remark.FindStringSubmatch(forms[len(forms)-1])
		if match == nil {
			break
		}
		with, _ := recognise(text)
		if without, _ := recognise(match[1]); with != without {
			break
		}
		forms = append(forms, match[1])
	}
	return forms
}

// ruleName returns the name of the most exact rule that a carrier and service can have.
func ruleName(name, service string) string {
	if plain.Fold(name) == plain.Fold(service) {
		return name
	}
	return strings.TrimSpace(name + " " + service)
}

// quoteRule shows a rule's name in full, unlike quote, so that it can be copied into the configuration.
func quoteRule(name string) string { return strconv.Quote(name) }

// untrackedAdvice finishes the error for a parcel with no tracking number. It suggests only a rule that would be accepted.
// The parcel's own method is empty if it names no service.
func untrackedAdvice(rule, ownMethod string, s Shipping) (advice, forAmazon string) {
	if needsNumber(s.Code, ownMethod) {
		return "since " + quoteRule(rule) + " is a tracked service", "since Amazon needs one for the tracked service " + quoteRule(rule)
	}
	advice = "or give " + quoteRule(rule) + " a rule under carriers with untracked: true"
	known, service := recognise(rule)
	if needsNumber(s.Code, s.Method) || known != nil && needsNumber(known.code, cmp.Or(service, known.method)) {
		advice += " and an untracked service, such as service: 2nd Class"
	}
	return advice, ""
}
