package market

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// A Request is one call to the API, however many tries it takes.
type Request struct {
	Call         Call
	Method, Path string
	Query        url.Values
	Body         any // sent as JSON
	// Read takes in the body of a success. Its error means that the reply is not what was asked for,
	// unless it is a *Refusal, or wraps ErrRateLimited, for a marketplace that refuses or throttles inside a success.
	Read func(body []byte) error
	// ReadHeader, unless nil, is given the header of a success.
	ReadHeader func(http.Header)
	// Write marks a call that is repeated only if the try before certainly had no effect.
	Write bool
}

// A Limiter keeps one kind of call within its rate limit.
type Limiter interface {
	// Take waits for a turn. Its error wraps ErrRateLimited if ctx does not allow for the wait.
	Take(ctx context.Context) error
	// Done ends a turn, and says whether the marketplace served the call, be it with a refusal.
	Done(served bool)
	// Throttled ends a turn in place of Done, so that no waiting call slips in before the pause.
	// It hears of one call's nth 429, and of its Retry-After, which is zero if it had none.
	// It reports whether Take will do the waiting before the next try.
	Throttled(n int, retryAfter time.Duration) bool
}

// An outcome is what one try means for the next.
type outcome int

const (
	succeeded outcome = iota
	permanent         // no effect, and another try will not help
	unsent            // no effect; transient
	throttled         // no effect
	denied            // no effect; a new token may help
	unknown           // perhaps an effect; transient
)

// Do makes a call. Its error wraps ErrNotApplied if no try can have had an effect,
// and the call was a write, or was refused, or was held back by a rate limit.
func (c *Client) Do(ctx context.Context, limiter Limiter, r Request) error {
	retries, maybeApplied := c.Retries(r.Call), false
	for {
		result, err := c.try(ctx, limiter, r)
		maybeApplied = maybeApplied || result == unknown
		switch {
		case result == succeeded:
			return nil
		case result == unknown && r.Write:
			return fmt.Errorf("%s: outcome unknown: %w", r.Call, err)
		case result == unknown, result == unsent:
			err = retries.AfterFailure(ctx, err)
		case result == throttled:
			err = retries.afterThrottle(ctx, limiter, err)
		case result == denied:
			err = retries.afterDenial(c.api.DeniedAdvice, err)
		}
		switch {
		case err == nil:
			continue
		case r.Write && !errors.Is(err, ErrNotApplied):
			err = fmt.Errorf("%w: %w", ErrNotApplied, err)
		case !maybeApplied && errors.Is(err, ErrRateLimited):
			err = marked{err, ErrNotApplied}
		}
		return fmt.Errorf("%s: %w", r.Call, err)
	}
}

func (c *Client) try(ctx context.Context, limiter Limiter, r Request) (result outcome, err error) {
	m := Message{Call: r.Call, Method: r.Method, URL: c.api.Endpoint + r.Path, Header: http.Header{"Accept": {"application/json"}}}
	if len(r.Query) > 0 {
		m.URL += "?" + r.Query.Encode()
	}
	if r.Body != nil {
		m.Header.Set("Content-Type", "application/json")
		if m.Body, err = json.Marshal(r.Body); err != nil {
			return permanent, err
		}
	}
	if err := limiter.Take(ctx); err != nil {
		return permanent, err
	}
	var got Reply
	defer func() {
		if result != throttled {
			limiter.Done(got.OK() || got.Status != 0 && result == permanent)
		}
	}()

	token, err := c.currentToken(ctx) // A token taken before the wait might not outlast it.
	if errors.Is(err, ErrCredentials) {
		return permanent, err
	} else if err != nil {
		return unsent, fmt.Errorf("get an access token: %w", err)
	}
	c.api.Authorise(m.Header, token.Value)
	if got, err = c.Send(ctx, m); errors.Is(err, errNotConnected) {
		return unsent, err
	} else if err != nil {
		return unknown, err
	}
	if date, err := http.ParseTime(got.Header.Get("Date")); err == nil {
		c.clock.Store(&clockReading{theirs: date, ours: time.Now()})
	}
	if r.ReadHeader != nil && got.OK() {
		r.ReadHeader(got.Header)
	}
	if result, err = c.classify(r, got); result == denied {
		c.token.CompareAndSwap(token, nil) // Another caller may have renewed it already.
	}
	return result, err
}

// classify goes by the status, since the codes in error bodies vary.
func (c *Client) classify(r Request, got Reply) (outcome, error) {
	if got.OK() {
		err := r.Read(got.Body)
		if refusal, refused := errors.AsType[*Refusal](err); refused {
			return permanent, &Refusal{Status: got.Status, Reason: c.Redact(refusal.Reason)}
		} else if errors.Is(err, ErrRateLimited) {
			return throttled, throttle{errors.New(c.Redact(err.Error())), got.RetryAfter()}
		} else if err != nil {
			return unknown, errors.New("unexpected reply: " + c.Redact(err.Error()))
		}
		return succeeded, nil
	}
	explanation := c.api.Explain(got.Body)
	reason := c.Redact(fmt.Sprintf("HTTP %d %s", got.Status, explanation))
	switch {
	case got.Status == http.StatusTooManyRequests:
		return throttled, throttle{errors.New(reason), got.RetryAfter()}
	case got.Status == http.StatusUnauthorized, got.Status == http.StatusForbidden:
		return denied, errors.New(reason)
	case got.Transient():
		return unknown, errors.New(reason)
	case got.Status < http.StatusBadRequest:
		return unknown, fmt.Errorf("%s: redirects are not followed; %s", reason, c.api.RedirectAdvice)
	case explanation == "":
		return unknown, fmt.Errorf("%s with no reason from the marketplace, so perhaps from a proxy", reason)
	}
	return permanent, &Refusal{Status: got.Status, Reason: reason}
}

// ReadJSON makes a [Request.Read] that decodes the body and hands it to use.
func ReadJSON[T any](use func(T) error) func([]byte) error {
	return func(body []byte) error {
		var decoded T
		if err := json.Unmarshal(body, &decoded); err != nil {
			return err
		}
		return use(decoded)
	}
}

// A throttle is a 429.
type throttle struct {
	error
	retryAfter time.Duration
}

// A marked error also matches a sentinel, whose text it leaves out.
type marked struct {
	error
	sentinel error
}

func (m marked) Unwrap() []error { return []error{m.error, m.sentinel} }
