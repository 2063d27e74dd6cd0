// Package demo sets the simulators up as a shop: scripted for `despatch demo`, and open for `despatch sandbox`.
package demo

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/sandbox"
	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/internal/sandbox/ebaysim"
	"github.com/despatchfeed/despatch/internal/sandbox/miraklsim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

const (
	exportFile = "despatches.csv"
	alertsPath = "/alerts"
)

// The names of the shop's accounts, which are also their channels.
const (
	Amazon = order.FirstAccount
	Ebay   = "ebay"
	Mirakl = "mirakl"
)

// Accounts lists them in the order in which they are shown.
var Accounts = []string{Amazon, Ebay, Mirakl}

// A marketplace is what the simulators have in common.
type marketplace struct {
	*ordersim.Store
	faults *sandbox.Faults
}

// A world is everything outside despatch.
type world struct {
	cloud              *awssim.Server
	queue, deadLetters *awssim.Queue
	amazon             *amazonsim.Server
	markets            map[string]marketplace // by account
	// web is every marketplace, and a webhook beside them. Their paths do not overlap, so one address serves all.
	web *http.ServeMux
}

// newWorld is strict unless it is open. An open one invents any order that is named, and has no rate limits,
// which would make someone who tries one command after another wait for minutes.
func newWorld(open bool, onAlert func(text string)) world {
	const retention = 14 * 24 * time.Hour
	amazon := amazonsim.New(amazonsim.Settings{InventOrders: open, NoRateLimits: open, QueueTime: time.Second, ProcessTime: time.Second})
	ebay := ebaysim.New(ebaysim.Settings{InventOrders: open})
	mirakl := miraklsim.New(miraklsim.Settings{InventOrders: open, ManyClients: open, Shipments: true})
	w := world{cloud: awssim.New(1), amazon: amazon, web: http.NewServeMux(), markets: map[string]marketplace{
		Amazon: {&amazon.Store, &amazon.Faults}, Ebay: {&ebay.Store, &ebay.Faults}, Mirakl: {&mirakl.Store, &mirakl.Faults},
	}}
	w.deadLetters = w.cloud.CreateQueue(awssim.QueueConfig{Name: "despatches-dead", Retention: retention})
	w.queue = w.cloud.CreateQueue(awssim.QueueConfig{Name: "despatches", Wait: 20 * time.Second, Retention: retention, DeadLetter: w.deadLetters, MaxReceives: 250})
	w.web.Handle("/", amazon)
	w.web.Handle("/sell/", ebay)
	w.web.Handle(ebaysim.TokenPath, ebay)
	w.web.Handle("/api/", mirakl)
	w.web.HandleFunc("POST "+alertsPath, func(reply http.ResponseWriter, r *http.Request) {
		var alert struct{ Text string }
		if err := json.NewDecoder(http.MaxBytesReader(reply, r.Body, 1<<20)).Decode(&alert); err != nil {
			http.Error(reply, err.Error(), http.StatusBadRequest)
			return
		}
		onAlert(html.UnescapeString(alert.Text)) // as Slack would show it
	})
	return w
}

// orderFor is the truth about a parcel's order.
func (w world) orderFor(p parcel) ordersim.Order {
	o, _ := w.markets[p.account].Order(p.OrderNumber)
	return o
}

// configure writes the secrets into dir, and returns a configuration that reads them there and not from the environment.
func (w world) configure(dir, awsURL, webURL string) (string, error) {
	for name, secret := range map[string]string{
		"client-secret": amazonsim.ClientSecret, "refresh-token": amazonsim.RefreshToken,
		"ebay-client-secret": ebaysim.ClientSecret, "ebay-refresh-token": ebaysim.RefreshToken,
		"mirakl-api-key": miraklsim.APIKey,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(secret), 0o600); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf(`ledger: despatch.db
queue:
  url: %[1]s
  wait: 2s  # shortened from 20s
amazon:
  seller_id: %[3]s
  client_id: %[4]s
  client_secret_file: client-secret
  refresh_token_file: refresh-token
  endpoint: %[2]s
  token_url: %[2]s%[5]s
accounts:
  ebay:
    kind: ebay
    client_id: %[6]s
    client_secret_file: ebay-client-secret
    refresh_token_file: ebay-refresh-token
    consent_date: %[7]s
    endpoint: %[2]s
  mirakl:
    kind: mirakl
    api_key_file: mirakl-api-key
    endpoint: %[2]s
feed:
  poll: 1s  # shortened from 15s
warehouse:
  - file: %[8]s
alerts:
  webhook_url: %[2]s%[9]s
`, w.queue.URLAt(awsURL), webURL, amazonsim.SellerID, amazonsim.ClientID, amazonsim.TokenPath,
		ebaysim.ClientID, time.Now().UTC().Format(time.DateOnly), exportFile, alertsPath), nil
}
