package plain

import (
	"context"
	"time"
)

// Backoff is the wait after so many failures in a row: first, doubled for each further one, up to longest.
func Backoff(failures int, first, longest time.Duration) time.Duration {
	return min(first<<min(max(failures-1, 0), 20), longest)
}

// Sleep reports whether ctx is still alive after d.
func Sleep(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return ctx.Err() == nil
	}
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

// Earlier returns the first of two times.
func Earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// Later returns the second of two times to come.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
