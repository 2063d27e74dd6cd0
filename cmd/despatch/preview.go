package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/warehouse"
)

const asExport, asMessages = "export", "messages"

func (a *app) previewCommand() *cobra.Command {
	var readAs, sourceName string
	command := &cobra.Command{
		Use:   "preview FILE",
		Short: "Show, offline, how an export or saved messages are read",
		Long: `Show the parcels and problems in a warehouse export, read by the first file source's settings, or in saved messages:
message bodies one after another, or the output of "aws sqs receive-message".
For each message it says which shape read it, which of its keys went unused, and whether it would be forwarded. Nothing is sent or recorded.
A record whose channel and order number pick no account is looked up in the order books, if there is a ledger.`,
		Example: `  despatch preview exports/despatches-2026-12-23.csv
  despatch preview messages.jsonl --as messages --json`,
		Args: needs(1, 1, "one file"),
		RunE: func(command *cobra.Command, args []string) error {
			if readAs != "" && readAs != asExport && readAs != asMessages {
				return usagef("--as is %s or %s", asExport, asMessages)
			}
			if info, err := os.Stat(args[0]); err != nil {
				return usagef("%s cannot be read (%w); check its name", args[0], errors.Unwrap(err))
			} else if info.IsDir() {
				return usagef("%s is a folder; name one file in it", args[0])
			}
			cfg, err := a.configOrDefault()
			if err != nil {
				return err
			}
			source, err := fileSource(cfg, sourceName)
			if err != nil {
				return err
			}
			books, closeBooks := job.OpenBooks(cfg)
			defer closeBooks()
			return a.showPreview(previewFile(command.Context(), cfg, books, source, args[0], readAs, a.json))
		},
	}
	command.Flags().StringVar(&readAs, "as", "", "read a JSON file as an export or as messages (default: whichever fits)")
	command.Flags().StringVar(&sourceName, "source", "", "use the settings of the warehouse source with this `NAME`")
	return command
}

// configOrDefault lets an export be tried before there is any configuration.
func (a *app) configOrDefault() (*config.Config, error) {
	if _, err := os.Stat(a.configPath); errors.Is(err, os.ErrNotExist) && !a.configIsNamed() {
		return config.Default(), nil
	}
	return a.loadConfig()
}

func fileSource(cfg *config.Config, name string) (config.Source, error) {
	i := slices.IndexFunc(cfg.Warehouse, func(s config.Source) bool { return s.File != "" && (name == "" || s.Name == name) })
	switch {
	case i >= 0:
		return cfg.Warehouse[i], nil
	case name != "":
		return config.Source{}, usagef("no file source under warehouse has the name %q", name)
	}
	return config.Source{DateOrder: "DMY", Location: cfg.Calendar.Zone()}, nil
}

func (a *app) showPreview(p *preview) error {
	a.printed = true
	if !a.json {
		p.print(a.stdout)
	} else if err := p.printJSON(a.stdout); err != nil {
		return fmt.Errorf("the result could not be printed whole; check that TMPDIR has room: %w", err)
	}
	if p.problems.count > 0 {
		return exitNeedsPerson
	}
	return nil
}

// previewFile takes a JSON file for messages, unless the source's settings are meant for it or only they can read it.
func previewFile(ctx context.Context, cfg *config.Config, books *job.Books, source config.Source, path, readAs string, asJSON bool) *preview {
	if readAs == asExport || readAs == "" && !mayBeMessages(path) {
		return previewExport(ctx, cfg, books, source, path, asJSON)
	}
	messages := previewMessages(ctx, cfg, books, path, asJSON)
	if readAs == asMessages {
		return messages
	}
	export := previewExport(ctx, cfg, books, source, path, asJSON)
	meant := strings.Contains(strings.ToLower(source.File), "json") || len(source.Columns) > 0
	if export.parcels.count > 0 && (meant || messages.parcels.count == 0) {
		return export
	}
	if export.parcels.count > 0 && export.parcels.count != messages.parcels.count {
		messages.Warning("as a warehouse export this file reads differently; if it is one, add --as export")
	}
	return messages
}

func previewExport(ctx context.Context, cfg *config.Config, books *job.Books, source config.Source, path string, asJSON bool) *preview {
	p := newPreview(asExport, cfg, asJSON)
	headings, err := warehouse.New(source, cfg.Rules, nil).Preview(ctx, path, books, p)
	if err != nil {
		p.problems.add(line{0, err.Error()})
	}
	for _, h := range headings {
		p.headings = append(p.headings, heading(h))
	}
	return p
}
