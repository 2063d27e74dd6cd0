package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// ErrNotEmpty means that a copy would have mixed two ledgers.
var ErrNotEmpty = errors.New("the destination already holds a ledger's records; copy to a new file or an empty database")

type copier interface {
	tableName() string
	copyRows(from, to conn) (int, error)
}

// everyTable is in the order that foreign keys need.
var everyTable = []copier{parcels, orders, events, attempts, manifests, problems, unreadables, leftOutMessages, forwardings, copies, syncs, actions, requests, passes, alerts, announcements, incidents, hourRevisions, tallies}

// CopyTo copies the whole ledger, as it stood at one moment, into an empty one. It is safe while
// other commands are at work, and it copies all or nothing. It returns the number of rows by table.
func (l *Ledger) CopyTo(ctx context.Context, to *Ledger) (map[string]int, error) {
	snapshot := &sql.TxOptions{ReadOnly: true}
	if l.path == "" {
		snapshot.Isolation = sql.LevelRepeatableRead
	}
	copied := map[string]int{}
	err := l.transact(ctx, l.db, snapshot, func(source conn) error {
		return to.transact(ctx, to.db, nil, func(destination conn) error {
			// Merely reading an empty ledger's late rate leaves tallies in it.
			if err := destination.exec(`DELETE FROM tally`); err != nil {
				return err
			}
			for _, t := range everyTable {
				var rows int
				if err := destination.scan(`SELECT COUNT(*) FROM `+t.tableName(), nil, &rows); err != nil {
					return err
				}
				if rows > 0 {
					return ErrNotEmpty
				}
				n, err := t.copyRows(source, destination)
				if err != nil {
					return fmt.Errorf("table %s: %w", t.tableName(), err)
				}
				copied[t.tableName()] = n
			}
			return nil
		})
	})
	if err != nil {
		return nil, fmt.Errorf("copy %s to %s: %w", l.name, to.name, err)
	}
	return copied, nil
}

func (t table[T]) tableName() string { return t.name }

func (t table[T]) copyRows(from, to conn) (copied int, err error) {
	var batch []*T
	flush := func() error {
		n, err := t.insert(to, "", batch...)
		copied, batch = copied+n, batch[:0]
		return err
	}
	err = each(from, t.fields, func(row *T) error {
		if batch = append(batch, row); len(batch) < batchRows {
			return nil
		}
		return flush()
	}, t.query(""))
	if err == nil {
		err = flush()
	}
	return copied, err
}

// Scratch returns a temporary copy for a dry run to change, and the function that removes it.
func (l *Ledger) Scratch(ctx context.Context) (scratch *Ledger, remove func(), err error) {
	dir, err := os.MkdirTemp("", "despatch-dry-run-")
	if err != nil {
		return nil, nil, err
	}
	path := filepath.Join(dir, "ledger.db")
	if l.path != "" { // far quicker than row by row
		err = l.read(func(c conn) error { return c.exec(`VACUUM INTO $1`, path) })
	}
	if err == nil {
		scratch, err = Open(path)
	}
	remove = func() {
		if scratch != nil {
			_ = scratch.Close()
		}
		_ = os.RemoveAll(dir)
	}
	if err == nil && l.path == "" {
		_, err = l.CopyTo(ctx, scratch)
	}
	if err != nil {
		remove()
		return nil, nil, err
	}
	return scratch, remove, nil
}
