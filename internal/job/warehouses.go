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

// readWarehouses gives the lanes the day's records, and those of any earlier day that could not be read at the time.
func (r *reconciliation) readWarehouses(ctx context.Context) error {
	j := r.job
	j.progress("reading the warehouse's records")
	ctx, cancel := context.WithTimeout(ctx, min(warehouseLimit, time.Until(r.pass.deadline)/2))
	defer cancel()
	all, gaps := j.readDay(ctx, r.night.Day, j.Config.Reconcile.LookbackDays)
	// A marketplace to the west is still on this day after the shop's midnight. The next day's own reconciliation reports what is wrong with its export.
	if next, now := j.Config.Calendar.AddDays(r.night.Day, 1), time.Now(); now.After(next) && now.Before(r.night.Until) {
		since, _ := j.readDay(ctx, next, 0)
		all.Records, all.Voids = append(all.Records, since.Records...), append(all.Voids, since.Voids...)
	}
	unread, err := r.unreadDays()
	if err != nil {
		return err
	}
	var mended []string
	for id, day := range unread {
		rows, gaps := j.readDay(ctx, day, 0)
		if day.Before(r.night.From) {
			all.Records, all.Voids = append(rows.Records, all.Records...), append(rows.Voids, all.Voids...)
			all.Bad = append(all.Bad, rows.Bad...)
		}
		if r.pass.met(id); len(gaps) == 0 {
			mended = append(mended, id)
		}
	}
	r.badRows = all.Bad
	for _, lane := range r.pass.lanes {
		if err := lane.Include(all.Records, all.Voids); err != nil {
			return err
		}
	}
	return cmp.Or(r.noteGaps(fromWarehouse, gaps), j.Ledger.Resolve(time.Now(), mended...),
		j.Ledger.Raise(time.Now(), slices.Collect(maps.Values(r.badRowProblems(all.Bad)))...))
}

// readDay reads every source at once, and says which could not be read in full.
func (j *Job) readDay(ctx context.Context, day time.Time, lookbackDays int) (all intake.Rows, gaps []string) {
	rows, errs := make([]intake.Rows, len(j.Warehouses)), make([]error, len(j.Warehouses))
	books := newBooks(j.Ledger)
	var readers sync.WaitGroup
	for i, w := range j.Warehouses {
		readers.Go(func() {
			// Exports come from outside, and one that trips a parser must not stop the night.
			errs[i] = plain.Recover(j.Log, func() (err error) {
				rows[i], err = w.Read(ctx, day, lookbackDays, books)
				return err
			})
		})
	}
	readers.Wait()
	for i, w := range j.Warehouses {
		all.Records, all.Voids, all.Bad = append(all.Records, rows[i].Records...), append(all.Voids, rows[i].Voids...), append(all.Bad, rows[i].Bad...)
		j.Log.Info("warehouse read", zap.String("source", w.Name()), zap.String("date", day.Format(time.DateOnly)),
			zap.Int("parcels", len(rows[i].Records)), zap.Int("bad_rows", len(rows[i].Bad)), zap.Error(errs[i]))
		if errs[i] != nil {
			// A source with no name of its own is known by its path, with which its errors already begin.
			gaps = append(gaps, "warehouse "+w.Name()+": "+strings.TrimPrefix(errs[i].Error(), w.Name()+": "))
		}
	}
	return all, gaps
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
			ID: ledger.ProblemID("rows", source+strings.Join(all, "\n")), Kind: ledger.BadRecord, Deadline: r.cutOff(""),
			Detail: fmt.Sprintf("%s has %s: %s", source, plain.Count(len(all), "unreadable row"), strings.Join(all[:min(len(all), shown)], "; ")),
		}
	}
	return problems
}

// badRecords returns the findings for the bad rows that nobody has dismissed, and closes the problems of rows that are gone.
func (r *reconciliation) badRecords() (findings []confirm.Finding, err error) {
	dismissed, dismissedErr := r.job.Ledger.DismissedProblems(ledger.BadRecord)
	open, openErr := r.job.Ledger.OpenProblems()
	if err := cmp.Or(dismissedErr, openErr); err != nil {
		return nil, err
	}
	problems, current := r.badRowProblems(r.badRows), map[string]bool{}
	for _, row := range r.badRows {
		id := problems[row.Source].ID
		if current[id] = true; !slices.Contains(dismissed, id) {
			findings = append(findings, confirm.Finding{OrderNumber: row.OrderNumber, Account: row.Account, Finding: reconcile.BadRecord,
				Detail: row.Reason, Source: row.Source, Line: row.Line, Problem: id})
		}
	}
	if gaps, asked := r.gaps[fromWarehouse]; !asked || len(gaps) > 0 || !time.Now().Before(r.night.Until) {
		return findings, nil
	}
	var gone []string
	for _, p := range open {
		if p.Kind == ledger.BadRecord && !current[p.ID] {
			gone = append(gone, p.ID)
		}
	}
	return findings, r.job.Ledger.Resolve(time.Now(), gone...)
}
