package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"
)

// A providerSite signs people in through mockoidc, a provider that the makers of oauth2-proxy wrote.
type providerSite struct {
	usersFile
	t        *testing.T
	provider *mockoidc.MockOIDC
}

func (s *site) withProvider(t *testing.T, publicURL string) providerSite {
	provider, err := mockoidc.Run()
	s.Must(err)
	t.Cleanup(func() { _ = provider.Server.Close() })
	t.Setenv("DESPATCH_SIGN_IN_OIDC_CLIENT_SECRET", provider.ClientSecret)
	return providerSite{s.withUsers(t, fmt.Sprintf("  oidc: {issuer: '%s', client_id: '%s', allowed: [Jane.Doe@example.com, kim@example.com, 'sub:A1']}\npublic_url: %s",
		provider.Issuer(), provider.ClientID, publicURL)), t, provider}
}

// visit goes to the provider and back. Tamper may change what the provider is asked.
func (s providerSite) visit(tamper func(url.Values)) (callback, cookie string) {
	start := s.ask("GET /oidc-start?next=order%3Fq%3D1")
	to, err := url.Parse(start.Header().Get("Location"))
	s.Must(err)
	query := to.Query()
	tamper(query)
	to.RawQuery = query.Encode()
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	back, err := client.Get(to.String())
	s.Must(err)
	defer back.Body.Close()
	path, ok := strings.CutPrefix(back.Header.Get("Location"), "https://shop.example/despatch")
	if !ok {
		s.t.Fatalf("the provider answered %s, to %q", back.Status, path)
	}
	return "GET " + path, cookieSet(start, "despatch_oidc")
}

func (s providerSite) signInAs(user mockoidc.User) *httptest.ResponseRecorder {
	s.provider.QueueUser(user)
	callback, cookie := s.visit(func(url.Values) {})
	return s.ask(callback, "Cookie", cookie)
}

// A userInfoOnly is a person whose ID token says nothing about them. It is the JSON of their UserInfo.
type userInfoOnly string

func (userInfoOnly) ID() string                          { return "B2" }
func (u userInfoOnly) Userinfo([]string) ([]byte, error) { return json.RawMessage(u), nil }
func (userInfoOnly) Claims(_ []string, claims *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	return claims, nil
}

func TestTheProviderSignsInOnlyThoseAllowed(t *testing.T) {
	s := newSite(t).withProvider(t, "https://shop.example/despatch/")
	want(t, s.ask("GET /sign-in?next=orders"), 200, `href="https://shop.example/despatch/oidc-start?next=orders"`)
	for name, user := range map[string]mockoidc.User{
		"jane.doe@example.com": &mockoidc.MockUser{Subject: "1", Email: "jane.DOE@Example.com", EmailVerified: true},
		"kim@example.com":      userInfoOnly(`{"sub": "B2", "email": "kim@example.com", "email_verified": "true"}`),
		"alex":                 &mockoidc.MockUser{Subject: "A1", PreferredUsername: "alex"},
	} {
		reply := s.signInAs(user)
		wantRedirect(t, reply, "./order?q=1")
		want(t, s.ask("GET /", "Cookie", cookieSet(reply, "despatch_session")), 200, "<b>"+name+"</b>")
	}
	for why, user := range map[string]mockoidc.User{
		"add other@example.com to":    &mockoidc.MockUser{Subject: "2", Email: "other@example.com", EmailVerified: true},
		"im@example.com is not allow": &mockoidc.MockUser{Subject: "3", Email: "\u212aim@example.com", EmailVerified: true},
		"kim@example.com is verified": &mockoidc.MockUser{Subject: "4", Email: "kim@example.com"},
		"add sub:a1 to":               &mockoidc.MockUser{Subject: "a1"},
	} {
		want(t, s.signInAs(user), 403, why)
	}
	want(t, s.signInAs(userInfoOnly(`{"sub": "C3", "email": "kim@example.com", "email_verified": true}`)), 502)

	cookie := cookieSet(s.signInAs(mockoidc.DefaultUser()), "despatch_session")
	s.restart()
	want(t, s.ask("GET /", "Cookie", cookie), 200)
	s.configure(strings.Replace(s.settings, "Jane.Doe@", "john@", 1))
	want(t, s.ask("GET /", "Cookie", cookie), 401)
}

func TestASignInEndsOnlyAsItBegan(t *testing.T) {
	s := newSite(t).withProvider(t, "https://shop.example/despatch")
	for parameter, code := range map[string]int{"state": 400, "nonce": 502, "code_challenge": 502} {
		callback, cookie := s.visit(func(query url.Values) { query.Set(parameter, "another") })
		want(t, s.ask(callback, "Cookie", cookie), code)
	}
	callback, cookie := s.visit(func(url.Values) {})
	want(t, s.ask(callback), 400, "another tab or browser")
	want(t, s.ask(callback+"&error=access_denied", "Cookie", cookie), 403, "access_denied")
	s.restart()
	want(t, s.ask(callback, "Cookie", cookie), 303)
	want(t, s.ask(callback, "Cookie", cookie), 502)

	s.provider.FastForward(-24 * time.Hour)
	want(t, s.signInAs(mockoidc.DefaultUser()), 502)
}

func TestADeadProviderStopsNothingElse(t *testing.T) {
	s := newSite(t).withProvider(t, "https://shop.example/despatch")
	cookie := cookieSet(s.signInAs(mockoidc.DefaultUser()), "despatch_session")
	s.Must(s.provider.Server.Close())
	s.restart()
	want(t, s.ask("GET /oidc-start"), 502, "use a password", `name="password"`)
	want(t, s.ask("GET /", "Cookie", cookie), 200)
	want(t, s.ask("GET /", "Cookie", s.signedIn(t, samsPassword)), 200)
}
