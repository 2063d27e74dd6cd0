package sandbox

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"syscall"
)

// Client returns an HTTP client that hands every request to h, whatever its host.
// It opens no socket, so it works on the virtual time of testing/synctest.
func Client(h http.Handler) *http.Client {
	return &http.Client{Transport: transport{h}}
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
	served := r.Clone(r.Context())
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
	select {
	case <-r.Context().Done():
		return nil, r.Context().Err()
	case ok := <-answered:
		if err := r.Context().Err(); err != nil {
			return nil, err // the handler may have answered only because the caller left
		}
		if !ok {
			return nil, syscall.ECONNRESET
		}
		response := reply.Result()
		response.Request = r
		return response, nil
	}
}
