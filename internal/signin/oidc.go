package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// CallbackPage is where, under public_url, the provider sends people back.
	CallbackPage = "oidc-callback"

	// providerTimeout bounds each call. A sign-in makes at most five, which must fit the server's minute for a reply.
	providerTimeout = 10 * time.Second
	// discoveryLife is how long the provider's endpoints are remembered.
	discoveryLife = time.Hour
)

// A Provider is the configured OpenID Connect provider. It is not called until someone uses it, so a dead one stops nothing else.
type Provider struct {
	settings    config.OIDC
	redirectURL string
	client      *http.Client

	discovering singleflight.Group
	mu          sync.Mutex
	found       *oidc.Provider
	foundAt     time.Time
}

// NewProvider calls nobody.
func NewProvider(c *config.Config) *Provider {
	return &Provider{
		settings: c.SignIn.OIDC, redirectURL: c.PublicURL + "/" + CallbackPage,
		client: &http.Client{Timeout: providerTimeout},
	}
}

// RedirectURL is the address that has to be registered with the provider.
func (p *Provider) RedirectURL() string { return p.redirectURL }

// Check reports whether the provider answers, under the configured issuer.
func (p *Provider) Check() error {
	_, err := p.discover()
	return err
}

// discover makes one call however many people are waiting, so no one request's context may cancel it.
func (p *Provider) discover() (*oidc.Provider, error) {
	_, err, _ := p.discovering.Do("", func() (any, error) {
		if found, at := p.remembered(); found != nil && time.Since(at) < discoveryLife {
			return nil, nil
		}
		found, err := oidc.NewProvider(oidc.ClientContext(context.Background(), p.client), p.settings.Issuer)
		if err == nil {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.found, p.foundAt = found, time.Now()
		}
		return nil, err
	})
	if err != nil {
		return nil, providerError("the provider's settings cannot be read", err)
	}
	found, _ := p.remembered()
	return found, nil
}

func (p *Provider) remembered() (*oidc.Provider, time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.found, p.foundAt
}

// providerError clips the cause, which may hold a whole page of HTML.
func providerError(what string, cause error) error {
	return fmt.Errorf("%s: %s", what, plain.Clip(plain.Text(cause.Error()), 300))
}

func (p *Provider) oauth() (*oidc.Provider, *oauth2.Config, error) {
	secret, err := p.settings.ClientSecret()
	if err != nil {
		return nil, nil, err
	}
	found, err := p.discover()
	if err != nil {
		return nil, nil, err
	}
	return found, &oauth2.Config{
		ClientID: p.settings.ClientID, ClientSecret: secret, Endpoint: found.Endpoint(), RedirectURL: p.redirectURL,
		Scopes: []string{oidc.ScopeOpenID, "email", "profile"},
	}, nil
}

// A Flow is the secret of one sign-in, which the browser keeps while it visits the provider.
// The state, the nonce and the PKCE verifier all derive from it, so any process can finish what another began.
type Flow string

func (f Flow) state() string    { return digest(string(f), "state") }
func (f Flow) nonce() string    { return digest(string(f), "nonce") }
func (f Flow) verifier() string { return digest(string(f), "verifier") }

// Began reports whether the state that came back is this flow's.
func (f Flow) Began(state string) bool { return f != "" && same(state, f.state()) }

// Begin returns the provider's address to send the browser to.
func (p *Provider) Begin() (Flow, string, error) {
	_, oauth, err := p.oauth()
	if err != nil {
		return "", "", err
	}
	f := Flow(rand.Text())
	return f, oauth.AuthCodeURL(f.state(), oidc.Nonce(f.nonce()), oauth2.S256ChallengeOption(f.verifier())), nil
}

// Finish exchanges the code of a flow that [Flow.Began]. It returns a [*NotAllowedError] for a person who is not on the list.
func (p *Provider) Finish(ctx context.Context, f Flow, code string) (Identity, error) {
	found, oauth, err := p.oauth()
	if err != nil {
		return Identity{}, err
	}
	ctx = oidc.ClientContext(ctx, p.client)
	tokens, err := oauth.Exchange(ctx, code, oauth2.VerifierOption(f.verifier()))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Its description is left out, because some providers repeat the client secret there.
		err = errors.New(cmp.Or(refusal.ErrorCode, refusal.Response.Status))
	}
	if err != nil {
		return Identity{}, providerError("the provider gave no token", err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := found.Verifier(&oidc.Config{ClientID: p.settings.ClientID}).Verify(ctx, raw)
	if err == nil && !same(token.Nonce, f.nonce()) {
		err = errors.New("its nonce is that of another sign-in")
	}
	var who person
	if err == nil {
		err = token.Claims(&who)
	}
	if err != nil {
		return Identity{}, providerError("the provider's ID token is not valid", err)
	}
	id, err := who.identify(p.settings)
	// Some providers give the address, or say that it is verified, only at their UserInfo endpoint.
	if err != nil && (who.Email == "" || who.EmailVerified == nil) && found.UserInfoEndpoint() != "" {
		if who, err = askUserInfo(ctx, found, tokens, who.Subject); err != nil {
			return Identity{}, providerError("the provider did not give your e-mail address", err)
		}
		return who.identify(p.settings)
	}
	return id, err
}

func askUserInfo(ctx context.Context, found *oidc.Provider, tokens *oauth2.Token, subject string) (who person, err error) {
	info, err := found.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		return who, err
	}
	if info.Subject != subject {
		return who, errors.New("its UserInfo is about someone else")
	}
	return who, info.Claims(&who)
}
