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
	"math"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// serverTimeout bounds one transaction on PostgreSQL, whose network may fail silently.
	serverTimeout = 20 * time.Second
	// unbounded is the limit of work that grows with the ledger, such as a migration.
	unbounded       = time.Duration(math.MaxInt64)
	openingGrace    = 2 * time.Second
	idleConnections = 2
)

// A Ledger is safe for concurrent use.
type Ledger struct {
	db      *sql.DB
	path    string // empty for PostgreSQL
	name    string
	options Options

	// unopened is why [Ledger.Connect] has not succeeded, and nil once it has.
	unopened atomic.Pointer[error]
	// tried is closed when the first Connect has ended.
	tried    chan struct{}
	endTry   func()
	calls    atomic.Pointer[calls]
	endWatch func()

	session  atomic.Pointer[session] // set while the PostgreSQL lock is held
	sequence atomic.Int64            // orders events of the same millisecond
}

// Options adjust a ledger. The zero value suits a short command that a person is watching.
type Options struct {
	// Locate, unless nil, gives a PostgreSQL ledger's URL with its password. Each new connection asks again.
	Locate func() (string, error)
	// ForWork refuses a PostgreSQL server on which the lock's holder could not work: a standby, or one behind a transaction pooler.
	ForWork bool
	// Watcher, unless nil, has the database watched until the ledger is closed. It is given the cause
	// every few seconds while the database is down, and nil when it is back.
	Watcher func(down error)
}

// New returns the ledger at a SQLite file or a postgres:// URL. Its methods fail until [Ledger.Connect] has succeeded.
func New(location string, o Options) *Ledger { return newLedger(location, o, unwrapped) }

func unwrapped(c driver.Connector) driver.Connector { return c }

func newLedger(location string, o Options, wrap func(driver.Connector) driver.Connector) *Ledger {
	l := &Ledger{options: o, tried: make(chan struct{}), endWatch: func() {}}
	l.endTry = sync.OnceFunc(func() { close(l.tried) })
	if IsPostgres(location) {
		l.name = serverName(location)
		l.db = sql.OpenDB(wrap(&serverConnector{location: location, options: o}))
		l.db.SetConnMaxLifetime(connectionLifetime)
	} else {
		l.path = location
		if absolute, err := filepath.Abs(location); err == nil {
			l.path = absolute
		}
		l.name = l.path
		l.db = sql.OpenDB(wrap(keepPrepared{fileConnector{l.path}}))
		l.db.SetMaxOpenConns(1)
	}
	l.unopened.Store(new(l.failure(errors.New("it is still being opened"))))
	l.calls.Store(newCalls())
	if o.Watcher != nil {
		l.endWatch = l.startWatch()
	}
	return l
}

// Connect reaches the database, and creates or migrates its tables. After a failure it may be called again.
func (l *Ledger) Connect() error { return l.connect((*Ledger).migrate) }

func (l *Ledger) connect(prepare func(*Ledger) error) error {
	defer l.endTry()
	err := l.call(serverTimeout, l.reach)
	if failure, ok := errors.AsType[*Error](err); ok && errors.Is(err, ErrLocation) {
		err = failure.Err // It names the place itself.
	} else if err == nil {
		err = prepare(l)
	}
	if isForeign(err) {
		err = l.notALedger()
	}
	if err != nil {
		l.unopened.Store(&err)
		// The next try must not use a file that has since been replaced.
		l.db.SetMaxIdleConns(0)
		l.db.SetMaxIdleConns(idleConnections)
		return err
	}
	l.unopened.Store(nil)
	return nil
}

func (l *Ledger) reach(ctx context.Context) error {
	if l.path == "" && l.options.ForWork {
		return refusePooler(ctx, l.db)
	}
	return l.db.PingContext(ctx)
}

// Open is [New] and [Ledger.Connect].
func Open(location string) (*Ledger, error) { return OpenThrough(location, unwrapped) }

// OpenWith is Open with options.
func OpenWith(location string, o Options) (*Ledger, error) {
	return New(location, o).openOrClose((*Ledger).migrate)
}

// OpenExisting is Open for a ledger that must be there, and must stay in its format.
func OpenExisting(location string) (*Ledger, error) {
	if _, err := os.Stat(location); err != nil && !IsPostgres(location) {
		return nil, fmt.Errorf("%w: there is no ledger at %s; check its name", ErrLocation, location)
	}
	return New(location, Options{}).openOrClose((*Ledger).expectCurrent)
}

// OpenThrough is Open with the database's connections wrapped, which is how tests make commits fail.
func OpenThrough(location string, wrap func(driver.Connector) driver.Connector) (*Ledger, error) {
	return newLedger(location, Options{}, wrap).openOrClose((*Ledger).migrate)
}

func (l *Ledger) openOrClose(prepare func(*Ledger) error) (*Ledger, error) {
	if err := l.connect(prepare); err != nil {
		_ = l.Close()
		return nil, err
	}
	return l, nil
}

// Name says where the ledger is, without any password.
func (l *Ledger) Name() string { return l.name }

// Close closes the database.
func (l *Ledger) Close() error {
	l.endWatch()
	return l.db.Close()
}

// newID returns an id that sorts by time.
func newID(now time.Time) string {
	return now.UTC().Format("20060102T150405.000") + "-" + rand.Text()[:6]
}
