package ledger

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// ErrDamaged means that SQLite has found the file corrupt.
var ErrDamaged = errors.New("the file is damaged; stop despatch, and restore the ledger from a backup")

func explainFileError(err error) error {
	const primaryCode = 0xff
	if cause, ok := errors.AsType[*sqlite.Error](err); ok && cause.Code()&primaryCode == sqlite3.SQLITE_CORRUPT {
		return fmt.Errorf("%w: %w", err, ErrDamaged)
	}
	return err
}

// A fileConnector opens a SQLite file, and creates it if it is missing.
type fileConnector struct{ path string }

func (fileConnector) Driver() driver.Driver { return &sqlite.Driver{} }

func (f fileConnector) Connect(ctx context.Context) (driver.Conn, error) {
	created, err := createFile(f.path)
	if err != nil {
		return nil, fmt.Errorf("%w: %w; name a file in a folder that exists and can be written", ErrLocation, err)
	}
	if !created {
		if err := checkNotEmptied(f.path); err != nil {
			return nil, err
		}
	}
	connector, err := sqlite.NewConnector("file:" + (&url.URL{Path: f.path}).EscapedPath() + "?_txlock=immediate" +
		"&_pragma=busy_timeout(15000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)" +
		"&_pragma=foreign_keys(1)&_pragma=cache_size(-16384)" +
		// Order numbers are scattered, so a big night writes the same pages again and again. A longer log copies each back once.
		"&_pragma=wal_autocheckpoint(16384)&_pragma=journal_size_limit(4194304)")
	if err != nil {
		return nil, err
	}
	return connector.Connect(ctx)
}

// createFile comes before SQLite, which would let everyone read the file.
// An existing file is not opened here, since closing it would drop SQLite's locks.
func createFile(path string) (created bool, err error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		_, err = os.Stat(path) // It may be a link that leads nowhere.
		return false, err
	} else if err != nil {
		return false, err
	}
	return true, file.Close()
}

// sideFiles end the names of the files that have contents only once a ledger has been used.
var sideFiles = []string{"-wal", lockSuffix}

const lockSuffix = ".lock"

// lockPath follows links, since two names for one file must lead to one lock.
func lockPath(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	return target + lockSuffix, err
}

// checkNotEmptied refuses a ledger that has been cut to nothing, which SQLite would take for a new one.
func checkNotEmptied(path string) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	for _, suffix := range sideFiles {
		// In this order, since a new ledger is written before the files beside it.
		if side, err := os.Stat(target + suffix); err == nil && side.Size() > 0 && IsEmptyFile(target) {
			return fmt.Errorf("%w: %s is empty, but %s shows that it has held a ledger; restore it from a backup, or delete it to start a new ledger",
				ErrLocation, path, filepath.Base(target+suffix))
		}
	}
	return nil
}

// IsEmptyFile reports whether a location is a file of no bytes. If nothing shows that it ever held more, it becomes a new ledger.
func IsEmptyFile(location string) bool {
	info, err := os.Stat(location)
	return err == nil && info.Mode().IsRegular() && info.Size() == 0
}
