package job

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/buckets"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/market/amazon"
	"github.com/despatchfeed/despatch/internal/market/ebay"
	"github.com/despatchfeed/despatch/internal/market/mirakl"
	"github.com/despatchfeed/despatch/internal/warehouse"
	"github.com/despatchfeed/despatch/sqsdrain"
)

// Services are the ways in which a job reaches the world outside.
type Services struct {
	AWS aws.Config
	// Web reaches everything but AWS.
	Web      *http.Client
	Version  string
	Log      *zap.Logger
	Progress func(string)
}

// Build is the one place that names an adapter, for the binary and the tests alike. It opens and calls nothing.
// If an account's settings cannot be used, it returns their error with a job that has everything else.
func Build(cfg *config.Config, s Services) (*Job, error) {
	objects := buckets.NewClient(s.AWS)
	j := &Job{Config: cfg, Queue: sqs.NewFromConfig(s.AWS), Notifier: notifierOf(cfg, s), Log: s.Log, Progress: s.Progress,
		Unwrapper: sqsdrain.Unwrapper{S3: objects, Buckets: cfg.Queue.PayloadBuckets}}
	if cfg.Shadow {
		j.Queue = shadowQueue{j.Queue, cfg.All}
	}
	for _, source := range cfg.Warehouse {
		j.Warehouses = append(j.Warehouses, warehouse.New(source, cfg.Rules, objects))
	}
	var faults []error
	for _, settings := range cfg.Confirmed() {
		if a, err := BuildAccount(cfg, settings, s); err != nil {
			faults = append(faults, err)
		} else {
			j.Accounts = append(j.Accounts, a)
		}
	}
	return j, errors.Join(faults...)
}

// BuildAccount is the part of [Build] that makes one account's adapter.
func BuildAccount(cfg *config.Config, a config.Account, s Services) (built Account, err error) {
	carriers := market.NewCarrierCodes(a.Carriers, cfg.Rules.Carriers)
	if s.Log != nil {
		s.Log = s.Log.With(zap.String("account", a.Name))
	}
	switch built.Name = a.Name; a.Kind {
	case config.Amazon:
		built.Market, err = amazon.New(amazon.Options{Name: a.Name, SellerID: a.SellerID, ClientID: a.ClientID,
			MarketplaceID: a.Marketplaces[0], OtherMarketplaces: a.Marketplaces[1:], Carriers: carriers, ShipFrom: a.ShipFromRules(),
			RateLimits: a.AmazonRateLimits(),
			Endpoint:   a.Endpoint, TokenURL: a.TokenURL, Secrets: a.Secrets, Version: s.Version, HTTP: s.Web, Log: s.Log})
	case config.Ebay:
		if !a.Consented.IsZero() {
			built.ConsentEnds = ebay.ConsentEnds(a.Consented)
		}
		built.Market, err = ebay.New(ebay.Options{Name: a.Name, ClientID: a.ClientID, Carriers: carriers,
			Endpoint: a.Endpoint, TokenURL: a.TokenURL, Secrets: a.Secrets, Version: s.Version, HTTP: s.Web, Log: s.Log})
	case config.Mirakl:
		built.Market, err = mirakl.New(mirakl.Options{Name: a.Name, ShopID: a.ShopID, Carriers: carriers, Known: cfg.Rules.Carriers,
			Endpoint: a.Endpoint, APIKey: a.APIKey, Version: s.Version, HTTP: s.Web, Log: s.Log})
	default:
		err = fmt.Errorf("%s is %q, whose orders despatch does not confirm", a.Key("kind"), a.Kind)
	}
	if built.Shadow = cfg.Shadow; built.Shadow && err == nil {
		built.Market = withoutWrites(built.Market.(marketReader))
	}
	return built, err
}

// UseLedger gives the job its ledger, which the caller closes.
func (j *Job) UseLedger(l *ledger.Ledger) { j.Ledger, j.Notifier.Ledger = l, l }
