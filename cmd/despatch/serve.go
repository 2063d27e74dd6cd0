package main

import (
	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/serve"
)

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
				return err
			}
			defer s.Ledger.Close()
			s.Progress = nil // it would stay on show between slots
			if len(s.courier.Channels) == 0 {
				a.log.Warn("no alert channel is configured, so nobody will hear of a problem; set alerts.webhook_url or alerts.sns_topic_arn")
			}
			(&serve.Server{Job: s.Job, Courier: s.courier}).Serve(ctx)
			a.log.Info("stopped")
			return nil
		},
	}
}
