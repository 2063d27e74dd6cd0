package web

import (
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/signin"
)

const (
	sessionCookie = "despatch_session"
	// deviceCookie outlasts a sign-out. It keeps strangers' wrong passwords from holding up this browser's next sign-in.
	deviceCookie = "despatch_device"
	deviceLife   = 365 * 24 * time.Hour

	longestSignInForm = 16 << 10
	// longestNext leaves the provider's cookie within the 4 KB that browsers keep.
	longestNext = 2500
)

// ownPage matches a page at the root and its query, and so nothing that leads to another site or out of the proxy's path.
var ownPage = regexp.MustCompile(`^([a-z][a-z0-9._-]*)?(\?[!-~]*)?$`)

type signInPage struct {
	frame
	// Next is the page to go on to.
	Next, Name    string
	Trouble, News string

	HasUsers, HasShared, NoUsersYet bool
	// ProviderLink is "" if there is no provider.
	ProviderLink, ProviderName string
}

func (g *guard) addSignInRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /sign-in", g.signInForm)
	mux.HandleFunc("POST /sign-in", g.signIn)
	mux.HandleFunc("POST /sign-out", g.signOut)
	if g.Config.SignIn.OIDC.Enabled() {
		mux.HandleFunc("GET /"+providerPage, g.goToProvider)
		mux.HandleFunc("GET /"+signin.CallbackPage, g.returnFromProvider)
	}
}

func (g *guard) signInForm(w http.ResponseWriter, r *http.Request) {
	page := signInPage{Next: r.URL.Query().Get("next")}
	// Someone who has since signed in on another tab need not do so again.
	if token := cookieValue(r, sessionCookie); token != "" {
		if id, err := g.people.Session(token); err == nil && id.Name != "" {
			seeOther(w, "./"+safeNext(page.Next))
			return
		}
	}
	if r.URL.Query().Has("signed-out") {
		page.News = "You have signed out."
	}
	g.showForm(w, http.StatusOK, page)
}

func (g *guard) showForm(w http.ResponseWriter, code int, page signInPage) {
	page.frame, page.Next = g.frame("Sign in", visitor{}), safeNext(page.Next)
	page.Bare = true
	shared, _ := g.Password()
	users, err := g.people.Users()
	page.HasUsers, page.HasShared = g.Config.SignIn.HasPasswords(), shared != ""
	page.NoUsersYet = page.HasUsers && err == nil && len(users.All) == 0
	if issuer, err := url.Parse(g.Config.SignIn.OIDC.Issuer); err == nil && issuer.Host != "" {
		// The provider returns to public_url, so the visit has to begin there for its cookie to be found.
		page.ProviderLink, page.ProviderName = g.Config.PublicURL+"/"+providerPage+nextQuery(page.Next), issuer.Hostname()
	}
	g.render(w, code, "sign_in.html", page)
}

func (g *guard) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, longestSignInForm)
	if err := r.ParseForm(); err != nil {
		g.showForm(w, http.StatusBadRequest, signInPage{Trouble: "The form could not be read, or was too long. Try again."})
		return
	}
	name := r.PostForm.Get("username")
	page := signInPage{Next: r.PostForm.Get("next"), Name: plain.Clip(name, 254)}
	id, err := g.people.CheckPassword(signin.Attempt{
		Name: name, Password: r.PostForm.Get("password"), Address: clientAddress(r), Device: cookieValue(r, deviceCookie),
	})
	throttled, isThrottled := errors.AsType[*signin.ThrottledError](err)
	switch {
	case err == nil:
		if device := g.people.DeviceToken(id); device != "" {
			g.setCookie(w, r, deviceCookie, device, deviceLife)
		}
		g.startSession(w, r, id, page.Next)
	case isThrottled:
		page.Trouble = "There have been too many wrong passwords. Try again in " + retryAfter(w, throttled.Wait) + "."
		g.showForm(w, http.StatusTooManyRequests, page)
	case errors.Is(err, signin.ErrWrongPassword):
		page.Trouble = "The name or the password is wrong."
		g.showForm(w, http.StatusUnauthorized, page)
	default:
		g.cannotTell(w, r, err)
	}
}

func (g *guard) startSession(w http.ResponseWriter, r *http.Request, id signin.Identity, next string) {
	token, err := g.people.StartSession(id)
	// The browser is about to lose its earlier session's cookie, and so could never sign out of it.
	if earlier := cookieValue(r, sessionCookie); err == nil && earlier != "" {
		err = g.people.EndSession(earlier)
	}
	switch {
	case err == nil:
		g.setCookie(w, r, sessionCookie, token, g.Config.SignIn.SessionLength())
		seeOther(w, "./"+safeNext(next))
	case ledger.IsFailure(err): // They have just proved who they are, so they may know why.
		g.fail(w, visitor{CanSignIn: true, Unchecked: true}, err)
	default:
		g.cannotTell(w, r, err)
	}
}

// signOut keeps the cookie if the session could not be ended, so that the person can try again.
func (g *guard) signOut(w http.ResponseWriter, r *http.Request) {
	if token := cookieValue(r, sessionCookie); token != "" {
		if err := g.people.EndSession(token); err != nil {
			g.cannotTell(w, r, err)
			return
		}
	}
	g.setCookie(w, r, sessionCookie, "", -time.Second)
	seeOther(w, "./sign-in?signed-out")
}

// setCookie gives no path, so the browser uses the folder under which a proxy has put the site.
// SameSite is Lax because a link in an alert comes from another site, and must arrive signed in.
func (g *guard) setCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: g.usesHTTPS(r),
	})
}

// usesHTTPS reports whether the browser's own connection does, since TLS ends at a proxy.
func (g *guard) usesHTTPS(r *http.Request) bool {
	if scheme, _, found := strings.Cut(r.Header.Get("Origin"), "://"); found {
		return scheme == "https"
	}
	return r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(strings.ToLower(g.Config.PublicURL), "https://")
}

func cookieValue(r *http.Request, name string) string {
	if cookie, err := r.Cookie(name); err == nil {
		return cookie.Value
	}
	return ""
}

// seeOther keeps a location relative. http.Redirect would make it start at the root, outside a proxy's path.
func seeOther(w http.ResponseWriter, location string) {
	w.Header().Set("Location", location)
	w.WriteHeader(http.StatusSeeOther)
}

// safeNext returns "", the first page, for anything but one of this site's pages.
func safeNext(next string) string {
	if len(next) > longestNext || !ownPage.MatchString(next) {
		return ""
	}
	return next
}

func nextQuery(next string) string {
	if next = safeNext(next); next == "" {
		return ""
	}
	return "?next=" + url.QueryEscape(next)
}
