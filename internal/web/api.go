package web

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
)

// A responder answers, or returns an error for [site.answering] or [site.showing] to put into words.
type responder func(http.ResponseWriter, *http.Request, visitor) error

func (s *site) addAPIRoutes(mux *http.ServeMux) {
	var routes []string
	add := func(method, path string, guard func(handler) http.Handler, answer responder) {
		routes = append(routes, method+" "+strings.Replace(path, "...", "", 1))
		mux.Handle(method+" "+path, guard(s.answering(answer)))
		mux.Handle(path, s.reading(s.answering(func(w http.ResponseWriter, r *http.Request, _ visitor) error {
			w.Header().Set("Allow", method)
			return refusef(http.StatusMethodNotAllowed, "this route does not take %s; use %s", plain.Quote(r.Method), method)
		})))
	}
	add("GET", "/api/status", s.reading, s.apiStatus)
	add("GET", "/api/orders", s.reading, s.apiOrders)
	add("GET", "/api/orders/{number...}", s.reading, s.apiOrder)
	add("GET", "/api/actions/{id}", s.reading, s.needsActions(s.apiAction))
	add("POST", "/api/retry", s.acting, s.needsActions(s.apiRetry))
	add("POST", "/api/dismiss", s.acting, s.needsActions(s.apiDismiss))
	add("POST", "/api/run", s.acting, s.needsActions(s.apiRun))
	add("POST", "/api/reconcile", s.acting, s.needsActions(s.apiReconcile))
	mux.Handle("/api/", s.reading(s.answering(func(http.ResponseWriter, *http.Request, visitor) error {
		return refusef(http.StatusNotFound, "there is no such route; use one of %s", strings.Join(routes, ", "))
	})))
}

// A refusal is a request's own fault, with the status that says so.
type refusal struct {
	code int
	text string
}

func (r *refusal) Error() string { return r.text }

func refusef(code int, format string, args ...any) error {
	return &refusal{code, fmt.Sprintf(format, args...)}
}

// statusOf takes any error that is not the caller's for a failure of the ledger.
func statusOf(err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.code
	}
	if _, ok := errors.AsType[*job.MistakeError](err); ok {
		return http.StatusUnprocessableEntity
	}
	return http.StatusServiceUnavailable
}

func (s *site) answering(answer responder) handler {
	return func(w http.ResponseWriter, r *http.Request, v visitor) {
		err := answer(w, r, v)
		if err == nil {
			return
		}
		code, text := statusOf(err), err.Error()
		if code == http.StatusServiceUnavailable && ledger.IsFailure(err) {
			s.logUnreadable(err)
			text += "; try again, and see despatch doctor if it lasts"
		}
		deny(w, r, code, plain.Text(text))
	}
}

const jsonType = "application/json; charset=utf-8"

func sendJSON[T any](w http.ResponseWriter, code int, value T) {
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(code)
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // The client has gone.
}

// longestBody has room for [mostTargets] of the longest order numbers.
const longestBody = 1 << 20

// readJSON reads one object, in which a field that T lacks is an error. An empty body is an empty object.
func readJSON[T any](w http.ResponseWriter, r *http.Request, example string) (body T, err error) {
	if r.URL.RawQuery != "" {
		return body, refusef(http.StatusBadRequest, "this route takes no query parameters; send a JSON body such as %s", example)
	}
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, longestBody))
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return body, refusef(http.StatusRequestEntityTooLarge, "the body is over 1 MiB; name fewer orders in one request")
	}
	if text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff"))); err == nil && len(text) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		if err = decoder.Decode(&body); err == nil && decoder.InputOffset() < int64(len(text)) {
			err = errors.New("something follows the object")
		}
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field == "" {
		err = errors.New("it is not an object")
	} else if ok {
		err = fmt.Errorf("%s cannot be a JSON %s", mistyped.Field, mistyped.Value)
	}
	if err != nil {
		return body, refusef(http.StatusBadRequest, "the body cannot be read (%s); send JSON such as %s", plain.Clip(strings.TrimPrefix(err.Error(), "json: "), 200), example)
	}
	return body, nil
}

// queryOf refuses a parameter that is misspelt or repeated, since a filter that is ignored would list too much.
func queryOf(r *http.Request, known ...string) (url.Values, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, refusef(http.StatusBadRequest, "the query cannot be read (%s); percent-encode its values", err)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch {
		case len(known) == 0:
			return nil, refusef(http.StatusBadRequest, "this route takes no query parameters; leave out %s", plain.Quote(name))
		case !slices.Contains(known, name):
			return nil, refusef(http.StatusBadRequest, "there is no query parameter %s; use %s", plain.Quote(name), strings.Join(known, ", "))
		case len(query[name]) > 1:
			return nil, refusef(http.StatusBadRequest, "the query has %s more than once; give it once", name)
		}
	}
	return query, nil
}

func (s *site) apiStatus(w http.ResponseWriter, r *http.Request, _ visitor) error {
	if _, err := queryOf(r); err != nil {
		return err
	}
	status, err := report.ReadStatus(s.Ledger, s.Config, time.Now(), math.MaxInt32)
	if err == nil {
		sendJSON(w, http.StatusOK, status)
	}
	return err
}

func (s *site) apiOrder(w http.ResponseWriter, r *http.Request, _ visitor) error {
	query, err := queryOf(r, "account")
	if err != nil {
		return err
	}
	number := plain.Clip(r.PathValue("number"), longestQuery)
	orders, err := report.FindOrders(s.Ledger, s.Config, time.Now(), number, strings.ToLower(strings.TrimSpace(query.Get("account"))))
	if err != nil {
		return err
	}
	problems, err := report.FindProblems(s.Ledger, s.Config, number)
	switch {
	case err != nil:
		return err
	case len(orders) > 0:
		sendJSON(w, http.StatusOK, report.Found{Orders: orders, Problems: problems})
		return nil
	case len(problems) > 0:
		return refusef(http.StatusNotFound, "the ledger has no order %s, but the open problem %s names it; see /api/status", plain.Quote(number), problems[0].ID)
	}
	return refusef(http.StatusNotFound, "the ledger has no order or tracking number %s; give the whole number. A parcel appears once a run has collected it", plain.Quote(number))
}

func (s *site) apiOrders(w http.ResponseWriter, r *http.Request, _ visitor) error {
	query, err := queryOf(r, "due", "late", "from", "to", "month", "account", "warehouse")
	if err != nil {
		return err
	}
	filter, err := s.apiFilter(query)
	if err != nil {
		return refusef(http.StatusBadRequest, "%s", strings.NewReplacer("--from", "from", "--to", "to", "--month", "month").Replace(err.Error()))
	}
	books, err := report.ReadBooks(s.Ledger, s.Config, filter.Account)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", jsonType)
	out := bufio.NewWriter(w)
	list := report.NewListJSON(out, books)
	// The status has gone by the time of a failure, so the object ends with it, as on the command line.
	_ = list.End(report.ListOrders(s.Ledger, s.Config, time.Now(), filter, func(o report.Listed) error {
		list.Add(o)
		return context.Cause(r.Context())
	}))
	_ = out.Flush()
	return nil
}

func (s *site) apiFilter(query url.Values) (f report.Filter, err error) {
	for name, flag := range map[string]*bool{"due": &f.Due, "late": &f.Late} {
		if value := query.Get(name); value == "" {
			*flag = query.Has(name)
		} else if *flag, err = strconv.ParseBool(value); err != nil {
			return f, fmt.Errorf("%s is %s; write true or false", name, plain.Quote(value))
		}
	}
	if query.Get("month") != "" && query.Get("from")+query.Get("to") != "" {
		return f, errors.New("give either month, or from and to")
	}
	f.Account, f.Warehouse = strings.ToLower(strings.TrimSpace(query.Get("account"))), strings.TrimSpace(query.Get("warehouse"))
	if names := s.accountNames(); f.Account != "" && !slices.Contains(names, f.Account) {
		return f, fmt.Errorf("despatch confirms the orders of no account named %s; use one of %s", plain.Quote(f.Account), strings.Join(names, ", "))
	}
	f.Period, err = report.ParsePeriod(query.Get("from"), query.Get("to"), query.Get("month"))
	return f, err
}

func (s *site) accountNames() (names []string) {
	for _, a := range s.Config.Confirmed() {
		names = append(names, a.Name)
	}
	return names
}
