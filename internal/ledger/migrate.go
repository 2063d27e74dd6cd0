package ledger

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

//go:embed migrations/*.sql
var migrations embed.FS

// FormatVersion is the ledger format that this program writes: the number of its migrations.
const FormatVersion = 1

func (l *Ledger) migrate() error {
	var version int
	// The usual case takes no write lock. On a new database this fails, and the transaction below finds out why.
	if l.read(func(c conn) error { return c.formatVersion(&version) }) != nil || version < FormatVersion {
		err := l.writeLong(func(c conn) (err error) {
			version, err = c.migrate()
			return err
		})
		if cause, ok := errors.AsType[*sqlite.Error](err); ok && cause.Code() == sqlite3.SQLITE_NOTADB {
			return fmt.Errorf("%w: %s is not a ledger; restore it from a backup, or set ledger to another file", ErrLocation, l.name)
		}
		if err != nil {
			return err
		}
	}
	if version > FormatVersion {
		return fmt.Errorf("%w: %s has format %d, written by a newer despatch, and this one knows formats up to %d. "+
			"Nothing was changed; upgrade despatch", ErrLocation, l.name, version, FormatVersion)
	}
	return nil
}

func (c conn) formatVersion(version *int) error {
	return c.scan(`SELECT COALESCE(MAX(version), 0) FROM format`, nil, version)
}

// migrate applies the migrations that are lacking, and returns the resulting version.
func (c conn) migrate() (version int, err error) {
	if !c.sqlite { // two machines may start at once
		if err := c.exec(`SELECT pg_advisory_xact_lock($1, 0)`, lockClass); err != nil {
			return 0, err
		}
	}
	if err := c.exec(`CREATE TABLE IF NOT EXISTS format (version BIGINT NOT NULL PRIMARY KEY)`); err != nil {
		return 0, err
	}
	if err := c.formatVersion(&version); err != nil {
		return 0, err
	}
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return 0, err
	}
	for ; version < FormatVersion; version++ {
		text, err := migrations.ReadFile(files[version])
		if err == nil {
			err = c.exec(string(text))
		}
		if err == nil {
			err = c.exec(`INSERT INTO format (version) VALUES ($1)`, version+1)
		}
		if err != nil {
			return 0, fmt.Errorf("%s: %w", files[version], err)
		}
	}
	return version, nil
}
