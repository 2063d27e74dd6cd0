package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sns"
)

// An Endpoint is a URL that is itself a secret. It is looked up for each call, so that it can be changed without a restart.
type Endpoint struct {
	URL  func() (string, error)
	HTTP *http.Client
}

// Get calls the endpoint, as a heartbeat service expects.
func (e Endpoint) Get(ctx context.Context) error { return e.call(ctx, http.MethodGet, nil) }

func (e Endpoint) call(ctx context.Context, method string, body []byte) error {
	address, err := e.URL()
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("its URL is malformed")
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := e.HTTP.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // without the URL
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode/100 != 2:
		return fmt.Errorf("it answered %s", response.Status)
	case response.Request.Method != method: // a redirect has dropped the body
		return errors.New("it redirects elsewhere; configure the URL that it leads to")
	}
	return nil
}

// A Webhook takes JSON with a "text" field, as Slack and its like do.
type Webhook struct{ Endpoint }

// Name implements Channel.
func (Webhook) Name() string { return "webhook" }

// slackText keeps a message's own words from becoming a link or a mention.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Send implements Channel.
func (w Webhook) Send(ctx context.Context, _, body string) error {
	payload, err := json.Marshal(struct {
		Text string `json:"text"`
	}{slackText.Replace(body)})
	if err != nil {
		return err
	}
	return w.call(ctx, http.MethodPost, payload)
}

// A Topic is an SNS topic.
type Topic struct {
	ARN string
	SNS *sns.Client
}

// Name implements Channel.
func (Topic) Name() string { return "sns" }

// Send implements Channel.
func (t Topic) Send(ctx context.Context, subject, body string) error {
	topic, err := arn.Parse(t.ARN)
	if err != nil {
		return err
	}
	subject = subject[:min(len(subject), 99)] // SNS's limit; subjects are our own ASCII
	_, err = t.SNS.Publish(ctx, &sns.PublishInput{TopicArn: &t.ARN, Subject: &subject, Message: &body},
		func(o *sns.Options) { o.Region = topic.Region })
	return err
}
