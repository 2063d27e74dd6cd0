// Package mirakl is a client for the parts of Mirakl's seller API that confirm despatch, at any operator.
// It never accepts an order, which is the seller's own decision. [market.Client] makes the calls.
package mirakl

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/feed"
	"github.com/despatchfeed/despatch/internal/market"
)

// The calls, as Mirakl names them.
const (
	getAccount          market.Call = "A01"
	getConfiguration    market.Call = "PC01"
	listCarriers        market.Call = "SH21"
	listOrders          market.Call = "OR11"
	setOrderTracking    market.Call = "OR23"
	shipOrder           market.Call = "OR24"
	createShipment      market.Call = "ST01"
	listShipments       market.Call = "ST11"
	setShipmentTracking market.Call = "ST23"
	shipShipment        market.Call = "ST24"
)

const (
	// pageSize is the most that Mirakl gives in a page, and the most ids that it takes in a query.
	pageSize = 100
	// confirmsAtOnce is small because each confirmation starts with a read, and reads go one at a time.
	confirmsAtOnce = 4
)

// Options configures a Client.
type Options struct {
	// Name is the account's, for advice that names its settings.
	Name string
	// Endpoint is the operator's address, such as https://marketplace.kingfisher.com.
	Endpoint string
	// ShopID is zero for the default shop of the key's user.
	ShopID int
	// Version is the program's, for the user agent.
	Version string
	// APIKey is called again each minute, so that a rotated key needs no restart.
	APIKey   func() (string, error)
	Carriers market.CarrierCodes
	Known    *feed.Carriers // nil for the built-in carriers
	HTTP     *http.Client   // nil for the default
	Log      *zap.Logger    // nil for none
}

// A Client is a [market.Market], and is safe for concurrent use.
// Keep one for the life of the process: it remembers the operator's settings, and how long it was told to wait.
type Client struct {
	options       Options
	api           *market.Client
	reads, writes *market.Gate
	features      *cached[features]
	carriers      *cached[[]Carrier]
	shipments404  lastNotFound
	// listedAt is when orders were last listed, which shows that the key works.
	listedAt atomic.Pointer[time.Time]
	// unexplained has, by order, a refusal after which the operator allowed no read.
	unexplained sync.Map
	// partlyCancelled has the open orders from which units were cancelled.
	partlyCancelled sync.Map
}

// New checks the options. It makes no call.
func New(o Options) (c *Client, err error) {
	o.Endpoint = strings.TrimSuffix(strings.TrimRight(o.Endpoint, "/"), "/api")
	if o.Known == nil {
		if o.Known, err = feed.NewCarriers(nil); err != nil {
			return nil, err
		}
	}
	c = &Client{options: o, reads: market.NewGate(1), writes: market.NewGate(confirmsAtOnce)}
	switch {
	case !market.IsWebURL(o.Endpoint):
		return nil, fmt.Errorf("%s must be the operator's address, such as https://marketplace.kingfisher.com", c.setting("endpoint"))
	case o.ShopID < 0:
		return nil, fmt.Errorf("%s must be the shop's number, or be left out", c.setting("shop_id"))
	case o.APIKey == nil:
		return nil, fmt.Errorf("account %s needs an API key", o.Name)
	}
	c.features, c.carriers = newCached(c.readFeatures), newCached(c.readCarriers)
	c.api = market.NewClient(market.API{
		Endpoint: o.Endpoint, UserAgent: fmt.Sprintf("despatch/%.60s", cmp.Or(o.Version, "dev")),
		NewToken:  func(context.Context) (market.Token, error) { return market.KeyAsToken(o.APIKey) },
		Authorise: func(header http.Header, key string) { header.Set("Authorization", key) },
		Explain:   explain, RedirectAdvice: "check " + c.setting("endpoint"),
		DeniedAdvice: fmt.Sprintf("check that the API key was made at the marketplace in %s, and that its user may work for the shop in %s",
			c.setting("endpoint"), c.setting("shop_id")),
	}, o.HTTP, o.Log)
	return c, nil
}

// Terms implements [market.Market].
func (c *Client) Terms() market.Terms {
	return market.Terms{SyncGap: time.Minute, ReadsPerCall: pageSize, ConfirmsAtOnce: confirmsAtOnce, DirectUntracked: true}
}

// Allowance implements [market.Market]. Mirakl publishes no rate for these calls, so it is an estimate that heeds Retry-After.
func (c *Client) Allowance(call market.Call, until time.Time) int {
	switch call {
	case market.SearchOrders, market.GetOrder:
		return c.reads.Allowance(until)
	case market.ConfirmShipment:
		return min(c.reads.Allowance(until), c.writes.Allowance(until))
	}
	return 0
}

// ServerTime is [market.Client.ServerTime].
func (c *Client) ServerTime() (at time.Time, skew time.Duration, ok bool) { return c.api.ServerTime() }

func (c *Client) call(ctx context.Context, limiter market.Limiter, r market.Request) error {
	if r.Query == nil {
		r.Query = url.Values{}
	}
	if c.options.ShopID != 0 {
		r.Query.Set("shop_id", strconv.Itoa(c.options.ShopID))
	}
	r.Write = r.Method != http.MethodGet
	return c.api.Do(ctx, limiter, r)
}

func (c *Client) setting(key string) string { return "accounts." + c.options.Name + "." + key }

// explain returns the message in one of Mirakl's own error bodies, which repeat the status.
func explain(body []byte) string {
	var reply struct {
		Message string
		Status  int
	}
	if json.Unmarshal(body, &reply) != nil || reply.Status == 0 {
		return ""
	}
	return reply.Message
}

// notSent marks a failure that came before any write. It hides a refusal, which was of another call and not of the parcel.
func notSent(err error) error {
	if _, refused := errors.AsType[*market.Refusal](err); refused {
		err = errors.New(err.Error())
	}
	if errors.Is(err, market.ErrNotApplied) {
		return err
	}
	return fmt.Errorf("%w: %w", market.ErrNotApplied, err)
}

// isOrderNumber reports whether a number can be asked for. In a query, a comma would make two numbers of it.
func isOrderNumber(s string) bool {
	return market.IsID(s) && !strings.Contains(s, ",") && strings.TrimSpace(s) == s
}
