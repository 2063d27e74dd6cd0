package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/warehouse"
)

const asExport, asMessages = "export", "messages"

type preview struct {
	ReadAs   string   `json:"read_as"`
	Parcels  []parcel `json:"parcels"`
	Problems []line   `json:"problems"`
	// Skipped are the rows that were passed over with nothing wrong in them.
	Skipped  []line    `json:"skipped"`
	Headings []heading `json:"headings"`
	Warnings []string  `json:"warnings"`
}

// A line is counted from 1. Line 0 is the whole file.
type line struct {
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

type heading struct {
	Field   string `json:"field"`
	Heading string `json:"heading"`
}

func newPreview(readAs string) preview {
	return preview{readAs, []parcel{}, []line{}, []line{}, []heading{}, []string{}}
}

func (a *app) previewCommand() *cobra.Command {
	var readAs, sourceName string
	command := &cobra.Command{
		Use:   "preview FILE",
		Short: "Show, offline, how an export or saved messages are read",
		Long: `Show the parcels and problems in a warehouse export, read by the first file source's settings, or in saved messages:
message bodies one after another, or the output of "aws sqs receive-message". Nothing is sent or recorded.`,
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
			cfg, err := a.configOrDefault(command)
			if err != nil {
				return err
			}
			source, err := fileSource(cfg, sourceName)
			if err != nil {
				return err
			}
			p := previewFile(command.Context(), cfg, source, args[0], readAs)
			if show(a, p, printPreview); len(p.Problems) > 0 {
				return exitNeedsPerson
			}
			return nil
		},
	}
	command.Flags().StringVar(&readAs, "as", "", "read a JSON file as an export or as messages (default: whichever fits)")
	command.Flags().StringVar(&sourceName, "source", "", "use the settings of the warehouse source with this `NAME`")
	return command
}

// configOrDefault lets an export be tried before there is any configuration.
func (a *app) configOrDefault(command *cobra.Command) (*config.Config, error) {
	named := command.Flags().Changed("config") || os.Getenv("DESPATCH_CONFIG") != ""
	if _, err := os.Stat(a.configPath); errors.Is(err, os.ErrNotExist) && !named {
		return config.Default(), nil
	}
	return config.Load(a.configPath)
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

// previewFile takes a JSON file for messages, unless the source's settings are meant for it or only they can read it.
func previewFile(ctx context.Context, cfg *config.Config, source config.Source, path, readAs string) preview {
	if readAs == asExport {
		return previewExport(ctx, cfg, source, path)
	}
	messages, isJSON := previewMessages(ctx, cfg, path)
	if readAs == asMessages {
		return messages
	}
	export := previewExport(ctx, cfg, source, path)
	meant := strings.Contains(strings.ToLower(source.File), "json") || len(source.Columns) > 0
	if !isJSON || len(export.Parcels) > 0 && (meant || len(messages.Parcels) == 0) {
		return export
	}
	if len(export.Parcels) > 0 && len(export.Parcels) != len(messages.Parcels) {
		messages.Warnings = append(messages.Warnings, "as a warehouse export this file reads differently; if it is one, add --as export")
	}
	return messages
}

func previewExport(ctx context.Context, cfg *config.Config, source config.Source, path string) preview {
	read, err := warehouse.New(source, cfg.CarrierTable, nil).Preview(ctx, path)
	p := newPreview(asExport)
	p.Parcels, p.Warnings = parcelsOf(read.Parcels, cfg.Calendar.Zone()), append(p.Warnings, read.Warnings...)
	for _, bad := range read.Bad {
		p.Problems = append(p.Problems, line{bad.Line, bad.Reason})
	}
	if err != nil {
		p.Problems = append(p.Problems, line{0, err.Error()})
	}
	for _, skip := range read.Skipped {
		p.Skipped = append(p.Skipped, line(skip))
	}
	for _, h := range read.Headings {
		p.Headings = append(p.Headings, heading(h))
	}
	return p
}

func printPreview(w io.Writer, p preview) {
	section := func(title string, rows [][]string) {
		if len(rows) > 0 {
			fmt.Fprintln(w, title)
			printSome(w, rows)
			fmt.Fprintln(w)
		}
	}
	var headings, warnings [][]string
	for _, h := range p.Headings {
		headings = append(headings, []string{h.Field, strconv.Quote(h.Heading)})
	}
	for _, warning := range p.Warnings {
		warnings = append(warnings, []string{warning})
	}
	section("Headings taken:", headings)
	section("Parcels:", parcelRows(p.Parcels))
	section("Passed over:", lineRows(p.Skipped))
	section("Warnings (these are still sent):", warnings)
	section("Problems (these are never sent):", lineRows(p.Problems))
	fmt.Fprintf(w, "Read as %s: %s, %d passed over, %s.\n", p.ReadAs, plain.Count(len(p.Parcels), "parcel"), len(p.Skipped), plain.Count(len(p.Problems), "problem"))
}

func lineRows(lines []line) (rows [][]string) {
	for _, l := range lines {
		if l.Line == 0 {
			rows = append(rows, []string{l.Reason})
		} else {
			rows = append(rows, []string{"line " + strconv.Itoa(l.Line), l.Reason})
		}
	}
	return rows
}
