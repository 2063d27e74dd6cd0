package warehouse

import (
	"cmp"
	"context"
	"crypto/x509"
	"database/sql"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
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

// openDatabase demands TLS, whatever the address says, unless authorities is nil.
func openDatabase(ctx context.Context, address, password string, authorities *x509.CertPool) (database, error) {
	if path, ok := strings.CutPrefix(address, "sqlite:"); ok {
		return openSQLite(ctx, strings.TrimPrefix(path, "//"))
	}
	u, err := parseURL(address)
	switch {
	case err != nil:
		return database{}, err
	case u.Scheme == "postgres", u.Scheme == "postgresql":
		return openPostgres(address, password, authorities)
	case u.Scheme == "mysql", u.Scheme == "mariadb":
		return openMySQL(u, password, authorities)
	}
	return database{}, errors.New("sql must start with postgres://, mysql://, mariadb:// or sqlite")
}

func openPostgres(address, password string, authorities *x509.CertPool) (database, error) {
	settings, err := pgx.ParseConfig(address)
	if err != nil {
		return database{}, errBadURL
	}
	settings.Password = cmp.Or(password, settings.Password)
	if authorities != nil {
		settings.TLSConfig = verifiedBy(authorities, settings.Host, settings.TLSConfig)
		for _, other := range settings.Fallbacks { // These are the URL's other hosts, and its tries without TLS.
			other.TLSConfig = verifiedBy(authorities, other.Host, other.TLSConfig)
		}
	}
	return database{DB: stdlib.OpenDB(*settings), ask: askPostgres, password: settings.Password}, nil
}

// askPostgres sends the bounds as text with an offset, which timestamptz heeds, and timestamp and date ignore.
func askPostgres(ctx context.Context, tx *sql.Tx, query string, from, until time.Time) (*sql.Rows, error) {
	if _, err := tx.ExecContext(ctx, "SELECT set_config('TimeZone', $1, true)", from.Location().String()); err != nil {
		return nil, err
	}
	const layout = time.DateTime + "-07:00"
	return tx.QueryContext(ctx, query, from.Format(layout), until.Format(layout))
}

func openMySQL(u *url.URL, password string, authorities *x509.CertPool) (database, error) {
	settings, err := mysql.ParseDSN("tcp(" + u.Host + ")/?" + u.RawQuery)
	if err != nil {
		return database{}, errBadURL
	}
	inURL, _ := u.User.Password()
	settings.User, settings.Passwd, settings.DBName = u.User.Username(), cmp.Or(password, inURL), strings.TrimPrefix(u.Path, "/")
	settings.ParseTime, settings.MultiStatements, settings.Logger = false, false, &mysql.NopLogger{}
	if authorities != nil {
		settings.TLS, settings.TLSConfig, settings.AllowFallbackToPlaintext = verifiedBy(authorities, u.Hostname(), nil), "", false
	}
	connector, err := mysql.NewConnector(settings)
	if err != nil {
		return database{}, errBadURL
	}
	return database{DB: sql.OpenDB(connector), ask: askMySQL, password: settings.Passwd}, nil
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
