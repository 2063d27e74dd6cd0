package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/despatchfeed/despatch/internal/order"
)

func (s *shop) lock(verb string) (held context.Context, release func()) {
	s.t.Helper()
	held, release, err := s.Lock(s.t.Context(), verb, evening)
	check(s.t, err)
	release = sync.OnceFunc(release)
	s.t.Cleanup(release)
	return held, release
}

func (s *shop) expectBusy(holder string) {
	s.t.Helper()
	_, _, err := s.Lock(s.t.Context(), "run", evening)
	expect(s.t, "busy, which is no failure", IsBusy(err) && !IsFailure(err), true)
	expectError(s.t, err, fmt.Sprintf("despatch %s since 2026-11-10 17:30:00 UTC (pid %d", holder, os.Getpid()))
}

func TestABusyLockNamesItsHolderAndIsFreeOnceReleased(t *testing.T) {
	onBoth(t, func(t *testing.T, s *shop) {
		other := s.another()
		_, release := s.lock("reconcile")
		other.expectBusy("reconcile")
		s.expectBusy("reconcile")
		s.play(first, boxA.leaves)
		expect(t, "read without the lock", outcome(other.play(first)), aIsOwed)

		release()
		other.lock("retry")
		s.expectBusy("retry")
	})
}

func TestTwoNamesForOneFileShareItsLock(t *testing.T) {
	s, link := openShop(t, sqliteFile(t)), filepath.Join(t.TempDir(), "link.db")
	check(t, os.Symlink(s.location, link))
	s.lock("reconcile")
	openShop(t, link).expectBusy("reconcile")
}

func TestLedgersInTwoSchemasHaveALockEach(t *testing.T) {
	openShop(t, postgresSchema(t)).lock("run")
	other := openShop(t, postgresSchema(t))
	other.lock("reconcile")
	other.another().expectBusy("reconcile")
}

func TestAHolderWhoseConnectionIsKilledIsStoppedAndCommitsNothing(t *testing.T) {
	s := openShop(t, postgresSchema(t))
	held, release := s.lock("run")
	s.play(first, boxA.leaves)
	before := s.everyRow()
	expect(t, "terminated", rowsOf(direct(t, s.location), `SELECT pg_terminate_backend(pid, 60000) FROM pg_locks
		WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`), []string{"1"})

	// It may not have noticed yet, and a second try must not find a fresh connection.
	for range 2 {
		for what, err := range map[string]error{
			"Update":      s.Update(s.now, []string{first}, send, nil),
			"SaveAttempt": s.SaveAttempt(NewAttempt(s.now, order.FirstAccount, true)),
			"SaveUpload":  s.SaveUpload(NewAttempt(s.now, order.FirstAccount, false), "document", nil),
			"SavePass":    s.SavePass(&Pass{Kind: "run"}),
		} {
			expect(t, what+" fails", IsFailure(err), true)
		}
	}
	expect(t, "rows", s.everyRow(), before)
	select {
	case <-held.Done():
	case <-time.After(time.Minute):
	}
	if cause := context.Cause(held); !errors.Is(cause, ErrLockLost) {
		t.Errorf("the work ends with %v", cause)
	}

	_, handBack := s.another().lock("reconcile")
	release()
	s.expectBusy("reconcile")
	handBack()
	s.lock("run")
	expect(t, "under a new lock", outcome(s.play(first, send)), "A sent")
}
