package feed_test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/despatchfeed/despatch/feed"
)

type carrierRules = map[string]feed.CarrierRule

func TestARuleOutranksAListedCode(t *testing.T) {
	checkRoutes(t, newCarriers(t, carrierRules{
		"Tuffnells":     {Code: "Other"},
		"DHL eCommerce": {Code: "DHL", Service: "eCommerce"},
		"Two man":       {Code: "arrowxl"},
		"Old account":   {Code: "interlink"},
		"Post":          {Code: "ROYAL_MAIL"},
		"Parcelhub 48":  {Code: "Yodel"},
		"Next Day":      {Code: "DPD"},
		"DPD manual":    {Service: "manual"},
	}), []routeCase{
		{"Tuffnells", "", "Other", "Tuffnells", "Standard"},
		{"DHL eCommerce", "", "DHL", "", "eCommerce"},
		{"Two man", "", "Arrow XL", "", "Standard"},
		{"Old account", "", "Interlink", "", "Next Day"},
		{"Post", "", "Royal Mail", "", "Royal Mail 48"},
		{"Parcelhub 48", "", "Yodel", "", "Standard"},
		{"Parcelhub", "Next Day", "DPD", "", "Next Day"},
		{"XDP", "Next Day", "XDP", "", "Next Day"},
		{"DPD", "manual", "DPD", "", "manual"},
	})
}

func TestARuleMatchesDespiteARemarkInBrackets(t *testing.T) {
	checkRoutes(t, newCarriers(t, carrierRules{
		"Hub":                 {Code: "DPD"},
		"Hub Economy":         {Code: "Yodel"},
		"Hub Economy (Heavy)": {Code: "XDP"},
		"Hermes":              {Code: "Evri"},
		"Two Day":             {Code: "Whistl"},
		"Royal Mail":          {Service: "2nd Class"},
		"RM 1st":              {Service: "1st Class"},
	}), []routeCase{
		{"Hub", "Economy (E1)", "Yodel", "", "Economy (E1)"},
		{"Hub", "Economy (Heavy) [H2]", "XDP", "", "Economy (Heavy) [H2]"},
		{"Hub Economy (E1)", "Hub Economy (E1)", "Yodel", "", "Hub Economy (E1)"},
		{"Hub (Leeds)", "", "DPD", "", "Next Day"},
		{"RM 1st (BPL1)", "", "Royal Mail", "", "1st Class"},
		{"Hermes (Corporate)", "", "Hermes (Corporate)", "", "Standard"},
		{"Two Day (DPD)", "", "DPD", "", "Two Day"},
		{"Royal Mail (Tracked 24)", "", "Royal Mail", "", "Royal Mail Tracked 24"},
	})
}

func TestAnUntrackedRuleWithATrackedMethodIsRefused(t *testing.T) {
	for name, rule := range (carrierRules{
		"Post":                  {Code: "Royal Mail"},
		"Royal Mail":            {},
		"RM48":                  {},
		"Royal Mail Tracked 24": {},
		"Letters":               {Code: "Royal Mail", Service: "Tracked 24"},
		"Cheap":                 {Code: "Royal Mail", Service: "SD1"},
	}) {
		rule.Untracked = true
		_, err := feed.NewCarriers(carrierRules{name: rule})
		wantError(t, err, "such as service: 2nd Class")
	}
}

func TestUntrackedPostGoesWithAnUntrackedMethod(t *testing.T) {
	carriers := newCarriers(t, carrierRules{
		"Royal Mail 2nd Class": {Untracked: true},
		"RM 2nd":               {Untracked: true},
		"RM Untracked":         {Untracked: true},
		"Large Letter":         {Code: "Royal Mail", Untracked: true},
		"Post":                 {Code: "Royal Mail", Service: "1st Class (24 hours)", Untracked: true},
		"Van":                  {Service: "Tracked 24", Untracked: true},
	})
	const remarked = "Royal Mail 2nd Class (BPL2)"
	for _, c := range []struct{ carrier, service, method string }{
		{remarked, remarked, remarked},
		{"Royal Mail", "2nd Class (BPL2)", "2nd Class (BPL2)"},
		{"RM 2nd", "", "Royal Mail 2nd"},
		{"RM Untracked", "", "Royal Mail Untracked"},
		{"Royal Mail", "Large Letter", "Large Letter"},
		{"Large Letter", "", "Large Letter"},
		{"Post", "", "1st Class (24 hours)"},
		{"Van", "", "Tracked 24"},
	} {
		p, _, err := carriers.Resolve(feed.Parcel{OrderNumber: order, Carrier: c.carrier, Service: c.service})
		if err != nil || p.Shipping.Method != c.method {
			t.Errorf("%q, %q: got %+v, %v; want %q", c.carrier, c.service, p.Shipping, err, c.method)
		}
	}
	for _, service := range []string{"Tracked 24", "48", "TPS48", "Special Delivery"} {
		_, _, err := carriers.Resolve(feed.Parcel{OrderNumber: order, Carrier: "Post", Service: service})
		wantError(t, err, `has no tracking number; add it, since Amazon needs one for the tracked service "Post `+service+`"`)
	}
}

var advisedRule = regexp.MustCompile(`(?:give|tracked service) ("(?:[^"\\]|\\.)*")`)

func TestARuleWrittenAsAdvisedMatches(t *testing.T) {
	texts := []string{
		"", "N/A", "Other", "Van", `Siân's "fast" van`, "Royal Mail", "RM48", "DPD", "Tuffnells", "Parcelhub", "Spring", "manual",
		"Next Day", "2nd Class (BPL2)", "Royal Mail 2nd Class (BPL2)", "Tracked 24", "TPS48", "rm_tracked_24", strings.Repeat("Long name ", 30),
	}
	builtIn := newCarriers(t, nil)
	for _, carrier := range texts {
		for _, service := range texts {
			for _, number := range []string{tracking, "", "TBC"} {
				p := feed.Parcel{OrderNumber: order, Carrier: carrier, Service: service, TrackingNumber: number}
				_, warnings, err := builtIn.Resolve(p)
				if err != nil {
					checkAdvice(t, p, err.Error())
				} else if len(warnings) > 0 && strings.Contains(warnings[0], "sent as Other") {
					checkAdvice(t, p, warnings[0])
				}
			}
		}
	}
}

func checkAdvice(t *testing.T, p feed.Parcel, advice string) {
	t.Helper()
	match := advisedRule.FindStringSubmatch(advice)
	if match == nil {
		if p.Service != "" && p.Service != "N/A" || !strings.HasSuffix(advice, "name the carrier that took the parcel") {
			t.Errorf("%+v: %q quotes no rule", p, advice)
		}
		return
	}
	name, _ := strconv.Unquote(match[1])
	rule := feed.CarrierRule{Untracked: true}
	switch {
	case !strings.Contains(advice, "untracked: true"):
		rule, p.TrackingNumber = feed.CarrierRule{Code: "Whistl"}, tracking
	case strings.Contains(advice, "service: 2nd Class"):
		rule.Service = "2nd Class"
	}
	carriers, err := feed.NewCarriers(carrierRules{name: rule})
	if err != nil {
		t.Errorf("%+v: following %q: %v", p, advice, err)
		return
	}
	if got, _, err := carriers.Resolve(p); err != nil || rule.Code != "" && got.Shipping.Code != rule.Code {
		t.Errorf("%+v: following %q: got %+v, %v", p, advice, got.Shipping, err)
	}
}
