package job

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
)

// relapseGap is the least time between two alerts that the work has stopped, if it was going again in between.
const relapseGap = 10 * time.Minute

// WatchLedger gives the job the configured ledger, not yet open, and alerts whenever that is down. The caller closes it.
func (j *Job) WatchLedger() {
	j.UseLedger(ledger.New(j.Config.Ledger, ledger.Options{Locate: j.Config.LedgerLocation, ForWork: true, Watcher: func(down error) {
		if down != nil {
			j.ReportStopped(context.Background(), down.Error())
			return
		}
		j.Log.Info("the ledger works again")
		j.stopAlert.rearm()
	}}))
}

// OpenLedger connects to the job's ledger, and checks that the configuration has an account for all that it owes.
func (j *Job) OpenLedger() error {
	if ledger.IsEmptyFile(j.Config.Ledger) {
		j.Log.Warn(j.Config.Ledger + " is an empty file; if it should hold a ledger, restore that from a backup")
	}
	if err := j.Ledger.Connect(); err != nil {
		return err
	}
	return j.CheckAccounts()
}

// A stopAlert keeps one fault to one alert a slot, however many parts of a command meet it.
type stopAlert struct {
	mu sync.Mutex
	// After the try at triedAt, there is no other before quietUntil.
	triedAt, quietUntil time.Time
}

// ReportStopped tells a person of a fault that stops the work, and that the ledger cannot record.
func (j *Job) ReportStopped(ctx context.Context, causes ...string) {
	a := &j.stopAlert
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	if now.Before(a.quietUntil) {
		return
	}
	j.Log.Error("the work cannot go on", zap.Strings("causes", causes))
	a.triedAt, a.quietUntil = now, now.Add(brokenPause)
	if j.Notifier.NotifyLedgerDown(ctx, causes...) {
		a.quietUntil = plain.Later(j.Config.Calendar.NextSlot(now), now.Add(time.Minute))
	}
}

// rearm lets a new fault be alerted before the next slot.
func (a *stopAlert) rearm() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.quietUntil = plain.Earlier(a.quietUntil, a.triedAt.Add(relapseGap))
}
