package amazonsim

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

const maxRequest = 64 << 20

// A call is a request, read whole, at the moment when it takes effect.
type call struct {
	*http.Request
	op          string
	query       url.Values
	body        []byte
	now         time.Time
	replyHeader http.Header
}

// An answer's body is nil, bytes or a file to send as they are, or a value to send as JSON.
type answer struct {
	status int
	body   any
}

// A file is a body with a content type of its own.
type file struct {
	contentType string
	content     []byte
}

// object is a JSON object on its way out. Spelling each key at its use keeps the wire format in plain sight.
type object = map[string]any

func (s *Server) route() {
	s.mux = http.NewServeMux()
	api := func(pattern, op string, perSecond float64, burst int, work func(call) answer) {
		s.published[op] = RateLimit{perSecond, burst}
		s.handle(pattern, op, apiFault, func(c call) answer {
			if refusal, refused := s.admit(c); refused {
				return refusal
			}
			if header := s.rateHeader(op); header != "" {
				c.replyHeader.Set("X-Amzn-Ratelimit-Limit", header)
			}
			return work(c)
		})
	}
	api("POST /feeds/2021-06-30/documents", "createFeedDocument", 0.5, 15, s.createFeedDocument)
	api("GET /feeds/2021-06-30/documents/{id}", "getFeedDocument", 0.0222, 10, s.locate("feedDocumentId"))
	api("POST /feeds/2021-06-30/feeds", "createFeed", 0.0083, 15, s.createFeed)
	api("GET /feeds/2021-06-30/feeds", "getFeeds", 0.0222, 10, s.getFeeds)
	api("GET /feeds/2021-06-30/feeds/{id}", "getFeed", 2, 15, s.getFeed)
	api("DELETE /feeds/2021-06-30/feeds/{id}", "cancelFeed", 2, 15, s.cancelFeed)
	api("POST "+reportsAPI+"reports", "createReport", 0.0167, 15, s.createReport)
	api("GET "+reportsAPI+"reports/{id}", "getReport", 2, 15, s.getReport)
	api("GET "+reportsAPI+"documents/{id}", "getReportDocument", 0.0167, 15, s.locate("reportDocumentId"))
	api("GET /orders/2026-01-01/orders", "searchOrders", 0.0056, 20, s.searchOrders)
	api("GET /orders/2026-01-01/orders/{id}", "getOrder", 0.5, 30, s.getOrder)
	api("POST /orders/v0/orders/{id}/shipmentConfirmation", "confirmShipment", 2, 10, s.confirmShipment)
	s.handle("POST "+TokenPath, "token", tokenFault, s.token)
	s.handle("PUT /storage/{key}", "upload", storageFault, s.upload)
	s.handle("GET /storage/{key}", "download", storageFault, s.download)
	s.handle("/", "unknown", apiFault, func(c call) answer {
		s.Violate("no such call: %s %q", c.Method, c.URL.Path)
		return apiFault(http.StatusForbidden)
	})
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

func (s *Server) handle(pattern, op string, fault func(status int) answer, work func(call) answer) {
	fail := func(w http.ResponseWriter, status int) {
		s.Lock()
		byProxy := s.settings.ProxyFaults
		s.Unlock()
		if byProxy {
			answer{status, []byte("<html>" + http.StatusText(status) + "</html>")}.write(w)
			return
		}
		fault(status).write(w)
	}
	perform := func(w http.ResponseWriter, r *http.Request, body []byte) answer {
		now := s.Lock()
		defer s.Unlock()
		return work(call{r, op, r.URL.Query(), body, now, w.Header()})
	}
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
		if err != nil {
			fail(w, http.StatusRequestEntityTooLarge)
			return
		}
		s.Faults.Serve(w, r, op, fail, func(w http.ResponseWriter, r *http.Request) { perform(w, r, body).write(w) })
	})
}

func (a answer) write(w http.ResponseWriter) {
	w.Header().Set("Date", time.Now().UTC().Format(http.TimeFormat))
	w.Header().Set("X-Amzn-Requestid", rand.Text())
	body, raw := a.body.([]byte)
	if f, isFile := a.body.(file); isFile {
		w.Header().Set("Content-Type", f.contentType)
		body = f.content
	} else if !raw && a.body != nil {
		w.Header().Set("Content-Type", "application/json")
		body, _ = json.Marshal(a.body) // only strings, numbers and lists of them
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(a.status)
	_, _ = w.Write(body)
}

func apiError(status int, code, message string) answer {
	return answer{status, object{"errors": []object{{"code": code, "message": message}}}}
}

func apiFault(status int) answer {
	codes := map[int]string{400: "InvalidInput", 401: "Unauthorized", 403: "Unauthorized", 404: "NotFound", 429: "QuotaExceeded"}
	return apiError(status, cmp.Or(codes[status], "InternalFailure"), http.StatusText(status)+".")
}

// malformed refuses a request that no correct client would send.
func (s *Server) malformed(c call, format string, args ...any) answer {
	reason := fmt.Sprintf(format, args...)
	s.Violate("%s: %s", c.op, reason)
	return apiError(http.StatusBadRequest, "InvalidInput", reason)
}

// admit applies what every API call must pass: its headers, its token and its rate limit.
func (s *Server) admit(c call) (refusal answer, refused bool) {
	if agent := c.UserAgent(); len(agent) > 500 || !strings.Contains(agent, "(Language=") {
		s.Violate("%s: user agent %q is not in Amazon's form", c.op, agent)
	}
	if _, err := time.Parse("20060102T150405Z", c.Header.Get("X-Amz-Date")); err != nil {
		s.Violate("%s: x-amz-date is missing or malformed", c.op)
	}
	switch {
	case !c.now.Before(s.tokens[c.Header.Get("X-Amz-Access-Token")]):
		return denial("The access token is missing, unknown or expired."), true
	case s.settings.SecretOverdue:
		return denial("The LWA secret token you provided has expired."), true
	case s.settings.NoReportRole && strings.HasPrefix(c.URL.Path, reportsAPI):
		return denial(""), true
	case !s.settings.NoRateLimits && !s.limiters[c.op].AllowN(c.now, 1):
		s.throttled++
		return apiFault(http.StatusTooManyRequests), true
	}
	return answer{}, false
}

// applyLimits brings the limiters into line with the settings. A new one is full.
func (s *Server) applyLimits(now time.Time) {
	for op, published := range s.published {
		granted := s.settings.RateLimits[op]
		perSecond, burst := rate.Limit(cmp.Or(granted.Rate, published.Rate)), cmp.Or(granted.Burst, published.Burst)
		if old := s.limiters[op]; old != nil && old.Burst() == burst {
			old.SetLimitAt(now, perSecond)
		} else {
			s.limiters[op] = rate.NewLimiter(perSecond, burst)
		}
	}
}

func (s *Server) rateHeader(op string) string {
	if s.settings.RateHeader != nil {
		return s.settings.RateHeader(op)
	}
	return fmt.Sprint(float64(s.limiters[op].Limit()))
}

func denial(details string) answer {
	return answer{http.StatusForbidden, object{"errors": []object{{"code": "Unauthorized", "message": "Access is denied.", "details": details}}}}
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

// list reads a comma-joined parameter.
func (c call) list(name string) []string {
	return strings.FieldsFunc(c.query.Get(name), func(r rune) bool { return r == ',' })
}

func (c call) pageSize(name string, usual int) (size int, ok bool) {
	size, err := strconv.Atoi(cmp.Or(c.query.Get(name), strconv.Itoa(usual)))
	return size, err == nil && size >= 1 && size <= 100
}

// period reads a pair of optional times. An absent end is now.
func (c call) period(fromName, toName string) (from, to time.Time, err error) {
	to = c.now
	if c.query.Has(fromName) {
		from, err = time.Parse(time.RFC3339, c.query.Get(fromName))
	}
	if err == nil && c.query.Has(toName) {
		to, err = time.Parse(time.RFC3339, c.query.Get(toName))
	}
	return from, to, err
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.999Z") }

// withoutBlanks drops the empty strings, as the API leaves out what it does not have.
func withoutBlanks(o object) object {
	for key, value := range o {
		if value == "" {
			delete(o, key)
		}
	}
	return o
}
