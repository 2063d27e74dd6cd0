package web

import (
	"context"
	"errors"
	"math"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/signin"
)

// A guard finds out who sent each request, and serves the pages on which people sign in.
type guard struct {
	*site
	people   *signin.Service
	provider *signin.Provider
}

// guard lets a request reach private only with a [visitor].
func (s *site) guard(private http.Handler) http.Handler {
	g := &guard{s, signin.New(s.Config.SignIn, s.Ledger, s.Password, s.Log), signin.NewProvider(s.Config)}
	mux := http.NewServeMux()
	mux.Handle("/", g.admit(private))
	if s.Config.SignIn.Enabled() {
		g.addSignInRoutes(mux)
		mux.Handle("GET /assets/{name}", private) // The sign-in form needs them, and they are the same for every shop.
	} else {
		mux.Handle("GET /allow-actions", g.admit(s.reading(s.explainActions)))
	}

	origins := http.NewCrossOriginProtection()
	// A proxy may change the Host header, with which an older browser's Origin is compared.
	if u, err := url.Parse(s.Config.PublicURL); err == nil && u.Host != "" {
		_ = origins.AddTrustedOrigin(u.Scheme + "://" + strings.ToLower(u.Host))
	}
	origins.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		deny(w, r, http.StatusForbidden, "this request came from another site, so nothing was done; if it came from this page through a proxy, set public_url")
	}))
	return origins.Handler(mux)
}

func (g *guard) admit(private http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if v, ok := g.identify(w, r); ok {
			v.CanSignIn = g.Config.SignIn.Enabled()
			private.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), visitorKey{}, v)))
		}
	})
}

// identify has answered the request if it returns false.
func (g *guard) identify(w http.ResponseWriter, r *http.Request) (visitor, bool) {
	if !g.Config.SignIn.Enabled() {
		switch password, err := g.Password(); {
		case err != nil:
			g.cannotTell(w, r, err)
			return visitor{}, false
		case password == "" && isLocal(r.Host):
			return visitor{}, true
		case password == "":
			// Any website could point a name of its own at 127.0.0.1, and read the page through the operator's browser.
			deny(w, r, http.StatusForbidden, "without a password this page answers only to localhost; set sign_in.users_file, DESPATCH_LISTEN_PASSWORD or listen_password_file")
			return visitor{}, false
		}
	} else if token := cookieValue(r, sessionCookie); token != "" {
		id, err := g.people.Session(token)
		if err == nil {
			return visitor{Name: id.Name, MayAct: id.Name != "", HasSession: true}, true
		}
		if !errors.Is(err, signin.ErrNoSession) {
			g.cannotTell(w, r, err)
			return visitor{}, false
		}
	}

	if g.OpenToLocal && isLocal(r.Host) && r.Header.Get("Authorization") == "" {
		return visitor{}, true
	}
	id, err := g.people.CheckPassword(offered(r))
	throttled, isThrottled := errors.AsType[*signin.ThrottledError](err)
	switch {
	case err == nil:
		return visitor{Name: id.Name, MayAct: id.Name != ""}, true
	case isThrottled:
		deny(w, r, http.StatusTooManyRequests, err.Error()+"; try again in "+retryAfter(w, throttled.Wait))
	case errors.Is(err, signin.ErrWrongPassword):
		g.askToSignIn(w, r)
	default:
		g.cannotTell(w, r, err)
	}
	return visitor{}, false
}

func (g *guard) askToSignIn(w http.ResponseWriter, r *http.Request) {
	hasForm := g.Config.SignIn.Enabled()
	if hasForm && wantsPage(r) {
		if r.Method == http.MethodGet || r.Method == http.MethodHead {
			seeOther(w, "./sign-in"+nextQuery(strings.TrimPrefix(r.URL.RequestURI(), "/")))
		} else {
			g.showForm(w, http.StatusUnauthorized, signInPage{Trouble: "You were no longer signed in, so nothing was done. Sign in, and then do it again."})
		}
		return
	}
	// The challenge would open the browser's own prompt over a page that is refreshing itself.
	// But with no form, a browser may need one challenge before it sends the password that it holds.
	if !inBackground(r) || !hasForm && r.Header.Get("Authorization") == "" {
		w.Header().Set("WWW-Authenticate", `Basic realm="despatch", charset="UTF-8"`)
	}
	if hasForm {
		deny(w, r, http.StatusUnauthorized, "sign in, or give a user's name and password by HTTP Basic")
	} else {
		deny(w, r, http.StatusUnauthorized, "give the page's password, with any user name or as a bearer token")
	}
}

// cannotTell answers when what a visitor is checked against cannot be read. The cause names places, so a stranger is not given it.
func (g *guard) cannotTell(w http.ResponseWriter, r *http.Request, err error) {
	if !ledger.IsFailure(err) {
		g.Log.Warn("the status page is shut until its passwords can be read", zap.Error(err))
		deny(w, r, http.StatusServiceUnavailable, "the page's password cannot be read; the log says why")
		return
	}
	if !g.people.Recognises(cookieValue(r, sessionCookie)) {
		g.logUnreadable(err)
		err = errors.New("your sign-in is kept there, so it cannot be checked; the log says why")
	}
	if isAPI(r) {
		deny(w, r, http.StatusServiceUnavailable, "the ledger cannot be read: "+err.Error())
		return
	}
	g.fail(w, visitor{CanSignIn: true, Unchecked: true}, err)
}

func isLocal(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// offered reads the Authorization header. A bearer token has no name, so it can only be the shared password.
func offered(r *http.Request) signin.Attempt {
	a := signin.Attempt{Address: clientAddress(r)}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		a.Password = strings.TrimSpace(token)
	} else {
		a.Name, a.Password, _ = r.BasicAuth()
	}
	return a
}

// clientAddress is what wrong passwords are counted under, and grants nothing.
// A peer on a private network may be a proxy, so the address that it added last to X-Forwarded-For is used.
func clientAddress(r *http.Request) string {
	address := parseAddress(r.RemoteAddr)
	if address.IsLoopback() || address.IsPrivate() {
		hops := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
		if last := parseAddress(strings.TrimSpace(hops[strings.LastIndex(hops, ",")+1:])); last.IsValid() {
			address = last
		}
	}
	if address.Is6() { // One subscriber has a whole /64.
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}

// parseAddress takes an address with or without a port.
func parseAddress(text string) netip.Addr {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr().Unmap()
	}
	address, _ := netip.ParseAddr(text)
	return address.Unmap()
}

// retryAfter sets that header, and returns the same wait in words.
func retryAfter(w http.ResponseWriter, wait time.Duration) string {
	seconds := int(math.Ceil(wait.Seconds()))
	w.Header().Set("Retry-After", strconv.Itoa(seconds))
	return plain.Count(seconds, "second")
}
