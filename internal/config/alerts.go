package config

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"github.com/despatchfeed/despatch/internal/market"
)

// AddAChannel says what to set when no channel is configured.
const AddAChannel = "set alerts.webhook_url, alerts.teams_url, alerts.pagerduty_routing_key_file or alerts.sns_topic_arn"

const pagerDutyURL = "https://events.pagerduty.com/v2/enqueue"

// Alerts says where a person is told.
type Alerts struct {
	WebhookURL              string `yaml:"webhook_url"`
	WebhookURLFile          string `yaml:"webhook_url_file"`
	TeamsURL                string `yaml:"teams_url"`
	TeamsURLFile            string `yaml:"teams_url_file"`
	PagerDutyURL            string `yaml:"pagerduty_url"`
	PagerDutyURLFile        string `yaml:"pagerduty_url_file"`
	PagerDutyRoutingKeyFile string `yaml:"pagerduty_routing_key_file"`
	SNSTopicARN             string `yaml:"sns_topic_arn"`
	HeartbeatURL            string `yaml:"heartbeat_url"`
	HeartbeatURLFile        string `yaml:"heartbeat_url_file"`
}

var topicARN = regexp.MustCompile(`^arn:aws[a-z-]*:sns:[a-z0-9-]+:\d+:[\w.-]+$`)

func (a Alerts) check(p *problems) {
	checkWebURL(p, "alerts.webhook_url", a.WebhookURL)
	checkWebURL(p, "alerts.teams_url", a.TeamsURL)
	checkWebURL(p, "alerts.pagerduty_url", a.PagerDutyURL)
	checkWebURL(p, "alerts.heartbeat_url", a.HeartbeatURL)
	switch {
	case a.SNSTopicARN == "":
	case !topicARN.MatchString(a.SNSTopicARN):
		p.add("alerts.sns_topic_arn", "must be a topic's ARN, such as arn:aws:sns:eu-west-2:123456789012:despatch-alerts")
	case strings.HasSuffix(a.SNSTopicARN, ".fifo"):
		p.add("alerts.sns_topic_arn", "is a FIFO topic, which cannot send email or text messages; use a standard topic")
	}
}

// checkPublicURL drops the last slash, so that a page's name can be added.
func (c *Config) checkPublicURL(p *problems) {
	if c.PublicURL == "" {
		return
	}
	u, err := url.Parse(c.PublicURL)
	if err != nil || !market.IsWebURL(c.PublicURL) || u.User != nil || strings.ContainsAny(c.PublicURL, "?# <>|") {
		p.add("public_url", "must be the address at which people open the status page, with no password or query, such as https://despatch.example.com")
	}
	c.PublicURL = strings.TrimRight(c.PublicURL, "/")
}

func (a *Alerts) anchorPaths(anchor func(key string, path *string)) {
	anchor("alerts.webhook_url_file", &a.WebhookURLFile)
	anchor("alerts.teams_url_file", &a.TeamsURLFile)
	anchor("alerts.pagerduty_url_file", &a.PagerDutyURLFile)
	anchor("alerts.pagerduty_routing_key_file", &a.PagerDutyRoutingKeyFile)
	anchor("alerts.heartbeat_url_file", &a.HeartbeatURLFile)
}

// Webhook is the URL that alerts are posted to, or "" if there is none. It must not be shown.
func (a Alerts) Webhook() (string, error) {
	return secretURL("alerts.webhook_url", a.WebhookURLFile, a.WebhookURL)
}

// Teams is the URL of the Teams workflow, or "" if there is none. It must not be shown.
func (a Alerts) Teams() (string, error) {
	return secretURL("alerts.teams_url", a.TeamsURLFile, a.TeamsURL)
}

// Heartbeat is the URL that is called after finished work, or "" if there is none. It must not be shown.
func (a Alerts) Heartbeat() (string, error) {
	return secretURL("alerts.heartbeat_url", a.HeartbeatURLFile, a.HeartbeatURL)
}

// PagerDuty is the URL that events are posted to, if there is a routing key.
func (a Alerts) PagerDuty() (string, error) {
	address, err := secretURL("alerts.pagerduty_url", a.PagerDutyURLFile, a.PagerDutyURL)
	return cmp.Or(address, pagerDutyURL), err
}

// PagerDutyRoutingKey is the integration's key, or "" if PagerDuty is not used. It must not be shown.
func (a Alerts) PagerDutyRoutingKey() (string, error) {
	return secret{"alerts.pagerduty_routing_key_file", a.PagerDutyRoutingKeyFile, "DESPATCH_PAGERDUTY_ROUTING_KEY"}.read()
}

// secretURL takes a key's value from its file, or else from the configuration, or else from the variable that is the key in capitals.
func secretURL(key, file, configured string) (string, error) {
	if file == "" && configured != "" {
		return configured, nil
	}
	s := secret{key + "_file", file, "DESPATCH_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))}
	value, err := s.read()
	switch {
	case err != nil || value == "" || market.IsWebURL(value):
		return value, err
	case file == "":
		return "", errorf("%s must hold one URL that begins https:// or http://", s.env)
	}
	return "", errorf("the file named by %s must hold one URL that begins https:// or http://", s.fileKey)
}
