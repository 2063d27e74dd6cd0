package world

import (
	"context"
	"database/sql/driver"
	"strings"
)

// FillDisk makes every write that needs a new page fail from now on, as SQLite reports a full disk.
func (p *Process) FillDisk() { p.pragma.Store(new("PRAGMA max_page_count = 1")) }

// ProtectLedger makes every write fail from now on, as on a file system that has turned read-only.
func (p *Process) ProtectLedger() { p.pragma.Store(new("PRAGMA query_only = 1")) }

// MendDisk undoes both.
func (p *Process) MendDisk() {
	p.pragma.Store(new("PRAGMA query_only = 0; PRAGMA max_page_count = 1000000000"))
}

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
	guarded := &connection{fullConnection: inner.(fullConnection), process: c.process}
	// Only the process is ever killed, never the machine, and thousands of evenings would otherwise spend their time in fsync.
	return guarded, guarded.exec(ctx, "PRAGMA synchronous = OFF")
}

type fullConnection interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
}

type connection struct {
	fullConnection
	process *Process
	// wrotePass is set while the open transaction has written to the pass table.
	wrotePass bool
}

func (c *connection) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	c.wrotePass = c.wrotePass || strings.Contains(query, "INTO pass ") || strings.HasPrefix(query, "UPDATE pass ")
	return c.fullConnection.PrepareContext(ctx, query)
}

func (c *connection) exec(ctx context.Context, query string) error {
	statement, err := c.Prepare(query)
	if err != nil {
		return err
	}
	defer statement.Close()
	_, err = statement.(driver.StmtExecContext).ExecContext(ctx, nil)
	return err
}

func (c *connection) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if pragma := c.process.pragma.Load(); pragma != nil {
		if err := c.exec(ctx, *pragma); err != nil {
			return nil, err
		}
	}
	tx, err := c.fullConnection.BeginTx(ctx, options)
	c.wrotePass = false
	return transaction{tx, c}, err
}

type transaction struct {
	driver.Tx
	conn *connection
}

func (t transaction) Commit() error {
	if err := t.conn.process.step(); err != nil {
		_ = t.Rollback()
		return err
	}
	if err := t.Tx.Commit(); err != nil {
		return err
	}
	if t.conn.wrotePass {
		t.conn.process.readPasses()
	}
	return t.conn.process.step()
}
