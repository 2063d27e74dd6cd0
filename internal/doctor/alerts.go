package doctor

import (
	"context"
	"os"
	"strings"
)

func (d *Doctor) checkAlerts(ctx context.Context, n *notes) {
	_, webhookErr := d.Config.Alerts.Webhook()
	heartbeat, heartbeatErr := d.Config.Alerts.Heartbeat()
	n.misconfigured(webhookErr)
	n.misconfigured(heartbeatErr)

	var names []string
	for _, channel := range d.Notifier.Channels {
		names = append(names, channel.Name())
	}
	channels := strings.Join(names, " and ")
	const addChannel = "set alerts.webhook_url or alerts.sns_topic_arn"
	switch {
	case len(names) == 0 && d.SendTestAlert:
		n.add(Misconfigured, "there is no channel to send a test alert to", addChannel)
	case len(names) == 0:
		n.add(Warning, "no channel is configured, so nobody will hear of a problem", addChannel)
	case d.SendTestAlert:
		host, _ := os.Hostname()
		if err := d.Notifier.Tell(ctx, "despatch: test alert", "Sent by despatch doctor on "+host+". Real alerts will arrive here; there is nothing to do."); err != nil {
			n.add(Failed, "the test alert was not delivered: "+err.Error(), "check the webhook's URL, or the topic's ARN and that the AWS credentials allow sns:Publish")
		} else {
			n.ok("a test alert was accepted by %s; see that it reached a person", channels)
		}
	case webhookErr == nil:
		n.ok("configured for %s; prove the path with --send-test-alert", channels)
	}
	if heartbeat == "" && heartbeatErr == nil {
		n.add(Warning, "there is no heartbeat, so nobody will hear if despatch itself stops", "set alerts.heartbeat_url to a service that alarms on silence")
	}
}
