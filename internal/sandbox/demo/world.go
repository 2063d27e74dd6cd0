// Package demo sets the simulators up as a shop: scripted for `despatch demo`, and open for `despatch sandbox`.
package demo

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
)

const (
	exportFile = "despatches.csv"
	alertsPath = "/alerts"
)

// A world is everything outside despatch.
type world struct {
	cloud              *awssim.Server
	queue, deadLetters *awssim.Queue
	market             *amazonsim.Server
	// web is the marketplace, and a webhook beside it.
	web *http.ServeMux
}

func newWorld(settings amazonsim.Settings, onAlert func(text string)) world {
	const retention = 14 * 24 * time.Hour
	settings.QueueTime, settings.ProcessTime = time.Second, time.Second
	w := world{cloud: awssim.New(1), market: amazonsim.New(settings), web: http.NewServeMux()}
	w.deadLetters = w.cloud.CreateQueue(awssim.QueueConfig{Name: "despatches-dead", Retention: retention})
	w.queue = w.cloud.CreateQueue(awssim.QueueConfig{Name: "despatches", Wait: 20 * time.Second, Retention: retention, DeadLetter: w.deadLetters, MaxReceives: 250})
	w.web.Handle("/", w.market)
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

// configure writes the secrets into dir, and returns a configuration that reads them there and not from the environment.
func (w world) configure(dir, awsURL, amazonURL string) (string, error) {
	text := fmt.Sprintf(`ledger: despatch.db
queue:
  url: %s
  wait: 2s  # shortened from 20s
amazon:
  seller_id: %s
  client_id: %s
  client_secret_file: client-secret
  refresh_token_file: refresh-token
  endpoint: %s
  token_url: %s
feed:
  poll: 1s  # shortened from 15s
warehouse:
  - file: %s
alerts:
  webhook_url: %s
`, w.queue.URLAt(awsURL), amazonsim.SellerID, amazonsim.ClientID, amazonURL, amazonURL+amazonsim.TokenPath, exportFile, amazonURL+alertsPath)
	return text, errors.Join(
		os.WriteFile(filepath.Join(dir, "client-secret"), []byte(amazonsim.ClientSecret), 0o600),
		os.WriteFile(filepath.Join(dir, "refresh-token"), []byte(amazonsim.RefreshToken), 0o600))
}
