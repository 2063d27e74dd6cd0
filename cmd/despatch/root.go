package main

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
)

// An app is one invocation: its flags, and where it reads and writes.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	configPath     string
	// configFlagGiven is set if configPath is not a default.
	configFlagGiven bool
	json            bool

	// started is set once the command line has been understood.
	started bool
	printed bool
	console *console
	log     *zap.Logger
	// finished ends the watch for a signal.
	finished func()
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "despatch",
		Short: "Get every parcel that left confirmed at its marketplace before its deadline",
		Long: `despatch drains an SQS queue of despatched parcels, confirms them at Amazon, eBay or a Mirakl marketplace,
and deletes each message only once its parcels are accepted. Before the cut-off it compares the warehouse's
records with each marketplace and confirms the difference.

Exit codes:
  0  all done
  1  unfinished or incomplete; nothing is lost, and running again is safe
  2  wrong usage or configuration
  3  finished, but something needs a person
  4  another command holds the lock`,
		Example: `  despatch demo      # an evening on the built-in simulators
  despatch init      # write a starting despatch.yaml
  despatch doctor    # check it against the real services
  despatch serve     # keep to the schedule from now on`,
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			if err := command.ValidateFlagGroups(); err != nil {
				return err
			}
			a.configFlagGiven = command.Flags().Changed("config")
			a.started, a.console = true, newConsole(a.stderr)
			a.log = a.console.logger()
			a.finished = a.acknowledgeSignal(command.Context())
			return nil
		},
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().StringVar(&a.configPath, "config", cmp.Or(os.Getenv("DESPATCH_CONFIG"), "despatch.yaml"), "the configuration `FILE`; also DESPATCH_CONFIG, or the text itself in DESPATCH_CONFIG_YAML")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as one JSON object")
	_ = root.MarkPersistentFlagFilename("config", "yaml", "yml")

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("The evening's work:", a.runCommand(), a.reconcileCommand(), a.syncCommand(), a.serveCommand(), a.healthCommand())
	group("On call:", a.statusCommand(), a.ordersCommand(), a.orderCommand(), a.retryCommand(), a.dismissCommand(), a.uploadFileCommand(), a.reportCommand())
	group("Setting up:", a.demoCommand(), a.sandboxCommand(), a.initCommand(), a.doctorCommand(), a.previewCommand(), a.userCommand(), a.ledgerCommand())
	root.AddCommand(a.versionCommand())
	return root
}

// acknowledgeSignal says why the command does not end at once, since silence would invite a second signal.
func (a *app) acknowledgeSignal(ctx context.Context) (finished func()) {
	said := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(said)
		a.log.Info("stopping, once any open poll has ended; a second signal kills")
	})
	return func() {
		if !stop() {
			<-said
		}
	}
}
