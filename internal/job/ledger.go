package job

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
)

// stopAlertGap is the least time between two alerts that the work has stopped.
const stopAlertGap = time.Minute

// WatchLedger gives the job the configured ledger, not yet open, and alerts whenever that is down. The caller closes it.
func (j *Job) WatchLedger() {
	j.ledgerBack = make(chan struct{}, 1)
	j.UseLedger(ledger.New(j.Config.Ledger, ledger.Options{Locate: j.Config.LedgerLocation, ForWork: true, Watcher: func(down error) {
		if down != nil {
			j.ReportStopped(context.Background(), down.Error())
			return
		}
		j.Log.Info("the ledger works again")
		select {
		case j.ledgerBack <- struct{}{}:
		default:
		}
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
	now := time.Now()
	if !j.stopAlert.claim(now) {
		return
	}
	j.Log.Error("the work cannot go on", zap.Strings("causes", causes))
	if j.Notifier.NotifyLedgerDown(ctx, causes...) {
		j.stopAlert.holdUntil(plain.Later(j.Config.Calendar.NextSlot(now), now.Add(stopAlertGap)))
	}
}

// reportWorking ends any alert that the work has stopped. A new fault then does not wait for the next slot.
func (j *Job) reportWorking(ctx context.Context) {
	j.stopAlert.shorten()
	j.Notifier.NotifyWorking(ctx)
}

// claim reports whether an alert may be tried now. One that is not delivered may be tried again after brokenPause.
func (a *stopAlert) claim(now time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now.Before(a.quietUntil) {
		return false
	}
	a.triedAt, a.quietUntil = now, now.Add(brokenPause)
	return true
}

func (a *stopAlert) holdUntil(t time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.quietUntil = t
}

func (a *stopAlert) shorten() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.quietUntil = plain.Earlier(a.quietUntil, a.triedAt.Add(stopAlertGap))
}
