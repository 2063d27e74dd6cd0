package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/market/amazon"
	"github.com/despatchfeed/despatch/internal/plain"
)

type initReport struct {
	Config string `json:"config"`
}

func (a *app) initCommand() *cobra.Command {
	var setup config.Setup
	command := &cobra.Command{
		Use:   "init",
		Short: "Write a starting configuration",
		Long: `Write a starting configuration, with a commented example of each kind of account.
It has an Amazon account, unless the flags name only eBay or Mirakl accounts.`,
		Example: `  despatch init
  despatch init --queue-url https://sqs.eu-west-2.amazonaws.com/123456789012/despatches --seller-id A1EXAMPLESELLER
  despatch init --marketplace UK --other-marketplaces DE,FR
  despatch init --ebay-client-id Example-despatch-PRD-0001 --mirakl bq=https://marketplace.kingfisher.com`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if _, known := amazon.FindMarketplace(setup.Marketplace); !known && setup.Marketplace != "" {
				return usagef("--marketplace %s is not a known marketplace; use a country's code, such as DE", plain.Quote(setup.Marketplace))
			}
			text := config.Starter(setup)
			cfg, err := config.Parse(text, filepath.Dir(a.configPath))
			if err != nil {
				return usagef("nothing was written, since a flag's value would not load:\n%w", err)
			}
			if err := writeNewFile(a.configPath, text, 0o644); errors.Is(err, os.ErrExist) {
				return usagef("%s already exists, and was left as it is; name another file with --config", a.configPath)
			} else if err != nil {
				return usagef("%w; name a file in a folder that exists and can be written", err)
			}
			show(a, initReport{a.configPath}, func(w io.Writer, r initReport) { printNextSteps(w, r.Config, cfg) })
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&setup.QueueURL, "queue-url", "", "the SQS queue's `URL`")
	flags.StringVar(&setup.SellerID, "seller-id", "", "the merchant token from Seller Central")
	flags.StringVar(&setup.ClientID, "client-id", "", "the Selling Partner application's client id")
	flags.StringVar(&setup.Marketplace, "marketplace", "", "the home Amazon marketplace, as a country's `CODE` or an id (default UK)")
	flags.StringSliceVar(&setup.OtherMarketplaces, "other-marketplaces", nil, "the `CODES` of the Amazon account's other marketplaces, such as DE,FR")
	flags.StringVar(&setup.EbayClientID, "ebay-client-id", "", "add an eBay account, with the application's App `ID`")
	flags.Var(namedURLs{&setup.Mirakl}, "mirakl", "add a Mirakl account, with the operator's address; may be repeated")
	flags.Var(namedURLs{&setup.Forward}, "forward", "pass a channel's messages on to another program's queue; may be repeated")
	return command
}

// namedURLs is a flag that takes NAME=URL any number of times.
type namedURLs struct{ list *[]config.NamedURL }

func (namedURLs) Type() string   { return "NAME=URL" }
func (namedURLs) String() string { return "" }

func (f namedURLs) Set(value string) error {
	name, url, _ := strings.Cut(value, "=")
	if name == "" || url == "" {
		return errors.New("write the account's name and its URL, such as bq=https://marketplace.kingfisher.com")
	}
	*f.list = append(*f.list, config.NamedURL{Name: name, URL: url})
	return nil
}

func printNextSteps(w io.Writer, path string, cfg *config.Config) {
	var steps []string
	if cfg.RequireServices() != nil {
		steps = append(steps, "Replace each value in it that has YOUR-.")
	}
	for _, account := range cfg.Confirmed() {
		steps = append(steps, "Set "+strings.Join(account.Variables(), " and ")+".")
	}
	fmt.Fprintf(w, "Wrote %s. Next:\n", path)
	for i, step := range append(steps, "Check it all with: despatch doctor") {
		fmt.Fprintf(w, "  %d. %s\n", i+1, step)
	}
}
