package ledger

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func expectUnusable(t *testing.T, location string, phrases ...string) {
	t.Helper()
	_, err := Open(location)
	expect(t, "the setting must change", errors.Is(err, ErrLocation), true)
	expectError(t, err, phrases...)
}

func TestTheFormatIsTheNumberOfMigrations(t *testing.T) {
	expect(t, "migrations", len(must(fs.Glob(migrations, "migrations/*.sql"))), FormatVersion)
}

func TestANewerFormatIsRefusedAndLeftAsItIs(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		s.fill()
		must(s.db.Exec(`INSERT INTO format VALUES ($1)`, FormatVersion+1))
		before := s.everyRow()
		expectUnusable(t, s.location, fmt.Sprint("format ", FormatVersion+1), "upgrade despatch")
		expect(t, "rows", s.everyRow(), before)
	})
}

func TestAFileThatIsNoLedgerIsRefusedAndLeftAsItIs(t *testing.T) {
	path, text := sqliteFile(t), strings.Repeat("order,carrier,tracking\n", 100)
	check(t, os.WriteFile(path, []byte(text), 0o600))
	expectUnusable(t, path, path, "is not a ledger")
	expect(t, "the file", string(must(os.ReadFile(path))), text)
	expectUnusable(t, filepath.Join(t.TempDir(), "missing", "ledger.db"), "a folder that exists")
}

func TestSQLiteIsDurableAndPrivateOnEveryConnection(t *testing.T) {
	s := openShop(t, filepath.Join(t.TempDir(), "a ledger?#%20.db"))
	s.db.SetMaxIdleConns(0) // so that each query has a new connection
	for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": "2", "foreign_keys": "1", "busy_timeout": "15000"} {
		expect(t, pragma, rowsOf(s.db, "PRAGMA "+pragma), []string{want})
	}
	info := must(os.Stat(s.location))
	expect(t, "written under its own name", info.Size() > 0, true)
	expect(t, "mode", info.Mode().Perm(), 0o600)
}

func TestMachinesThatStartAtOnceShareOneNewDatabase(t *testing.T) {
	location := postgresSchema(t)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			l, err := Open(location)
			if err == nil {
				err = l.Close()
			}
			expect(t, "error", err, nil)
		})
	}
	all.Wait()
	expect(t, "migrations applied", len(openShop(t, location).everyRow()["format"]), FormatVersion)
}

func TestAPasswordIsNeverShown(t *testing.T) {
	location := strings.Replace(postgresSchema(t), "postgres@", "postgres:hunter2@", 1)
	_, malformed := Open(location + "&connect_timeout=soon")
	_, refused := Open(strings.Replace(location, "postgres:hunter2", "nobody:hunter2", 1))
	if text := fmt.Sprint(openShop(t, location).Name(), malformed, refused); malformed == nil || refused == nil || strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}
