// Package loopback serves the simulators on real sockets, for tests that run whole commands in real time.
package loopback

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox/amazonsim"
	"github.com/despatchfeed/despatch/internal/sandbox/awssim"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
)

// A Shop is a queue, a marketplace, and a configuration with short waits that leads to them.
type Shop struct {
	Cloud              *awssim.Server
	Queue, DeadLetters *awssim.Queue
	Market             *amazonsim.Server
	// Dir holds despatch.yaml.
	Dir string
	// Zone is one in which it is just past noon, far from any default slot and from the cut-off.
	Zone *time.Location
	// Env is all that a command needs, and leads it nowhere else.
	Env map[string]string

	t    testing.TB
	base string
	sold int
}

// Open starts the servers for the length of a test. settings are further top-level keys of the configuration.
func Open(t testing.TB, settings string) *Shop {
	t.Helper()
	s := &Shop{t: t, Dir: t.TempDir(), Cloud: awssim.New(1), Market: amazonsim.New(amazonsim.Settings{NoRateLimits: true})}
	s.DeadLetters = s.Cloud.CreateQueue(awssim.QueueConfig{Name: "dead"})
	s.Queue = s.Cloud.CreateQueue(awssim.QueueConfig{Name: "despatches", DeadLetter: s.DeadLetters, MaxReceives: 250})
	cloud, market := httptest.NewServer(s.Cloud), httptest.NewServer(s.Market)
	t.Cleanup(cloud.Close)
	t.Cleanup(market.Close)

	var err error
	s.Zone, err = time.LoadLocation(NoonZone())
	s.Must(err)
	s.base = fmt.Sprintf(`timezone: %s
queue: {url: "%s", wait: 1s, visibility: 2s}
amazon: {seller_id: %s, client_id: %s, endpoint: "%s", token_url: "%[5]s%s"}
feed: {poll: 200ms, settle: 30s}
`, s.Zone, s.Queue.URLAt(cloud.URL), amazonsim.SellerID, amazonsim.ClientID, market.URL, amazonsim.TokenPath)
	s.Env = map[string]string{
		"DESPATCH_CONFIG": s.Configure(settings), "DESPATCH_AMAZON_CLIENT_SECRET": amazonsim.ClientSecret, "DESPATCH_AMAZON_REFRESH_TOKEN": amazonsim.RefreshToken,
		"AWS_ENDPOINT_URL": cloud.URL, "AWS_ENDPOINT_URL_SQS": cloud.URL, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_REGION": awssim.Region,
		"DESPATCH_CONFIG_YAML": "", "AWS_PROFILE": "", "AWS_DEFAULT_PROFILE": "", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	}
	return s
}

// Must ends the test on an error.
func (s *Shop) Must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Configure replaces the further settings, and returns the configuration's path.
func (s *Shop) Configure(settings string) string { return s.Write("despatch.yaml", s.base+settings) }

// Write puts a file beside the configuration, and returns its path.
func (s *Shop) Write(name, text string) string {
	s.t.Helper()
	path := filepath.Join(s.Dir, name)
	s.Must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Sell places an order that is due tonight, and returns its number.
func (s *Shop) Sell() string {
	s.sold++
	number := fmt.Sprintf("203-1000000-%07d", s.sold)
	year, month, day := time.Now().In(s.Zone).Date()
	s.Market.Place(ordersim.Order{Number: number, Deadline: time.Date(year, month, day, 23, 59, 59, 0, s.Zone)})
	return number
}

// Despatch sells n orders, and queues a message for each.
func (s *Shop) Despatch(n int) (numbers []string) {
	for range n {
		number := s.Sell()
		s.Queue.Send(fmt.Sprintf(`{"order_number":%q,"carrier":"DPD","tracking_number":%q}`, number, Tracking(number)))
		numbers = append(numbers, number)
	}
	return numbers
}

// Tracking is the number of an order's parcel.
func Tracking(order string) string { return "1550000" + order[len(order)-7:] }

// ExpectConfirmedOnce requires that each order is shipped with its own number, and was sent nothing else.
func (s *Shop) ExpectConfirmedOnce(numbers ...string) {
	s.t.Helper()
	for _, number := range numbers {
		o, _ := s.Market.Order(number)
		if o.Status != ordersim.Shipped || len(o.Confirmations) != 1 || o.Confirmations[0].TrackingNumber != Tracking(number) {
			s.t.Errorf("%s is %s after %+v", number, o.Status, o.Confirmations)
		}
	}
}

// ExpectNothingSent requires that the marketplace has had no confirmation of the orders.
func (s *Shop) ExpectNothingSent(numbers ...string) {
	s.t.Helper()
	for _, number := range numbers {
		if o, _ := s.Market.Order(number); len(o.Confirmations) > 0 {
			s.t.Errorf("%s was sent %+v", number, o.Confirmations)
		}
	}
}

// NoonZone names a time zone in which it is now about noon, far from any run or cut-off.
func NoonZone() string { return fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12) }
