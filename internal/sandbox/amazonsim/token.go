package amazonsim

import (
	"cmp"
	"crypto/rand"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"
)

func (s *Server) token(c call) answer {
	form, err := url.ParseQuery(string(c.body))
	switch {
	case err != nil, form.Get("grant_type") != "refresh_token", form.Has("scope"),
		!strings.HasPrefix(c.Header.Get("Content-Type"), "application/x-www-form-urlencoded"):
		s.Violate("token: not a form that asks for a refresh_token grant")
		return tokenError(http.StatusBadRequest, "invalid_request", "The request is malformed")
	case s.settings.SecretRevoked, form.Get("client_id") != ClientID, form.Get("client_secret") != ClientSecret:
		return tokenFault(http.StatusUnauthorized)
	case form.Get("refresh_token") != s.settings.refreshToken():
		return tokenFault(http.StatusBadRequest)
	}
	maps.DeleteFunc(s.tokens, func(_ string, expiry time.Time) bool { return expiry.Before(c.now) })
	token, life := "Atza|"+rand.Text(), cmp.Or(s.settings.TokenLife, time.Hour)
	s.tokens[token] = c.now.Add(life)
	return answer{http.StatusOK, object{
		"access_token": token, "token_type": "bearer", "expires_in": int(life.Seconds()), "refresh_token": s.settings.refreshToken(),
	}}
}

func tokenFault(status int) answer {
	switch status {
	case http.StatusBadRequest:
		return tokenError(status, "invalid_grant", "The refresh token is not valid")
	case http.StatusUnauthorized, http.StatusForbidden:
		return tokenError(status, "invalid_client", "Client authentication failed")
	}
	return tokenError(status, "temporarily_unavailable", http.StatusText(status))
}

func tokenError(status int, code, description string) answer {
	return answer{status, object{"error": code, "error_description": description}}
}
