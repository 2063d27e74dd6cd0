package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"strings"

	"go.uber.org/zap"
)

// guard asks for the password. Without one it checks the Host header, or else any website
// could point a name of its own at 127.0.0.1 and read the page through the operator's browser.
func (s *site) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch password, err := s.Password(); {
		case err != nil:
			s.Log.Warn("the status page is shut until its password can be read", zap.Error(err))
			http.Error(w, "the page's password cannot be read; the log says why", http.StatusServiceUnavailable)
		case password == "" && !isLocal(r.Host):
			http.Error(w, "without a password this page answers only to localhost; set DESPATCH_LISTEN_PASSWORD or listen_password_file", http.StatusForbidden)
		case password != "" && !same(offered(r), password):
			w.Header().Set("WWW-Authenticate", `Basic realm="despatch", charset="UTF-8"`)
			http.Error(w, "give the page's password, with any user name or as a bearer token", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isLocal(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

func offered(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	_, password, _ := r.BasicAuth()
	return password
}

// same takes a time that gives away neither the password nor its length.
func same(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}
