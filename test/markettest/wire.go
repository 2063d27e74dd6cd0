package markettest

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// A wire carries a client's requests, keeps them, and lets a test act as whatever lies on the way to the marketplace.
type wire struct {
	simulator http.RoundTripper

	mu       sync.Mutex
	requests []*http.Request
	meddle   meddler
}

// A meddler answers a call to the API. It may pass the request on to the simulator.
type meddler func(r *http.Request, simulator http.RoundTripper) (*http.Response, error)

func (w *wire) RoundTrip(r *http.Request) (*http.Response, error) {
	w.mu.Lock()
	w.requests = append(w.requests, r)
	meddle := w.meddle
	w.mu.Unlock()
	if meddle == nil || origin(r) != Endpoint {
		return w.simulator.RoundTrip(r)
	}
	return meddle(r, w.simulator)
}

func (w *wire) setMeddler(meddle meddler) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.meddle = meddle
}

func (w *wire) sent() []*http.Request {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.requests)
}

// credentials lists the tokens and keys that the requests carried.
func (w *wire) credentials() (found []string) {
	for _, r := range w.sent() {
		if c := credential(r); c != "" && !slices.Contains(found, c) {
			found = append(found, c)
		}
	}
	return found
}

// strayed describes each request to a host that the client was not given.
func (w *wire) strayed() (found []string) {
	for _, r := range w.sent() {
		if o := origin(r); o != Endpoint && o != TokenHost {
			found = append(found, "a request went to "+o)
		}
	}
	return found
}

func credential(r *http.Request) string {
	value := r.Header.Get("Authorization") + r.Header.Get("X-Amz-Access-Token")
	return value[strings.LastIndex(value, " ")+1:]
}

func origin(r *http.Request) string { return r.URL.Scheme + "://" + r.URL.Host }

// Reply makes an answer that did not come from a simulator.
func Reply(status int, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, ContentLength: -1, Body: io.NopCloser(strings.NewReader(body))}
}

// rewrite passes a request on, and changes the body of its reply.
func rewrite(r *http.Request, simulator http.RoundTripper, change func(body string) string) (*http.Response, error) {
	reply, err := simulator.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	changed := Reply(reply.StatusCode, change(string(body)))
	changed.Header = reply.Header
	return changed, err
}
