package ledger

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
	"github.com/despatchfeed/despatch/test/dbtest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

const first, second, third = "203-0000000-0000001", "203-0000000-0000002", "203-0000000-0000003"

var evening = time.Date(2026, 11, 10, 17, 30, 0, 0, time.UTC)

// databases make an empty place for a ledger, and return its location.
var databases = map[string]func(testing.TB) string{"sqlite": sqliteFile, "postgres": postgresSchema}

func sqliteFile(t testing.TB) string { return filepath.Join(t.TempDir(), "ledger.db") }

var sharedDatabase string

// postgresSchema is far quicker to make and to remove than a database, which is hundreds of files.
func postgresSchema(t testing.TB) string {
	if sharedDatabase == "" {
		sharedDatabase = dbtest.Postgres(t)
	}
	name := "test_" + strings.ToLower(rand.Text())
	db := must(sql.Open("pgx", sharedDatabase))
	defer db.Close()
	must(db.Exec(`CREATE SCHEMA ` + name))
	return sharedDatabase + "&search_path=" + name
}

// A shop is an open ledger, and a clock that moves a minute at each step.
type shop struct {
	*Ledger
	t        *testing.T
	location string
	now      time.Time
}

func onBoth(t *testing.T, test func(*testing.T, *shop)) {
	for name, create := range databases {
		t.Run(name, func(t *testing.T) { test(t, openShop(t, create(t))) })
	}
}

func openShop(t *testing.T, location string) *shop {
	t.Helper()
	l, err := Open(location)
	check(t, err)
	t.Cleanup(func() { check(t, l.Close()) })
	return &shop{l, t, location, evening}
}

// another is a second command on the same ledger.
func (s *shop) another() *shop { return openShop(s.t, s.location) }

func (s *shop) tick() time.Time {
	s.now = s.now.Add(time.Minute)
	return s.now
}

// play commits each step by itself, and reads the order back.
func (s *shop) play(number string, steps ...step) *order.Order {
	s.t.Helper()
	for _, do := range steps {
		check(s.t, s.Update(s.tick(), []string{number}, do, nil))
	}
	return must(s.Order(s.now, number))
}

// take submits a request and applies it.
func (s *shop) take(r Request) {
	s.t.Helper()
	var a Action
	check(s.t, s.Submit(s.tick(), &a, &r))
	stored := must(s.RequestsOf(a))[0]
	must(s.Take(s.now, &stored))
}

func (s *shop) openProblemIDs() (ids []string) {
	for _, p := range must(s.OpenProblems()) {
		ids = append(ids, p.ID)
	}
	return ids
}

// direct reaches a database without the ledger's code.
func direct(t *testing.T, location string) *sql.DB {
	driver := "sqlite"
	if IsPostgres(location) {
		driver = "pgx"
	}
	db := must(sql.Open(driver, location))
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func tableNames(db *sql.DB, location string) []string {
	if IsPostgres(location) {
		return rowsOf(db, `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`)
	}
	return rowsOf(db, `SELECT name FROM sqlite_schema WHERE type = 'table'`)
}

// rowsOf prints a query's rows, sorted, the same way for both databases.
func rowsOf(db *sql.DB, query string) (lines []string) {
	rows := must(db.Query(query))
	defer rows.Close()
	for rows.Next() {
		cells := make([]any, len(must(rows.Columns())))
		for i := range cells {
			cells[i] = new(string)
		}
		must(0, rows.Scan(cells...))
		var texts []string
		for _, cell := range cells {
			text := *cell.(*string)
			texts = append(texts, cmp.Or(map[string]string{"true": "1", "false": "0"}[text], text))
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	must(0, rows.Err())
	slices.Sort(lines)
	return lines
}

// everyRow goes by the database's own list of tables, so that it also sees one that the code has forgotten.
func (s *shop) everyRow() map[string][]string {
	db, all := direct(s.t, s.location), map[string][]string{}
	for _, name := range tableNames(db, s.location) {
		all[name] = rowsOf(db, `SELECT * FROM `+name)
	}
	return all
}

func numbered(n int) []string {
	numbers := make([]string, n)
	for i := range numbers {
		numbers[i] = fmt.Sprintf("204-0000000-%07d", i)
	}
	return numbers
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func expectError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("the error is %v, which lacks %q", err, phrase)
		}
	}
}
