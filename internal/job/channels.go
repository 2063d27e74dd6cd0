package job

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sns"

	"github.com/despatchfeed/despatch/internal/alert"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
)

// notifierOf is the part of [Build] that makes the alert channels.
func notifierOf(cfg *config.Config, s Services) *alert.Notifier {
	n := &alert.Notifier{Zone: cfg.Calendar.Zone(), Log: s.Log, PublicURL: cfg.PublicURL, Shadow: cfg.Shadow,
		NextCutOff: func(account string, now time.Time) time.Time { return cfg.Calendar.OfAccount(account).NextCutOff(now) }}
	// A secret that cannot be read just now is still a channel: its alerts are kept, and the work goes on.
	isSet := func(secret func() (string, error)) bool {
		value, err := secret()
		return value != "" || err != nil
	}
	at := func(url func() (string, error)) alert.Endpoint { return alert.Endpoint{URL: url, HTTP: s.Web} }
	settings := cfg.Alerts
	if isSet(settings.Webhook) {
		n.Channels = append(n.Channels, alert.Webhook{Endpoint: at(settings.Webhook)})
	}
	if isSet(settings.Teams) {
		n.Channels = append(n.Channels, alert.Teams{Endpoint: at(settings.Teams)})
	}
	if settings.SNSTopicARN != "" {
		n.Channels = append(n.Channels, alert.Topic{ARN: settings.SNSTopicARN, SNS: sns.NewFromConfig(s.AWS)})
	}
	if isSet(settings.PagerDutyRoutingKey) {
		n.Channels = append(n.Channels, alert.PagerDuty{Endpoint: at(settings.PagerDuty), RoutingKey: settings.PagerDutyRoutingKey,
			Source: ledger.ProblemID("despatch", cfg.Queue.URL)})
	}
	if isSet(settings.Heartbeat) {
		n.Heartbeat = at(settings.Heartbeat).Get
	}
	return n
}
