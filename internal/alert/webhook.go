package alert

import (
	"context"
	"net/http"
	"strings"
)

// webhookBytes is within Google Chat's 32,000 bytes and Slack's 40,000 characters.
const webhookBytes = 28_000

// A Webhook takes JSON with a "text" field, as Slack and its like do. Google Chat refuses a field that it does not know, so there is no other.
type Webhook struct{ Endpoint }

// Name implements Channel.
func (Webhook) Name() string { return "webhook" }

// slackText escapes what Slack and Google Chat would read as a link or a mention.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Send implements Channel.
func (w Webhook) Send(ctx context.Context, m Message) error {
	type payload struct {
		Text string `json:"text"`
	}
	return w.call(ctx, http.MethodPost, m.fit(webhookBytes, func(all []paragraph) []byte {
		return asJSON(payload{asText(escaped(all, slackText))})
	}))
}
