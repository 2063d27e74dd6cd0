package web

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/signin"
)

const (
	providerPage = "oidc-start"
	// flowCookie holds a sign-in's secret, and the page to go on to, while the browser is at the provider.
	flowCookie = "despatch_oidc"
	flowLife   = 15 * time.Minute
)

// goToProvider is reached by a link, because the page's policy lets no form lead to another site.
func (g *guard) goToProvider(w http.ResponseWriter, r *http.Request) {
	next := safeNext(r.URL.Query().Get("next"))
	flow, location, err := g.provider.Begin()
	if err != nil {
		g.providerFailed(w, next, err)
		return
	}
	g.setCookie(w, r, flowCookie, string(flow)+"."+base64.RawURLEncoding.EncodeToString([]byte(next)), flowLife)
	seeOther(w, location)
}

func (g *guard) returnFromProvider(w http.ResponseWriter, r *http.Request) {
	secret, encoded, _ := strings.Cut(cookieValue(r, flowCookie), ".")
	decoded, _ := base64.RawURLEncoding.DecodeString(encoded)
	flow, next, query := signin.Flow(secret), string(decoded), r.URL.Query()
	if !flow.Began(query.Get("state")) {
		g.showForm(w, http.StatusBadRequest, signInPage{Next: next, Trouble: "That sign-in took too long, or began in another tab or browser. Try again."})
		return
	}
	g.setCookie(w, r, flowCookie, "", -time.Second)
	if refusal := query.Get("error"); refusal != "" {
		why := plain.Clip(strings.TrimSpace(refusal+" "+query.Get("error_description")), 300)
		g.showForm(w, http.StatusForbidden, signInPage{Next: next, Trouble: "The provider did not sign you in: " + why})
		return
	}
	id, err := g.provider.Finish(r.Context(), flow, query.Get("code"))
	stranger, isStranger := errors.AsType[*signin.NotAllowedError](err)
	switch {
	case err == nil:
		g.startSession(w, r, id, next)
	case isStranger:
		g.Log.Warn("someone who is not allowed tried to sign in", zap.String("email", stranger.Email), zap.String("entry", stranger.Entry))
		g.showForm(w, http.StatusForbidden, signInPage{Next: next, Trouble: whyNotAllowed(stranger)})
	default:
		g.providerFailed(w, next, err)
	}
}

func whyNotAllowed(e *signin.NotAllowedError) string {
	why := e.Email + " is not allowed to use this page."
	switch {
	case e.Email == "":
		why = "The provider gave no e-mail address for you."
	case !e.Verified:
		why = "The provider does not say that " + e.Email + " is verified."
	}
	return fmt.Sprintf("%s Whoever runs despatch can add %s to sign_in.oidc.allowed.", why, e.Entry)
}

// providerFailed keeps the cause for the log, since anyone may see the form.
func (g *guard) providerFailed(w http.ResponseWriter, next string, err error) {
	g.Log.Warn("signing in through the provider failed", zap.Error(err))
	g.showForm(w, http.StatusBadGateway, signInPage{Next: next,
		Trouble: "Signing in through the provider failed. despatch carries on with its work, and its log says why. Try again, or use a password if you have one."})
}
