package feed

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/despatchfeed/despatch/internal/plain"
)

// maxAddressLine is the most characters that Amazon takes in a line of an address.
const maxAddressLine = 60

// ShipFrom is where a warehouse's parcels start, which decides their VAT. It needs a supply source, an address or both.
// A feed carries the address if there is one, and otherwise the supply source. A direct confirmation can carry only the supply source.
type ShipFrom struct {
	SupplySourceID string
	Address        Address
}

// An Address is a warehouse's. It needs Name, Line1 and Country, which is a two-letter code such as GB.
type Address struct {
	Name, Line1, Line2, Line3               string
	City, County, Region, Postcode, Country string
}

// Warehouses knows where each warehouse's parcels start. The zero value knows none, so Amazon uses the account's default address.
type Warehouses struct{ byName map[string]ShipFrom }

// NewWarehouses takes names in any case and spacing. It refuses what Amazon's schema would, since that could fail a whole feed.
func NewWarehouses(shipFrom map[string]ShipFrom) (Warehouses, error) {
	w := Warehouses{byName: make(map[string]ShipFrom, len(shipFrom))}
	for _, name := range slices.Sorted(maps.Keys(shipFrom)) {
		key, from := warehouseKey(name), shipFrom[name]
		if key == "" {
			return Warehouses{}, errors.New("a warehouse has no name")
		}
		if _, taken := w.byName[key]; taken {
			return Warehouses{}, fmt.Errorf("warehouse %s is listed twice, since case and spacing are ignored", plain.Quote(name))
		}
		from.SupplySourceID, from.Address.Country = clean(from.SupplySourceID), strings.ToUpper(clean(from.Address.Country))
		if err := from.check(); err != nil {
			return Warehouses{}, fmt.Errorf("warehouse %s: %w", plain.Quote(name), err)
		}
		w.byName[key] = from
	}
	return w, nil
}

// ShipFrom returns the zero value for a warehouse that is not known.
func (w Warehouses) ShipFrom(warehouse string) ShipFrom {
	if len(w.byName) == 0 {
		return ShipFrom{}
	}
	return w.byName[warehouseKey(warehouse)]
}

func warehouseKey(name string) string {
	return strings.ToLower(strings.Join(strings.Fields(clean(name)), ""))
}

var countryCode = regexp.MustCompile(`^[A-Z]{2}$`)

func (f ShipFrom) check() error {
	switch a := f.Address; {
	case f == ShipFrom{}:
		return errors.New("give a supply source id, an address or both")
	case utf8.RuneCountInString(f.SupplySourceID) > maxField:
		return fmt.Errorf("the supply source id is over %d characters; copy it again from Seller Central", maxField)
	case a == Address{}:
		return nil
	case clean(a.Name) == "" || clean(a.Line1) == "":
		return errors.New("the address needs a name and a line1")
	case a.Country == "UK" || !countryCode.MatchString(a.Country):
		return fmt.Errorf("the address's country is %s; give its two-letter ISO code, such as GB or FR", plain.Quote(a.Country))
	}
	for _, part := range f.Address.parts() {
		if utf8.RuneCountInString(clean(part.text)) > part.limit {
			return fmt.Errorf("the address's %s is over Amazon's limit of %d characters; shorten it", part.name, part.limit)
		}
	}
	return nil
}

type addressPart struct {
	name, element, text string
	limit               int
}

// parts are in the order that Amazon's schema fixes.
func (a Address) parts() [9]addressPart {
	return [...]addressPart{
		{"name", "Name", a.Name, maxField},
		{"line1", "AddressFieldOne", a.Line1, maxAddressLine},
		{"line2", "AddressFieldTwo", a.Line2, maxAddressLine},
		{"line3", "AddressFieldThree", a.Line3, maxAddressLine},
		{"city", "City", a.City, maxField},
		{"county", "County", a.County, maxField},
		{"region", "StateOrRegion", a.Region, maxField},
		{"postcode", "PostalCode", a.Postcode, maxField},
		{"country", "CountryCode", a.Country, 2},
	}
}
