package web

import (
	"net/http"
)

// A visitor is whoever sent a request that the guard has let in. The zero value may only read.
type visitor struct {
	// Name is what the history records for an action. It is "" for someone who is not a named user.
	Name   string
	MayAct bool
	// CanSignIn says that named users are configured.
	CanSignIn bool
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

// acting serves only named users. It is for an action, and for the page that asks before one.
func (s *site) acting(next handler) http.Handler {
	return s.reading(func(w http.ResponseWriter, r *http.Request, v visitor) {
		if !v.MayAct {
			http.Error(w, "only a named user may act", http.StatusForbidden)
			return
		}
		next(w, r, v)
	})
}
