package web

import (
	"net/http"
	"strings"
)

// A visitor is whoever sent a request that the guard has let in. The zero value may only read.
type visitor struct {
	// Name is what the history records for an action. It is "" for someone who is not a named user.
	Name   string
	MayAct bool
	// CanSignIn says that named users are configured.
	CanSignIn bool
	// HasSession says that there is something to sign out of, which there is not with HTTP Basic.
	HasSession bool
	// Unchecked is set on the page that says why a session could not be looked up.
	Unchecked bool
}

type handler func(http.ResponseWriter, *http.Request, visitor)

// visitorKey carries the visitor from the guard to the routes, since a ServeMux passes on only the request.
type visitorKey struct{}

// reading serves everyone whom the guard has let in.
func (s *site) reading(next handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v, _ := r.Context().Value(visitorKey{}).(visitor)
		next(w, r, v)
	})
}

type readOnlyPage struct {
	frame
	// SignInLink brings the visitor back here once they have signed in.
	SignInLink string
}

// acting serves only named users. It is for an action, and for the page that asks before one.
func (s *site) acting(next handler) http.Handler {
	return s.reading(func(w http.ResponseWriter, r *http.Request, v visitor) {
		switch {
		case v.MayAct:
			next(w, r, v)
		case wantsPage(r):
			page := readOnlyPage{s.frame("Only a named user may act", v), "sign-in"}
			if r.Method == http.MethodGet {
				page.SignInLink += nextQuery(strings.TrimPrefix(r.URL.RequestURI(), "/"))
			}
			s.render(w, http.StatusForbidden, "sign_in_needed.html", page)
		case v.CanSignIn:
			deny(w, r, http.StatusForbidden, "only a named user may act, and the shared password only reads; give a user's name and password by HTTP Basic")
		default:
			deny(w, r, http.StatusForbidden, "only a named user may act, and there is none; set sign_in.users_file, and run despatch user add NAME")
		}
	})
}

func (s *site) explainActions(w http.ResponseWriter, _ *http.Request, v visitor) {
	s.render(w, http.StatusOK, "sign_in_needed.html", readOnlyPage{frame: s.frame("How to allow actions", v)})
}

func isAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/api/") }

// inBackground reports whether the page's script sent the request, and not a person.
func inBackground(r *http.Request) bool { return r.Header.Get("X-Requested-With") == "fetch" }

// wantsPage reports whether a browser is going to show the answer. Pages sit at the root, and their links work only from there.
func wantsPage(r *http.Request) bool {
	return strings.Contains(r.Header.Get("Accept"), "text/html") && !inBackground(r) &&
		strings.Count(r.URL.EscapedPath(), "/") == 1 && r.URL.Path != "/metrics"
}

// deny answers in JSON under /api/, and otherwise in plain text.
func deny(w http.ResponseWriter, r *http.Request, code int, why string) {
	if !isAPI(r) {
		http.Error(w, why, code)
		return
	}
	sendJSON(w, code, struct {
		Error string `json:"error"`
	}{why})
}
