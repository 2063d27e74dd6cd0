package doctor

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/despatchfeed/despatch/internal/alert"
	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/plain"
)

// channelFixes says what to look at when a channel does not take the test alert.
var channelFixes = map[string]string{
	"webhook":   "check the webhook's URL",
	"teams":     "check the workflow's URL, and that the workflow is turned on",
	"sns":       "check the topic's ARN, and that the AWS credentials allow sns:Publish",
	"pagerduty": "check the routing key, and for an account in the EU set alerts.pagerduty_url to https://events.eu.pagerduty.com/v2/enqueue",
}

func (d *Doctor) checkAlerts(ctx context.Context, n *notes) {
	settings, channels := d.Config.Alerts, d.Notifier.Channels
	readable := true
	for _, secret := range []func() (string, error){settings.Webhook, settings.Teams, settings.PagerDuty, settings.PagerDutyRoutingKey} {
		_, err := secret()
		n.misconfigured(err)
		readable = readable && err == nil
	}
	switch {
	case len(channels) == 0 && d.SendTestAlert:
		n.add(Misconfigured, "there is no channel to send a test alert to", config.AddAChannel)
	case len(channels) == 0:
		n.add(Warning, "no channel is configured, so nobody will hear of a problem", config.AddAChannel)
	case d.SendTestAlert:
		d.sendTestAlerts(ctx, n)
	case readable:
		n.ok("configured for %s; prove the path with --send-test-alert", channelNames(channels))
	}
	if len(channels) == 1 && alert.Pages(channels[0]) {
		n.add(Warning, "PagerDuty gets only what can make an order late, so nobody will hear of other problems or get the digest",
			"also set alerts.webhook_url, alerts.teams_url or alerts.sns_topic_arn")
	}
	if settings.PagerDutyURL+settings.PagerDutyURLFile != "" && !slices.ContainsFunc(channels, alert.Pages) {
		n.add(Warning, "PagerDuty has a URL but no routing key, so nobody will be paged", "set DESPATCH_PAGERDUTY_ROUTING_KEY or alerts.pagerduty_routing_key_file")
	}
	for _, channel := range channels {
		if topic, ok := channel.(alert.Topic); ok {
			checkSubscribers(ctx, n, topic)
		}
	}
	switch heartbeat, err := settings.Heartbeat(); {
	case err != nil:
		n.misconfigured(err)
	case heartbeat == "":
		n.add(Warning, "there is no heartbeat, so nobody will hear if despatch itself stops", "set alerts.heartbeat_url to a service that alarms on silence")
	default:
		n.ok("the heartbeat is configured but untested, since a call would say that a run has finished; see that its monitor shows the next run")
	}
}

func channelNames(channels []alert.Channel) string {
	var names []string
	for _, channel := range channels {
		names = append(names, channel.Name())
	}
	return strings.Join(names, " and ")
}

func (d *Doctor) sendTestAlerts(ctx context.Context, n *notes) {
	host, _ := os.Hostname()
	channels := d.Notifier.Channels
	errs := make([]error, len(channels))
	var tests sync.WaitGroup
	for i, channel := range channels {
		tests.Go(func() { errs[i] = d.Notifier.Test(ctx, channel, host) })
	}
	tests.Wait()
	for i, channel := range channels {
		switch name := channel.Name(); {
		case errs[i] != nil:
			n.add(Failed, "the test alert was not delivered: "+name+": "+errs[i].Error(), channelFixes[name])
		case alert.Pages(channel):
			n.ok("a test alert was accepted by %s, and then resolved; look for it among the service's resolved incidents", name)
		default:
			n.ok("a test alert was accepted by %s; see that it reached a person", name)
		}
	}
}

// checkSubscribers is needed because SNS accepts a message that it will pass to nobody.
func checkSubscribers(ctx context.Context, n *notes, topic alert.Topic) {
	switch confirmed, pending, err := topic.Subscribers(ctx); {
	case err != nil:
		n.add(Warning, "cannot tell whether the topic has a subscriber: "+err.Error(), "check the topic's ARN, and allow sns:GetTopicAttributes on it")
	case confirmed == 0 && pending > 0:
		n.add(Warning, "nobody has confirmed a subscription to the topic, so its alerts reach nobody", "follow the link in the email from AWS within 48 hours")
	case confirmed == 0:
		n.add(Warning, "the topic has no subscriber, so its alerts reach nobody", "subscribe an email address to it, and confirm the subscription")
	default:
		n.ok("the topic has %s", plain.Count(confirmed, "confirmed subscriber"))
	}
}
