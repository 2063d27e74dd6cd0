package miraklsim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/sandbox"
)

const (
	maxRequest = 4 << 20
	// maxPage is the most that a page holds, and the most ids that a query takes.
	maxPage = 100
	// inFlight is how long after a 429 a call may arrive that was sent before the client heard of it.
	inFlight = 500 * time.Millisecond
)

// A call is a request, read whole, at the moment when it takes effect.
type call struct {
	*http.Request
	op    string
	query url.Values
	body  []byte
	now   time.Time
}

// An answer's body is nil, bytes to send as they are, or a value to send as JSON.
type answer struct {
	status int
	body   any
	header http.Header
	// retryAfter is what its Retry-After header says, if it has one.
	retryAfter time.Duration
}

// object is a JSON object on its way out. Spelling each key at its use keeps the wire format in plain sight.
type object = map[string]any

// A pause is the time for which a 429 asked the client to wait.
type pause struct {
	from, until time.Time
	request     *http.Request
}

func (s *Server) route() {
	s.mux = http.NewServeMux()
	s.handle("GET /api/account", "A01", account)
	s.handle("GET /api/platform/configuration", "PC01", s.configuration)
	s.handle("GET /api/shipping/carriers", "SH21", s.listCarriers)
	s.handle("GET /api/orders", "OR11", s.listOrders, "order_ids", "order_state_codes", "start_update_date", "max", "offset")
	s.handle("PUT /api/orders/{id}/accept", "OR21", func(c call) answer { return s.malformed(c, "accepting an order is the seller's decision") })
	s.handle("PUT /api/orders/{id}/tracking", "OR23", s.setOrderTracking)
	s.handle("PUT /api/orders/{id}/ship", "OR24", s.shipOrder)
	s.handle("GET /api/shipments", "ST11", s.listShipments, "order_id", "limit", "page_token")
	s.handle("POST /api/shipments", "ST01", s.createShipments)
	s.handle("POST /api/shipments/tracking", "ST23", s.setShipmentTracking)
	s.handle("PUT /api/shipments/ship", "ST24", s.shipShipments)
	s.handle("/", "unknown", func(c call) answer {
		s.Violate("no such call: %s %q", c.Method, c.URL.Path)
		return failure(http.StatusNotFound, "")
	})
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// handle adds a call, which takes these parameters and shop_id.
func (s *Server) handle(pattern, op string, work func(call) answer, parameters ...string) {
	perform := func(r *http.Request, body []byte) answer {
		c := call{r, op, r.URL.Query(), body, s.Lock()}
		defer s.Unlock()
		if refusal, refused := s.admit(c, parameters); refused {
			return refusal
		}
		return work(c)
	}
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		fail := func(w http.ResponseWriter, status int) { s.reply(w, r, op, s.injected(status)) }
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
		if err != nil {
			fail(w, http.StatusRequestEntityTooLarge)
			return
		}
		leave := s.arrive(r, op)
		defer leave()
		s.Faults.Serve(w, r, op, fail, func(w http.ResponseWriter, r *http.Request) {
			a := perform(r, body)
			leave() // The client may send its next call as soon as it has this answer.
			s.reply(w, r, op, a)
		})
	})
}

// arrive judges a call's timing, and counts it as under way until leave is called.
func (s *Server) arrive(r *http.Request, op string) (leave func()) {
	now := s.Lock()
	defer s.Unlock()
	if s.settings.ManyClients {
		return func() {}
	}
	if p := s.pauses[op]; now.After(p.from.Add(inFlight)) && now.Before(p.until) && !sandbox.Unheard(p.request) {
		s.Violate("%s: it came %s before Retry-After had passed", op, p.until.Sub(now))
	}
	if op == "OR11" || op == "ST11" {
		for other := range s.reading {
			// A read that the client gave up does not count, and it may arrive after the one that took its place.
			if r.Context().Err() == nil && other.Context().Err() == nil {
				s.Violate("%s: another read was under way", op)
			}
		}
		s.reading[r] = true
	}
	return func() {
		s.Lock()
		defer s.Unlock()
		delete(s.reading, r)
	}
}

// admit applies what every call must pass: its headers, its key, its shop and its parameters.
func (s *Server) admit(c call, parameters []string) (refusal answer, refused bool) {
	if c.Header.Get("Accept") != "application/json" {
		s.Violate("%s: without Accept: application/json, the reply may be XML", c.op)
	}
	for name := range c.query {
		if name != "shop_id" && !slices.Contains(parameters, name) {
			return s.malformed(c, "parameter %q is not known", name), true
		}
	}
	switch {
	case c.Header.Get("Authorization") != APIKey || s.settings.KeyRevoked:
		return failure(http.StatusUnauthorized, ""), true
	case c.query.Has("shop_id") && c.query.Get("shop_id") != strconv.Itoa(ShopID):
		return failure(http.StatusForbidden, ""), true
	case strings.HasPrefix(c.op, "ST") && !s.settings.Shipments && (c.op != "ST11" || !s.settings.ListsShipments):
		return failure(http.StatusNotFound, ""), true
	}
	return answer{}, false
}

func (s *Server) injected(status int) answer {
	s.Lock()
	defer s.Unlock()
	a := failure(status, "")
	if status == http.StatusTooManyRequests {
		a = throttled(cmp.Or(s.settings.RetryAfter, time.Second))
	}
	if s.settings.ProxyFaults {
		a.body = []byte("<html>" + http.StatusText(status) + "</html>")
	}
	return a
}

func throttled(wait time.Duration) answer {
	a := failure(http.StatusTooManyRequests, "")
	a.retryAfter = (wait + time.Second - 1).Truncate(time.Second)
	a.header = http.Header{"Retry-After": {strconv.Itoa(int(a.retryAfter.Seconds()))}}
	return a
}

// reply holds the client to a Retry-After only if it gets the answer.
func (s *Server) reply(w http.ResponseWriter, r *http.Request, op string, a answer) {
	if a.retryAfter > 0 && !sandbox.IsLost(w) {
		now := s.Lock()
		s.pauses[op] = pause{now, now.Add(a.retryAfter), r}
		s.Unlock()
	}
	a.write(w)
}

func (a answer) write(w http.ResponseWriter) {
	for name, values := range a.header {
		w.Header()[name] = values
	}
	w.Header().Set("Date", time.Now().UTC().Format(http.TimeFormat))
	body, raw := a.body.([]byte)
	if !raw && a.body != nil {
		w.Header().Set("Content-Type", "application/json")
		body, _ = json.Marshal(a.body) // only strings, numbers and lists of them
	}
	w.WriteHeader(a.status)
	_, _ = w.Write(body)
}

func success(body object) answer { return answer{status: http.StatusOK, body: body} }

func failure(status int, message string) answer {
	return answer{status: status, body: object{"status": status, "message": cmp.Or(message, http.StatusText(status))}}
}

// malformed refuses a request that no correct client would send.
func (s *Server) malformed(c call, format string, args ...any) answer {
	reason := fmt.Sprintf(format, args...)
	s.Violate("%s: %s", c.op, reason)
	return failure(http.StatusBadRequest, reason)
}

// decode reads a JSON body strictly.
func (c call) decode(into any) error {
	if kind := c.Header.Get("Content-Type"); !strings.HasPrefix(kind, "application/json") {
		return fmt.Errorf("content type %q is not JSON", kind)
	}
	decoder := json.NewDecoder(bytes.NewReader(c.body))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// pageSize is ten unless the client says otherwise.
func (c call) pageSize(name string) (size int, ok bool) {
	size, err := strconv.Atoi(cmp.Or(c.query.Get(name), "10"))
	return size, err == nil && size >= 1 && size <= maxPage
}

// timeOrNull and textOrNull give null for what is absent, as Mirakl does.
func timeOrNull(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format("2006-01-02T15:04:05.999Z")
}

func textOrNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}
