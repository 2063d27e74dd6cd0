package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
)

type copyReport struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Rows counts what was copied, by table.
	Rows map[string]int `json:"rows"`
}

func (a *app) ledgerCommand() *cobra.Command {
	group := &cobra.Command{Use: "ledger", Short: "Copy or back up a ledger", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() }}
	group.AddCommand(&cobra.Command{
		Use:   "copy FROM TO",
		Short: "Copy a whole ledger to a new file or an empty database",
		Long: `Copy a whole ledger, as it stands at one moment, between SQLite files and PostgreSQL databases.
It is safe while other commands are at work, so it is also the way to back up. It copies all or nothing.
Give a PostgreSQL password in PGPASSWORD or ~/.pgpass.`,
		Example: `  despatch ledger copy despatch.db backups/despatch-$(date +%F).db
  despatch ledger copy despatch.db postgres://despatch@db.internal/despatch`,
		Args: needs(2, 2, "the ledger to copy, and where to"),
		RunE: func(command *cobra.Command, args []string) error {
			from, err := ledger.OpenExisting(args[0])
			if err != nil {
				return err
			}
			defer from.Close()
			to, err := ledger.Open(args[1])
			if err != nil {
				return err
			}
			defer to.Close()
			rows, err := from.CopyTo(command.Context(), to)
			if err != nil {
				return err
			}
			show(a, copyReport{from.Name(), to.Name(), rows}, func(w io.Writer, r copyReport) {
				fmt.Fprintf(w, "Copied %s, with all their history, from %s to %s.\n", plain.Count(r.Rows["parcel"], "parcel"), r.From, r.To)
			})
			return nil
		},
	})
	return group
}
