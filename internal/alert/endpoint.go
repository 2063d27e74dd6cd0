package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
	"github.com/despatchfeed/despatch/internal/plain"
)

// An Endpoint is a URL that is itself a secret. It is looked up for each call, so that it can be changed without a restart.
type Endpoint struct {
	URL  func() (string, error)
	HTTP *http.Client
}

// A refusal is a channel's answer that it has not taken a message.
type refusal struct {
	reason string
	// lasting is set if the same message would be refused again until a person mends something.
	lasting    bool
	retryAfter time.Duration
}

func (r *refusal) Error() string { return r.reason }

func isLasting(status int) bool {
	return status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
}

// throttledPause stands in for the Retry-After that a 429 lacks.
const throttledPause = 30 * time.Second

// Get calls the endpoint, as a heartbeat service expects.
func (e Endpoint) Get(ctx context.Context) error { return e.call(ctx, http.MethodGet, nil) }

// call keeps the URL, and any other secrets that the body holds, out of its error.
func (e Endpoint) call(ctx context.Context, method string, body []byte, secrets ...string) error {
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
	secrets = append(secrets, secretsOf(request.URL)...)
	response, err := e.HTTP.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return errors.New(redact(failure.Err.Error(), secrets))
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status/100 != 2:
		said, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // The status is reason enough without it.
		r := &refusal{reason: "it answered " + redact(response.Status, secrets), lasting: isLasting(status), retryAfter: market.Reply{Header: response.Header}.RetryAfter()}
		if text := redact(string(said), secrets); text != "" {
			r.reason += ": " + text
		}
		if status == http.StatusTooManyRequests && r.retryAfter == 0 {
			r.retryAfter = throttledPause
		}
		return r
	case response.Request.Method != method: // a redirect has dropped the body
		return &refusal{reason: "it redirects elsewhere; configure the URL that it leads to", lasting: true}
	}
	return nil
}

// secretPart is a piece of a URL's path or query that is long enough to be a token.
var secretPart = regexp.MustCompile(`[^/?&=]{6,}`)

// secretsOf lists what a server that repeats its request could give away.
func secretsOf(u *url.URL) []string {
	query, _ := url.QueryUnescape(u.RawQuery)
	password, _ := u.User.Password()
	return append(secretPart.FindAllString(u.RequestURI()+"/"+u.Path+"?"+query, -1), password)
}

// redact shortens last, so that no half of a secret is left.
func redact(text string, secrets []string) string {
	text = market.Printable(text)
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // One may contain another.
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return plain.Clip(strings.Join(strings.Fields(text), " "), 200)
}

// asJSON is for values of strings and structs, which always encode.
func asJSON[T any](value T) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}
