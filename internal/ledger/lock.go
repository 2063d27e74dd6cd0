package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/despatchfeed/despatch/internal/plain"
)

// ErrLockLost is the cause with which a lock's context ends when its connection does.
var ErrLockLost = errors.New("the connection that held the ledger's lock was lost")

// A BusyError says who holds the lock.
type BusyError struct{ Holder string }

func (e *BusyError) Error() string {
	if e.Holder == "" {
		return "another despatch command holds the lock"
	}
	return "the lock is held by despatch " + e.Holder
}

// IsBusy reports whether err says that another command holds the lock.
func IsBusy(err error) bool {
	_, is := errors.AsType[*BusyError](err)
	return is
}

// Lock takes the lock that lets one command at a time receive, send and change parcels, or returns a
// [*BusyError] at once. The context returned ends if the lock is lost. A killed process leaves no lock behind.
func (l *Ledger) Lock(ctx context.Context, verb string, now time.Time) (held context.Context, release func(), err error) {
	if err := l.checkOpen(); err != nil {
		return nil, nil, err
	}
	host, _ := os.Hostname()
	holder := fmt.Sprintf("%s since %s (pid %d on %s)", verb, now.Format("2006-01-02 15:04:05 MST"), os.Getpid(), host)
	if l.path == "" {
		return l.lockServer(ctx, holder)
	}
	release, err = l.lockFile(holder)
	return ctx, release, err
}

func (l *Ledger) lockFile(holder string) (release func(), err error) {
	path, err := lockPath(l.path)
	if err != nil {
		return nil, l.failure(err)
	}
	lock := flock.New(path)
	locked, err := lock.TryLock()
	if err != nil {
		return nil, l.failure(err)
	}
	if !locked {
		other, _ := os.ReadFile(lock.Path())
		return nil, &BusyError{plain.Text(string(other))}
	}
	_ = os.WriteFile(lock.Path(), []byte(holder), 0o600) // only a courtesy: a full disk must not stop us here
	return func() { _ = lock.Close() }, nil
}
