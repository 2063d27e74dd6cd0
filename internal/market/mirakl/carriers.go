package mirakl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/record"
)

// A Carrier is one on the operator's list. Its Code is the operator's own invention.
type Carrier struct {
	Code         string `json:"code"`
	Label        string `json:"label"`
	StandardCode string `json:"standard_code"`
	TrackingURL  string `json:"tracking_url"`
}

// String gives the code and the label, for a person.
func (c Carrier) String() string {
	return plain.Clip(market.Printable(fmt.Sprintf("%s (%s)", c.Code, c.Label)), 80)
}

// tracking is how a parcel travels, as both orders and shipments take it.
type tracking struct {
	CarrierCode string `json:"carrier_code,omitempty"`
	CarrierName string `json:"carrier_name,omitempty"`
	Number      string `json:"tracking_number,omitempty"`
}

func (c *Client) readCarriers(ctx context.Context, limiter market.Limiter) (listed []Carrier, err error) {
	err = c.call(ctx, limiter, market.Request{
		Call: listCarriers, Method: http.MethodGet, Path: "/api/shipping/carriers",
		Read: market.ReadJSON(func(r struct{ Carriers []Carrier }) error {
			if r.Carriers == nil {
				return errors.New("no list of carriers")
			}
			listed = slices.DeleteFunc(r.Carriers, func(c Carrier) bool { return c.Code == "" })
			return nil
		}),
	})
	return listed, err
}

// trackingFor puts a parcel's carrier in the operator's terms. The result is empty for untracked post that the operator has no way to name.
func (c *Client) trackingFor(ctx context.Context, p feed.Parcel, f features) (tracking, error) {
	if code := c.options.Carriers.For(p); code != "" && p.TrackingNumber != "" {
		return tracking{CarrierCode: code, Number: p.TrackingNumber}, nil
	}
	listed, err := c.carriers.get(ctx)
	if err != nil {
		return tracking{}, notSent(fmt.Errorf("learn the operator's carriers, which a code under %s would make needless: %w", c.setting("carriers"), err))
	}
	name := cmp.Or(p.Shipping.Name, p.Shipping.Code, p.Carrier)
	carrier, found := c.ListedCarrier(p, listed)
	switch {
	case found && (p.TrackingNumber != "" || !strings.Contains(carrier.TrackingURL, "{trackingId}")):
		return tracking{CarrierCode: carrier.Code, Number: p.TrackingNumber}, nil
	case !f.onlyListedCarriers:
		return tracking{CarrierName: name, Number: p.TrackingNumber}, nil
	case p.TrackingNumber == "":
		return tracking{}, nil
	}
	return tracking{}, market.Refuse("the operator takes only its own carriers, and none is clearly %s; give its code under %s. The operator has %s",
		plain.Quote(name), c.setting("carriers"), someOf(listed))
}

// ListedCarrier finds a parcel's carrier on the operator's list: by the account's carriers setting, by name, or else by company.
// It makes no call.
func (c *Client) ListedCarrier(p feed.Parcel, listed []Carrier) (carrier Carrier, found bool) {
	only := func(matches func(Carrier) bool) bool {
		i := slices.IndexFunc(listed, matches)
		if i < 0 || slices.ContainsFunc(listed[i+1:], matches) { // A guess between two might give the buyer the wrong link.
			return false
		}
		carrier = listed[i]
		return true
	}
	if code := c.options.Carriers.For(p); code != "" {
		found = only(func(l Carrier) bool { return l.Code == code })
		return carrier, found
	}
	for _, name := range []string{p.Carrier + p.Service, p.Carrier, p.Shipping.Name, p.Shipping.Code} {
		name = record.Letters(name)
		if name == "" || name == "other" {
			continue
		}
		if only(func(l Carrier) bool { return record.Letters(l.Label) == name }) ||
			only(func(l Carrier) bool { return record.Letters(l.Code) == name }) ||
			only(func(l Carrier) bool { return record.Letters(l.StandardCode) == name }) {
			return carrier, true
		}
	}
	companyOf := c.options.Known.Company
	company := companyOf(p.Shipping.Code)
	found = company != "" && only(func(l Carrier) bool {
		return cmp.Or(companyOf(l.Label), companyOf(l.StandardCode), companyOf(l.Code)) == company
	})
	return carrier, found
}

func someOf(listed []Carrier) string {
	const most = 8
	var names []string
	for _, carrier := range listed[:min(len(listed), most)] {
		names = append(names, carrier.String())
	}
	if len(listed) > most {
		names = append(names, fmt.Sprintf("and %d more", len(listed)-most))
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}
