package ledger

import (
	"context"
	"database/sql/driver"
	"errors"
)

// keepPrepared has each SQLite connection keep its statements compiled, as pgx does by itself: SQLite
// spends longer parsing most of ours than running them. The program has a small, fixed set of texts.
type keepPrepared struct{ driver.Connector }

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.SessionResetter
	driver.Validator
}

type sqliteStatement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

func (k keepPrepared) Connect(ctx context.Context) (driver.Conn, error) {
	inner, err := k.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &preparedConn{inner.(sqliteConn), map[string]sqliteStatement{}}, nil
}

// A preparedConn has no Exec or Query of its own, so database/sql prepares everything through it.
type preparedConn struct {
	sqliteConn
	statements map[string]sqliteStatement
}

func (c *preparedConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if c.statements[query] == nil {
		statement, err := c.sqliteConn.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		c.statements[query] = statement.(sqliteStatement)
	}
	return keptStatement{c.statements[query]}, nil
}

func (c *preparedConn) Close() (err error) {
	for _, statement := range c.statements {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, c.sqliteConn.Close())
}

type keptStatement struct{ sqliteStatement }

func (keptStatement) Close() error { return nil }
