package ebaysim

import (
	"bytes"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

var lettersAndDigits = regexp.MustCompile(`^[A-Za-z0-9]*$`)

// A problem is why a fulfilment is refused. Its zero value is none.
type problem struct {
	id     int // zero for a 409
	reason string
}

var usePut = problem{34500, "Please use PUT operation for updating shipping fulfillment"}

// createFulfilment judges a fulfilment, applies it if it may, and logs it either way.
func (s *Server) createFulfilment(c call) answer {
	sent, fault := s.decodeFulfilment(c)
	if fault.reason != "" {
		s.Violate("%s: %s", c.op, fault.reason)
	}
	o := s.mentioned(c.PathValue("id"), c.now)
	if o == nil {
		return unknownOrder(c.PathValue("id"))
	}
	// A write is judged by the truth, however the reads lag.
	truth := view{ordersim.View{Status: o.Status, Packages: o.Packages}, o, s.details[o.Number], &s.settings}
	sent.Repeat = isRepeat(truth, sent)
	if fault.reason == "" {
		fault = s.objection(c, truth, sent)
	}
	p := ordersim.Package{Carrier: sent.CarrierCode, TrackingNumber: sent.TrackingNumber, ShipDate: sent.ShipDate, Items: sent.Items}
	switch {
	case fault.reason != "":
		sent.Refusal = fault.reason
	case sent.Repeat && s.settings.Repeat == RepeatIgnored:
	case o.Forget > 0:
		o.Forget--
	default:
		p, sent.Applied = s.apply(o, p, c.now), true
	}
	o.Confirmations = append(o.Confirmations, sent)
	switch {
	case fault.id != 0:
		return badRequest(fault.id, fault.reason)
	case fault.reason != "":
		return answer{status: http.StatusConflict}
	}
	return answer{status: http.StatusCreated, body: object{}, location: truth.href(c, p)}
}

// decodeFulfilment finds what no correct client would send, whatever the order. The model leaves these rules to its prose.
func (s *Server) decodeFulfilment(c call) (ordersim.Confirmation, problem) {
	var body struct {
		LineItems []struct {
			LineItemID string
			Quantity   *int
		}
		ShippedDate, ShippingCarrierCode, TrackingNumber string
	}
	decoder := json.NewDecoder(bytes.NewReader(c.body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&body)
	sent := ordersim.Confirmation{At: c.now, Submitted: c.now, ShipDate: c.now, CarrierCode: body.ShippingCarrierCode, TrackingNumber: body.TrackingNumber}
	switch {
	case err != nil, !strings.HasPrefix(c.Header.Get("Content-Type"), "application/json"), len(body.LineItems) == 0:
		return sent, problem{32600, "Invalid input data: the body must be JSON with lineItems, and only the model's fields"}
	case (sent.CarrierCode == "") != (sent.TrackingNumber == ""):
		return sent, problem{32300, "The carrier and the tracking number go together or not at all"}
	case !lettersAndDigits.MatchString(sent.TrackingNumber):
		return sent, problem{32300, "A tracking number has only letters and digits"}
	}
	for _, line := range body.LineItems {
		item := ordersim.Item{ID: line.LineItemID, Quantity: 1}
		if line.Quantity != nil {
			item.Quantity = *line.Quantity
		}
		switch {
		case item.Quantity < 1:
			return sent, problem{32600, "A quantity must be more than zero"}
		case ordersim.Quantity(sent.Items, item.ID) > 0:
			return sent, problem{32210, "Duplicate line item in the request"}
		}
		sent.Items = append(sent.Items, item)
	}
	if body.ShippedDate != "" {
		if sent.ShipDate, err = time.Parse(timeFormat, body.ShippedDate); err != nil || sent.ShipDate.After(c.now) {
			return sent, problem{32500, "The shipped date must be past, and in UTC with milliseconds"}
		}
	}
	return sent, problem{}
}

// isRepeat reports whether the order already has this parcel. Untracked post is known only by holding more than remains.
func isRepeat(truth view, sent ordersim.Confirmation) bool {
	left := truth.order.Remainder(truth.Packages)
	return slices.ContainsFunc(truth.standing(), func(p ordersim.Package) bool {
		return p.TrackingNumber == sent.TrackingNumber && slices.ContainsFunc(sent.Items, func(item ordersim.Item) bool {
			return ordersim.Quantity(p.Items, item.ID) > 0 && (sent.TrackingNumber != "" || item.Quantity > ordersim.Quantity(left, item.ID))
		})
	})
}

func (s *Server) objection(c call, truth view, sent ordersim.Confirmation) problem {
	o, set := truth.order, s.settings
	switch {
	case set.Suspended:
		return problem{32400, "Requested user is suspended"}
	case o.Refuse != "":
		return problem{32600, o.Refuse}
	case set.RefuseCancelled && !isPaid(o.Status):
		return problem{32600, "Invalid input data"}
	case set.RefuseEarlyDates && sent.ShipDate.Before(o.Created), sent.ShipDate.Before(c.now) && s.inFuture(c, sent.ShipDate):
		return problem{32500, "Invalid shipped date"}
	case len(set.Carriers) > 0 && !slices.Contains(append([]string{"", "Other"}, set.Carriers...), sent.CarrierCode):
		return problem{32300, "Invalid shipment tracking number or carrier"}
	case sent.Repeat && set.Repeat == RepeatAsksForPut:
		return usePut
	case sent.Repeat && set.Repeat == RepeatConflicts:
		return problem{reason: "Conflict"}
	case set.MostFulfilments > 0 && len(truth.standing()) >= set.MostFulfilments:
		return problem{34100, "Maximum tracking number for order is exceeded"}
	}
	for _, item := range sent.Items {
		switch line := (ordersim.Item{ID: item.ID, Quantity: ordersim.Quantity(o.Items, item.ID)}); {
		case line.Quantity == 0:
			return problem{32200, "Invalid line item id: " + item.ID}
		case item.Quantity > line.Quantity:
			return problem{32600, "Invalid input data"}
		case set.RefuseSecondNumber && !sent.Repeat && truth.lineStatus(line) == fulfilled:
			return usePut
		}
	}
	return problem{}
}

func isPaid(status ordersim.Status) bool {
	return status == ordersim.Unshipped || status == ordersim.PartiallyShipped || status == ordersim.Shipped
}

func (s *Server) apply(o *ordersim.Live, p ordersim.Package, now time.Time) ordersim.Package {
	if s.settings.OrderLag > 0 {
		o.Lag(now.Add(s.settings.OrderLag))
	}
	before, last := o.Status, len(o.Packages)
	o.Put(last, p, now)
	if !isPaid(before) {
		o.Status = before
	}
	return o.Packages[last]
}
