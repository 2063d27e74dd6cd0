package market

import (
	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/record"
)

// CarrierCodes is an account's carriers setting: the marketplace's code for each carrier that the shop has named.
type CarrierCodes struct {
	byName, byCompany map[string]string
	known             *feed.Carriers
}

// NewCarrierCodes takes names in any case and spacing. known tells which names are of one company, as Evri and Hermes are.
func NewCarrierCodes(codes map[string]string, known *feed.Carriers) CarrierCodes {
	c := CarrierCodes{byName: map[string]string{}, byCompany: map[string]string{}, known: known}
	for name, code := range codes {
		c.byName[record.Letters(name)] = code
		company := known.Company(name)
		if earlier, seen := c.byCompany[company]; seen && earlier != code {
			code = "" // The shop tells this company's services apart, so only the very name will do.
		}
		c.byCompany[company] = code
	}
	delete(c.byCompany, "")
	return c
}

// For returns the code that the shop has set for a parcel's carrier, or nothing. The most exact name wins.
func (c CarrierCodes) For(p feed.Parcel) string {
	if len(c.byName) == 0 {
		return ""
	}
	for _, name := range []string{p.Carrier + p.Service, p.Carrier, p.Shipping.Name, p.Shipping.Code} {
		if code := c.byName[record.Letters(name)]; code != "" {
			return code
		}
	}
	return c.byCompany[c.known.Company(p.Shipping.Code)]
}
