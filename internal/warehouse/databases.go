package warehouse

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // Registers "sqlite".
)

// The parsers' own errors are not passed on, because they quote the URL.
var errBadURL = errors.New("sql is not a URL that can be used; check its options, and percent-encode the password or move it to password_env")

// databaseName is the URL without its user and options, either of which may hold a password.
func databaseName(address string) string {
	scheme, _, ok := strings.Cut(address, "://")
	if !ok || scheme == "sqlite" {
		return address
	}
	u, err := parseURL(address)
	if err != nil {
		return scheme + " database"
	}
	return scheme + "://" + u.Host + u.Path
}

// parseURL refuses an unescaped mark in a password, which makes part of it pass for the host.
func parseURL(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.User == nil && strings.Contains(address, "@") || strings.Contains(u.Path+u.Fragment, "@") {
		return nil, errBadURL
	}
	return u, nil
}

func openDatabase(address, password string) (database, error) {
	if path, ok := strings.CutPrefix(address, "sqlite:"); ok {
		return openSQLite(strings.TrimPrefix(path, "//"))
	}
	u, err := parseURL(address)
	switch {
	case err != nil:
		return database{}, err
	case u.Scheme == "postgres", u.Scheme == "postgresql":
		return openPostgres(address, password)
	case u.Scheme == "mysql", u.Scheme == "mariadb":
		return openMySQL(u, password)
	}
	return database{}, errors.New("sql must start with postgres://, mysql://, mariadb:// or sqlite")
}

func openPostgres(address, password string) (database, error) {
	settings, err := pgx.ParseConfig(address)
	if err != nil {
		return database{}, errBadURL
	}
	settings.Password = cmp.Or(password, settings.Password)
	return database{stdlib.OpenDB(*settings), askPostgres, settings.Password}, nil
}

// askPostgres sends the bounds as text with an offset, which timestamptz heeds, and timestamp and date ignore.
func askPostgres(ctx context.Context, tx *sql.Tx, query string, from, until time.Time) (*sql.Rows, error) {
	if _, err := tx.ExecContext(ctx, "SELECT set_config('TimeZone', $1, true)", from.Location().String()); err != nil {
		return nil, err
	}
	const layout = time.DateTime + "-07:00"
	return tx.QueryContext(ctx, query, from.Format(layout), until.Format(layout))
}

func openMySQL(u *url.URL, password string) (database, error) {
	settings, err := mysql.ParseDSN("tcp(" + u.Host + ")/?" + u.RawQuery)
	if err != nil {
		return database{}, errBadURL
	}
	inURL, _ := u.User.Password()
	settings.User, settings.Passwd, settings.DBName = u.User.Username(), cmp.Or(password, inURL), strings.TrimPrefix(u.Path, "/")
	settings.ParseTime, settings.MultiStatements, settings.Logger = false, false, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(settings)
	if err != nil {
		return database{}, errBadURL
	}
	return database{sql.OpenDB(connector), askMySQL, settings.Passwd}, nil
}

// askMySQL gives the session the offset of until, in which TIMESTAMP columns then come. Many servers know no zone by name.
func askMySQL(ctx context.Context, tx *sql.Tx, query string, from, until time.Time) (*sql.Rows, error) {
	// A statement such as DROP ends the read-only transaction before it runs.
	if _, err := tx.ExecContext(ctx, "SET SESSION TRANSACTION READ ONLY"); err != nil {
		return nil, err
	}
	if _, err := tx.ExecContext(ctx, "SET time_zone = ?", until.Format("-07:00")); err != nil {
		return nil, err
	}
	return tx.QueryContext(ctx, query, from.Format(time.DateTime), until.Format(time.DateTime))
}

func openSQLite(path string) (database, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return database{}, err
	}
	u := url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: "mode=ro&_pragma=query_only(1)&_pragma=busy_timeout(10000)"}
	db, err := sql.Open("sqlite", u.String())
	return database{DB: db, ask: askSQLite}, err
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
