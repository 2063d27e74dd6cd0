package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/config"
	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
)

const ledgerFix = "check the ledger setting, and that this user can reach the ledger and write to it"

func (d *Doctor) checkLedger(ctx context.Context, n *notes) {
	location, err := d.Config.LedgerLocation()
	if err != nil {
		n.misconfigured(err)
		return
	}
	// A file made now would belong to whoever runs doctor, and might shut the service's own user out.
	if _, err := os.Stat(location); !ledger.IsPostgres(location) && errors.Is(err, fs.ErrNotExist) {
		checkRoomForLedger(n, location)
		return
	}
	if ledger.IsEmptyFile(location) {
		// Opening it would make a new ledger of it, and hide this from the next command.
		n.add(Failed, location+" is an empty file, and not a ledger", "restore the ledger from a backup, or delete the file to start a new one")
		return
	}
	l, err := ledger.OpenWith(location, ledger.Options{ForWork: true})
	if err == nil {
		defer l.Close()
		err = l.TryWrite()
	}
	if err == nil {
		err = errors.Join(d.checkLock(ctx, n, l), checkUndelivered(n, l), d.checkUnsettled(n, l))
	}
	switch {
	case errors.Is(err, ledger.ErrLocation):
		n.advised(Misconfigured, err.Error(), ledgerFix)
	case errors.Is(err, ledger.ErrPooled), errors.Is(err, ledger.ErrReadOnly), errors.Is(err, ledger.ErrDamaged):
		n.advised(Failed, strings.Join(strings.Fields(err.Error()), " "), ledgerFix) // The driver gives each host a line.
	case err != nil:
		n.add(Failed, err.Error(), ledgerFix)
	}
}

func checkRoomForLedger(n *notes, path string) {
	probe, err := os.CreateTemp(filepath.Dir(path), ".despatch-doctor-")
	if err != nil {
		n.add(Misconfigured, path+" cannot be created: "+errors.Unwrap(err).Error(), "set ledger to a file in a folder that exists and can be written")
		return
	}
	_ = probe.Close()
	_ = os.Remove(probe.Name())
	n.ok("%s does not exist yet, and the first run can create it", path)
}

func (d *Doctor) checkLock(ctx context.Context, n *notes, l *ledger.Ledger) error {
	lock := "the lock is free"
	_, release, err := l.Lock(ctx, "doctor", time.Now().In(d.Config.Calendar.Zone()))
	switch {
	case ledger.IsBusy(err):
		lock = err.Error()
	case err != nil:
		return err
	default:
		release()
	}
	n.ok("%s opens, in format %d, takes a write, and %s", l.Name(), ledger.FormatVersion, lock)
	return nil
}

func checkUndelivered(n *notes, l *ledger.Ledger) error {
	alerts, err := l.UndeliveredAlerts()
	if len(alerts) > 0 {
		oldest := alerts[0]
		n.add(Warning, "it holds "+plain.Count(len(alerts), "undelivered alert")+", the oldest raised "+
			plain.Duration(time.Since(oldest.CreatedAt).Truncate(time.Second))+" ago for the "+oldest.Channel+" channel",
			"see what needs a person with `despatch status`, and try the channel with `despatch doctor --send-test-alert`")
	}
	return err
}

// checkUnsettled finds the parcels that no account would send, over which a run refuses to start.
func (d *Doctor) checkUnsettled(n *notes, l *ledger.Ledger) error {
	names, err := l.UnsettledAccounts()
	for _, name := range names {
		if a, configured := d.Config.Account(name); !configured || a.Kind == config.Forward {
			n.account = name
			n.add(Misconfigured, "it holds unsettled parcels of the account "+name+", which is no longer configured, so nothing will start",
				"put the account back until they are settled, or close them with `despatch dismiss`")
		}
	}
	n.account = ""
	return err
}
