// Package alert tells a person of the ledger's problems: once each, soon, and without ever holding up a confirmation.
package alert

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
)

// An alert follows its problem within poll, or gap after another alert, and problems that come close together share one.
// The odd millisecond keeps a look from falling between two problems that one timeout opens together.
const poll, gap = 10*time.Second + time.Millisecond, 40 * time.Second

// A Channel carries a message to a person.
type Channel interface {
	// Name is kept in the ledger beside the channel's undelivered alerts.
	Name() string
	Send(ctx context.Context, m Message) error
}

// Pages reports whether a channel wakes people. Such a channel gets only what can make an order late, as incidents.
func Pages(channel Channel) bool {
	_, pages := channel.(interface{ pages() })
	return pages
}

// A Notifier delivers alerts. It needs no lock, several may share one ledger, and it is safe for concurrent use.
type Notifier struct {
	Ledger   *ledger.Ledger
	Channels []Channel
	// Heartbeat is nil if none is configured.
	Heartbeat func(context.Context) error
	Zone      *time.Location
	Log       *zap.Logger
	// NextCutOff stands in for a deadline that is not known. The account may be empty. If it is nil, the cut-off is midnight.
	NextCutOff func(account string, now time.Time) time.Time
	// PublicURL is the address of the status page, without a last slash. If it is empty, alerts have no links.
	PublicURL string
	// Shadow makes every alert say that it is from a shadow.
	Shadow bool
	// Lasting is set if Flush will still be called after DeliverDuring returns, so that a flood can stay held.
	Lasting bool

	mu sync.Mutex
	// states has what this process knows of each channel, by name.
	states map[string]*channelState
	// clearedAt is when this process last queued word of what has cleared.
	clearedAt time.Time
}

// DeliverDuring calls work, and delivers alerts while it goes on and once more after it.
func (c *Notifier) DeliverDuring(ctx context.Context, work func()) {
	ctx = context.WithoutCancel(ctx) // a command that is being stopped still says what it found
	done := make(chan struct{})
	var looking sync.WaitGroup
	if len(c.Channels) > 0 {
		looking.Go(func() { c.deliverUntil(ctx, done) })
	}
	defer looking.Wait()
	defer close(done)
	work()
}

// deliverUntil gives each channel a goroutine of its own, so that a slow one delays neither another nor the next look.
func (c *Notifier) deliverUntil(ctx context.Context, done <-chan struct{}) {
	var deliveries sync.WaitGroup
	defer deliveries.Wait()
	var wakes []chan struct{}
	for _, channel := range c.Channels {
		wake := make(chan struct{}, 1)
		defer close(wake)
		wakes = append(wakes, wake)
		deliveries.Go(func() {
			for range wake {
				c.deliver(ctx, channel, false)
			}
			c.deliver(ctx, channel, !c.Lasting)
		})
	}
	for wait := poll; ; {
		select {
		case <-done:
			c.queue(c.Lasting) // After a one-off command, no process may be left to send what is held.
			return
		case <-time.After(wait):
		}
		if wait = poll; c.queue(true) {
			wait = gap
		}
		for _, wake := range wakes {
			select {
			case wake <- struct{}{}:
			default: // It has yet to act on the last.
			}
		}
	}
}

// Flush makes alerts of the new problems that are not held back, and tries each alert that is waiting. It reports whether it made any.
func (c *Notifier) Flush(ctx context.Context) (queued bool) {
	if len(c.Channels) == 0 {
		return false
	}
	queued = c.queue(true)
	c.deliverAll(ctx)
	return queued
}

func (c *Notifier) deliverAll(ctx context.Context) {
	var deliveries sync.WaitGroup
	for _, channel := range c.Channels {
		deliveries.Go(func() { c.deliver(ctx, channel, false) })
	}
	deliveries.Wait()
}

func (c *Notifier) chatChannels() []Channel {
	return slices.DeleteFunc(slices.Clone(c.Channels), Pages)
}

func namesOf(channels []Channel) (names []string) {
	for _, channel := range channels {
		names = append(names, channel.Name())
	}
	return names
}
