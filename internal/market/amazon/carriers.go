package amazon

import (
	"cmp"
	"unicode/utf8"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

const (
	otherCarrier   = "Other"
	maxCarrierName = 50 // characters
)

// shippingOf is the parcel's, under the code that the account's carriers setting gives, if it gives one.
func shippingOf(p feed.Parcel, carriers market.CarrierCodes) feed.Shipping {
	code := carriers.For(p)
	switch {
	case code == "" || code == p.Shipping.Code:
		return p.Shipping
	case code != otherCarrier:
		return feed.Shipping{Code: code, Method: p.Shipping.Method}
	case utf8.RuneCountInString(p.Carrier) > maxCarrierName:
		p.Carrier = ""
	}
	return feed.Shipping{Code: code, Name: cmp.Or(p.Carrier, p.Shipping.Code), Method: p.Shipping.Method}
}
