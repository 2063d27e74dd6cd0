package amazonsim

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// codeList is the simulator's own copy of Amazon's carrier codes, so that it does not take the sender's word for them. It has no Evri.
//
//go:embed carrier_codes.txt
var codeList string

var carrierCodes = strings.FieldsFunc(codeList, func(r rune) bool { return r == '\n' || r == '\r' })

var (
	// numberedService matches the Royal Mail services that Amazon does not confirm without a number.
	numberedService = regexp.MustCompile(`(?i)^(royal ?mail|rm)? ?(24|48)\b|\btracked`)
	plainPost       = regexp.MustCompile(`(?i)\b(un|non|not)\W?tracked|\bno tracking|\bclass\b`)
)

func (s *Server) checkCarrier(c ordersim.Confirmation) *problem {
	switch {
	case !slices.Contains(carrierCodes, c.CarrierCode) && !slices.Contains(s.settings.ExtraCarriers, c.CarrierCode):
		return &problem{codeInvalid, fmt.Sprintf("%q is not a carrier code.", c.CarrierCode)}
	case c.CarrierCode == "Other" && c.CarrierName == "":
		return &problem{codeInvalid, "The carrier code Other needs a carrier name."}
	case c.CarrierCode == "Royal Mail" && c.TrackingNumber == "" && numberedService.MatchString(c.Service) && !plainPost.MatchString(c.Service):
		return &problem{codeCatchAll, fmt.Sprintf("The shipping method %q needs a tracking number.", c.Service)}
	}
	return nil
}
