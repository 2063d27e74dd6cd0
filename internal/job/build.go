package job

import (
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/alert"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/market/amazon"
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
// If the marketplace's settings cannot be used, it returns their error with a job that has everything else.
func Build(cfg *config.Config, s Services) (*Job, error) {
	objects := s3.NewFromConfig(s.AWS, func(o *s3.Options) { o.UsePathStyle = o.BaseEndpoint != nil })
	j := &Job{Config: cfg, Queue: sqs.NewFromConfig(s.AWS), Notifier: buildNotifier(cfg, s), Log: s.Log, Progress: s.Progress,
		Unwrapper: sqsdrain.Unwrapper{S3: objects, Buckets: cfg.Queue.PayloadBuckets}}
	for _, source := range cfg.Warehouse {
		j.Warehouses = append(j.Warehouses, warehouse.New(source, cfg.Rules, objects))
	}
	a := cfg.Amazon
	client, err := amazon.New(amazon.Options{SellerID: a.SellerID, MarketplaceID: a.MarketplaceID, ClientID: a.ClientID,
		Endpoint: a.Endpoint, TokenURL: a.TokenURL, Secrets: a.Secrets, Version: s.Version, HTTP: s.Web, Log: s.Log})
	if err == nil {
		j.Market = client
	}
	return j, err
}

func buildNotifier(cfg *config.Config, s Services) *alert.Notifier {
	n := &alert.Notifier{Zone: cfg.Calendar.Zone(), Log: s.Log, NextCutOff: cfg.Calendar.NextCutOff}
	// A URL that cannot be read just now is still a channel: its alerts are kept, and the work goes on.
	if url, err := cfg.Alerts.Webhook(); url != "" || err != nil {
		n.Channels = append(n.Channels, alert.Webhook{Endpoint: alert.Endpoint{URL: cfg.Alerts.Webhook, HTTP: s.Web}})
	}
	if cfg.Alerts.SNSTopicARN != "" {
		n.Channels = append(n.Channels, alert.Topic{ARN: cfg.Alerts.SNSTopicARN, SNS: sns.NewFromConfig(s.AWS)})
	}
	if url, err := cfg.Alerts.Heartbeat(); url != "" || err != nil {
		n.Heartbeat = alert.Endpoint{URL: cfg.Alerts.Heartbeat, HTTP: s.Web}.Get
	}
	return n
}

// UseLedger gives the job its ledger, which the caller closes.
func (j *Job) UseLedger(l *ledger.Ledger) { j.Ledger, j.Notifier.Ledger = l, l }
