package web_test

import (
	"context"
	"encoding/json"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"
	"golang.org/x/crypto/bcrypt"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/sandbox/ordersim"
	"github.com/despatchfeed/despatch/internal/web"
	"github.com/despatchfeed/despatch/test/world"
)

const onCall, onCallPassword, readersPassword = "sam", "a long enough password", "the shared one"

func allowOnCall(t *testing.T) {
	hash, err := bcrypt.GenerateFromPassword([]byte(onCallPassword), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv(config.UsersVariable, onCall+":"+string(hash))
}

// A served is serve with its site, in a world. Its requests come from the person on call.
type served struct {
	*world.World
	site    http.Handler
	process *world.Process
	stop    func()
}

// noRuns has only the reconciliations scheduled, so that any run is one that a person asked for.
var noRuns = world.Setup{Config: "schedule: {runs: []}"}

// playServed tells a story in which serve is not yet started.
func playServed(t *testing.T, setup world.Setup, story func(*served)) {
	allowOnCall(t)
	world.Play(t, setup, func(w *world.World) {
		s := &served{World: w, stop: func() {}}
		defer func() { s.stop() }()
		story(s)
	})
}

func siteOf(queue *job.ActionQueue) http.Handler {
	return web.Handler(web.Options{Ledger: queue.Job.Ledger, Config: queue.Job.Config, Log: zap.NewNop(), Actions: queue,
		Password: func() (string, error) { return readersPassword, nil }})
}

// serve starts serve, in place of any that is running.
func (s *served) serve() {
	s.stop()
	s.process = s.Start()
	s.process.Actions = job.NewActionQueue(s.process.Job)
	s.site, s.stop = siteOf(s.process.Actions), sync.OnceFunc(s.process.Serve())
}

// refused has a run meet a refusal of some orders. The marketplace would now accept them.
func (s *served) refused(n int, reason string) (parcels []*world.Parcel) {
	for range n {
		parcels = append(parcels, s.Order(func(o *ordersim.Order) { o.Refuse = reason }))
	}
	s.Send(parcels...)
	s.Run()
	for _, p := range parcels {
		s.Market.SetQuirks(p.Order, ordersim.Quirks{})
	}
	return parcels
}

func (s *served) causeOf(id string) (cause string) {
	s.Ledger(func(l *ledger.Ledger) {
		p, err := l.Problem(id)
		s.Must(err)
		cause = p.CauseID()
	})
	return cause
}

func (s *served) recorded() (actions []ledger.Action) {
	s.Ledger(func(l *ledger.Ledger) {
		var err error
		actions, err = l.RecentActions(100)
		s.Must(err)
	})
	return actions
}

func (s *served) passesSince(since time.Time) (kinds []string) {
	s.Ledger(func(l *ledger.Ledger) {
		passes, err := l.PassesSince(since)
		s.Must(err)
		for _, p := range passes {
			kinds = append(kinds, p.Kind)
		}
	})
	return kinds
}

func (s *served) wantUnshipped(parcels ...*world.Parcel) {
	s.T.Helper()
	for _, p := range parcels {
		if truth := s.Truth(p); truth.Status == ordersim.Shipped {
			s.T.Errorf("it was confirmed: %s", world.Describe(truth))
		}
	}
}

func (s *served) wantSentByUPS(parcels ...*world.Parcel) {
	s.T.Helper()
	for _, p := range parcels {
		if truth := s.Truth(p); !s.Shows(p) || truth.Packages[0].Carrier != "UPS" {
			s.T.Errorf("want UPS: %s", world.Describe(truth))
		}
	}
}

// A reply is the answer to a request, and the address that gave it.
type reply struct {
	*httptest.ResponseRecorder
	s       *served
	address string
}

func (s *served) sendIn(ctx context.Context, method, address, contentType, body string) reply {
	r := httptest.NewRequestWithContext(ctx, method, "http://127.0.0.1:8480/"+address, strings.NewReader(body))
	r.SetBasicAuth(onCall, onCallPassword)
	r.Header.Set("Content-Type", contentType)
	got := reply{httptest.NewRecorder(), s, address}
	s.site.ServeHTTP(got, r)
	if got.Code == http.StatusSeeOther {
		return s.get(got.Header().Get("Location"))
	}
	return got
}

func (s *served) get(address string) reply { return s.sendIn(s.T.Context(), "GET", address, "", "") }

func (s *served) postJSON(route, body string) reply {
	return s.sendIn(s.T.Context(), "POST", "api/"+route, "application/json", body)
}

var (
	pageForm    = regexp.MustCompile(`(?s)<form class="form" action="(\w+)"( method="post")?>(.*?)</form>`)
	hiddenField = regexp.MustCompile(`<input type="hidden" name="(\w+)" value="([^"]*)">`)
)

// submit sends the page's form with its hidden fields, and with pairs of a field and what is typed in it.
func (r reply) submit(typed ...string) reply {
	r.s.T.Helper()
	form := pageForm.FindStringSubmatch(r.Body.String())
	if form == nil {
		r.s.T.Fatalf("%s has no form:\n%s", r.address, r.Body)
	}
	values := url.Values{}
	for _, field := range hiddenField.FindAllStringSubmatch(form[3], -1) {
		values.Add(field[1], html.UnescapeString(field[2]))
	}
	for i := 0; i < len(typed); i += 2 {
		values.Set(typed[i], typed[i+1])
	}
	if form[2] == "" {
		return r.s.get(form[1] + "?" + values.Encode())
	}
	return r.s.sendIn(r.s.T.Context(), "POST", form[1], "application/x-www-form-urlencoded", values.Encode())
}

// later is the same page after a while.
func (r reply) later(d time.Duration) reply {
	time.Sleep(d)
	return r.s.get(r.address)
}

func (r reply) want(code int, texts ...string) reply {
	r.s.T.Helper()
	want(r.s.T, r.ResponseRecorder, code, texts...)
	return r
}

func (r reply) lacks(texts ...string) reply {
	r.s.T.Helper()
	for _, text := range texts {
		if strings.Contains(r.Body.String(), text) {
			r.s.T.Errorf("%q is in:\n%s", text, r.Body)
		}
	}
	return r
}

func decoded[T any](r reply) (value T) {
	r.s.T.Helper()
	r.s.Must(json.Unmarshal(r.Body.Bytes(), &value))
	return value
}
