package ledger

import (
	"cmp"
	"context"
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
const FormatVersion = 2

// ErrNewerFormat marks a ledger that only a later release can open.
var ErrNewerFormat = errors.New("written by a newer despatch")

func (l *Ledger) storedVersion() (version int, err error) {
	err = l.call(serverTimeout, func(ctx context.Context) error { return conn{ctx: ctx, db: l.db}.formatVersion(&version) })
	return version, err
}

func (l *Ledger) migrate() error {
	// The usual case takes no write lock. On a new database this fails, and the transaction below finds out why.
	version, err := l.storedVersion()
	if err != nil || version < FormatVersion {
		err = l.call(unbounded, func(ctx context.Context) error {
			return l.transact(ctx, l.db, nil, func(c conn) (err error) {
				version, err = c.migrate()
				return err
			})
		})
	}
	return cmp.Or(err, l.checkNotNewer(version))
}

// expectCurrent is migrate for a ledger that must not be created or changed.
func (l *Ledger) expectCurrent() error {
	version, err := l.storedVersion()
	if err != nil {
		return l.notALedger()
	}
	if version < FormatVersion {
		return fmt.Errorf("%w: %s has the older format %d, and was left so; use the despatch that wrote it", ErrLocation, l.name, version)
	}
	return l.checkNotNewer(version)
}

var errForeign = errors.New("it holds another program's tables")

func isForeign(err error) bool {
	cause, ok := errors.AsType[*sqlite.Error](err)
	return ok && cause.Code() == sqlite3.SQLITE_NOTADB || errors.Is(err, errForeign)
}

func (l *Ledger) notALedger() error {
	return fmt.Errorf("%w: %s is not a ledger; check its name, or restore it from a backup", ErrLocation, l.name)
}

func (l *Ledger) checkNotNewer(version int) error {
	if version > FormatVersion {
		return fmt.Errorf("%w: %s has format %d, %w, and this one knows formats up to %d. "+
			"Nothing was changed; upgrade despatch", ErrLocation, l.name, version, ErrNewerFormat, FormatVersion)
	}
	return nil
}

func (c conn) formatVersion(version *int) error {
	return c.scan(`SELECT COALESCE(MAX(version), 0) FROM format`, nil, version)
}

// migrate applies the migrations that are lacking, and returns the resulting version.
func (c conn) migrate() (version int, err error) {
	var foreign bool
	if c.sqlite {
		err = c.scan(`SELECT COUNT(*) > 0 AND COUNT(*) FILTER (WHERE name = 'format') = 0 FROM sqlite_master`, nil, &foreign)
	} else { // two machines may start at once
		err = c.exec(`SELECT pg_advisory_xact_lock($1, 0)`, lockClass)
	}
	if err != nil || foreign {
		return 0, cmp.Or(err, errForeign)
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
