package alert

import (
	"context"
	"net/http"
)

// teamsBytes leaves room under Teams's 28 KB for what the workflow adds.
const teamsBytes = 20_000

// Teams is a Teams workflow, which takes an Adaptive Card.
type Teams struct{ Endpoint }

// Name implements Channel.
func (Teams) Name() string { return "teams" }

type teamsMessage struct {
	Type        string            `json:"type"`
	Attachments []teamsAttachment `json:"attachments"`
}

type teamsAttachment struct {
	ContentType string  `json:"contentType"`
	ContentURL  *string `json:"contentUrl"`
	Content     card    `json:"content"`
}

type card struct {
	Schema  string        `json:"$schema"`
	Type    string        `json:"type"`
	Version string        `json:"version"`
	Body    []cardElement `json:"body"`
}

// A cardElement has the fields of each kind of element that is used.
type cardElement struct {
	Type      string        `json:"type"`
	Text      string        `json:"text,omitempty"`
	Wrap      bool          `json:"wrap,omitempty"`
	Weight    string        `json:"weight,omitempty"`
	Color     string        `json:"color,omitempty"`
	Spacing   string        `json:"spacing,omitempty"`
	Separator bool          `json:"separator,omitempty"`
	Inlines   []cardElement `json:"inlines,omitempty"`
	Actions   []cardElement `json:"actions,omitempty"`
	Title     string        `json:"title,omitempty"`
	URL       string        `json:"url,omitempty"`
}

var cardColours = map[Severity]string{Warning: "Warning", Error: "Attention", Critical: "Attention"}

// Send implements Channel.
func (t Teams) Send(ctx context.Context, m Message) error {
	return t.call(ctx, http.MethodPost, m.fit(teamsBytes, func(all []paragraph) []byte {
		content := card{"http://adaptivecards.io/schemas/adaptive-card.json", "AdaptiveCard", "1.2", cardBody(escaped(all, noTags), m.Severity)}
		return asJSON(teamsMessage{"message", []teamsAttachment{{ContentType: "application/vnd.microsoft.card.adaptive", Content: content}}})
	}))
}

// cardBody puts all but the subject into text runs, because a TextBlock would read it as Markdown.
func cardBody(all []paragraph, severity Severity) (body []cardElement) {
	run := func(text, weight string) cardElement {
		return cardElement{Type: "RichTextBlock", Spacing: "Small", Inlines: []cardElement{{Type: "TextRun", Text: text, Weight: weight}}}
	}
	for i, p := range all {
		switch {
		case i == 0:
			body = append(body, cardElement{Type: "TextBlock", Text: p.heading, Wrap: true, Weight: "Bolder", Color: cardColours[severity]})
		case p.heading != "":
			heading := run(p.heading, "Bolder")
			heading.Spacing, heading.Separator = "Medium", true
			body = append(body, heading)
		}
		for _, line := range p.lines {
			body = append(body, run(line, ""))
		}
		if p.link != "" {
			body = append(body, cardElement{Type: "ActionSet", Actions: []cardElement{{Type: "Action.OpenUrl", Title: "Open in despatch", URL: p.link}}})
		}
	}
	return body
}
