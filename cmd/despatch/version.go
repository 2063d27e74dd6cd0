package main

import (
	"fmt"
	"io"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/ledger"
)

// version is set by the linker in a release.
var version string

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

type versionReport struct {
	Version      string `json:"version"`
	Go           string `json:"go"`
	LedgerFormat int    `json:"ledger_format"`
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, and the ledger format that it writes",
		Example: "  despatch version --json",
		Args:    cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			show(a, versionReport{buildVersion(), runtime.Version(), ledger.FormatVersion}, func(w io.Writer, r versionReport) {
				fmt.Fprintf(w, "despatch %s (%s, ledger format %d)\n", r.Version, r.Go, r.LedgerFormat)
			})
		},
	}
}
