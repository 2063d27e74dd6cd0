package mirakl

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

// maxShipmentPages allows each order of a full call 200 shipments, and ends a list whose pages never do.
const maxShipmentPages = 200

// A shipmentList is all the pages of one reply to ST11. Both maps are by the order's id.
type shipmentList struct {
	byOrder    map[string][]wireShipment
	unreadable map[string]error
}

func (c *Client) shipmentsOf(ctx context.Context, orderIDs []string) (shipmentList, error) {
	if len(orderIDs) == 0 {
		return shipmentList{}, nil
	}
	type reply struct {
		Data []json.RawMessage
		Next string `json:"next_page_token"`
	}
	list := shipmentList{map[string][]wireShipment{}, map[string]error{}}
	query := url.Values{"order_id": orderIDs, "limit": {strconv.Itoa(pageSize)}}
	for tokens := map[string]bool{}; len(tokens) < maxShipmentPages; {
		var page reply
		err := c.call(ctx, c.reads, market.Request{
			Call: listShipments, Method: http.MethodGet, Path: shipmentsPath, Query: query,
			Read: market.ReadJSON(func(r reply) error {
				if page = r; r.Data == nil {
					return errors.New("no list of shipments")
				}
				return nil
			}),
		})
		if err != nil {
			return shipmentList{}, err
		}
		for _, raw := range page.Data {
			switch s, err := decodeShipment(raw); {
			case s.OrderID == "":
				return shipmentList{}, c.notUnderstood(listShipments, err)
			case err != nil:
				list.unreadable[s.OrderID] = c.notUnderstood(listShipments, err)
			case !slices.ContainsFunc(list.byOrder[s.OrderID], func(seen wireShipment) bool { return seen.ID == s.ID }):
				list.byOrder[s.OrderID] = append(list.byOrder[s.OrderID], s)
			}
		}
		if page.Next == "" {
			return list, nil
		}
		if tokens[page.Next] {
			break
		}
		tokens[page.Next], query = true, url.Values{"page_token": {page.Next}}
	}
	return shipmentList{}, c.notUnderstood(listShipments, errors.New("its pages do not end"))
}

// errNoShipments means that the operator has turned out to have no shipment calls, and that nothing was sent.
var errNoShipments = errors.New("the operator has no shipments")

type newShipment struct {
	OrderID  string         `json:"order_id"`
	Shipped  bool           `json:"shipped"`
	Lines    []shipmentLine `json:"shipment_lines"`
	Tracking tracking       `json:"tracking,omitzero"`
}

type shipmentChange struct {
	ID       string   `json:"id"`
	Tracking tracking `json:"tracking,omitzero"`
}

// oneShipment is the body of a write. With one shipment in a call, an error in the reply can only be about that one.
type oneShipment[T newShipment | shipmentChange] struct {
	Shipments [1]T `json:"shipments"`
}

// sendShipment confirms a parcel as a shipment, unless one with its number and items is already there.
func (c *Client) sendShipment(ctx context.Context, p feed.Parcel, t tracking) error {
	wanted := newShipment{OrderID: p.OrderNumber, Shipped: true, Tracking: t}
	for _, item := range p.Items {
		wanted.Lines = append(wanted.Lines, shipmentLine{item.ID, int32(min(item.Quantity, math.MaxInt32))})
	}
	list, err := c.shipmentsOf(ctx, []string{p.OrderNumber})
	if c.shipments404.note(err) {
		return errNoShipments
	}
	if err := cmp.Or(err, list.unreadable[p.OrderNumber]); err != nil {
		return notSent(err)
	}
	if i := slices.IndexFunc(list.byOrder[p.OrderNumber], wanted.isMetBy); i >= 0 {
		return c.markShipped(ctx, list.byOrder[p.OrderNumber][i])
	}

	var created wireShipment
	err = c.call(ctx, c.writes, market.Request{
		Call: createShipment, Method: http.MethodPost, Path: shipmentsPath, Body: oneShipment[newShipment]{[1]newShipment{wanted}},
		Read: readVerdict(func(s wireShipment) bool { created = s; return s.OrderID == p.OrderNumber && s.ID != "" }),
	})
	switch {
	case c.shipments404.note(err):
		return errNoShipments
	case err != nil:
		return c.explainByOrder(ctx, p, err)
	}
	if err := c.markShipped(ctx, created); err != nil { // A shipment was made, so this is neither a refusal nor without effect.
		return fmt.Errorf("the shipment was created but is not yet shipped: %s", err.Error())
	}
	return c.checkCancellations(ctx, p)
}

// isMetBy reports whether a shipment is this very parcel. Two untracked boxes may look alike, so one that has left is never taken for it.
func (n newShipment) isMetBy(s wireShipment) bool {
	return feed.TrackingKey(s.Tracking.Number) == feed.TrackingKey(n.Tracking.Number) &&
		(s.isPrepared() || s.hasLeft() && n.Tracking.Number != "") &&
		!slices.ContainsFunc(n.Lines, func(l shipmentLine) bool { return s.units(l.ID) != int(l.Quantity) })
}

func (c *Client) markShipped(ctx context.Context, s wireShipment) error {
	if s.hasLeft() {
		return nil
	}
	return c.changeShipment(ctx, market.Request{Call: shipShipment, Method: http.MethodPut, Path: shipmentsPath + "/ship"}, shipmentChange{ID: s.ID})
}

func (c *Client) correctShipment(ctx context.Context, id string, t tracking) error {
	return c.changeShipment(ctx, market.Request{Call: setShipmentTracking, Method: http.MethodPost, Path: shipmentsPath + "/tracking"}, shipmentChange{id, t})
}

func (c *Client) changeShipment(ctx context.Context, r market.Request, change shipmentChange) error {
	r.Body = oneShipment[shipmentChange]{[1]shipmentChange{change}}
	r.Read = readVerdict(func(s wireShipment) bool { return s.ID == change.ID })
	return c.call(ctx, c.writes, r)
}

// readVerdict reads the reply to a shipment's write, whose status is a success whether or not the shipment was accepted.
func readVerdict(isOurs func(wireShipment) bool) func([]byte) error {
	type verdicts struct {
		Accepted []wireShipment             `json:"shipment_success"`
		Refused  []struct{ Message string } `json:"shipment_errors"`
	}
	return market.ReadJSON(func(v verdicts) error {
		switch {
		case len(v.Accepted) == 1 && len(v.Refused) == 0 && isOurs(v.Accepted[0]):
			return nil
		case len(v.Accepted) == 0 && len(v.Refused) > 0:
			return &market.Refusal{Reason: cmp.Or(v.Refused[0].Message, "the operator refused the shipment, and gave no reason")}
		}
		return errors.New("it lists the shipment as neither accepted nor refused, or as both")
	})
}
