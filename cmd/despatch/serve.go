package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/web"
)

// pageGrace is how long the requests in hand may hold up a stop.
const pageGrace = 2 * time.Second

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Keep to the schedule, and serve the status page",
		Long: `Do each scheduled run and reconciliation, make up any that were missed, and alert when a person is needed.
It serves the status page, /healthz and /metrics at the configured address. SIGTERM ends it cleanly.`,
		Example: "  despatch serve --config /etc/despatch/despatch.yaml",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			s, err := a.loadShop(ctx)
			if err != nil {
				return err
			}
			s.Progress = nil // it would stay on show between slots
			s.WatchLedger()
			defer s.Ledger.Close()
			server := &job.Server{Job: s.Job, Actions: job.NewActionQueue(s.Job)}
			address, stop, err := a.serveSite(web.Options{Config: s.Config, Ledger: s.Ledger, Fault: server.Fault, Actions: server.Actions})
			if err != nil {
				return err
			}
			defer stop()
			a.log.Info("the status page is at http://" + address + "/")
			if len(s.Notifier.Channels) == 0 {
				a.log.Warn("no alert channel is configured, so nobody will hear of a problem; " + config.AddAChannel)
			}
			if err := server.Open(ctx); err == nil {
				server.Serve(ctx)
			} else if ctx.Err() == nil {
				return asUsage(err)
			}
			a.log.Info("stopped")
			return nil
		},
	}
}

// serveSite returns once it is listening, with the host and port. Call stop before closing the ledger.
func (a *app) serveSite(o web.Options) (address string, stop func(), err error) {
	cfg := o.Config
	o.Password, o.Log = cfg.ListenPassword, a.log
	if _, err := cfg.ListenPassword(); err != nil {
		return "", nil, err
	}
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return "", nil, fmt.Errorf("the status page cannot start: %w\n"+
			"If another despatch serve has %s, stop it; otherwise set listen to a free address of this machine", err, cfg.Listen)
	}
	server := &http.Server{
		Handler:     web.Handler(o),
		ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: zap.NewStdLog(a.log),
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		// The evening's work matters more than its page, so it goes on.
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			a.log.Error("the status page has stopped", zap.Error(err))
		}
	}()
	return listener.Addr().String(), func() {
		ctx, cancel := context.WithTimeout(context.Background(), pageGrace)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
		<-stopped
	}, nil
}
