package sandbox

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"syscall"
)

// Client returns an HTTP client that hands every request to h, whatever its host.
// It opens no socket, so it works on the virtual time of testing/synctest.
func Client(h http.Handler) *http.Client {
	return &http.Client{Transport: transport{h}}
}

type unheardKey struct{}

// Unheard reports whether a [Client] gave up on a request without taking its answer.
// A handler cannot tell that as it answers, since the client may give up a moment later.
func Unheard(r *http.Request) bool {
	unheard, ok := r.Context().Value(unheardKey{}).(*atomic.Bool)
	return ok && unheard.Load()
}

type transport struct{ handler http.Handler }

// RoundTrip leaves the handler running if the caller gives up, as a real server would.
func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		var err error
		body, err = io.ReadAll(r.Body)
		_ = r.Body.Close()
		if err != nil {
			return nil, err
		}
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	unheard := new(atomic.Bool)
	served := r.Clone(context.WithValue(r.Context(), unheardKey{}, unheard))
	served.Body, served.Host, served.RequestURI = io.NopCloser(bytes.NewReader(body)), r.URL.Host, r.URL.RequestURI()

	reply, answered := httptest.NewRecorder(), make(chan bool, 1)
	go func() {
		defer func() {
			cause := recover()
			if cause != nil && cause != http.ErrAbortHandler { //nolint:errorlint // net/http compares it so too
				panic(cause)
			}
			answered <- cause == nil
		}()
		t.handler.ServeHTTP(reply, served)
	}()
	var ok bool
	select {
	case <-r.Context().Done():
	case ok = <-answered:
	}
	// This comes first because the handler may have answered only because the caller left.
	if err := r.Context().Err(); err != nil {
		unheard.Store(true)
		return nil, err
	}
	if !ok {
		return nil, syscall.ECONNRESET
	}
	response := reply.Result()
	response.Request = r
	return response, nil
}
