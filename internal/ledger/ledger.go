// Package ledger is the durable record of parcels and of everything done about them, in SQLite or PostgreSQL.
//
// Orders are named by their [order.ID], in arguments and results alike.
// The state rules are the methods of [order.Order], applied through [Ledger.Update]. Methods take no context:
// each is short and bounded, and a command that is being stopped must still record what it has learned.
package ledger

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"modernc.org/sqlite"
)

// serverTimeout bounds one transaction on PostgreSQL, whose network may fail silently.
const serverTimeout = 20 * time.Second

// ErrLocation marks a ledger that cannot be opened until its setting or this program is changed.
var ErrLocation = errors.New("the ledger cannot be used")

// A Ledger is safe for concurrent use.
type Ledger struct {
	db   *sql.DB
	path string // empty for PostgreSQL
	name string

	session  atomic.Pointer[session] // set while the PostgreSQL lock is held
	sequence atomic.Int64            // orders events of the same millisecond
}

// Open opens a SQLite file or a postgres:// URL, and creates or migrates its tables.
func Open(location string) (*Ledger, error) {
	return open(location, unwrapped, (*Ledger).migrate)
}

// OpenExisting is Open for a ledger that must be there, and must stay in its format.
func OpenExisting(location string) (*Ledger, error) {
	if _, err := os.Stat(location); err != nil && !IsPostgres(location) {
		return nil, fmt.Errorf("%w: there is no ledger at %s; check its name", ErrLocation, location)
	}
	return open(location, unwrapped, (*Ledger).expectCurrent)
}

func unwrapped(c driver.Connector) driver.Connector { return c }

// OpenThrough is Open with the database's connections wrapped, which is how tests make commits fail.
func OpenThrough(location string, wrap func(driver.Connector) driver.Connector) (*Ledger, error) {
	return open(location, wrap, (*Ledger).migrate)
}

func open(location string, wrap func(driver.Connector) driver.Connector, prepare func(*Ledger) error) (*Ledger, error) {
	l := &Ledger{}
	connect := l.sqliteConnector
	if IsPostgres(location) {
		connect = l.postgresConnector
	}
	connector, err := connect(location)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrLocation, err)
	}
	l.db = sql.OpenDB(wrap(connector))
	if l.path != "" {
		l.db.SetMaxOpenConns(1)
	}
	if err := prepare(l); err != nil {
		_ = l.db.Close()
		return nil, err
	}
	return l, nil
}

// IsPostgres reports whether a location names a PostgreSQL database.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

func (l *Ledger) sqliteConnector(location string) (driver.Connector, error) {
	path, err := filepath.Abs(location)
	if err != nil {
		return nil, err
	}
	// SQLite would let everyone read it. An existing file is not opened here: closing it would drop SQLite's locks.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return nil, fmt.Errorf("%w; name a file in a folder that exists and can be written", err)
	}
	// Two names for one file must lead to one lock.
	if l.path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	l.name = path
	connector, err := sqlite.NewConnector("file:" + (&url.URL{Path: l.path}).EscapedPath() + "?_txlock=immediate" +
		"&_pragma=busy_timeout(15000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)" +
		"&_pragma=foreign_keys(1)&_pragma=cache_size(-16384)" +
		// Order numbers are scattered, so a big night writes the same pages again and again. A longer log copies each back once.
		"&_pragma=wal_autocheckpoint(16384)&_pragma=journal_size_limit(4194304)")
	return keepPrepared{connector}, err
}

func (l *Ledger) postgresConnector(location string) (driver.Connector, error) {
	config, err := pgx.ParseConfig(location)
	if err != nil { // its text may hold the password
		return nil, errors.New("its URL is not of the form postgres://user@host:5432/database?sslmode=verify-full")
	}
	l.name = fmt.Sprintf("postgres://%s:%d/%s", config.Host, config.Port, config.Database)
	return stdlib.GetConnector(*config), nil
}

// Name says where the ledger is, without any password.
func (l *Ledger) Name() string { return l.name }

// Close closes the database.
func (l *Ledger) Close() error { return l.db.Close() }

// An Error is a failure of the database, after which nothing more may be sent or deleted.
type Error struct {
	Ledger string
	Err    error
}

func (e *Error) Error() string { return "ledger " + e.Ledger + ": " + e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// IsFailure reports whether err comes from the database.
func IsFailure(err error) bool {
	_, is := errors.AsType[*Error](err)
	return is
}

func (l *Ledger) failure(err error) error {
	if err == nil {
		return nil
	}
	return &Error{l.name, err}
}

func (l *Ledger) bounded() (context.Context, context.CancelFunc) {
	if l.path != "" { // SQLite's driver starts a goroutine for each statement that can be cancelled
		return context.Background(), func() {}
	}
	return context.WithTimeout(context.Background(), serverTimeout)
}

// read runs queries that need not agree with each other.
func (l *Ledger) read(do func(conn) error) error {
	ctx, cancel := l.bounded()
	defer cancel()
	return l.failure(do(conn{ctx, l.db, l.path != ""}))
}

// write runs a transaction that anyone may make.
func (l *Ledger) write(do func(conn) error) error {
	ctx, cancel := l.bounded()
	defer cancel()
	return l.failure(l.transact(ctx, l.db, nil, do))
}

// writeLong is write for work that grows with the ledger, such as a migration.
func (l *Ledger) writeLong(do func(conn) error) error {
	if err := l.read(func(c conn) error { return l.db.PingContext(c.ctx) }); err != nil {
		return err
	}
	return l.failure(l.transact(context.Background(), l.db, nil, do))
}

// writeLocked runs a transaction that only the lock's holder may make. On PostgreSQL it uses the
// lock's own connection, so a process that has lost the lock cannot commit an intent, and so cannot send.
func (l *Ledger) writeLocked(do func(conn) error) error {
	s := l.session.Load()
	if s == nil {
		return l.write(do)
	}
	return l.failure(s.use(serverTimeout, func(ctx context.Context) error { return l.transact(ctx, s.conn, nil, do) }))
}

type beginner interface {
	BeginTx(context.Context, *sql.TxOptions) (*sql.Tx, error)
}

func (l *Ledger) transact(ctx context.Context, db beginner, options *sql.TxOptions, do func(conn) error) error {
	tx, err := db.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := do(conn{ctx, tx, l.path != ""}); err != nil {
		return err
	}
	return tx.Commit()
}

// newID returns an id that sorts by time.
func newID(now time.Time) string {
	return now.UTC().Format("20060102T150405.000") + "-" + rand.Text()[:6]
}
