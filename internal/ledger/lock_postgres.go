package ledger

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"
)

const (
	// lockClass and the id of the parcel table name the advisory lock, so ledgers in different schemas do not meet.
	lockClass = 0x64737074
	lockID    = `'parcel'::regclass::oid`
	hasToken  = `current_setting('despatch.holder', true) IS NOT DISTINCT FROM $1`

	// A holder that is cut off stops within lockCheckGap and lockCheckTimeout, well before the server hands its lock on.
	lockCheckGap     = time.Second
	lockCheckTimeout = 5 * time.Second
	setIdleTimeouts  = `SELECT set_config(name, '30s', false) FROM pg_settings
		WHERE name IN ('idle_session_timeout', 'idle_in_transaction_session_timeout', 'tcp_user_timeout', 'tcp_keepalives_idle')`
)

// A session is the one PostgreSQL connection on which the lock is held.
type session struct {
	conn *sql.Conn
	turn chan struct{}
	// token is a setting of the server's session that took the lock. A pooler may lead conn to another.
	token string
}

// onSession is [Ledger.call] for the lock's connection, which does one thing at a time.
func (l *Ledger) onSession(s *session, limit time.Duration, do func(context.Context) error) error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	return l.call(limit, do)
}

// verify fails unless c leads to the server's session that took the lock.
func (s *session) verify(c conn) error {
	var holds bool
	if err := c.scan(`SELECT `+hasToken, []any{s.token}, &holds); err != nil || holds {
		return err
	}
	return ErrPooled
}

// discard closes the connection instead of returning it to the pool with its settings.
func (s *session) discard() {
	_ = s.conn.Raw(func(any) error { return driver.ErrBadConn })
}

func (l *Ledger) lockServer(ctx context.Context, holder string) (context.Context, func(), error) {
	s := &session{turn: make(chan struct{}, 1), token: rand.Text()}
	err := l.onSession(s, serverTimeout, func(ctx context.Context) (err error) {
		if s.conn, err = l.db.Conn(ctx); err != nil {
			return err
		}
		if err = l.transact(ctx, s.conn, nil, func(c conn) error { return s.acquire(c, holder) }); IsBusy(err) {
			_ = s.conn.Close()
		} else if err != nil {
			s.discard()
		}
		return err
	})
	if busy, ok := errors.AsType[*BusyError](err); ok {
		return nil, nil, busy
	} else if err != nil {
		return nil, nil, err
	}
	l.session.Store(s)

	held, lose := context.WithCancelCause(ctx)
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for l.onSession(s, lockCheckTimeout, func(ctx context.Context) error { return s.verify(conn{ctx: ctx, db: s.conn}) }) == nil {
			select {
			case <-stop:
				return
			case <-time.After(lockCheckGap):
			}
		}
		lose(ErrLockLost)
	}()
	return held, func() {
		close(stop)
		<-stopped
		l.session.Store(nil)
		// Closing alone would free the lock too, but not before this returns.
		_ = l.onSession(s, lockCheckTimeout, func(ctx context.Context) error {
			return conn{ctx: ctx, db: s.conn}.exec(`SELECT pg_advisory_unlock_all() WHERE `+hasToken, s.token)
		})
		s.discard()
		lose(nil)
	}, nil
}

// acquire is one transaction, so that even through a pooler the lock and its token go to one session.
func (s *session) acquire(c conn, holder string) error {
	const theLock = `locktype = 'advisory' AND classid = $1 AND objid = ` + lockID
	// PostgreSQL grants a session the lock that it already has.
	var shared, locked bool
	if err := c.scan(`SELECT COUNT(*) > 0 FROM pg_locks WHERE pid = pg_backend_pid() AND `+theLock, []any{lockClass}, &shared); err != nil {
		return err
	}
	if shared {
		return ErrPooled
	}
	if err := c.scan(`SELECT pg_try_advisory_lock($1, `+lockID+`::int)`, []any{lockClass}, &locked); err != nil {
		return err
	}
	if !locked {
		busy := &BusyError{}
		// The server keeps only 63 bytes of the name, which may lose the host.
		_ = c.scan(`SELECT application_name || COALESCE(', connected from ' || host(client_addr), '') FROM pg_locks JOIN pg_stat_activity USING (pid)
			WHERE datname = current_database() AND `+theLock, []any{lockClass}, &busy.Holder)
		return busy
	}
	return errors.Join(c.exec(`SELECT set_config('application_name', $1, false), set_config('despatch.holder', $2, false)`, holder, s.token), c.exec(setIdleTimeouts))
}
