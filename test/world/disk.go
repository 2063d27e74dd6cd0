package world

import (
	"context"
	"database/sql/driver"
)

// FillDisk makes every write that needs a new page fail from now on, as SQLite reports a full disk.
func (p *Process) FillDisk() { p.pragma.Store(new("PRAGMA max_page_count = 1")) }

// ProtectLedger makes every write fail from now on, as on a file system that has turned read-only.
func (p *Process) ProtectLedger() { p.pragma.Store(new("PRAGMA query_only = 1")) }

// MendDisk undoes both.
func (p *Process) MendDisk() {
	p.pragma.Store(new("PRAGMA query_only = 0; PRAGMA max_page_count = 1000000000"))
}

// A fileConnection is a connection to a SQLite ledger, whose disk can be made to fail.
type fileConnection struct {
	preparingConnection
	commits
}

type preparingConnection interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
}

func (p *Process) guardFile(ctx context.Context, inner driver.Conn) (driver.Conn, error) {
	c := &fileConnection{inner.(preparingConnection), commits{process: p}}
	// Only the process is ever killed, never the machine, and thousands of evenings would otherwise spend their time in fsync.
	return c, c.exec(ctx, "PRAGMA synchronous = OFF")
}

func (c *fileConnection) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	c.noteStatement(query)
	return c.preparingConnection.PrepareContext(ctx, query)
}

func (c *fileConnection) exec(ctx context.Context, query string) error {
	statement, err := c.Prepare(query)
	if err != nil {
		return err
	}
	defer statement.Close()
	_, err = statement.(driver.StmtExecContext).ExecContext(ctx, nil)
	return err
}

func (c *fileConnection) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if pragma := c.process.pragma.Load(); pragma != nil {
		if err := c.exec(ctx, *pragma); err != nil {
			return nil, err
		}
	}
	return c.guard(c.preparingConnection.BeginTx(ctx, options))
}
