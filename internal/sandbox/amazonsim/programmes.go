package amazonsim

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// marketplaceOf is the id of the marketplace at which an order was placed.
func (s *Server) marketplaceOf(o *ordersim.Live) string {
	return cmp.Or(o.Marketplace, s.settings.home())
}

func (s *Server) checkMarketplace(o *ordersim.Live, c ordersim.Confirmation) *problem {
	own := s.marketplaceOf(o)
	if c.Marketplace == own {
		return nil
	}
	refused := s.settings.RefuseOtherMarketplacesInFeed
	if c.FeedID == "" {
		s.Violate("confirmShipment: order %s is of marketplace %s, not %q", o.Number, own, c.Marketplace)
		refused = !s.settings.AcceptWrongMarketplace
	}
	if !refused {
		return nil
	}
	return &problem{codeCatchAll, "The order does not belong to marketplace " + c.Marketplace + "."}
}

// checkShipFrom also drops from the confirmation what the marketplace ignores.
func (s *Server) checkShipFrom(o *ordersim.Live, c *ordersim.Confirmation) *problem {
	if c.FeedID == "" && s.settings.IgnoreDirectSupplySource {
		c.ShipFrom = ordersim.ShipFrom{}
	}
	switch {
	case c.FeedID != "" && c.ShipFrom.SupplySourceID != "" && s.settings.RefuseSupplySourceInFeed:
		return &problem{codeInvalid, "ShipFromSupplySourceId is not expected there."}
	case o.NeedsShipFrom && c.ShipFrom == ordersim.ShipFrom{}:
		return &problem{codeCatchAll, "The default ship-from address has no VAT registration for this order."}
	}
	return nil
}

// programmeCode matches a Transparency code that is not a plain serial number.
var programmeCode = regexp.MustCompile(`^((AZ|ZA):.{26}|.{38})$`)

// checkTransparency also drops from the confirmation what the marketplace ignores.
func (s *Server) checkTransparency(o *ordersim.Live, c *ordersim.Confirmation) *problem {
	if c.FeedID != "" {
		isSerial := func(code ordersim.TransparencyCode) bool { return !programmeCode.MatchString(code.Code) }
		if s.settings.IgnoreSerialsInFeed {
			c.TransparencyCodes = slices.DeleteFunc(slices.Clone(c.TransparencyCodes), isSerial)
		} else if slices.ContainsFunc(c.TransparencyCodes, isSerial) {
			return &problem{codeCatchAll, "A serial number cannot be given in this feed."}
		}
	}
	if !s.settings.RequireTransparency {
		return nil
	}
	packed, _ := pack(o, c.Items, edited(o, *c)) // Wrong items are refused when they are applied.
	for _, line := range o.Items {
		given := 0
		for _, code := range c.TransparencyCodes {
			if code.ItemID == line.ID {
				given++
			}
		}
		if units := ordersim.Quantity(packed, line.ID); line.Transparency && given != units {
			return &problem{codeCatchAll, fmt.Sprintf("Item %s has %d Transparency codes for %d units.", line.ID, given, units)}
		}
	}
	return nil
}

func (s *Server) checkRepeatedItems(c ordersim.Confirmation) *problem {
	for i, item := range c.Items {
		if s.settings.RefuseRepeatedItems && slices.ContainsFunc(c.Items[:i], func(earlier ordersim.Item) bool { return earlier.ID == item.ID }) {
			return &problem{codeCatchAll, "Item " + item.ID + " is listed twice."}
		}
	}
	return nil
}
