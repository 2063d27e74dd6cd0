package warehouse

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // Registers "sqlite".
)

// openSQLite opens a private copy, because even a read-only connection to the file itself can stop the warehouse's writes.
// In WAL mode it creates side files that the warehouse may be unable to write, and in the other modes its lock holds up every commit.
func openSQLite(ctx context.Context, path string) (database, error) {
	path, err := filepath.EvalSymlinks(path) // The side files are beside the real file.
	if err != nil {
		return database{}, err
	}
	dir, err := os.MkdirTemp("", "despatch-warehouse-")
	if err != nil {
		return database{}, fmt.Errorf("make a folder for a copy of the database: %w; set TMPDIR to a folder that can be written", err)
	}
	private := filepath.Join(dir, "copy.db")
	if err := copySQLite(ctx, path, private); err != nil {
		return database{}, errors.Join(err, os.RemoveAll(dir))
	}
	// The copy is opened for writing so that SQLite can undo an unfinished transaction in it.
	u := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(private), RawQuery: "mode=rw&_pragma=query_only(1)"}
	db, err := sql.Open("sqlite", u.String())
	if err != nil {
		return database{}, errors.Join(err, os.RemoveAll(dir))
	}
	return database{DB: db, ask: askSQLite, tempDir: dir}, nil
}

// askSQLite selects each column as an expression, which has no declared type. Otherwise the driver
// parses DATETIME columns, and a time with no zone can no longer be told from one in UTC.
func askSQLite(ctx context.Context, tx *sql.Tx, query string, from, until time.Time) (*sql.Rows, error) {
	// Dates are compared as text, in which a bare date sorts before every time of its day.
	bound := func(t time.Time) string { return t.Format(time.DateOnly) }
	inner := "(" + strings.TrimRight(query, "; \t\r\n") + "\n)"
	probe, err := tx.QueryContext(ctx, "SELECT * FROM "+inner+" LIMIT 0", bound(from), bound(until))
	if err != nil {
		return nil, err
	}
	columns, err := probe.Columns()
	if err := errors.Join(err, probe.Err(), probe.Close()); err != nil {
		return nil, err
	}
	for i, name := range columns {
		columns[i] = fmt.Sprintf(`+"%s" AS "%[1]s"`, strings.ReplaceAll(name, `"`, `""`))
	}
	return tx.QueryContext(ctx, "SELECT "+strings.Join(columns, ", ")+" FROM "+inner, bound(from), bound(until))
}
