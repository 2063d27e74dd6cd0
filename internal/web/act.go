package web

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
)

// Each action has a page that asks, whose address holds a one-time key, and a POST to the same path.
// The POST only records the action, under that key, and leads to the page of its outcome. The work is serve's.

const (
	// mostTargets bounds the orders or problems that one request names.
	mostTargets = 1000
	// formPatience is long enough for most actions to be over by the time that their outcome is first shown.
	formPatience = 3 * time.Second
)

var errTooManyTargets = refusef(http.StatusUnprocessableEntity, "one action takes at most %d orders or problems; do them in parts", mostTargets)

func (s *site) addActionRoutes(mux *http.ServeMux) {
	for path, steps := range map[string]struct{ ask, do responder }{
		"/retry":     {s.askRetry, s.doRetry},
		"/dismiss":   {s.askDismiss, s.doDismiss},
		"/message":   {s.askMessage, s.doMessage},
		"/run":       {s.askPass(ledger.RunAction), s.doPass(ledger.RunAction)},
		"/reconcile": {s.askPass(ledger.ReconcileAction), s.doPass(ledger.ReconcileAction)},
	} {
		mux.Handle("GET "+path, s.acting(s.showing(s.withForm(steps.ask))))
		mux.Handle("POST "+path, s.acting(s.showing(s.withForm(steps.do))))
	}
	mux.Handle("GET /action", s.reading(s.showing(s.showOutcome)))
	mux.Handle("GET /actions", s.reading(s.showing(s.showActions)))
}

func (s *site) needsActions(next responder) responder {
	return func(w http.ResponseWriter, r *http.Request, v visitor) error {
		if s.Actions == nil {
			return refusef(http.StatusNotImplemented, "this site only reads; use the one that despatch serve gives")
		}
		return next(w, r, v)
	}
}

// A noticePage says why there is nothing to ask.
type noticePage struct {
	frame
	Text string
	// Outcome and Afresh, unless empty, are addresses.
	Outcome, Afresh string
}

// showing gives a page's errors a page of their own.
func (s *site) showing(next responder) handler {
	return func(w http.ResponseWriter, r *http.Request, v visitor) {
		err := s.needsActions(next)(w, r, v)
		if err == nil {
			return
		}
		if code := statusOf(err); code == http.StatusServiceUnavailable {
			s.fail(w, v, err)
		} else {
			s.render(w, code, "act_notice.html", noticePage{frame: s.frame("Nothing was done", v), Text: sentence(err.Error())})
		}
	}
}

func (s *site) nothingToDo(w http.ResponseWriter, v visitor, text string) error {
	s.render(w, http.StatusOK, "act_notice.html", noticePage{frame: s.frame("Nothing to do", v), Text: text})
	return nil
}

// withForm parses the request's form, and answers for an action whose key has been used.
func (s *site) withForm(next responder) responder {
	return func(w http.ResponseWriter, r *http.Request, v visitor) error {
		r.Body = http.MaxBytesReader(w, r.Body, longestBody)
		if err := r.ParseForm(); err != nil {
			return refusef(http.StatusBadRequest, "the form cannot be read (%s); go back, reload the page and try again", err)
		}
		if key := r.Form.Get("key"); !actionKey.MatchString(key) && (key != "" || r.Method == http.MethodPost) {
			return refusef(http.StatusBadRequest, "the form is incomplete; start again from the order or the problem")
		}
		if answered, err := s.answerIfDone(w, r, v); answered || err != nil {
			return err
		}
		return next(w, r, v)
	}
}

var actionKey = regexp.MustCompile(`^[A-Z2-7]{26,64}$`)

// findAction keeps text that is no key away from the database.
func (s *site) findAction(id string) (ledger.Action, error) {
	if !actionKey.MatchString(id) {
		return ledger.Action{}, nil
	}
	return s.Ledger.Action(id)
}

// answerIfDone leads a repeated POST to the first one's outcome. A question is not redirected, or the back button could never get past it.
func (s *site) answerIfDone(w http.ResponseWriter, r *http.Request, v visitor) (answered bool, err error) {
	a, err := s.findAction(r.Form.Get("key"))
	switch {
	case err != nil || a.ID == "":
		return false, err
	case r.Method == http.MethodPost:
		seeOther(w, outcomeOf(a.ID))
	default:
		s.render(w, http.StatusOK, "act_notice.html", noticePage{s.frame("Already done", v),
			"This was confirmed on " + a.MadeAt.In(s.Config.Calendar.Zone()).Format("Mon 2 Jan at 15:04") + " by " + a.By.Name + ", and is not done twice.",
			outcomeOf(a.ID), addressWithKey(r, "")})
	}
	return true, nil
}

func outcomeOf(id string) string { return "action?id=" + id }

// addressWithKey is the request's own address, with another key or with none.
func addressWithKey(r *http.Request, key string) string {
	query := r.URL.Query()
	if query.Del("key"); key != "" {
		query.Set("key", key)
	}
	return strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, "/")+"?"+query.Encode(), "?")
}

// giveKey puts a key in a question's address, if it has none, so that the back button and a reload come to the same key.
func giveKey(w http.ResponseWriter, r *http.Request) (redirected bool) {
	if redirected = r.Form.Get("key") == ""; redirected {
		seeOther(w, addressWithKey(r, ledger.NewActionID()))
	}
	return redirected
}

// A question is what every page that asks has.
type question struct {
	frame
	// Key and Digest go back with the answer. Digest stands for what was shown.
	Key, Digest, Note string
	// Changed is set when an answer is not taken, because what it agreed to is no longer what would be done.
	Changed bool
	Shadow  bool
}

// LongestNote is for the note's field.
func (question) LongestNote() int { return job.LongestNote }

func (s *site) question(title string, r *http.Request, v visitor, digest string) question {
	return question{s.frame(title, v), r.Form.Get("key"), digest, r.Form.Get("note"), r.Method == http.MethodPost, s.Config.Shadow}
}

func (q question) status() int {
	if q.Changed {
		return http.StatusConflict
	}
	return http.StatusOK
}

func actionBy(v visitor, kind ledger.ActionKind, note string) ledger.Action {
	return ledger.Action{Kind: kind, By: order.Operator{Name: v.Name, Note: note}}
}

// record records the action that a form agreed to, and leads to its outcome.
func (s *site) record(w http.ResponseWriter, r *http.Request, a ledger.Action, requests ...*ledger.Request) error {
	a.ID, a.By.Note = r.Form.Get("key"), r.Form.Get("note")
	patience := formPatience
	if a.Kind.IsPass() {
		patience = 0
	}
	_, err := s.Actions.Request(r.Context(), a, patience, requests...)
	if err == nil {
		seeOther(w, outcomeOf(a.ID))
	}
	return err
}

// targets are the orders or problems that a page is about.
type targets struct {
	IDs []string
	// Cause is set if they were named by their cause. More counts those of it that are left for another time.
	Cause string
	More  int
}

// targetsOf reads a repeatable field, or else a cause, of whose open problems pick chooses the ids.
func (s *site) targetsOf(form url.Values, field string, pick func(ledger.Problem) string) (t targets, err error) {
	if t.IDs = form[field]; len(t.IDs) > mostTargets {
		return t, errTooManyTargets
	}
	if len(t.IDs) > 0 {
		return t, nil
	}
	if t.Cause = form.Get("cause"); t.Cause == "" {
		return t, refusef(http.StatusBadRequest, "the address names no order or problem; start again from Problems")
	}
	open, err := s.Ledger.OpenProblemsOfCause(t.Cause)
	for _, p := range open {
		switch id := pick(p); {
		case id == "":
		case len(t.IDs) < mostTargets:
			t.IDs = append(t.IDs, id)
		default:
			t.More++
		}
	}
	return t, err
}

// Rest says what is left out of a cause that is too large for one action.
func (t targets) Rest() string {
	if t.More == 0 {
		return ""
	}
	return fmt.Sprintf("These are the oldest %d. Come back afterwards for the other %d.", len(t.IDs), t.More)
}

const causeHasGone = "No problem with this cause is open any more. Someone may have dealt with it, or it may have cleared by itself."
