package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"
)

// healthTimeout is under the 5 seconds that ECS allows a health check by default.
const healthTimeout = 4 * time.Second

type healthReport struct {
	Address string `json:"address"`
}

func (a *app) healthCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "health",
		Short: "Check that serve is running, for a container's liveness check",
		Long: `Exit 0 if serve answers at the configured listen address, whatever it answers, and otherwise 1.
It needs no secret and no ledger. A restart does not mend a ledger that is down or a slot that is overdue,
so those do not fail this check; /healthz reports them.`,
		Example: "  despatch health",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			cfg, err := a.loadConfig()
			if err != nil {
				a.printError(err)
				return exitUnfinished // Docker reserves 2, which a wrong configuration would otherwise give.
			}
			address := dialAddress(cfg.Listen)
			if err := probe(command.Context(), address); err != nil {
				return fmt.Errorf("serve does not answer at %s: %w\nStart it with despatch serve, or check that both commands have the same listen setting", address, err)
			}
			show(a, healthReport{address}, func(w io.Writer, r healthReport) { fmt.Fprintf(w, "serve answers at %s.\n", r.Address) })
			return nil
		},
	}
}

// dialAddress is where this machine reaches a listen address. Go listens on both IPv4 and IPv6 for any wildcard.
func dialAddress(listen string) string {
	if host, port, err := net.SplitHostPort(listen); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return listen
}

// probe sends "OPTIONS *", which the HTTP server answers by itself, so that a slow ledger cannot delay it.
func probe(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	request := &http.Request{Method: http.MethodOptions, URL: &url.URL{Scheme: "http", Host: address, Path: "*"}, Header: http.Header{}, Close: true}
	reply, err := new(http.Transport).RoundTrip(request.WithContext(ctx)) // It uses no proxy, and follows no redirect.
	if err != nil {
		return err
	}
	return reply.Body.Close()
}
