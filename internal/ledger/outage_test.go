package ledger

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/despatchfeed/despatch/test/dbtest"
)

// These ledgers skip the check for a pooler, as if other clients had hidden it, or its mode had changed since.
func TestBehindATransactionPoolerOnlyOneCommandHoldsTheLockAndOnlyItsSessionCommits(t *testing.T) {
	pooled := dbtest.PgBouncer(t, dbtest.Postgres(t), "pool_mode = transaction") + "&default_query_exec_mode=exec"
	holder, other := openShop(t, pooled), openShop(t, pooled)
	holder.lock("run")
	// The pooler has had need of only one session, so the other command is given the one that has the lock.
	_, _, err := other.Lock(t.Context(), "run", evening)
	if !errors.Is(err, ErrPooled) && !IsBusy(err) {
		t.Fatalf("a second command got %v", err)
	}

	for hasLock := false; !hasLock; {
		occupier := must(direct(t, pooled).Begin())
		defer func() { check(t, occupier.Rollback()) }()
		check(t, occupier.QueryRow(`SELECT COUNT(*) > 0 FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()`).Scan(&hasLock))
	}
	other.expectBusy("run")
	if err := holder.SavePass(&Pass{Kind: "run"}); !errors.Is(err, ErrPooled) {
		t.Errorf("on another session the holder got %v", err)
	}
	expect(t, "passes", must(other.RecentPasses(1)), nil)
}

func TestAConnectionToAServerThatHasTurnedReadOnlyIsNotUsedAgain(t *testing.T) {
	l := must(OpenWith(postgresSchema(t), Options{ForWork: true}))
	defer l.Close()
	l.db.SetMaxOpenConns(1)
	must(l.db.Exec(`SET default_transaction_read_only = on`))
	expect(t, "read-only", errors.Is(l.TryWrite(), ErrReadOnly), true)
	check(t, l.TryWrite())
}

func TestACertificateThatCannotBeReadIsNamed(t *testing.T) {
	expectUnusable(t, "postgres://despatch:hunter2@127.0.0.1:1/despatch?sslmode=verify-full&sslrootcert="+filepath.Join(t.TempDir(), "ca.pem"), "ca.pem", "cannot be read")
}

func TestALedgerThatWasCutToNothingIsNotTakenForANewOne(t *testing.T) {
	path := sqliteFile(t)
	check(t, os.WriteFile(path, nil, 0o600))
	s := openShop(t, path) // Nothing shows that this empty file was ever more.
	_, release := s.lock("run")
	release()
	check(t, s.Close())

	check(t, os.Truncate(path, 0))
	for range 2 {
		expectUnusable(t, path, "is empty", "restore it from a backup, or delete it")
	}
	check(t, os.Remove(path))
	openShop(t, path)
}

func TestALedgerGivesTheCauseUntilItCanBeOpened(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "unmounted")
	l := New(filepath.Join(dir, "ledger.db"), Options{})
	defer l.Close()
	expectError(t, l.Connect(), "a folder that exists")
	check(t, os.Mkdir(dir, 0o700))
	_, err := l.RecentPasses(1)
	expectError(t, err, "a folder that exists")
	check(t, l.Connect())
	must(l.RecentPasses(1))
}

func TestTheWatchReportsThirtySecondsOfFailureAndFailsCallsUntilItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var down bool
		var changes []string
		start := time.Now()
		l := must(OpenWith(sqliteFile(t), Options{Watcher: func(cause error) {
			if down != (cause != nil) {
				down = !down
				changes = append(changes, fmt.Sprint(time.Since(start), " down: ", down))
			}
		}}))
		refuseWritesFor := func(d time.Duration) {
			must(l.db.Exec(`PRAGMA query_only = 1`))
			time.Sleep(d)
			must(l.db.Exec(`PRAGMA query_only = 0`))
		}
		time.Sleep(time.Second)
		refuseWritesFor(25 * time.Second)
		time.Sleep(35 * time.Second)
		refuseWritesFor(time.Minute)
		_, err := l.RecentPasses(1)
		expectError(t, err, "has not worked for 30", "readonly")
		expect(t, "a failure", IsFailure(err), true)
		time.Sleep(probeGap)
		must(l.RecentPasses(1))
		check(t, l.Close())
		expect(t, "changes", changes, []string{"1m35s down: true", "2m5s down: false"})
	})
}
