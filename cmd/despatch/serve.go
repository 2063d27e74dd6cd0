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
	"github.com/despatchfeed/despatch/internal/ledger"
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
			if err := s.open(); err != nil {
				s.Notifier.NotifyLedgerDown(ctx, err.Error())
				return err
			}
			defer s.Ledger.Close()
			address, stop, err := a.servePage(s.Config, s.Ledger, "")
			if err != nil {
				return err
			}
			defer stop()
			a.log.Info("the status page is at http://" + address + "/")
			s.Progress = nil // it would stay on show between slots
			if len(s.Notifier.Channels) == 0 {
				a.log.Warn("no alert channel is configured, so nobody will hear of a problem; set alerts.webhook_url or alerts.sns_topic_arn")
			}
			(&job.Server{Job: s.Job}).Serve(ctx)
			a.log.Info("stopped")
			return nil
		},
	}
}

// servePage returns once it is listening, with the host and port. A notice is shown as a banner. Call stop before closing the ledger.
func (a *app) servePage(cfg *config.Config, l *ledger.Ledger, notice string) (address string, stop func(), err error) {
	if _, err := cfg.ListenPassword(); err != nil {
		return "", nil, err
	}
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return "", nil, fmt.Errorf("the status page cannot start: %w\n"+
			"If another despatch serve has %s, stop it; otherwise set listen to a free address of this machine", err, cfg.Listen)
	}
	server := &http.Server{
		Handler:     web.Handler(web.Options{Ledger: l, Config: cfg, Password: cfg.ListenPassword, Notice: notice, Log: a.log}),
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
