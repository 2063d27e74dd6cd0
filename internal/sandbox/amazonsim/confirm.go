package amazonsim

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// A problem is why a confirmation is refused, with its code in a processing report.
type problem struct {
	code   int
	reason string
}

const (
	codeInvalid     = 25
	codeUnparseable = 5001
	codeQuantity    = 18021
	codeCatchAll    = 18028
)

var orderNumber = regexp.MustCompile(`^\w{3}-\w{7}-\w{7}$`)

// mentioned finds the order that a client names, inventing it if the settings say so.
func (s *Server) mentioned(number string, now time.Time) *ordersim.Live {
	o := s.Find(number)
	if o == nil && s.settings.InventOrders && orderNumber.MatchString(number) {
		// It is old enough for any likely despatch date.
		o = s.Add(ordersim.Order{Number: number, Created: now.AddDate(0, 0, -30), Deadline: now.Add(24 * time.Hour)}, now)
		o.Updated, o.Invented = now, true
	}
	return o
}

// confirm judges a confirmation, applies it if it may, and logs it either way.
func (s *Server) confirm(number string, c ordersim.Confirmation) *problem {
	o := s.mentioned(number, c.At)
	if o == nil {
		return &problem{codeCatchAll, "Order " + number + " was not found."}
	}
	c.Repeat = slices.ContainsFunc(o.Packages, func(p ordersim.Package) bool { return p.TrackingNumber == c.TrackingNumber })
	shipFrom, transparency := s.checkShipFrom(o, &c), s.checkTransparency(o, &c)
	refused := cmp.Or(s.checkMarketplace(o, c), objection(o, c), s.checkCarrier(c), s.checkRepeatedItems(c), shipFrom, transparency)
	if refused == nil {
		c.Applied, refused = s.apply(o, c)
	}
	if refused != nil {
		c.Refusal = refused.reason
	}
	o.Confirmations = append(o.Confirmations, c)
	return refused
}

func objection(o *ordersim.Live, c ordersim.Confirmation) *problem {
	switch {
	case o.Refuse != "" && (o.RefuseOnlyCarrier == "" || o.RefuseOnlyCarrier == c.CarrierCode):
		return &problem{codeCatchAll, o.Refuse}
	case o.RefuseFeed != "" && c.FeedID != "":
		return &problem{codeCatchAll, o.RefuseFeed}
	case o.FulfilledByAmazon:
		return &problem{codeCatchAll, "The order is fulfilled by Amazon."}
	case o.ShipPlus && c.FeedID == "":
		return &problem{codeCatchAll, "A Ship+ order needs no shipment confirmation."}
	case o.Status != ordersim.Unshipped && o.Status != ordersim.PartiallyShipped && o.Status != ordersim.Shipped:
		return &problem{codeCatchAll, fmt.Sprintf("The order is %s and cannot be confirmed.", o.Status)}
	case c.ShipDate.Before(o.Created) || c.ShipDate.After(c.Submitted):
		return &problem{codeCatchAll, "The ship date must lie between the order's date and now."}
	}
	return nil
}

func (s *Server) apply(o *ordersim.Live, c ordersim.Confirmation) (applied bool, refused *problem) {
	p := ordersim.Package{
		Reference: c.Reference, Carrier: cmp.Or(c.CarrierName, c.CarrierCode), Service: c.Service,
		TrackingNumber: c.TrackingNumber, ShipDate: c.ShipDate,
	}
	i := edited(o, c)
	overwrites := i < len(o.Packages) && len(c.Items) == 0
	if overwrites && s.settings.RefuseRepeats {
		return false, &problem{codeCatchAll, "The data submitted is incomplete or invalid."}
	}
	if !overwrites {
		if p.Items, refused = pack(o, c.Items, i); refused != nil {
			return false, refused
		}
	}
	if o.Forget > 0 {
		o.Forget--
		return false, nil
	}
	if lag := s.settings.OrderLag; lag > 0 {
		o.Lag(c.At.Add(lag))
	}
	if overwrites {
		o.Overwrite(i, p, c.At)
	} else {
		o.Put(i, p, c.At)
	}
	return true, nil
}

// edited returns the index of the package that c edits, or the next index if c adds one.
func edited(o *ordersim.Live, c ordersim.Confirmation) int {
	i := slices.IndexFunc(o.Packages, func(p ordersim.Package) bool {
		if c.FeedID == "" {
			return p.Reference == c.Reference
		}
		return len(c.Items) == 0 && c.TrackingNumber != "" && p.TrackingNumber == c.TrackingNumber
	})
	switch {
	case i >= 0:
		return i
	case len(c.Items) == 0 && len(o.Remainder(o.Packages)) == 0:
		return len(o.Packages) - 1
	}
	return len(o.Packages)
}

// pack checks the items asked for against what the packages other than the ith leave. None means all of that.
func pack(o *ordersim.Live, asked []ordersim.Item, i int) ([]ordersim.Item, *problem) {
	left := o.Remainder(slices.Concat(o.Packages[:i], o.Packages[min(i+1, len(o.Packages)):]))
	if len(asked) == 0 {
		return left, nil
	}
	var packed []ordersim.Item
	for _, item := range asked {
		if ordersim.Quantity(o.Items, item.ID) == 0 {
			if o.Invented { // whoever made the order up is right about what is in it
				return pack(o, nil, i)
			}
			return nil, &problem{codeCatchAll, "Item " + item.ID + " is not in the order."}
		}
		remaining := ordersim.Quantity(left, item.ID) - ordersim.Quantity(packed, item.ID)
		item.Quantity = cmp.Or(item.Quantity, remaining)
		if remaining == 0 || item.Quantity > remaining {
			return nil, &problem{codeQuantity, "The quantities for order " + o.Number + " are more than remain, counting items already fulfilled or cancelled."}
		}
		packed = append(packed, item)
	}
	return packed, nil
}
