package ledger

import (
	"context"
	"database/sql"
)

// refusePooler finds a pooler that lends sessions out between transactions. One connection notes its session, and a second
// then occupies one. Either it gets the first's, or the first is moved. Other clients can hide that by chance, so it is tried
// several times; the lock's safety rests on [session.verify], and this only gives the cause before any work starts.
func refusePooler(ctx context.Context, db *sql.DB) error {
	first, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer first.Close()
	for range 3 {
		if err := compareSessions(ctx, first, db); err != nil {
			return err
		}
	}
	return nil
}

func compareSessions(ctx context.Context, first *sql.Conn, db *sql.DB) error {
	// RDS Proxy gives a client a session of its own from its first advisory lock on.
	const whichSession = `SELECT pg_backend_pid() WHERE CASE WHEN pg_try_advisory_lock_shared($1, 1) THEN pg_advisory_unlock_shared($1, 1) END`
	var before, other, after int
	if err := first.QueryRowContext(ctx, whichSession, lockClass).Scan(&before); err != nil {
		return err
	}
	second, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = second.Rollback() }()
	if err := second.QueryRowContext(ctx, whichSession, lockClass).Scan(&other); err != nil {
		return err
	}
	if other == before {
		return ErrPooled
	}
	if err := first.QueryRowContext(ctx, whichSession, lockClass).Scan(&after); err != nil || after == before {
		return err
	}
	return ErrPooled
}
