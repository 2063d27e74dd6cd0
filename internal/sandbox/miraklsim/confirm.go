package miraklsim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// wholeOrder is the reference of a package that OR24 made, which is not a shipment.
const wholeOrder = "OR24"

// trackingFields are those that an order and a shipment share.
type trackingFields struct {
	Code         string `json:"carrier_code"`
	Name         string `json:"carrier_name"`
	StandardCode string `json:"carrier_standard_code"`
	Number       string `json:"tracking_number"`
}

func (t trackingFields) confirmation(c call) ordersim.Confirmation {
	return ordersim.Confirmation{At: c.now, Submitted: c.now, ShipDate: c.now, CarrierCode: t.Code, CarrierName: t.Name, TrackingNumber: t.Number}
}

func packageOf(c ordersim.Confirmation) ordersim.Package {
	return ordersim.Package{
		Reference: c.Reference, Carrier: cmp.Or(c.CarrierCode, c.CarrierName), TrackingNumber: c.TrackingNumber,
		ShipDate: c.At, Created: c.At, Items: c.Items,
	}
}

func (s *Server) setOrderTracking(c call) answer {
	var in struct {
		trackingFields
		URL string `json:"carrier_url"`
	}
	if err := c.decode(&in); err != nil {
		return s.malformed(c, "%v", err)
	}
	o := s.mentioned(c.PathValue("id"), c.now)
	if o == nil {
		return failure(http.StatusNotFound, "No order with id '"+c.PathValue("id")+"'.")
	}
	label := in.confirmation(c)
	label.Refusal = cmp.Or(o.Refuse, s.carrierObjection(label))
	if label.TrackingNumber == "" && s.settings.RefuseNameAlone {
		label.Refusal = "The tracking number is mandatory."
	}
	switch state := s.state(o, o.Status); {
	case o.Status == ordersim.Shipped && len(o.Packages) > 0:
		return noContentUnless(s.correct(o, len(o.Packages)-1, label))
	case state != "SHIPPING":
		label.Refusal = fmt.Sprintf("The tracking of an order in status '%s' cannot be updated.", state)
	case label.Refusal == "":
		s.detailsOf(o).label = label
		return noContentUnless("")
	}
	o.Confirmations = append(o.Confirmations, label)
	return noContentUnless(label.Refusal)
}

func (s *Server) shipOrder(c call) answer {
	if len(c.body) > 0 {
		return s.malformed(c, "it takes no body")
	}
	o := s.mentioned(c.PathValue("id"), c.now)
	if o == nil {
		return failure(http.StatusNotFound, "No order with id '"+c.PathValue("id")+"'.")
	}
	d := s.detailsOf(o)
	sent := d.label
	sent.At, sent.Submitted, sent.ShipDate, sent.Reference, sent.Items = c.now, c.now, c.now, wholeOrder, o.Remainder(o.Packages)
	if state := s.state(o, o.Status); state != "SHIPPING" {
		sent.Refusal = fmt.Sprintf("Cannot mark the order with id '%s' to the new status. Current status is '%s', expected is one of '[SHIPPING]'.", o.Number, state)
	} else if s.fullyRefunded(o) {
		sent.Refusal = "The state of the order cannot evolve because all order lines are fully refunded"
	}
	return noContentUnless(s.ship(o, sent))
}

func noContentUnless(refusal string) answer {
	if refusal != "" {
		return failure(http.StatusBadRequest, refusal)
	}
	return answer{status: http.StatusNoContent}
}

// ship adds a package unless the confirmation is refused, and logs it either way.
func (s *Server) ship(o *ordersim.Live, c ordersim.Confirmation) (refusal string) {
	c.Repeat = slices.ContainsFunc(o.Packages, func(p ordersim.Package) bool {
		return !p.Cancelled && p.TrackingNumber == c.TrackingNumber && (c.TrackingNumber != "" || slices.Equal(p.Items, c.Items))
	})
	if c.TrackingNumber == "" && s.settings.RequireTracking {
		c.Refusal = cmp.Or(c.Refusal, "Tracking details are mandatory for this shipping method.")
	}
	return s.apply(o, c, func() { o.Put(len(o.Packages), packageOf(c), c.At) })
}

// correct changes how the ith package travels unless the confirmation is refused, and logs it either way.
func (s *Server) correct(o *ordersim.Live, i int, c ordersim.Confirmation) (refusal string) {
	c.Reference = o.Packages[i].Reference
	if s.settings.RefuseCorrections {
		c.Refusal = cmp.Or(c.Refusal, "The tracking cannot be updated after shipment.")
	}
	return s.apply(o, c, func() { o.Overwrite(i, packageOf(c), c.At) })
}

func (s *Server) apply(o *ordersim.Live, c ordersim.Confirmation, change func()) (refusal string) {
	switch c.Refusal = cmp.Or(o.Refuse, c.Refusal); {
	case c.Refusal != "":
	case o.Forget > 0:
		o.Forget--
	default:
		if lag := s.settings.OrderLag; lag > 0 {
			o.Lag(c.At.Add(lag))
		}
		change()
		c.Applied = true
	}
	o.Confirmations = append(o.Confirmations, c)
	return c.Refusal
}
