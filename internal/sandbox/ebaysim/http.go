package ebaysim

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	ordersPath = "/sell/fulfillment/v1/order"
	maxRequest = 1 << 20
	timeFormat = "2006-01-02T15:04:05.000Z"
)

// A call is a request, read whole, at the moment when it takes effect.
type call struct {
	*http.Request
	op   string
	body []byte
	now  time.Time
}

// url is the address of a path on the host that was asked.
func (c call) url(path string) string {
	if c.TLS != nil || c.URL.Scheme == "https" {
		return "https://" + c.Host + path
	}
	return "http://" + c.Host + path
}

type answer struct {
	status   int
	body     object // nil for none
	location string
}

// object is a JSON object on its way out. Spelling each key at its use keeps the wire format in plain sight.
type object = map[string]any

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

func (s *Server) route() {
	s.mux = http.NewServeMux()
	s.handle("POST "+TokenPath, "token", tokenFault, s.token)
	s.handle("GET "+ordersPath, "getOrders", apiFault, s.authorised(s.getOrders))
	s.handle("GET "+ordersPath+"/{id}", "getOrder", apiFault, s.authorised(s.getOrder))
	s.handle("GET "+ordersPath+"/{id}/shipping_fulfillment", "getShippingFulfillments", apiFault, s.authorised(s.getFulfilments))
	s.handle("POST "+ordersPath+"/{id}/shipping_fulfillment", "createShippingFulfillment", apiFault, s.authorised(s.createFulfilment))
	s.handle("/", "unknown", apiFault, func(c call) answer {
		s.Violate("no such call: %s %q", c.Method, c.URL.Path)
		return apiFault(http.StatusNotFound)
	})
}

func (s *Server) handle(pattern, op string, fault func(status int) answer, work func(call) answer) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		s.Lock()
		settings := s.settings
		s.Unlock()
		fail := func(w http.ResponseWriter, status int) {
			if settings.ProxyFaults {
				http.Error(w, "<html>"+http.StatusText(status)+"</html>", status)
				return
			}
			fault(status).write(w, settings.ClockSkew)
		}
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
		if err != nil {
			fail(w, http.StatusRequestEntityTooLarge)
			return
		}
		perform := func() answer {
			now := s.Lock()
			defer s.Unlock()
			return work(call{r, op, body, now})
		}
		s.Faults.Serve(w, r, op, fail, func(w http.ResponseWriter, _ *http.Request) { perform().write(w, settings.ClockSkew) })
	})
}

func (a answer) write(w http.ResponseWriter, skew time.Duration) {
	header := w.Header()
	header.Set("Date", time.Now().Add(skew).UTC().Format(http.TimeFormat))
	header.Set("X-Ebay-C-Request-Id", rand.Text())
	if a.location != "" {
		header.Set("Location", a.location)
	}
	if a.body == nil {
		w.WriteHeader(a.status)
		return
	}
	header.Set("Content-Type", "application/json")
	w.WriteHeader(a.status)
	_ = json.NewEncoder(w).Encode(a.body) // It fails only if the client has gone.
}

// authorised applies what every API call must pass: its token and the quota.
func (s *Server) authorised(work func(call) answer) func(call) answer {
	return func(c call) answer {
		token, bearer := strings.CutPrefix(c.Header.Get("Authorization"), "Bearer ")
		switch {
		case !bearer || !c.now.Before(s.tokens[token]):
			return apiFault(http.StatusUnauthorized)
		case s.settings.QuotaSpent && s.settings.QuotaIn200:
			return answer{status: http.StatusOK, body: apiFault(http.StatusTooManyRequests).body}
		case s.settings.QuotaSpent:
			return apiFault(http.StatusTooManyRequests)
		}
		return work(c)
	}
}

func (s *Server) token(c call) answer {
	form, err := url.ParseQuery(string(c.body))
	id, secret, basic := c.BasicAuth()
	switch {
	case err != nil, !basic, form.Has("client_secret"), form.Get("grant_type") != "refresh_token",
		!strings.HasPrefix(c.Header.Get("Content-Type"), "application/x-www-form-urlencoded"):
		s.Violate("token: not a form that asks for a refresh_token grant, with the client's id and secret by HTTP Basic")
		return tokenError(http.StatusBadRequest, "invalid_request", "request is missing a required parameter or malformed")
	case s.settings.SecretRevoked, id != ClientID, secret != ClientSecret:
		return tokenFault(http.StatusUnauthorized)
	case s.settings.ConsentEnded, form.Get("refresh_token") != RefreshToken:
		return tokenFault(http.StatusBadRequest)
	}
	maps.DeleteFunc(s.tokens, func(_ string, expiry time.Time) bool { return expiry.Before(c.now) })
	token, life := "v^1.1#i^1#"+rand.Text(), cmp.Or(s.settings.TokenLife, 2*time.Hour)
	s.tokens[token] = c.now.Add(life)
	return ok(object{"access_token": token, "expires_in": int(life.Seconds()), "token_type": "User Access Token"})
}

func tokenFault(status int) answer {
	switch status {
	case http.StatusBadRequest:
		return tokenError(status, "invalid_grant", "the provided authorization refresh token is invalid or was issued to another client")
	case http.StatusUnauthorized, http.StatusForbidden:
		return tokenError(status, "invalid_client", "client authentication failed")
	}
	return tokenError(status, "server_error", http.StatusText(status))
}

func tokenError(status int, code, description string) answer {
	return answer{status: status, body: object{"error": code, "error_description": description}}
}

func ok(body object) answer { return answer{status: http.StatusOK, body: body} }

// errorList is the value of errors, and of warnings.
func errorList(id int, message string) []object {
	e := object{"errorId": id, "domain": "API_FULFILLMENT", "category": "REQUEST", "message": message}
	switch {
	case id < 30000:
		e["domain"] = "ACCESS"
	case id == 30500:
		e["category"] = "APPLICATION"
	}
	return []object{e}
}

func apiError(status, id int, message string) answer {
	return answer{status: status, body: object{"errors": errorList(id, message)}}
}

func apiFault(status int) answer {
	ids := map[int]int{400: 32600, 401: 1001, 403: 1100, 404: 2002, 429: 2001}
	return apiError(status, cmp.Or(ids[status], 30500), http.StatusText(status)+".")
}

func badRequest(id int, message string) answer { return apiError(http.StatusBadRequest, id, message) }

// malformed refuses a request that no correct client would send.
func (s *Server) malformed(c call, id int, format string, args ...any) answer {
	reason := fmt.Sprintf(format, args...)
	s.Violate("%s: %s", c.op, reason)
	return badRequest(id, reason)
}

func stamp(t time.Time) string { return t.UTC().Format(timeFormat) }

// inFuture judges by eBay's clock.
func (s *Server) inFuture(c call, t time.Time) bool { return t.After(c.now.Add(s.settings.ClockSkew)) }
