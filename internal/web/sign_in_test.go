package web_test

import (
	"encoding/base64"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"
)

const samsPassword = "sam's own password"

// A usersFile is the configured file of a site.
type usersFile struct {
	*site
	path, settings string
}

// withUsers gives the site one user, sam. More may begin with other keys of sign_in.
func (s *site) withUsers(t *testing.T, more string) usersFile {
	f := usersFile{site: s, path: filepath.Join(t.TempDir(), "users")}
	f.settings = "sign_in:\n  users_file: '" + f.path + "'\n" + more
	f.put("sam", samsPassword)
	f.restart()
	return f
}

func (f usersFile) restart() { f.configure(f.settings) }

func (f usersFile) put(name, password string) {
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	f.Must(errors.Join(err, os.WriteFile(f.path, []byte("not a user's line\n"+name+":"+string(hash)+"\n"), 0o600)))
}

func basicOf(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }

// submitSignIn takes pairs of a header and its value, as ask does.
func (s *site) submitSignIn(name, password, next string, headers ...string) *httptest.ResponseRecorder {
	form := url.Values{"username": {name}, "password": {password}, "next": {next}}
	r := httptest.NewRequest("POST", "http://despatch.example/sign-in", strings.NewReader(form.Encode()))
	r.RemoteAddr = "127.0.0.1:50000"
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	reply := httptest.NewRecorder()
	s.ServeHTTP(reply, r)
	return reply
}

// cookieSet returns the cookie as a Cookie header would have it, or "".
func cookieSet(reply *httptest.ResponseRecorder, name string) string {
	for _, line := range reply.Header().Values("Set-Cookie") {
		if pair, _, _ := strings.Cut(line, ";"); strings.HasPrefix(pair, name+"=") {
			return pair
		}
	}
	return ""
}

func (s *site) signedIn(t *testing.T, password string) (cookie string) {
	t.Helper()
	reply := s.submitSignIn("sam", password, "")
	want(t, reply, http.StatusSeeOther)
	return cookieSet(reply, "despatch_session")
}

func wantRedirect(t *testing.T, reply *httptest.ResponseRecorder, location string) {
	t.Helper()
	if got := reply.Header().Get("Location"); reply.Code != http.StatusSeeOther || got != location {
		t.Errorf("got %d to %q, want %q: %s", reply.Code, got, location, reply.Body)
	}
}

func TestSigningInLeadsBackOnlyToThisSitesPages(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		s.withUsers(t, "")
		wantRedirect(t, s.ask("GET /order?q=1%262&account=bq", "Accept", "text/html"), "./sign-in?next=order%3Fq%3D1%25262%26account%3Dbq")
		want(t, s.ask("GET /sign-in?next=order%3Fq%3D1"), 200, `name="next" value="order?q=1"`, `autocomplete="current-password"`)
		want(t, s.ask("GET /assets/page.css"), 200)
		wantRedirect(t, s.submitSignIn("Sam", samsPassword, "order?q=1%262&account=bq"), "./order?q=1%262&account=bq")
		for _, next := range []string{"//other.example", "https://other.example", `\\other.example`, "../other", "..", "/", "javascript:x", "order?\r\nX: y"} {
			wantRedirect(t, s.submitSignIn("sam", samsPassword, next), "./")
		}
	})
}

func TestTheSessionCookieIsSecureUnderHTTPS(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		s.withUsers(t, "public_url: https://shop.example/despatch")
		for origin, ending := range map[string]string{"https://shop.example": "; HttpOnly; Secure; SameSite=Lax", "http://despatch.example": "; HttpOnly; SameSite=Lax"} {
			cookies := s.submitSignIn("sam", samsPassword, "", "Origin", origin).Header().Values("Set-Cookie")
			if len(cookies) != 2 || !strings.HasSuffix(cookies[0], ending) || !strings.HasSuffix(cookies[1], "Max-Age=2592000"+ending) {
				t.Errorf("from %s: %q", origin, cookies)
			}
		}
	})
}

func TestASessionOutlastsARestartAndEndsForGood(t *testing.T) {
	for name, end := range map[string]func(f usersFile, cookie string){
		"on sign-out":          func(f usersFile, cookie string) { f.ask("POST /sign-out", "Cookie", cookie) },
		"on expiry":            func(usersFile, string) { time.Sleep(24 * time.Hour) },
		"on a password change": func(f usersFile, _ string) { f.put("sam", "another password") },
		"on removal":           func(f usersFile, _ string) { f.put("kim", samsPassword) },
	} {
		t.Run(name, func(t *testing.T) {
			inTheEvening(t, func(t *testing.T, s *site) {
				f := s.withUsers(t, "  session_days: 1")
				cookie, first := s.signedIn(t, samsPassword), s.Handler
				f.restart()
				want(t, s.ask("GET http://despatch.example/", "Cookie", cookie), 200, "Signed in as <b>sam</b>", "Sign out")
				end(f, cookie)
				for _, s.Handler = range []http.Handler{first, s.Handler} {
					wantRedirect(t, s.ask("GET /", "Cookie", cookie, "Accept", "text/html"), "./sign-in")
				}
			})
		})
	}
}

func TestOnlyProgramsAreChallenged(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		challenged := func(wanted bool, request string, headers ...string) *httptest.ResponseRecorder {
			t.Helper()
			reply := s.ask(request, headers...)
			if challenge := reply.Header().Get("WWW-Authenticate"); reply.Code != 401 || wanted != (challenge != "") {
				t.Errorf("%s %q: %d, with challenge %q", request, headers, reply.Code, challenge)
			}
			return reply
		}
		s.password = "changed"
		challenged(true, "GET /", "Accept", "text/html")
		challenged(false, "GET /", "X-Requested-With", "fetch", "Authorization", basicOf("me:the old one"))

		s.withUsers(t, "")
		challenged(true, "GET /")
		challenged(true, "GET /metrics", "Accept", "text/html")
		challenged(false, "GET /", "Accept", "text/html", "X-Requested-With", "fetch", "Cookie", "despatch_session=ended")
		want(t, challenged(true, "POST /api/run"), 401, `"error": "sign in`)
		want(t, challenged(false, "POST /run", "Accept", "text/html"), 401, "nothing was done")
		want(t, s.ask("GET /metrics", "Authorization", basicOf("sam:"+samsPassword)), 200)
		want(t, s.ask("GET /metrics", "Authorization", "Bearer changed"), 200)
	})
}

func TestTheSharedPasswordOnlyReads(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		want(t, s.ask("GET /"), 200, `href="allow-actions"`)
		want(t, s.ask("GET /allow-actions"), 200, "despatch user add NAME")
		want(t, s.ask("POST /api/run"), 403, `"error": "only a named user`)

		s.password = "for everyone"
		s.withUsers(t, "")
		want(t, s.ask("POST /api/run", "Authorization", basicOf("sam:for everyone")), 403, "only reads")
		cookie := s.signedIn(t, "for everyone")
		want(t, s.ask("GET /", "Cookie", cookie), 200, "Sign in to act")
		want(t, s.ask("GET /run", "Cookie", cookie, "Accept", "text/html"), 403, `href="sign-in?next=run"`)
		s.password = "rotated"
		want(t, s.ask("GET /", "Cookie", cookie), 401)
	})
}

func TestAnotherSiteCanChangeNothing(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		s.withUsers(t, "")
		cookie := s.signedIn(t, samsPassword)
		for _, request := range []string{"POST /api/run", "POST /sign-out", "POST /sign-in"} {
			want(t, s.ask(request, "Cookie", cookie, "Sec-Fetch-Site", "same-site"), 403, "another site")
			want(t, s.ask(request, "Cookie", cookie, "Origin", "https://other.example"), 403, "another site")
		}
		want(t, s.ask("GET /", "Cookie", cookie, "Sec-Fetch-Site", "cross-site"), 200)
	})
}

func TestWrongPasswordsAreSlowedOnTheFormAndOnBasicAlike(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		s.withUsers(t, "")
		device := cookieSet(s.submitSignIn("sam", samsPassword, ""), "despatch_device")
		for range 5 {
			want(t, s.submitSignIn("sam", "wrong", "", "X-Forwarded-For", "10.0.0.1, 192.0.2.1"), 401, "is wrong", `value="sam"`)
			want(t, s.ask("GET /", "Authorization", basicOf("sam:wrong")), 401) // from 192.0.2.1 too
		}
		want(t, s.submitSignIn("sam", samsPassword, "", "X-Forwarded-For", "192.0.2.1:4711"), 429, "Try again in 15 seconds")
		reply := s.ask("GET /api/status", "Authorization", basicOf("sam:"+samsPassword), "X-Forwarded-For", "192.0.2.9")
		if want(t, reply, 429, `"error":`); reply.Header().Get("Retry-After") != "15" {
			t.Errorf("headers: %v", reply.Header())
		}
		want(t, s.submitSignIn("sam", samsPassword, "", "X-Forwarded-For", "192.0.2.1", "Cookie", device), 303)
		want(t, s.submitSignIn("sam", strings.Repeat("x", 1<<20), ""), 400, "too long")
	})
}

func TestOnlySomeoneSignedInLearnsWhyTheLedgerCannotBeRead(t *testing.T) {
	inTheEvening(t, func(t *testing.T, s *site) {
		s.withUsers(t, "")
		cookie := s.signedIn(t, samsPassword)
		s.Must(s.Ledger.Close())
		want(t, s.ask("GET /", "Cookie", cookie), 503, "The ledger cannot be read", "ledger.db")
		want(t, s.submitSignIn("sam", samsPassword, ""), 503, "The ledger cannot be read", "ledger.db")
		want(t, s.ask("POST /api/run", "Cookie", cookie), 503, `"error": "the ledger cannot be read`)
		reply := s.ask("GET /", "Cookie", "despatch_session=unknown")
		if want(t, reply, 503, "The ledger cannot be read"); strings.Contains(reply.Body.String(), "ledger.db") {
			t.Errorf("a stranger is told where the ledger is: %s", reply.Body)
		}
	})
}
