package alert

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	sendLimit = 10 * time.Second
	// spacing is the least time between two messages on one channel. SNS ends an email subscription that gets a burst.
	spacing = time.Second

	// A message that failed is tried again after retryPause. After a lasting refusal the pause doubles from
	// firstBackoff to longestBackoff, which still lets a mended channel keep the eighth promise.
	retryPause, firstBackoff, longestBackoff = 30 * time.Second, time.Minute, 10 * time.Minute
)

// A channelState is what this process knows of a channel. The notifier's mutex guards it.
type channelState struct {
	// freeAt is the end of the spacing, or of a pause that the channel asked for.
	freeAt time.Time
	// retryAt is when a message that has failed may be tried again, and refusals counts the lasting refusals in a row.
	retryAt  time.Time
	refusals int

	// stop is what it has been told of a fault that the ledger could not record.
	stop stopState
}

// withState calls use under the mutex.
func (c *Notifier) withState(channel Channel, use func(*channelState)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.states == nil {
		c.states = map[string]*channelState{}
	}
	if c.states[channel.Name()] == nil {
		c.states[channel.Name()] = &channelState{}
	}
	use(c.states[channel.Name()])
}

func (c *Notifier) state(channel Channel) (s channelState) {
	c.withState(channel, func(now *channelState) { s = *now })
	return s
}

// send makes one try, in the channel's turn.
func (c *Notifier) send(ctx context.Context, channel Channel, m Message) error {
	var wait time.Duration
	c.withState(channel, func(s *channelState) {
		if wait = max(time.Until(s.freeAt), 0); wait <= sendLimit {
			s.freeAt = time.Now().Add(wait + spacing)
		}
	})
	if wait > sendLimit {
		return &refusal{reason: fmt.Sprintf("it has asked for a pause, of which %s is left", plain.Duration(wait.Round(time.Second))), retryAfter: wait}
	}
	time.Sleep(wait)

	ctx, cancel := context.WithTimeout(ctx, sendLimit)
	defer cancel()
	err := plain.Recover(c.Log, func() error { return channel.Send(ctx, c.stamp(m)) })
	c.withState(channel, func(s *channelState) { s.note(err, time.Now()) })
	return err
}

func (s *channelState) note(err error, now time.Time) {
	s.freeAt = plain.Later(s.freeAt, now.Add(max(spacing, pauseAskedBy(err))))
	refused, _ := errors.AsType[*refusal](err)
	switch {
	case err == nil:
		s.retryAt, s.refusals = time.Time{}, 0
	case pauseAskedBy(err) > 0:
		s.retryAt, s.refusals = s.freeAt, 0
	case refused != nil && refused.lasting:
		s.refusals++
		s.retryAt = now.Add(plain.Backoff(s.refusals, firstBackoff, longestBackoff))
	default:
		s.retryAt, s.refusals = now.Add(retryPause), 0
	}
}

func pauseAskedBy(err error) time.Duration {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.retryAfter
	}
	return 0
}

// stamp adds what every message carries.
func (c *Notifier) stamp(m Message) Message {
	if c.PublicURL != "" {
		m.Link = c.PublicURL + "/"
	}
	if c.Shadow {
		m.Subject = strings.Replace(m.Subject, "despatch:", "despatch (shadow):", 1)
		m.Notes = append([]string{"This is from a shadow, which sends nothing. The old job still confirms the orders."}, m.Notes...)
	}
	return m
}
