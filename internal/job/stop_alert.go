package job

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/plain"
)

// stopAlertGap is the least time between two alerts that the work has stopped.
const stopAlertGap = time.Minute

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

// claim reports whether an alert may be tried now. One that is not delivered may be tried again after faultPause.
func (a *stopAlert) claim(now time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now.Before(a.quietUntil) {
		return false
	}
	a.triedAt, a.quietUntil = now, now.Add(faultPause)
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
