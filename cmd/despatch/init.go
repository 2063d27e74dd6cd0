package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/config"
)

type initReport struct {
	Config string `json:"config"`
}

func (a *app) initCommand() *cobra.Command {
	var queueURL, sellerID, clientID string
	command := &cobra.Command{
		Use:   "init",
		Short: "Write a starting configuration",
		Example: `  despatch init
  despatch init --queue-url https://sqs.eu-west-2.amazonaws.com/123456789012/despatches --seller-id A1EXAMPLESELLER`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			text := config.Starter(queueURL, sellerID, clientID)
			if _, err := config.Parse(text, filepath.Dir(a.configPath)); err != nil {
				return usagef("nothing was written, since a flag's value would not load:\n%w", err)
			}
			file, err := os.OpenFile(a.configPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
			if errors.Is(err, os.ErrExist) {
				return usagef("%s already exists, and was left as it is; name another file with --config", a.configPath)
			} else if err != nil {
				return usagef("%w; name a file in a folder that exists and can be written", err)
			}
			_, err = file.Write(text)
			if err = errors.Join(err, file.Close()); err != nil {
				return err
			}
			show(a, initReport{a.configPath}, func(w io.Writer, r initReport) {
				fmt.Fprintf(w, `Wrote %s. Next:
  1. Fill in its queue and amazon sections.
  2. Set DESPATCH_AMAZON_CLIENT_SECRET and DESPATCH_AMAZON_REFRESH_TOKEN.
  3. Check it all with: despatch doctor
`, r.Config)
			})
			return nil
		},
	}
	command.Flags().StringVar(&queueURL, "queue-url", "", "the SQS queue's `URL`")
	command.Flags().StringVar(&sellerID, "seller-id", "", "the merchant token from Seller Central")
	command.Flags().StringVar(&clientID, "client-id", "", "the Selling Partner application's client id")
	return command
}
