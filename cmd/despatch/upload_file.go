package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/despatchfeed/despatch/internal/job"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/internal/report"
	"github.com/despatchfeed/despatch/internal/upload"
)

// An uploadResult is the files that were written, each named by its path. Its JSON is part of the command line's contract.
type uploadResult struct {
	upload.Set
	// QueueIncluded is set by --read-queue, and Causes says why some of the queue may be missing even so.
	QueueIncluded bool     `json:"queue_included"`
	Causes        []string `json:"causes"`
}

func (a *app) uploadFileCommand() *cobra.Command {
	var (
		choice    upload.Choice
		dir       string
		readQueue bool
	)
	command := &cobra.Command{
		Use:   "upload-file",
		Short: "Write the unconfirmed parcels as a file to upload in Seller Central",
		Long: `Write Amazon's shipping confirmation file for the parcels that have left and are not confirmed, for when Amazon's API is down.
Each marketplace with such parcels gets a file. Uploading it in Seller Central confirms the orders and charges their buyers.
It sends nothing and takes no lock. It reads only the ledger, unless you add --read-queue.`,
		Example: `  despatch upload-file --read-queue
  despatch upload-file --account amazon --marketplace DE --dir /tmp`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			cfg, l, err := a.openLedger()
			if err != nil {
				return err
			}
			defer l.Close()
			if err := choice.Check(cfg); err != nil {
				return usageError{err}
			}
			var peek job.Peek
			if readQueue {
				if peek, err = a.peekQueue(command.Context(), l); err != nil {
					return err
				}
			}
			r := uploadResult{QueueIncluded: readQueue, Causes: append([]string{}, peek.Shortfall...)}
			if r.Set, err = upload.Make(l, cfg, time.Now(), choice, peek.Records); err != nil {
				return err
			}
			for _, f := range r.Files {
				f.Name = filepath.Join(dir, f.Name)
				if err := writeNewFile(f.Name, f.Bytes(), 0o666); err != nil {
					return usagef("%w; name a folder that can be written with --dir", err)
				}
			}
			switch show(a, r, printUpload); {
			case len(r.Causes) > 0:
				return exitUnfinished
			case len(r.LeftOut) > 0:
				return exitNeedsPerson
			}
			return nil
		},
	}
	command.Flags().StringVar(&choice.Account, "account", "", "only for the Amazon account with this `NAME`")
	command.Flags().StringVar(&choice.Marketplace, "marketplace", "", "only for the marketplace of this `COUNTRY`, such as DE")
	command.Flags().StringVar(&dir, "dir", ".", "the `FOLDER` to write in")
	command.Flags().BoolVar(&readQueue, "read-queue", false, "also include the parcels whose messages are still on the queue, and leave the messages there")
	_ = command.MarkFlagDirname("dir")
	return command
}

func (a *app) peekQueue(ctx context.Context, l *ledger.Ledger) (job.Peek, error) {
	s, err := a.loadShop(ctx)
	if err != nil {
		return job.Peek{}, err
	}
	s.UseLedger(l)
	a.console.progress("reading the queue")
	return s.PeekQueue(ctx), nil
}

func printUpload(w io.Writer, r uploadResult) {
	if len(r.Files) == 0 {
		fmt.Fprint(w, "No file was written, since there is no parcel to put in one.\n\n")
	}
	for _, f := range r.Files {
		fmt.Fprintf(w, "Wrote %s, with %s. Upload it at\n  %s\n\n", f.Name, plain.Count(f.Parcels, "parcel"), f.UploadURL)
	}
	if len(r.LeftOut) > 0 {
		fmt.Fprintf(w, "Left out, to be looked at by hand: %s\n", plain.Count(len(r.LeftOut), "parcel"))
		var rows [][]string
		for _, p := range r.LeftOut {
			rows = append(rows, []string{order.ID(p.Account, p.OrderNumber), p.TrackingNumber, p.Reason})
		}
		printSome(w, rows)
		fmt.Fprintln(w)
	}
	printCauses(w, "Some of the queue's parcels may be missing:", r.Causes)
	if !r.QueueIncluded {
		since := "No run has read the queue yet"
		if !r.QueueReadAt.IsZero() {
			since = "A run last read the whole queue at " + report.When(r.QueueReadAt)
		}
		fmt.Fprintf(w, "%s. Parcels and void labels that are still on it may be missing.\nTry: despatch upload-file --read-queue\n\n", since)
	}
	if len(r.Files) > 0 {
		fmt.Fprintln(w, "Uploading confirms the orders and charges their buyers. Upload each file once, and do not open and save it first.\n"+
			"despatch marks the parcels as confirmed when it can read their orders again.")
	}
}
