package alert

import (
	"cmp"
	"context"
	"net/http"
	"strings"
)

// These are within PagerDuty's limits.
const summaryBytes, detailsBytes = 1000, 30_000

// PagerDuty is a service that takes Events v2.
type PagerDuty struct {
	Endpoint
	RoutingKey func() (string, error)
	// Source names the shop. It begins each dedup_key, so that two shops which share a service never resolve each other's incidents.
	Source string
}

// Name implements Channel.
func (PagerDuty) Name() string { return "pagerduty" }

func (PagerDuty) pages() {}

type event struct {
	RoutingKey string       `json:"routing_key"`
	Action     string       `json:"event_action"`
	DedupKey   string       `json:"dedup_key"`
	Payload    eventPayload `json:"payload,omitzero"`
	Links      []eventLink  `json:"links,omitempty"`
}

type eventPayload struct {
	Summary  string `json:"summary"`
	Source   string `json:"source"`
	Severity string `json:"severity"`
	Details  struct {
		Alert string `json:"alert"`
	} `json:"custom_details"`
}

type eventLink struct {
	Href string `json:"href"`
	Text string `json:"text"`
}

// Send implements Channel.
func (p PagerDuty) Send(ctx context.Context, m Message) error {
	key, err := p.RoutingKey()
	if err != nil {
		return err
	}
	e := event{RoutingKey: key, Action: "resolve", DedupKey: p.Source + "/" + m.Incident}
	if !m.Resolves {
		e.Action, e.Payload = "trigger", eventPayload{Summary: summaryOf(m), Source: p.Source, Severity: m.Severity.String()}
		// PagerDuty passes both on to chat programs.
		e.Payload.Details.Alert = string(m.fit(detailsBytes, func(all []paragraph) []byte { return []byte(asText(escaped(all, noTags))) }))
		link := m.Link
		if len(m.Sections) == 1 {
			link = cmp.Or(m.Sections[0].Link, link)
		}
		if link != "" {
			e.Links = []eventLink{{link, "Open in despatch"}}
		}
	}
	return p.call(ctx, http.MethodPost, asJSON(e), key)
}

// summaryOf is all that a text message or a call carries, so it says what is wrong and how long is left.
func summaryOf(m Message) string {
	parts := []string{m.Subject}
	if len(m.Sections) > 0 {
		s := m.Sections[0]
		parts = append(append(parts, s.Heading, s.TimeLeft), s.Facts...)
		if len(s.Entries) == 1 {
			parts = append(parts, s.Entries[0].Text)
		}
	}
	summary := ""
	for _, part := range parts {
		if part != "" {
			summary += noTags.Replace(inert(strings.TrimSuffix(part, "."))) + ". "
		}
	}
	return strings.TrimSpace(strings.ToValidUTF8(summary[:min(len(summary), summaryBytes)], ""))
}
