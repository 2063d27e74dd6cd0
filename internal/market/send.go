package market

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

const callTimeout, maxReply = 30 * time.Second, 16 << 20

var (
	errTimeout      = errors.New("no answer in time")
	errNotConnected = errors.New("could not connect")
	// ErrTooLarge marks a reply that is over its message's Limit.
	ErrTooLarge = errors.New("the reply is too large")
)

// A Message is one HTTP request.
type Message struct {
	Call        Call
	Method, URL string
	Header      http.Header
	Body        []byte
	Timeout     time.Duration // 30 seconds if zero
	Limit       int64         // on the reply's body; 16 MiB if zero
	Secrets     []string      // to redact, besides the credentials
	// Stream, unless nil, reads the body of a success as it arrives, and the Reply then has none.
	// Its error is returned as it is, unless the download itself failed.
	Stream func(header http.Header, body io.Reader) error
}

// A Reply is an HTTP response, read whole.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// OK reports whether the status is a success.
func (r Reply) OK() bool { return r.Status/100 == 2 }

// Transient reports whether the same request might get a better answer later.
func (r Reply) Transient() bool {
	return r.Status >= 500 || r.Status == http.StatusTooManyRequests || r.Status == http.StatusRequestTimeout
}

// RetryAfter is how long the server asks us to wait, up to an hour. It is zero if the server does not say.
func (r Reply) RetryAfter() (wait time.Duration) {
	value := r.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(value); err == nil {
		wait = time.Until(at)
	}
	return min(max(wait, 0), time.Hour)
}

// Send makes exactly one request, without the token, and reads or streams the whole reply. Its errors hold no secret,
// and wrap errNotConnected if the request certainly never left.
func (c *Client) Send(ctx context.Context, m Message) (Reply, error) {
	if err := ctx.Err(); err != nil {
		return Reply{}, fmt.Errorf("%w: %w", errNotConnected, err)
	}
	m.Timeout, m.Limit = cmp.Or(m.Timeout, callTimeout), cmp.Or(m.Limit, maxReply)
	var sought, connected atomic.Bool
	try, cancel := context.WithTimeout(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { sought.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}), m.Timeout)
	defer cancel()

	began := time.Now()
	got, err := c.roundTrip(try, m)
	if err == nil {
		c.log.Debug("marketplace call", zap.String("op", string(m.Call)), zap.Int("status", got.Status),
			zap.Duration("took", time.Since(began)), zap.String("request_id", c.Redact(got.Header.Get(c.api.RequestIDHeader), m.Secrets...)))
		return got, nil
	}

	network, isNetwork := errors.AsType[*net.OpError](err)
	neverLeft := !connected.Load() && (sought.Load() || isNetwork && network.Op == "dial")
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	switch {
	case errors.Is(err, ErrTooLarge), errors.Is(err, errTimeout), errors.As(err, new(streamError)):
	case ctx.Err() != nil:
		err = ctx.Err()
	case try.Err() != nil:
		err = fmt.Errorf("%w (%s)", errTimeout, m.Timeout)
	default:
		err = errors.New(c.Redact(err.Error(), m.Secrets...)) // net/http quotes malformed replies
	}
	if neverLeft {
		err = fmt.Errorf("%w: %w", errNotConnected, err)
	}
	return Reply{}, err
}

func (c *Client) roundTrip(ctx context.Context, m Message) (Reply, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stall := newStallTimer(m, cancel)
	defer stall.stop()
	request, err := http.NewRequestWithContext(ctx, m.Method, m.URL, bytes.NewReader(m.Body))
	if err != nil {
		return Reply{}, err
	}
	request.GetBody = nil // or net/http may send a write again without telling us
	request.Header = m.Header.Clone()
	request.Header.Set("User-Agent", c.api.UserAgent)
	response, err := c.http.Do(request)
	if err != nil {
		return Reply{}, stall.explain(err)
	}
	defer response.Body.Close()

	got := Reply{Status: response.StatusCode, Header: response.Header}
	if !got.OK() {
		got.Body, _ = io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status is the answer, even if its reason is cut off
		return got, nil
	}
	if response.ContentLength > m.Limit {
		return Reply{}, ErrTooLarge
	}
	body := &replyBody{from: response.Body, promised: response.ContentLength, limit: m.Limit, stall: stall}
	if m.Stream == nil {
		got.Body, err = io.ReadAll(body)
	} else if err = m.Stream(response.Header, body); err != nil {
		err = streamError{err}
	}
	return got, cmp.Or(body.failure, err)
}
