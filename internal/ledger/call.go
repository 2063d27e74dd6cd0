package ledger

import (
	"context"
	"database/sql"
	"time"
)

// call is the one way to the database. It fails at once while the database is known to be down.
func (l *Ledger) call(limit time.Duration, do func(context.Context) error) error {
	calls := l.calls.Load()
	if cause := context.Cause(calls.ctx); cause != nil {
		return cause
	}
	err := l.within(calls.ctx, limit, do)
	if err != nil && calls.ctx.Err() != nil {
		return context.Cause(calls.ctx)
	}
	return l.failure(err)
}

// within bounds a use of PostgreSQL. SQLite's driver would start a goroutine for each statement that can be cancelled.
func (l *Ledger) within(ctx context.Context, limit time.Duration, do func(context.Context) error) error {
	if l.path != "" {
		return do(context.Background())
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return do(ctx)
}

// use is call for a ledger that must be open.
func (l *Ledger) use(do func(context.Context) error) error {
	if err := l.checkOpen(); err != nil {
		return err
	}
	return l.call(serverTimeout, do)
}

// checkOpen gives the first Connect a moment, so that a page which has just come up does not report a fault.
func (l *Ledger) checkOpen() error {
	if l.unopened.Load() != nil {
		select {
		case <-l.tried:
		case <-time.After(openingGrace):
		}
	}
	if cause := l.unopened.Load(); cause != nil {
		return *cause
	}
	return nil
}

// read runs queries that need not agree with each other.
func (l *Ledger) read(do func(conn) error) error {
	return l.use(func(ctx context.Context) error { return do(conn{ctx, l.db, l.path != ""}) })
}

// write runs a transaction that anyone may make.
func (l *Ledger) write(do func(conn) error) error {
	return l.use(func(ctx context.Context) error { return l.transact(ctx, l.db, nil, do) })
}

// writeLocked runs a transaction that only the lock's holder may make. On PostgreSQL it uses the
// lock's own session, so a process that has lost the lock cannot commit an intent, and so cannot send.
func (l *Ledger) writeLocked(do func(conn) error) error {
	s := l.session.Load()
	if s == nil {
		return l.write(do)
	}
	return l.onSession(s, serverTimeout, func(ctx context.Context) error {
		return l.transact(ctx, s.conn, nil, func(c conn) error {
			if err := s.verify(c); err != nil {
				return err
			}
			return do(c)
		})
	})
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
