package amazon

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

const (
	callTimeout = 30 * time.Second
	maxReply    = 16 << 20
)

var (
	errNoAnswer     = errors.New("no answer in time")
	errNotConnected = errors.New("could not connect")
	errTooLarge     = errors.New("the reply is too large")
)

// A message is one HTTP request.
type message struct {
	op          operation
	method, url string
	header      http.Header
	body        []byte
	timeout     time.Duration
	limit       int64    // on the reply's body
	secrets     []string // beyond the credentials
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

func (r reply) ok() bool { return r.status/100 == 2 }

// passing reports whether the same request might get a better answer later.
func (r reply) passing() bool {
	return r.status >= 500 || r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout
}

// send makes exactly one request and reads the whole reply. Its errors hold no secret,
// and wrap errNotConnected if the request certainly never left.
func (c *Client) send(ctx context.Context, m message) (reply, error) {
	if err := ctx.Err(); err != nil {
		return reply{}, fmt.Errorf("%w: %w", errNotConnected, err)
	}
	var sought, connected atomic.Bool
	try, cancel := context.WithTimeout(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { sought.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}), m.timeout)
	defer cancel()

	began := time.Now()
	got, err := c.roundTrip(try, m)
	if err == nil {
		c.options.Log.Debug("marketplace call", zap.String("op", string(m.op)), zap.Int("status", got.status),
			zap.Duration("took", time.Since(began)), zap.String("request_id", c.redactor.clean(got.header.Get("X-Amzn-Requestid"), m.secrets...)))
		return got, nil
	}

	network, isNetwork := errors.AsType[*net.OpError](err)
	neverLeft := !connected.Load() && (sought.Load() || isNetwork && network.Op == "dial")
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	switch {
	case errors.Is(err, errTooLarge):
	case ctx.Err() != nil:
		err = ctx.Err()
	case try.Err() != nil:
		err = fmt.Errorf("%w (%s)", errNoAnswer, m.timeout)
	default:
		err = errors.New(c.redactor.clean(err.Error(), m.secrets...)) // net/http quotes malformed replies
	}
	if neverLeft {
		err = fmt.Errorf("%w: %w", errNotConnected, err)
	}
	return reply{}, err
}

func (c *Client) roundTrip(ctx context.Context, m message) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, m.method, m.url, bytes.NewReader(m.body))
	if err != nil {
		return reply{}, err
	}
	request.GetBody = nil // or net/http may send a write again without telling us
	request.Header = m.header
	request.Header.Set("User-Agent", c.userAgent)
	response, err := c.options.HTTP.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()

	got := reply{status: response.StatusCode, header: response.Header}
	if !got.ok() {
		got.body, _ = io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status is the answer, even if its reason is cut off
		return got, nil
	}
	if response.ContentLength > m.limit {
		return reply{}, errTooLarge
	}
	got.body, err = io.ReadAll(io.LimitReader(response.Body, m.limit+1))
	switch size := int64(len(got.body)); {
	case size > m.limit:
		return reply{}, errTooLarge
	case err == nil && size < response.ContentLength:
		return reply{}, io.ErrUnexpectedEOF
	}
	return got, err
}
