package config

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/intake"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market/ebay"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/record"
)

// Message says how the messages on the queue are read.
type Message struct {
	Fields map[string]string `yaml:"fields"`
	Keep   map[string]Values `yaml:"keep"`
	Shapes []Shape           `yaml:"shapes"`
	Ignore Values            `yaml:"ignore"`
}

// A Shape is one kind of message on a queue that carries several.
type Shape struct {
	Fields map[string]string `yaml:"fields"`
	Keep   map[string]Values `yaml:"keep"`
}

// Values is written as one value, or as a list of them.
type Values []string

// UnmarshalYAML takes either form.
func (v *Values) UnmarshalYAML(decodeInto func(any) error) error {
	if *v = (Values{""}); decodeInto(&(*v)[0]) == nil {
		return nil
	}
	return decodeInto((*[]string)(v))
}

func (s Shape) forReader() record.Shape {
	shape := record.Shape{Fields: s.Fields, Keep: map[string][]string{}}
	for place, values := range s.Keep {
		shape.Keep[place] = values
	}
	return shape
}

// ReadingDigest changes with any setting that could make a message read differently.
func (c *Config) ReadingDigest() string {
	type routing struct {
		Name     string
		Kind     Kind
		Channels Values
	}
	var accounts []routing
	if len(c.All) != 1 || c.All[0].Name != order.FirstAccount { // The amazon block alone takes every record, whatever its channel.
		for _, a := range c.All {
			accounts = append(accounts, routing{a.Name, a.Kind, a.Channels})
		}
	}
	settings, _ := json.Marshal(struct { // Text, lists and maps of them cannot fail.
		Message  Message
		Carriers map[string]CarrierRule
		Accounts []routing `json:",omitempty"`
	}{c.Message, c.Carriers, accounts})
	return ledger.ProblemID("settings", string(settings))
}

func (c *Config) buildReader(p *problems, zone *time.Location) {
	c.Rules = intake.Rules{Carriers: c.buildCarriers(p), SKUs: c.buildSKUs(p), Router: c.buildRouter()}
	// Each part is tried alone, so that its fault is given its own line.
	check := func(key string, s Shape) record.Shape {
		_, err := intake.NewMessageReader(c.Rules, record.MessageSettings{Usual: Shape{Fields: s.Fields}.forReader()})
		p.addError(key+".fields", err)
		_, err = intake.NewMessageReader(c.Rules, record.MessageSettings{Usual: Shape{Keep: s.Keep}.forReader()})
		p.addError(key+".keep", err)
		return s.forReader()
	}
	settings := record.MessageSettings{Usual: check("message", Shape{c.Message.Fields, c.Message.Keep}), Ignore: c.Message.Ignore, Zone: zone}
	for i, shape := range c.Message.Shapes {
		key := entryKey("message.shapes", i)
		if len(shape.Fields)+len(shape.Keep) == 0 {
			p.add(key, "is empty; give its fields, such as {order_number: shipment.ref}")
		}
		settings.Shapes = append(settings.Shapes, check(key, shape))
	}
	c.Reader, _ = intake.NewMessageReader(c.Rules, settings)
}

func (c *Config) buildRouter() *record.Router {
	accounts := make([]record.Account, len(c.All))
	for i, a := range c.All {
		accounts[i] = record.Account{Name: a.Name, Kind: string(a.Kind), Channels: a.Channels, Forward: a.Kind == Forward}
		switch routed := &accounts[i]; a.Kind {
		case Amazon:
			routed.HasShape, routed.Strict, routed.Example = feed.IsOrderNumber, true, "203-1234567-1234567"
		case Ebay:
			routed.HasShape, routed.IsForeign = ebay.IsOrderNumber, feed.IsOrderNumber
		case Mirakl:
			routed.IsForeign = func(number string) bool { return feed.IsOrderNumber(number) || ebay.IsOrderNumber(number) }
		case Forward:
		}
	}
	return record.NewRouter(accounts...)
}

// buildCarriers falls back on the built-in carriers, so that the other checks can go on.
func (c *Config) buildCarriers(p *problems) *feed.Carriers {
	for name, rule := range c.Carriers {
		if rule.Name != "" && rule.Code != "" && !strings.EqualFold(rule.Code, "Other") && !strings.EqualFold(rule.Code, rule.Name) {
			p.add("carriers."+name+".name", "is sent only with the code Other; remove it, or change the code")
		}
	}
	carriers, err := feed.NewCarriers(c.CarrierRules())
	if p.addError("carriers", err) {
		carriers, _ = feed.NewCarriers(nil)
	}
	return carriers
}

func (c *Config) buildSKUs(p *problems) order.SKUs {
	skus := make(order.SKUs, len(c.SKUs))
	for _, code := range slices.Sorted(maps.Keys(c.SKUs)) {
		key, sku := strings.ToLower(record.Clean(code)), c.SKUs[code]
		switch earlier, seen := skus[key]; {
		case key == "" || sku == "":
			p.add("skus."+code, "needs the warehouse's code and the SKU at the marketplace, such as {BIN-7: MUG-1}")
		case seen && !strings.EqualFold(earlier, sku):
			p.add("skus."+code, "differs from another code only in letter case, which is ignored; remove one")
		}
		skus[key] = sku
	}
	return skus
}
