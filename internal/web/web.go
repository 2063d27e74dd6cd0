// Package web serves the status page, its actions, the JSON routes, /healthz and /metrics.
package web

import (
	"embed"
	"net/http"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
)

//go:embed assets templates
var files embed.FS

const policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Options are what the page is made from. Only Notice and Fault may be left out.
type Options struct {
	Ledger *ledger.Ledger
	Config *config.Config
	// Password is asked at each request, so that it can be rotated. With "", only this machine's names are answered.
	Password func() (string, error)
	// OpenToLocal lets this machine read without signing in, though there are named users. It is for the demo, whose data is invented.
	OpenToLocal bool
	// Notice is a banner on every page.
	Notice string
	// Fault returns why serve cannot work, or nil.
	Fault func() error
	Log   *zap.Logger
	// Actions takes what people ask for to the [job.Server] that has the same queue. Without it, the site only reads.
	Actions *job.ActionQueue
}

type site struct {
	Options

	kept readings
}

// Handler serves the whole site. Its links are relative, so a proxy may put it under any path.
func Handler(o Options) http.Handler {
	s := &site{Options: o}
	private := http.NewServeMux()
	s.addPageRoutes(private)
	s.addActionRoutes(private)
	s.addAPIRoutes(private)
	s.addUploadRoutes(private)
	private.Handle("GET /metrics", s.metrics())
	private.Handle("GET /assets/{name}", http.FileServerFS(files))

	all := http.NewServeMux()
	all.HandleFunc("GET /healthz", s.health)
	all.Handle("/", s.guard(private))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		// With no-referrer a form is sent with "Origin: null", which the cross-origin check refuses over plain HTTP.
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		all.ServeHTTP(w, r)
	})
}

func (s *site) logUnreadable(err error) {
	s.Log.Warn("the status page cannot read the ledger", zap.Error(err))
}
