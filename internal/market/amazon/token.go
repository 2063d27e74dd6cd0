package amazon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/despatchfeed/despatch/internal/market"
)

type accessToken struct {
	value   string
	renewAt time.Time
}

type tokenCache struct {
	current    atomic.Pointer[accessToken]
	exchanging chan struct{} // a lock that a context can give up on
}

func (t *tokenCache) fresh() *accessToken {
	if token := t.current.Load(); token != nil && time.Now().Before(token.renewAt) {
		return token
	}
	return nil
}

// token returns the cached access token, or exchanges the secrets for one. Callers who arrive together share an exchange.
func (c *Client) token(ctx context.Context) (*accessToken, error) {
	if token := c.tokens.fresh(); token != nil {
		return token, nil
	}
	select {
	case c.tokens.exchanging <- struct{}{}:
		defer func() { <-c.tokens.exchanging }()
	case <-time.After(callTimeout):
		return nil, errNoAnswer
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if token := c.tokens.fresh(); token != nil {
		return token, nil
	}
	token, err := c.exchange(ctx)
	c.tokens.current.Store(token)
	return token, err
}

func (c *Client) exchange(ctx context.Context) (*accessToken, error) {
	secret, refreshToken, err := c.options.Secrets()
	if err != nil {
		return nil, unreadableSecrets{err}
	}
	c.redactor.remember(secret, refreshToken)
	form := url.Values{
		"grant_type": {"refresh_token"}, "refresh_token": {refreshToken},
		"client_id": {c.options.ClientID}, "client_secret": {secret},
	}
	asked := time.Now().Round(0) // the wall clock, which keeps running while a machine sleeps
	got, err := c.send(ctx, message{
		op: "token", method: http.MethodPost, url: c.options.TokenURL, body: []byte(form.Encode()),
		header:  http.Header{"Content-Type": {"application/x-www-form-urlencoded;charset=UTF-8"}},
		timeout: callTimeout, limit: maxReply,
	})
	if err != nil {
		return nil, err
	}
	var grant struct {
		AccessToken string `json:"access_token"`
		ExpiresIn   int    `json:"expires_in"`
		Error       string `json:"error"`
		Description string `json:"error_description"`
	}
	_ = json.Unmarshal(got.body, &grant) // whatever is unreadable is missed below
	if !got.ok() {
		reason := c.redactor.clean(fmt.Sprintf("HTTP %d %s %s", got.status, grant.Error, grant.Description))
		if got.passing() || grant.Error == "server_error" || grant.Error == "temporarily_unavailable" {
			return nil, errors.New(reason)
		}
		return nil, fmt.Errorf("%w: %s; %s", market.ErrCredentials, reason, grantAdvice(grant.Error))
	}
	if grant.AccessToken == "" || printable(grant.AccessToken) != grant.AccessToken {
		return nil, errors.New("the reply holds no access token; check amazon.token_url")
	}
	c.redactor.remember(grant.AccessToken)
	life := time.Hour
	if grant.ExpiresIn > 0 && grant.ExpiresIn < 3600 {
		life = time.Duration(grant.ExpiresIn) * time.Second
	}
	return &accessToken{grant.AccessToken, asked.Add(life - min(time.Minute, life/2))}, nil
}

func grantAdvice(code string) string {
	switch code {
	case "invalid_client":
		return "check amazon.client_id and the client secret, which Amazon has you replace every 180 days"
	case "invalid_grant":
		return "authorise the app again in Seller Central, and use the new refresh token"
	}
	return "check amazon.client_id, amazon.token_url, the client secret and the refresh token"
}

// unreadableSecrets counts as ErrCredentials, since waiting will not mend it, without saying that Amazon refused anything.
type unreadableSecrets struct{ cause error }

func (e unreadableSecrets) Error() string   { return "read the secrets: " + e.cause.Error() }
func (e unreadableSecrets) Unwrap() []error { return []error{e.cause, market.ErrCredentials} }
