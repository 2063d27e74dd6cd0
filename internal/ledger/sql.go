package ledger

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"
)

// batchRows is how many rows, or keys, one statement names.
const batchRows = 128

// A conn is the database or a transaction, with the context that bounds its use.
type conn struct {
	ctx context.Context
	db  interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
		QueryRowContext(context.Context, string, ...any) *sql.Row
		PrepareContext(context.Context, string) (*sql.Stmt, error)
	}
	sqlite bool
}

func (c conn) exec(query string, args ...any) error {
	_, err := c.db.ExecContext(c.ctx, query, args...)
	return err
}

// skipLocked ends a query whose rows are about to be changed, so that it can never deadlock with the lock's holder.
func (c conn) skipLocked() string {
	if c.sqlite {
		return ""
	}
	return " FOR UPDATE SKIP LOCKED"
}

func (c conn) scan(query string, args []any, into ...any) error {
	return c.db.QueryRowContext(c.ctx, query, args...).Scan(into...)
}

// each scans every row of a query into a new T, whose columns are given by fields.
func each[T any](c conn, fields func(*T) []any, visit func(*T) error, query string, args ...any) error {
	rows, err := c.db.QueryContext(c.ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	var scanned, zero T
	into := fields(&scanned)
	for rows.Next() {
		scanned = zero // or JSON would be decoded into the last row's slices
		if err := rows.Scan(into...); err != nil {
			return err
		}
		if err := visit(new(scanned)); err != nil {
			return err
		}
	}
	return rows.Err()
}

// list returns every row of a query.
func list[T any](l *Ledger, fields func(*T) []any, query string, args ...any) (all []T, err error) {
	err = l.read(func(c conn) error {
		return each(c, fields, func(row *T) error { all = append(all, *row); return nil }, query, args...)
	})
	return all, err
}

// texts returns a query's one column.
func (l *Ledger) texts(query string, args ...any) ([]string, error) {
	return list(l, func(s *string) []any { return []any{s} }, query, args...)
}

// A table maps rows to values of T. fields returns pointers into a T, one for each column.
type table[T any] struct {
	name    string
	keys    int // how many of the leading columns are the primary key
	columns []string
	fields  func(*T) []any
}

func (t table[T]) query(rest string) string {
	return "SELECT " + strings.Join(t.columns, ", ") + " FROM " + t.name + " " + rest
}

func (t table[T]) returning() string { return " RETURNING " + strings.Join(t.columns, ", ") }

func (t table[T]) list(l *Ledger, rest string, args ...any) ([]T, error) {
	return list(l, t.fields, t.query(rest), args...)
}

// one returns the row with a key, or the zero T.
func (t table[T]) one(l *Ledger, key string) (row T, err error) {
	err = l.read(func(c conn) error { return t.eachOf(c, []string{key}, func(found *T) { row = *found }) })
	return row, err
}

// eachOf visits the rows whose first column is one of keys.
func (t table[T]) eachOf(c conn, keys []string, visit func(*T)) error {
	for batch := range slices.Chunk(keys, batchRows) {
		list, args := c.listOf(batch)
		if err := each(c, t.fields, func(row *T) error { visit(row); return nil }, t.query("WHERE "+t.columns[0]+" IN "+list), args...); err != nil {
			return err
		}
	}
	return nil
}

// overwrite is the clause that makes an insert replace a row with the same key.
func (t table[T]) overwrite() string {
	sets := make([]string, 0, len(t.columns))
	for _, column := range t.columns[t.keys:] {
		sets = append(sets, column+" = excluded."+column)
	}
	return "ON CONFLICT (" + strings.Join(t.columns[:t.keys], ", ") + ") DO UPDATE SET " + strings.Join(sets, ", ")
}

func (t table[T]) save(c conn, rows ...*T) error {
	_, err := t.insert(c, t.overwrite(), rows...)
	return err
}

// insert adds rows, with onConflict ending the statement, and returns how many were written.
func (t table[T]) insert(c conn, onConflict string, rows ...*T) (written int, err error) {
	size := batchRows // a server costs a round trip for each statement
	if c.sqlite {
		size = 1 // SQLite is quickest with one prepared row
	}
	var statement *sql.Stmt
	prepared := 0
	for batch := range slices.Chunk(rows, size) {
		if len(batch) != prepared {
			if statement, err = c.db.PrepareContext(c.ctx, t.insertion(c, len(batch))+onConflict); err != nil {
				return written, err
			}
			defer statement.Close()
			prepared = len(batch)
		}
		args := t.fields(batch[0])
		for _, row := range batch[1:] {
			args = append(args, t.fields(row)...)
		}
		result, err := statement.ExecContext(c.ctx, args...)
		if err != nil {
			return written, err
		}
		n, _ := result.RowsAffected() // both drivers know it
		written += int(n)
	}
	return written, nil
}

func (t table[T]) insertion(c conn, rows int) string {
	tuples := make([]string, rows)
	for i := range tuples {
		tuples[i] = c.placeholders(1+i*len(t.columns), len(t.columns))
	}
	return "INSERT INTO " + t.name + " (" + strings.Join(t.columns, ", ") + ") VALUES " + strings.Join(tuples, ", ") + " "
}

// listOf returns an IN list and its arguments. The last key is repeated up to a power of two, so that there are few texts to compile.
func (c conn) listOf(keys []string) (list string, args []any) {
	args = make([]any, 1<<bits.Len(uint(len(keys)-1)))
	for i := range args {
		args[i] = keys[min(i, len(keys)-1)]
	}
	return c.placeholders(1, len(args)), args
}

// placeholders returns "($first, ...)" with n of them, for a statement that has no others.
func (c conn) placeholders(first, n int) string {
	if c.sqlite { // which looks a numbered one up by its name each time that it is bound
		return "(?" + strings.Repeat(", ?", n-1) + ")"
	}
	names := make([]string, n)
	for i := range names {
		names[i] = "$" + strconv.Itoa(first+i)
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// millis stores a time as Unix milliseconds, and the zero time as 0.
type millis struct{ t *time.Time }

func ms(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func (m millis) Value() (driver.Value, error) { return ms(*m.t), nil }

func (m millis) Scan(src any) error {
	n, ok := src.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", src)
	}
	if *m.t = (time.Time{}); n != 0 {
		*m.t = time.UnixMilli(n).UTC()
	}
	return nil
}

// encoded stores a value as JSON.
type encoded[T any] struct{ v *T }

func asJSON[T any](v *T) encoded[T] { return encoded[T]{v} }

func (e encoded[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(e.v)
	return string(text), err
}

func (e encoded[T]) Scan(src any) error {
	text, ok := src.(string)
	if !ok {
		return fmt.Errorf("JSON is stored as %T", src)
	}
	if text == "null" || text == "{}" {
		return nil
	}
	return json.Unmarshal([]byte(text), e.v)
}
