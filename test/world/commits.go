package world

import (
	"context"
	"database/sql/driver"
	"strings"

	"github.com/jackc/pgx/v5/stdlib"
)

// guardCommits makes each commit of the process's ledger a step.
func (p *Process) guardCommits(c driver.Connector) driver.Connector { return connector{c, p} }

type connector struct {
	driver.Connector
	process *Process
}

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	inner, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if server, is := inner.(*stdlib.Conn); is {
		return &serverConnection{server, commits{process: c.process}}, nil
	}
	return c.process.guardFile(ctx, inner)
}

// A serverConnection is a connection to a PostgreSQL ledger.
type serverConnection struct {
	*stdlib.Conn
	commits
}

// ResetSession leaves out the ping of an idle connection. On virtual time nearly every call would make one, and none can fail.
func (*serverConnection) ResetSession(context.Context) error { return nil }

func (c *serverConnection) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	c.noteStatement(query)
	return c.Conn.PrepareContext(ctx, query)
}

func (c *serverConnection) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	c.noteStatement(query)
	return c.Conn.ExecContext(ctx, query, args)
}

func (c *serverConnection) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	return c.guard(c.Conn.BeginTx(ctx, options))
}

// commits follows the transactions of one connection.
type commits struct {
	process *Process
	// wrotePass is set while the open transaction has written to the pass table.
	wrotePass bool
}

func (c *commits) noteStatement(query string) {
	c.wrotePass = c.wrotePass || strings.Contains(query, "INTO pass ") || strings.HasPrefix(query, "UPDATE pass ")
}

func (c *commits) guard(tx driver.Tx, err error) (driver.Tx, error) {
	c.wrotePass = false
	return transaction{tx, c}, err
}

type transaction struct {
	driver.Tx
	*commits
}

func (t transaction) Commit() error {
	if err := t.process.step(); err != nil {
		_ = t.Rollback()
		return err
	}
	if err := t.Tx.Commit(); err != nil {
		return err
	}
	if t.wrotePass {
		t.process.readPasses()
	}
	return t.process.step()
}
