package mirakl

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
)

// features are the operator's choices that bear on a confirmation.
type features struct{ shipments, onlyListedCarriers bool }

// readFeatures assumes that everything is allowed if the operator will not say. The other calls then refuse what is not.
func (c *Client) readFeatures(ctx context.Context, limiter market.Limiter) (features, error) {
	type configuration struct {
		Features *struct {
			OnlyListedCarriers bool `json:"disable_seller_alternative_carrier"`
			Shipment           struct {
				Multi bool `json:"multi_shipment"`
			}
		}
	}
	var found features
	err := c.call(ctx, limiter, market.Request{
		Call: getConfiguration, Method: http.MethodGet, Path: "/api/platform/configuration",
		Read: market.ReadJSON(func(r configuration) error {
			if r.Features == nil {
				return errors.New("no features")
			}
			found = features{r.Features.Shipment.Multi, r.Features.OnlyListedCarriers}
			return nil
		}),
	})
	if errors.Is(err, market.ErrCredentials) { // Either this one call is forbidden, or the key is wrong.
		// A second read so soon might never be allowed, and would prove no more.
		if at := c.listedAt.Load(); at != nil && time.Since(*at) < readingLife {
			return features{shipments: true}, nil
		}
		err = c.call(ctx, c.reads, market.Request{
			Call: listOrders, Method: http.MethodGet, Path: ordersPath, Query: url.Values{"max": {"1"}}, Read: readAnyObject,
		})
		return features{shipments: true}, err
	}
	if market.RefusedWith(err) != 0 {
		return features{shipments: true}, nil
	}
	return found, err
}

// currentFeatures is what the operator says, corrected by what its shipment calls have lately done.
func (c *Client) currentFeatures(ctx context.Context) (features, error) {
	f, err := c.features.get(ctx)
	if err != nil {
		return f, fmt.Errorf("learn the operator's features: %w", err)
	}
	f.shipments = f.shipments && !c.shipments404.recent()
	return f, nil
}

// lastNotFound remembers a 404 from a shipment call, which is how an operator without shipments answers.
// It soon forgets, so that a stray 404 does not hold part shipments back for a day.
type lastNotFound struct{ at atomic.Pointer[time.Time] }

// note reports whether err is such a 404.
func (l *lastNotFound) note(err error) bool {
	if market.RefusedWith(err) != http.StatusNotFound {
		return false
	}
	now := time.Now()
	l.at.Store(&now)
	return true
}

func (l *lastNotFound) recent() bool {
	at := l.at.Load()
	return at != nil && time.Since(*at) < askAgainAfter
}

// A Shop is the seller's shop, and the terms of its operator.
type Shop struct {
	ID   int
	Name string
	// State is OPEN, CLOSE, SUSPENDED or TERMINATED.
	State string
	// Shipments is set if an order may go in several parcels.
	Shipments bool
	// OnlyListedCarriers is set if a carrier that is not among Carriers is forbidden.
	OnlyListedCarriers bool
	Carriers           []Carrier
}

// Shop describes the account, with calls that change nothing. With an error, it gives what it had learnt by then.
func (c *Client) Shop(ctx context.Context) (shop Shop, err error) {
	type account struct {
		ID    int    `json:"shop_id"`
		Name  string `json:"shop_name"`
		State string `json:"shop_state"`
	}
	err = c.call(ctx, c.reads, market.Request{
		Call: getAccount, Method: http.MethodGet, Path: "/api/account",
		Read: market.ReadJSON(func(a account) error {
			if a.ID == 0 {
				return errors.New("no shop id")
			}
			shop.ID, shop.Name, shop.State = a.ID, c.api.Redact(a.Name), c.api.Redact(a.State)
			return nil
		}),
	})
	if err != nil {
		return shop, err
	}
	f, err := c.currentFeatures(ctx)
	if err != nil {
		return shop, err
	}
	shop.OnlyListedCarriers = f.onlyListedCarriers
	if f.shipments {
		err = c.call(ctx, c.reads, market.Request{
			Call: listShipments, Method: http.MethodGet, Path: shipmentsPath, Query: url.Values{"limit": {"1"}}, Read: readAnyObject,
		})
		if shop.Shipments = err == nil; err != nil && !c.shipments404.note(err) {
			return shop, err
		}
	}
	shop.Carriers, err = c.carriers.get(ctx)
	return shop, err
}

// readAnyObject is for a call that is made only to see whether it is answered.
var readAnyObject = market.ReadJSON(func(struct{}) error { return nil })
