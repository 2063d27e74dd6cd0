package miraklsim

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

const maxShipments = 1000 // in one write

// A shipmentQuery is what a page token stands for.
type shipmentQuery struct {
	orders       []string
	offset, size int
}

type shipmentTracking struct {
	trackingFields
	URL string `json:"tracking_url"`
}

func (s *Server) isShipment(p ordersim.Package) bool {
	return s.settings.Shipments && p.Reference != wholeOrder
}

func (s *Server) listShipments(c call) answer {
	size, ok := c.pageSize("limit")
	q := shipmentQuery{orders: c.query["order_id"], size: size}
	if c.query.Has("page_token") { // The other parameters are then ignored.
		q, ok = s.pages[c.query.Get("page_token")]
	}
	if !ok || len(q.orders) > maxPage {
		return s.malformed(c, "limit, page_token or the number of orders is invalid")
	}
	all := []object{}
	for _, o := range s.named(q.orders, c.now) {
		for _, p := range o.Shown(c.now).Packages {
			if s.isShipment(p) {
				all = append(all, s.showShipment(o, p, "SHIPPED"))
			}
		}
		for _, p := range s.detailsOf(o).prepared {
			all = append(all, s.showShipment(o, p, "SHIPPING"))
		}
	}
	all = all[min(q.offset, len(all)):]
	page := object{"data": all[:min(q.size, len(all))]}
	if len(all) > q.size {
		token := rand.Text()
		page["next_page_token"], s.pages[token] = token, shipmentQuery{q.orders, q.offset + q.size, q.size}
	}
	return success(page)
}

func (s *Server) showShipment(o *ordersim.Live, p ordersim.Package, status string) object {
	lines := []object{}
	for _, item := range o.Items {
		if units := ordersim.Quantity(p.Items, item.ID); units > 0 {
			lines = append(lines, object{"order_line_id": item.ID, "offer_sku": item.SKU, "quantity": units})
		}
	}
	if o.HideTracking {
		p.TrackingNumber = ""
	}
	var shipped any
	if p.Cancelled {
		status = "CANCELED"
	} else if status == "SHIPPED" {
		shipped = timeOrNull(p.ShipDate)
	}
	code, name := s.shownCarrier(p)
	return object{
		"id": p.Reference + "." + o.Number, "order_id": o.Number, "status": status, "status_customer_debit": "NO_DEBIT", "invoice_reference": Buyer,
		"created_date": timeOrNull(p.Created), "last_updated_date": timeOrNull(p.Created), "shipped_date": shipped, "shipment_lines": lines,
		"tracking": object{"carrier_code": code, "carrier_name": name, "tracking_number": textOrNull(p.TrackingNumber)},
	}
}

// writeShipments reads a write's list, and has work accept or refuse each entry. The status is a success either way.
func writeShipments[T any](s *Server, c call, status int, work func(T) (accepted, refused object)) answer {
	var in struct{ Shipments []T }
	if err := c.decode(&in); err != nil {
		return s.malformed(c, "%v", err)
	}
	if len(in.Shipments) < 1 || len(in.Shipments) > maxShipments {
		return s.malformed(c, "it takes 1 to %d shipments", maxShipments)
	}
	successes, errors := []object{}, []object{}
	for _, entry := range in.Shipments {
		if accepted, refused := work(entry); refused != nil {
			errors = append(errors, refused)
		} else {
			successes = append(successes, accepted)
		}
	}
	return answer{status: status, body: object{"shipment_success": successes, "shipment_errors": errors}}
}

type newShipment struct {
	Order    string `json:"order_id"`
	Shipped  bool
	Tracking shipmentTracking
	Lines    []struct {
		ID       string `json:"order_line_id"`
		Quantity int
	} `json:"shipment_lines"`
}

func (s *Server) createShipments(c call) answer {
	return writeShipments(s, c, http.StatusCreated, func(in newShipment) (accepted, refused object) {
		o := s.mentioned(in.Order, c.now)
		if o == nil {
			return nil, object{"order_id": in.Order, "message": "No order with id '" + in.Order + "'."}
		}
		s.shipments++
		sent := in.Tracking.confirmation(c)
		sent.Reference = fmt.Sprint("S", s.shipments)
		for _, line := range in.Lines {
			sent.Items = append(sent.Items, ordersim.Item{ID: line.ID, Quantity: line.Quantity})
		}
		sent.Refusal = s.shipmentObjection(o, sent)
		if in.Tracking != (shipmentTracking{}) {
			sent.Refusal = cmp.Or(sent.Refusal, s.carrierObjection(sent))
		}
		if d := s.detailsOf(o); sent.Refusal == "" && (!in.Shipped || s.settings.OnlyPrepares) {
			d.prepared, o.Confirmations = append(d.prepared, packageOf(sent)), append(o.Confirmations, sent)
			return s.showShipment(o, packageOf(sent), "SHIPPING"), nil
		}
		if refusal := s.ship(o, sent); refusal != "" {
			return nil, object{"order_id": in.Order, "message": refusal}
		}
		return s.showShipment(o, packageOf(sent), "SHIPPED"), nil
	})
}

func (s *Server) shipmentObjection(o *ordersim.Live, sent ordersim.Confirmation) string {
	const invalid = "Shipment quantity is invalid."
	if len(sent.Items) == 0 || slices.ContainsFunc(sent.Items, func(i ordersim.Item) bool { return i.ID == "" || i.Quantity < 1 }) {
		s.Violate("ST01: a shipment needs lines, each with an id and a quantity")
		return invalid
	}
	if state := s.state(o, o.Status); state != "SHIPPING" {
		return fmt.Sprintf("The order status must be 'SHIPPING' but it is '%s'.", state)
	}
	left := o.Remainder(slices.Concat(o.Packages, s.detailsOf(o).prepared))
	if slices.ContainsFunc(sent.Items, func(i ordersim.Item) bool { return ordersim.Quantity(sent.Items, i.ID) > ordersim.Quantity(left, i.ID) }) {
		return invalid
	}
	return o.Refuse
}

// changeShipment finds a shipment by its id, among those that list gives, and has change accept or refuse it.
func (s *Server) changeShipment(id string, list func(*ordersim.Live) []ordersim.Package, change func(o *ordersim.Live, i int) (refusal string)) (accepted, refused object) {
	refusal := "No shipment with id '" + id + "' is in a status that allows this."
	reference, number, _ := strings.Cut(id, ".")
	if o := s.Find(number); o != nil {
		if i := slices.IndexFunc(list(o), func(p ordersim.Package) bool { return p.Reference == reference && !p.Cancelled }); i >= 0 {
			refusal = change(o, i)
		}
	}
	if refusal != "" {
		return nil, object{"id": id, "message": refusal}
	}
	return object{"id": id}, nil
}

func (s *Server) setShipmentTracking(c call) answer {
	type correction struct {
		ID       string
		Tracking shipmentTracking
	}
	shipped := func(o *ordersim.Live) []ordersim.Package { return o.Packages }
	return writeShipments(s, c, http.StatusOK, func(in correction) (accepted, refused object) {
		return s.changeShipment(in.ID, shipped, func(o *ordersim.Live, i int) string {
			sent := in.Tracking.confirmation(c)
			sent.Refusal = s.carrierObjection(sent)
			return s.correct(o, i, sent)
		})
	})
}

func (s *Server) shipShipments(c call) answer {
	prepared := func(o *ordersim.Live) []ordersim.Package { return s.detailsOf(o).prepared }
	return writeShipments(s, c, http.StatusOK, func(in struct{ ID string }) (accepted, refused object) {
		return s.changeShipment(in.ID, prepared, func(o *ordersim.Live, i int) string {
			d := s.detailsOf(o)
			p := d.prepared[i]
			sent := trackingFields{Name: p.Carrier, Number: p.TrackingNumber}.confirmation(c)
			sent.Reference, sent.Items = p.Reference, p.Items
			refusal := s.ship(o, sent)
			if refusal == "" {
				d.prepared = slices.Delete(d.prepared, i, i+1)
			}
			return refusal
		})
	})
}
