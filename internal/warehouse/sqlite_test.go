package warehouse

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// sqliteFile makes a database of one parcel in a folder of its own. Its writer fails at once if it meets a lock.
func sqliteFile(t *testing.T, journalMode string) (d testDatabase, path string) {
	path = filepath.Join(t.TempDir(), "wms.db")
	writer := must(sql.Open("sqlite", path+"?_pragma=synchronous(off)&_pragma=journal_mode("+journalMode+")"))
	t.Cleanup(func() { writer.Close() })
	writer.SetMaxOpenConns(1)
	d = testDatabase{T: t, kind: "sqlite", address: "sqlite:" + path, db: database{DB: writer}}
	d.fill("text", "date", dated("12-03")...)
	return d, path
}

func filesIn(dir string) []string { return must(filepath.Glob(filepath.Join(dir, "*"))) }

func TestReadingSQLiteSeesWhatIsCommittedAndLeavesNoFileBehind(t *testing.T) {
	unfinished := func(d testDatabase, _ string) {
		// The small cache makes SQLite write the unfinished transaction to disk.
		d.exec("PRAGMA cache_size = 1; BEGIN; DELETE FROM parcel; CREATE TABLE filler AS SELECT zeroblob(500000)")
	}
	closed := func(d testDatabase, _ string) { d.db.Close() }
	open := func(testDatabase, string) {}
	for name, c := range map[string]struct {
		journalMode string
		prepare     func(d testDatabase, path string)
	}{
		"WAL, closed":                  {"wal", closed},
		"WAL, rows only in the log":    {"wal", open},
		"WAL, in a transaction":        {"wal", unfinished},
		"WAL, an emptied log":          {"wal", func(d testDatabase, _ string) { d.exec("PRAGMA wal_checkpoint(TRUNCATE)") }},
		"WAL, a log with no index":     {"wal", func(_ testDatabase, path string) { must(0, os.Remove(path+"-shm")) }},
		"journal, closed":              {"delete", closed},
		"journal, in a transaction":    {"delete", unfinished},
		"journal, kept after a commit": {"persist", open},
	} {
		for _, mode := range []os.FileMode{0o755, 0o555} {
			t.Run(fmt.Sprintf("%s, folder %o", name, mode), func(t *testing.T) {
				d, path := sqliteFile(t, c.journalMode)
				c.prepare(d, path)
				dir, temp, link := filepath.Dir(path), t.TempDir(), filepath.Join(t.TempDir(), "link.db")
				must(0, errors.Join(os.Symlink(path, link), os.Chmod(dir, mode), os.Chtimes(dir, evening, evening)))
				defer func() { must(0, os.Chmod(dir, 0o755)) }()
				t.Setenv("TMPDIR", temp)
				for _, d.address = range []string{"sqlite:" + path, "sqlite:" + link} {
					gives(dpd(1, "12-03 23:59")).from(t, d.source(daysQuery, ""), day)
				}
				gives().andError("the query failed").from(t, d.source("SELECT nothing", ""), day)
				// The folder's time also shows a file that came and went, which root can make in any folder.
				if !must(os.Stat(dir)).ModTime().Equal(evening) || len(filesIn(temp)) > 0 {
					t.Errorf("the warehouse's folder changed or a copy was left: %q, %q", filesIn(dir), filesIn(temp))
				}
			})
		}
	}
}

func TestTheWarehouseCanWriteWhileItsSQLiteFileIsRead(t *testing.T) {
	for _, journalMode := range []string{"wal", "delete"} {
		d, _ := sqliteFile(t, journalMode)
		reader := must(openDatabase(t.Context(), d.address, "", nil))
		tx := must(reader.BeginTx(t.Context(), &sql.TxOptions{ReadOnly: true}))
		must(0, tx.QueryRow("SELECT COUNT(*) FROM parcel").Scan(new(int)))
		d.exec("DELETE FROM parcel")
		d.exec("PRAGMA journal_mode = truncate") // Leaving WAL mode needs the file to itself.
		must(0, errors.Join(tx.Rollback(), reader.Close()))
	}
}

// A readHook is a context that acts before each read of a file, since that is when Err is asked.
type readHook struct {
	context.Context
	act func()
}

func (h readHook) Err() error {
	h.act()
	return h.Context.Err()
}

func TestAWriteAtAnyPointOfTheCopyIsSeenWholeOrNotAtAll(t *testing.T) {
	const update = "UPDATE stock SET version = version + 1;"
	for name, c := range map[string]struct {
		journalMode, write string
		idleConnections    int
	}{
		"a writer that opens and closes the file": {"wal", update, 0},
		"a checkpoint":                  {"wal", update + "PRAGMA wal_checkpoint", 1},
		"a log that starts afresh":      {"wal", update + "PRAGMA wal_checkpoint(RESTART); DELETE FROM parcel", 1},
		"a commit through a journal":    {"delete", update, 1},
		"a transaction that stays open": {"delete", "PRAGMA cache_size = 1; BEGIN;" + update, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for step, wrote := 1, true; wrote; step++ {
				d, _ := sqliteFile(t, c.journalMode)
				d.exec(`CREATE TABLE stock AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30)
					SELECT 2 AS version, zeroblob(3000) AS filler FROM n; PRAGMA wal_checkpoint(TRUNCATE); UPDATE parcel SET carrier = 'Evri'`)
				d.db.SetMaxIdleConns(c.idleConnections)
				reads := 0
				reader := must(openDatabase(readHook{t.Context(), func() {
					if reads++; reads == step {
						d.exec("%s", c.write)
					}
				}}, d.address, "", nil))
				wrote = reads >= step
				var got [3]string
				err := reader.QueryRow("SELECT COUNT(*), COUNT(DISTINCT version), (SELECT * FROM pragma_integrity_check) FROM stock").Scan(&got[0], &got[1], &got[2])
				if err := errors.Join(err, reader.Close()); err != nil || !slices.Equal(got[:], []string{"30", "1", "ok"}) {
					t.Errorf("with a write before read %d, the rows, versions and integrity are %q: %v", step, got, err)
				}
			}
		})
	}
}

func TestACopyEndsWithItsContextAndIsRemoved(t *testing.T) {
	d, _ := sqliteFile(t, "delete")
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	neverStill := readHook{brief, func() { d.exec("UPDATE parcel SET tracking = tracking + 1") }}
	for want, ctx := range map[error]context.Context{context.Canceled: cancelled, context.DeadlineExceeded: neverStill} {
		if _, err := openDatabase(ctx, d.address, "", nil); !errors.Is(err, want) || len(filesIn(temp)) > 0 {
			t.Errorf("the error is %v, want %v; left behind: %q", err, want, filesIn(temp))
		}
	}
}
