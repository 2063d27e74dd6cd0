package world

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/miraklsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/internal/schedule"
)

// A Channel is somewhere that the seller sells, as the warehouse's records name it.
type Channel string

// The channels. Every world has Amazon, and [Setup.Channels] adds the others.
const (
	// Amazon is the home marketplace. Its records name no channel, and are known by their order numbers.
	Amazon Channel = ""
	// Germany is another marketplace of the same account. Its day ends at 23:00 in London.
	Germany Channel = "Amazon.de"
	Ebay    Channel = "eBay"
	// BQ is a Mirakl operator that takes only whole orders. Decathlon is one with shipments, and uses the same order numbers.
	BQ        Channel = "B&Q"
	Decathlon Channel = "Decathlon"
	// Shop's messages are forwarded to another program's queue.
	Shop Channel = "Shopify"
)

// EveryChannel has all that a world can add.
var EveryChannel = []Channel{Germany, Ebay, BQ, Decathlon, Shop}

const germanyID = "A1PA6795UKMFR9"

var accountNames = map[Channel]string{
	Amazon: order.FirstAccount, Germany: order.FirstAccount, Ebay: "ebay", BQ: "bq", Decathlon: "decathlon", Shop: "shop",
}

// Account is the name of the channel's account in the configuration.
func (c Channel) Account() string { return accountNames[c] }

// An account is one seller at one company, as the world sees it.
type account struct {
	name string
	// host tells its calls from the others'. Nothing listens there.
	host   string
	server http.Handler
	faults *sandbox.Faults
	// orders is empty for the forward account.
	orders *ordersim.Store
	// number makes the nth order's, and numbered counts them.
	number   func(n int) string
	numbered int
}

// A sale is an order with its account.
type sale struct {
	ordersim.Order
	account string
}

func (s sale) id() string { return order.ID(s.account, s.Number) }

func (s sale) String() string { return s.account + " " + Describe(s.Order) }

// Has reports whether the seller sells on a channel.
func (w *World) Has(c Channel) bool { return c == Amazon || slices.Contains(w.channels, c) }

func host(c Channel) string {
	if c.Account() == order.FirstAccount {
		return "127.0.0.1"
	}
	return fmt.Sprint("127.0.0.1:", slices.Index(EveryChannel, c))
}

// openAccounts starts the simulators.
func (w *World) openAccounts(setup Setup) {
	open := func(c Channel, server http.Handler, faults *sandbox.Faults, orders *ordersim.Store, number func(int) string) {
		w.accounts = append(w.accounts, &account{name: c.Account(), host: host(c), server: server, faults: faults, orders: orders, number: number})
	}
	operator := func(c Channel) *miraklsim.Server {
		settings := setup.Mirakl
		settings.Shipments = c == Decathlon
		s := miraklsim.New(settings)
		open(c, s, &s.Faults, &s.Store, func(n int) string { return fmt.Sprintf("%07d-A", 1_000_000+n) })
		return s
	}
	w.Market = amazonsim.New(setup.Market)
	open(Amazon, w.Market, &w.Market.Faults, &w.Market.Store, func(n int) string { return fmt.Sprintf("203-%07d-%07d", n*7919%10_000_000, n) })
	if w.Has(Ebay) {
		w.Ebay = ebaysim.New(setup.Ebay)
		open(Ebay, w.Ebay, &w.Ebay.Faults, &w.Ebay.Store, func(n int) string { return fmt.Sprintf("03-%05d-%05d", n*7919%100_000, n) })
	}
	if w.Has(BQ) {
		w.BQ = operator(BQ)
	}
	if w.Has(Decathlon) {
		w.Decathlon = operator(Decathlon)
	}
	if w.Has(Shop) {
		open(Shop, nil, new(sandbox.Faults), new(ordersim.Store), func(n int) string { return fmt.Sprintf("WEB%07d", n) })
	}
}

func (w *World) writeSecrets() {
	secrets := map[string]string{"client-secret": amazonsim.ClientSecret, "refresh-token": amazonsim.RefreshToken}
	if w.Has(Ebay) {
		secrets["ebay-client-secret"], secrets["ebay-refresh-token"] = ebaysim.ClientSecret, ebaysim.RefreshToken
	}
	if w.Has(BQ) || w.Has(Decathlon) {
		secrets["mirakl-key"] = miraklsim.APIKey
	}
	for name, secret := range secrets {
		w.Must(os.WriteFile(filepath.Join(w.Dir, name), []byte(secret), 0o600))
	}
}

// accountsYAML is the amazon and accounts keys of the configuration.
func (w *World) accountsYAML() string {
	var others, accounts string
	for _, c := range w.channels {
		var keys string
		switch c {
		case Amazon:
		case Germany:
			others = ", other_marketplaces: [DE]"
		case Ebay:
			keys = fmt.Sprintf(`kind: ebay, endpoint: "http://%s", client_id: %s, client_secret_file: ebay-client-secret, refresh_token_file: ebay-refresh-token`,
				host(c), ebaysim.ClientID)
		case BQ, Decathlon:
			keys = fmt.Sprintf(`kind: mirakl, endpoint: "http://%s", shop_id: %d, api_key_file: mirakl-key`, host(c), miraklsim.ShopID)
		case Shop:
			keys = fmt.Sprintf("kind: forward, queue_url: %q", w.Forwarded.URL())
		}
		if keys != "" {
			accounts += fmt.Sprintf("\n  %s: {channels: [%q], %s}", c.Account(), c, keys)
		}
	}
	if accounts != "" {
		accounts = "\naccounts:" + accounts
	}
	return fmt.Sprintf(`amazon: {seller_id: %s, marketplace_id: %s, client_id: %s, endpoint: "http://127.0.0.1", token_url: "http://127.0.0.1%s",
  client_secret_file: client-secret, refresh_token_file: refresh-token%s}%s`,
		amazonsim.SellerID, amazonsim.MarketplaceID, amazonsim.ClientID, amazonsim.TokenPath, others, accounts)
}

func (w *World) account(c Channel) *account {
	if !w.Has(c) {
		panic(fmt.Sprintf("world: Setup.Channels lacks %q", c))
	}
	return w.accounts[slices.IndexFunc(w.accounts, func(a *account) bool { return a.name == c.Account() })]
}

// accountAt finds the marketplace that a call is for. Amazon's documents are on hosts of their own.
func (w *World) accountAt(r *http.Request) *account {
	return w.accounts[max(0, slices.IndexFunc(w.accounts, func(a *account) bool { return a.host == r.URL.Host }))]
}

// Faults spoils the calls to a channel's marketplace. Shop's are those to its queue, which [World.AWS] can spoil too.
func (w *World) Faults(c Channel) *sandbox.Faults { return w.account(c).faults }

// Store has the orders of a channel's account.
func (w *World) Store(c Channel) *ordersim.Store { return w.account(c).orders }

// sales lists the orders of every account.
func (w *World) sales() (all []sale) {
	for _, a := range w.accounts {
		for _, o := range a.orders.Orders() {
			all = append(all, sale{o, a.name})
		}
	}
	return all
}

// calendar has only the cut-off of an order's own marketplace.
func (w *World) calendar(s sale) *schedule.Calendar {
	own := w.Config.Calendar.OfAccount(s.account)
	if s.Marketplace == "" {
		return own.OfMarketplace(amazonsim.MarketplaceID)
	}
	return own.OfMarketplace(s.Marketplace)
}

func (w *World) serveWeb(reply http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/hook" {
		w.serveWebhook(reply, r)
		return
	}
	w.accountAt(r).server.ServeHTTP(reply, r)
}

func (w *World) serveAWS(reply http.ResponseWriter, r *http.Request) {
	if !w.IsForward(r) {
		w.AWS.ServeHTTP(reply, r)
		return
	}
	w.Faults(Shop).Serve(reply, r, queueOperation(r), http.ResponseWriter.WriteHeader, w.AWS.ServeHTTP)
}

// queueOperation is empty unless the call is to SQS.
func queueOperation(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AmazonSQS.")
}

// IsForward reports whether a call copies messages to Shop's queue. It leaves the body to be read again.
func (w *World) IsForward(r *http.Request) bool {
	if w.Forwarded == nil || !strings.HasPrefix(queueOperation(r), "SendMessage") {
		return false
	}
	body, _ := io.ReadAll(r.Body) // it is in memory
	r.Body = io.NopCloser(bytes.NewReader(body))
	return bytes.Contains(body, []byte(`"`+w.Forwarded.URL()+`"`))
}
