package job

import (
	"context"

	"github.com/despatchfeed/despatch/internal/ledger"
)

// WatchLedger gives the job the configured ledger, not yet open, and alerts whenever that is down. The caller closes it.
func (j *Job) WatchLedger() {
	j.ledgerRestored = make(chan struct{}, 1)
	j.UseLedger(ledger.New(j.Config.Ledger, ledger.Options{Locate: j.Config.LedgerLocation, ForWork: true, Watcher: func(down error) {
		if down != nil {
			j.ReportStopped(context.Background(), down.Error())
			return
		}
		j.Log.Info("the ledger works again")
		select {
		case j.ledgerRestored <- struct{}{}:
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
