package market

import (
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

// A replyBody reads the body of a success. It fails if that is over its limit, or shorter than was promised.
type replyBody struct {
	from                  io.Reader
	promised, limit, size int64
	stall                 *stallTimer
	// failure is kept because a decoder may report a broken connection as a broken document.
	failure error
}

func (b *replyBody) Read(p []byte) (int, error) {
	if b.failure != nil {
		return 0, b.failure
	}
	n, err := b.from.Read(p)
	if n > 0 {
		b.stall.restart()
	}
	b.size += int64(n)
	switch ended := errors.Is(err, io.EOF); {
	case b.size > b.limit:
		b.failure = ErrTooLarge
	case ended && b.size < b.promised:
		b.failure = io.ErrUnexpectedEOF
	case err != nil && !ended:
		b.failure = b.stall.explain(err)
	default:
		return n, err
	}
	return 0, b.failure
}

// A streamError is the error of a [Message.Stream].
type streamError struct{ error }

func (e streamError) Unwrap() error { return e.error }

// A stallTimer ends a streamed download that has fallen silent, long before the timeout that a large one needs.
// For any other message it does nothing.
type stallTimer struct {
	timer *time.Timer
	fired atomic.Bool
}

func newStallTimer(m Message, cancel func()) *stallTimer {
	s := &stallTimer{}
	if m.Stream != nil {
		s.timer = time.AfterFunc(callTimeout, func() {
			s.fired.Store(true)
			cancel()
		})
	}
	return s
}

func (s *stallTimer) restart() {
	if s.timer != nil {
		s.timer.Reset(callTimeout)
	}
}

func (s *stallTimer) stop() {
	if s.timer != nil {
		s.timer.Stop()
	}
}

// explain replaces an error that the timer caused.
func (s *stallTimer) explain(err error) error {
	if s.fired.Load() {
		return fmt.Errorf("%w (nothing came for %s)", errTimeout, callTimeout)
	}
	return err
}
