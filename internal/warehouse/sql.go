package warehouse

import (
	"cmp"
	"context"
	"crypto/x509"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/warehouse/table"
)

// A database is a connection that has yet to be made, and what is particular to its kind.
type database struct {
	*sql.DB
	// ask runs the user's query, with the bounds as that kind of database compares them best.
	ask func(ctx context.Context, tx *sql.Tx, query string, from, until time.Time) (*sql.Rows, error)
	// password is the one in use, wherever it came from.
	password string
	// tempDir holds the private copy of an SQLite file, and is empty for a server.
	tempDir string
}

// Close also removes the private copy, if there is one.
func (db database) Close() error { return errors.Join(db.DB.Close(), os.RemoveAll(db.tempDir)) }

func (e *export) query(ctx context.Context) error {
	password, err := e.config.Password()
	if err != nil {
		return err
	}
	authorities, err := readAuthorities(e.config.CAFile)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	db, err := openDatabase(ctx, e.config.SQL, password, authorities)
	if err != nil {
		return err
	}
	defer db.Close()
	err = e.queryReadOnly(ctx, db)
	if err != nil && db.password != "" && strings.Contains(err.Error(), db.password) {
		return errors.New(strings.ReplaceAll(err.Error(), db.password, "[password]"))
	}
	return err
}

func (e *export) queryReadOnly(ctx context.Context, db database) error {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		return fmt.Errorf("connect: %w; set the source's ca_file to the certificate of the authority that signed the server's", err)
	}
	if err != nil {
		return fmt.Errorf("connect: %w", err)
	}
	defer func() { _ = tx.Rollback() }() // It has nothing to undo.
	from, until := e.window.wholeDays(e.zone)
	rows, err := db.ask(ctx, tx, e.config.Query, from, until)
	if err == nil {
		defer rows.Close()
		if err := e.addRows(rows); err != nil {
			return err
		}
		err = rows.Err()
	}
	if err != nil {
		return fmt.Errorf("the query failed: %w; it must be one SELECT, whose two parameters are the start and the end of the days read", err)
	}
	return nil
}

// wholeDays widens the window to midnights in zone. A column of dates would lose a day to any other bound.
func (w window) wholeDays(zone *time.Location) (from, until time.Time) {
	midnight := func(t time.Time, daysOn int) time.Time {
		year, month, day := t.In(zone).Date()
		return time.Date(year, month, day+daysOn, 0, 0, 0, 0, zone)
	}
	return midnight(w.from, 0), midnight(w.until.Add(-time.Second), 1)
}

func (e *export) addRows(rows *sql.Rows) error {
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	headings, values, targets := make([]string, len(columns)), make([]any, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		headings[i], targets[i] = column.Name(), &values[i]
	}
	if len(columns) == 0 {
		rows.Next() // A statement that returns nothing reports its failure only now.
		return cmp.Or(rows.Err(), errors.New("the query returns no columns; it must be a SELECT"))
	}
	if err := e.add(table.Row{Cells: headings}); err != nil {
		return err
	}
	for line := 1; rows.Next(); line++ {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		r := table.Row{Line: line, Cells: make([]string, len(values))}
		for i, value := range values {
			r.Cells[i] = e.text(value, columns[i].DatabaseTypeName())
		}
		if err := e.add(r); err != nil {
			return err
		}
	}
	return nil
}

// text writes a value as an export would, so that one set of rules reads both.
func (e *export) text(value any, typeName string) string {
	switch value := value.(type) {
	case nil:
		return ""
	case []byte:
		return e.typedText(string(value), typeName)
	case string:
		return e.typedText(value, typeName)
	case time.Time:
		if typeName == "TIMESTAMPTZ" {
			return value.In(e.zone).Format(time.RFC3339)
		}
		return value.Format(time.DateTime) // The driver's UTC stands for no zone at all.
	case float32:
		return floatText(float64(value), 1e6)
	case float64:
		if typeName == "FLOAT4" {
			return floatText(value, 1e6)
		}
		return floatText(value, 1e15)
	}
	return fmt.Sprint(value)
}

// floatText shows an exponent from the size at which digits are lost, so that the number is known as ruined.
func floatText(value, exactBelow float64) string {
	if math.Abs(value) < exactBelow {
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return strconv.FormatFloat(value, 'e', -1, 64)
}

func (e *export) typedText(text, typeName string) string {
	switch typeName {
	case "BIT":
		if text == "\x00" || text == "\x01" {
			return strconv.Itoa(int(text[0]))
		}
	case "NUMERIC", "DECIMAL":
		if whole, fraction, _ := strings.Cut(text, "."); strings.Trim(fraction, "0") == "" {
			return whole
		}
	case "TIMESTAMP": // Only MySQL's come as text.
		_, until := e.window.wholeDays(e.zone)
		if at, err := time.ParseInLocation(time.DateTime, text, time.FixedZone(until.Zone())); err == nil {
			return at.In(e.zone).Format(time.RFC3339)
		}
	}
	return text
}
