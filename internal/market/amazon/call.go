package amazon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
)

// A request is one call to the API, however many tries it takes.
type request struct {
	op           operation
	method, path string
	query        url.Values
	body         any
	// read takes in a successful reply. Its error means that the reply is not what was asked for.
	read func(reply) error
	// once marks a write, which is repeated only if the try before certainly had no effect.
	once bool
	// probe makes a 429 a success: it proves that the API is up and the credentials good.
	probe bool
}

// An outcome is what one try means for the next.
type outcome int

const (
	succeeded outcome = iota
	stopped           // no effect, and another try will not help
	unsent            // no effect; a passing fault
	throttled         // no effect
	denied            // no effect; a new token may help
	inDoubt           // perhaps an effect; a passing fault
)

func (c *Client) call(ctx context.Context, r request) error {
	retries := retries{op: r.op, log: c.options.Log}
	for {
		result, err := c.try(ctx, r)
		switch {
		case result == succeeded:
			return nil
		case result == inDoubt && r.once:
			return fmt.Errorf("%s: outcome unknown: %w", r.op, err)
		case result == inDoubt, result == unsent:
			err = retries.afterFault(ctx, err)
		case result == throttled:
			err = retries.afterThrottle(ctx, c.buckets[r.op], err)
		case result == denied:
			err = retries.afterDenial(err)
		}
		if err == nil {
			continue
		}
		if r.once && !errors.Is(err, market.ErrNotApplied) {
			return fmt.Errorf("%s: %w: %w", r.op, market.ErrNotApplied, err)
		}
		return fmt.Errorf("%s: %w", r.op, err)
	}
}

func (c *Client) try(ctx context.Context, r request) (outcome, error) {
	m, err := c.compose(r)
	if err != nil {
		return stopped, err
	}
	bucket := c.buckets[r.op]
	if err := bucket.take(ctx); err != nil {
		return stopped, err
	}
	token, err := c.token(ctx) // after the wait, which a token might not outlast
	if err != nil {
		bucket.giveBack()
		if errors.Is(err, market.ErrCredentials) {
			return stopped, err
		}
		return unsent, fmt.Errorf("get an access token: %w", err)
	}
	m.header.Set("X-Amz-Access-Token", token.value)
	m.header.Set("X-Amz-Date", time.Now().UTC().Format("20060102T150405Z"))

	got, err := c.send(ctx, m)
	if err != nil {
		bucket.unserved()
		if errors.Is(err, errNotConnected) {
			return unsent, err
		}
		return inDoubt, err
	}
	if date, err := http.ParseTime(got.header.Get("Date")); err == nil {
		c.clock.Store(&clockReading{theirs: date, ours: time.Now()})
	}
	result, err := c.judge(r, got)
	if result == denied {
		c.tokens.current.CompareAndSwap(token, nil) // another caller may have renewed it already
	}
	if got.ok() {
		bucket.served()
	} else if result != stopped && result != succeeded {
		bucket.unserved()
	}
	return result, err
}

func (c *Client) compose(r request) (message, error) {
	m := message{
		op: r.op, method: r.method, url: c.options.Endpoint + r.path,
		header: http.Header{"Accept": {"application/json"}}, timeout: callTimeout, limit: maxReply,
	}
	if len(r.query) > 0 {
		m.url += "?" + r.query.Encode()
	}
	var err error
	if r.body != nil {
		m.header.Set("Content-Type", "application/json")
		m.body, err = json.Marshal(r.body)
	}
	return m, err
}

// judge goes by the status, since the codes in error bodies vary.
func (c *Client) judge(r request, got reply) (outcome, error) {
	if got.ok() {
		if r.read == nil {
			return succeeded, nil
		}
		if err := r.read(got); err != nil {
			return inDoubt, errors.New("unexpected reply: " + c.redactor.clean(err.Error()))
		}
		return succeeded, nil
	}
	code, reason := c.explain(got)
	switch {
	case got.status == http.StatusTooManyRequests && r.probe:
		return succeeded, nil
	case got.status == http.StatusTooManyRequests:
		return throttled, errors.New(reason)
	case got.status == http.StatusUnauthorized, got.status == http.StatusForbidden:
		return denied, errors.New(reason)
	case got.passing():
		return inDoubt, errors.New(reason)
	case got.status < 400:
		return inDoubt, fmt.Errorf("%s: redirects are not followed; check amazon.endpoint", reason)
	}
	return stopped, refusal{&market.Refusal{Status: got.status, Reason: reason}, code}
}

// explain returns the API's first error code, if it gave one, and its reasons.
func (c *Client) explain(got reply) (code, reason string) {
	var body struct {
		Errors []struct{ Code, Message, Details string }
	}
	reason = fmt.Sprintf("HTTP %d", got.status)
	if json.Unmarshal(got.body, &body) != nil || len(body.Errors) == 0 {
		return "", reason
	}
	for _, e := range body.Errors[:min(len(body.Errors), 5)] {
		reason += fmt.Sprintf(" %s: %s %s", e.Code, e.Message, e.Details)
	}
	return body.Errors[0].Code, c.redactor.clean(reason)
}

// A refusal keeps the API's error code beside the market.Refusal that callers see.
type refusal struct {
	*market.Refusal
	code string // empty if the answer may not be the API's own
}

func (r refusal) Unwrap() error { return r.Refusal }

// refusedByAPI returns the refusal in err if the API itself made it, and not a proxy in the way.
func refusedByAPI(err error) (refusal, bool) {
	r, ok := errors.AsType[refusal](err)
	return r, ok && r.code != ""
}

// refuse is the answer to a request that is too wrong to be worth sending.
func refuse(format string, args ...any) error {
	return &market.Refusal{Status: http.StatusBadRequest, Reason: fmt.Sprintf(format, args...)}
}

// readJSON decodes a reply and hands it to use.
func readJSON[T any](use func(T) error) func(reply) error {
	return func(got reply) error {
		var body T
		if err := json.Unmarshal(got.body, &body); err != nil {
			return err
		}
		return use(body)
	}
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
