package market

import (
	"context"
	"encoding/base64"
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

// KeyAsToken is [API.NewToken] for a marketplace whose key is sent as it is. The key is read again each minute, so that it can be rotated.
func KeyAsToken(read func() (string, error)) (Token, error) {
	key, err := read()
	if err == nil && Printable(key) != key {
		err = errors.New("it holds a character that cannot be sent")
	}
	if err != nil {
		return Token{}, marked{fmt.Errorf("read the key: %w", err), ErrCredentials}
	}
	return Token{key, time.Now().Add(time.Minute)}, nil
}

// OAuth is how to exchange a refresh token for an access token.
type OAuth struct {
	URL, ClientID string
	// Basic sends the client's id and secret by HTTP Basic, and not in the form.
	Basic   bool
	Secrets func() (clientSecret, refreshToken string, err error)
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
	form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {refreshToken}}
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded;charset=UTF-8"}}
	if o.Basic {
		pair := base64.StdEncoding.EncodeToString([]byte(o.ClientID + ":" + secret))
		c.rememberSecrets(pair)
		header.Set("Authorization", "Basic "+pair)
	} else {
		form["client_id"], form["client_secret"] = []string{o.ClientID}, []string{secret}
	}
	asked := time.Now().Round(0) // The wall clock keeps running while a machine sleeps.
	got, err := c.Send(ctx, Message{Call: "token", Method: http.MethodPost, URL: o.URL, Body: []byte(form.Encode()), Header: header})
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
