package job

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/confirm"
	"github.com/despatchfeed/despatch/internal/intake"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
	"github.com/despatchfeed/despatch/reconcile"
)

// warehouseLimit keeps one slow source from costing the others their evening.
const warehouseLimit = 3 * time.Minute

// readWarehouses reads every source at once, and gives the sweep what they hold.
func (r *reconciliation) readWarehouses(ctx context.Context) {
	r.progress("reading the warehouse's records")
	ctx, cancel := context.WithTimeout(ctx, min(warehouseLimit, time.Until(r.deadline)/2))
	defer cancel()
	records, errs := make([]intake.Rows, len(r.Warehouses)), make([]error, len(r.Warehouses))
	var readers sync.WaitGroup
	for i, w := range r.Warehouses {
		readers.Go(func() {
			// Exports come from outside, and one that trips a parser must not stop the night.
			errs[i] = plain.Recover(r.Log, func() (err error) {
				records[i], err = w.Read(ctx, r.night.Day, r.Config.Reconcile.LookbackDays)
				return err
			})
		})
	}
	readers.Wait()

	var (
		all  intake.Rows
		gaps []string
	)
	for i, w := range r.Warehouses {
		all.Voids = append(all.Voids, records[i].Voids...)
		all.Records, all.Bad = append(all.Records, records[i].Records...), append(all.Bad, records[i].Bad...)
		r.Log.Info("warehouse read", zap.String("source", w.Name()), zap.Int("parcels", len(records[i].Records)),
			zap.Int("bad_rows", len(records[i].Bad)), zap.Error(errs[i]))
		if errs[i] != nil {
			gaps = append(gaps, fmt.Sprintf("warehouse %s: %v", w.Name(), errs[i]))
		}
	}
	r.noteGap(func() { r.warehouseGaps, r.badRows, r.readWarehouse = gaps, all.Bad, true })
	r.ok(r.Ledger.Raise(time.Now(), slices.Collect(maps.Values(r.badRowProblems(all.Bad)))...))
	r.ok(r.sweep.Include(all.Records, all.Voids))
}

// badRowProblems makes one problem of each file's bad rows. Its id changes when they do, so a new bad row is heard of.
func (r *reconciliation) badRowProblems(rows []intake.BadRow) map[string]ledger.Problem {
	const shown = 5
	lines := map[string][]string{}
	for _, row := range rows {
		line := fmt.Sprintf("line %d: %s", row.Line, row.Reason)
		if !strings.Contains(line, row.OrderNumber) {
			line += " (order " + row.OrderNumber + ")"
		}
		lines[row.Source] = append(lines[row.Source], line)
	}
	problems := map[string]ledger.Problem{}
	for source, all := range lines {
		problems[source] = ledger.Problem{
			ID: ledger.ProblemID("rows", source+strings.Join(all, "\n")), Kind: ledger.BadRecord, Deadline: r.night.CutOff,
			Detail: fmt.Sprintf("%s has %s: %s", source, plain.Count(len(all), "unreadable row"), strings.Join(all[:min(len(all), shown)], "; ")),
		}
	}
	return problems
}

// badRecords returns the findings for the bad rows that nobody has dismissed, and closes the problems of rows that are gone.
func (r *reconciliation) badRecords() (findings []confirm.Finding, err error) {
	dismissed, dismissedErr := r.Ledger.DismissedProblems(ledger.BadRecord)
	open, openErr := r.Ledger.OpenProblems()
	if err := cmp.Or(dismissedErr, openErr); err != nil {
		return nil, err
	}
	problems, current := r.badRowProblems(r.badRows), map[string]bool{}
	for _, row := range r.badRows {
		id := problems[row.Source].ID
		if current[id] = true; !slices.Contains(dismissed, id) {
			findings = append(findings, confirm.Finding{OrderNumber: row.OrderNumber, Finding: reconcile.BadRecord,
				Detail: row.Reason, Source: row.Source, Line: row.Line, Problem: id})
		}
	}
	if !r.readWarehouse || len(r.warehouseGaps) > 0 || !time.Now().Before(r.night.Until) {
		return findings, nil
	}
	var gone []string
	for _, p := range open {
		if p.Kind == ledger.BadRecord && !current[p.ID] {
			gone = append(gone, p.ID)
		}
	}
	return findings, r.Ledger.Resolve(time.Now(), gone...)
}
