package market

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// A Token authorises calls until RenewAt, or until the marketplace refuses it.
type Token struct {
	Value   string
	RenewAt time.Time
}

// currentToken returns the cached token, or gets a new one. Callers who arrive together share it.
func (c *Client) currentToken(ctx context.Context) (*Token, error) {
	select {
	case c.renewing <- struct{}{}:
		defer func() { <-c.renewing }()
	case <-time.After(callTimeout):
		return nil, errTimeout
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if token := c.token.Load(); token != nil && time.Now().Before(token.RenewAt) {
		return token, nil
	}
	token, err := c.api.NewToken(ctx)
	if err != nil {
		return nil, err
	}
	c.rememberSecrets(token.Value)
	c.token.Store(&token)
	return &token, nil
}

// OAuth is how to exchange a refresh token for an access token.
type OAuth struct {
	URL, ClientID string
	Secrets       func() (clientSecret, refreshToken string, err error)
	// Advice says what to check, given the error code of a failure, which may be empty.
	Advice func(code string) string
}

// Refresh makes one exchange, for [API.NewToken]. Its error wraps ErrCredentials if waiting will not help.
func (c *Client) Refresh(ctx context.Context, o OAuth) (Token, error) {
	secret, refreshToken, err := o.Secrets()
	if err != nil {
		return Token{}, marked{fmt.Errorf("read the secrets: %w", err), ErrCredentials}
	}
	c.rememberSecrets(secret, refreshToken)
	form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {refreshToken}, "client_id": {o.ClientID}, "client_secret": {secret}}
	asked := time.Now().Round(0) // The wall clock keeps running while a machine sleeps.
	got, err := c.Send(ctx, Message{
		Call: "token", Method: http.MethodPost, URL: o.URL, Body: []byte(form.Encode()),
		Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded;charset=UTF-8"}},
	})
	if err != nil {
		return Token{}, err
	}
	var grant struct {
		AccessToken string `json:"access_token"`
		ExpiresIn   int    `json:"expires_in"`
		Error       string `json:"error"`
		Description string `json:"error_description"`
	}
	_ = json.Unmarshal(got.Body, &grant) // Whatever is unreadable is missed below.
	reason := c.Redact(fmt.Sprintf("HTTP %d %s %s", got.Status, grant.Error, grant.Description))
	switch {
	case got.OK() && grant.AccessToken != "" && Printable(grant.AccessToken) == grant.AccessToken:
		life := time.Hour
		if grant.ExpiresIn > 0 && grant.ExpiresIn < 3600 {
			life = time.Duration(grant.ExpiresIn) * time.Second
		}
		return Token{grant.AccessToken, asked.Add(life - min(time.Minute, life/2))}, nil
	case got.Transient(), grant.Error == "server_error", grant.Error == "temporarily_unavailable":
		return Token{}, errors.New(reason)
	case got.OK(), grant.Error == "" && got.Status > http.StatusForbidden: // A bare 404 or 413 may be a proxy's.
		return Token{}, fmt.Errorf("%s: the reply holds no access token; %s", reason, o.Advice(""))
	}
	return Token{}, fmt.Errorf("%w: %s; %s", ErrCredentials, reason, o.Advice(grant.Error))
}
