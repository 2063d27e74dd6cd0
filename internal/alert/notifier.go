// Package alert tells a person of the ledger's problems: once each, soon, and without ever holding up a confirmation.
package alert

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// An alert follows its problem within poll, or gap after another alert, and problems that come close together share one.
	// The odd millisecond keeps a look from falling between two problems that one timeout opens together.
	poll, gap = 10*time.Second + time.Millisecond, 40 * time.Second

	sendLimit = 10 * time.Second
	// lease outlasts a delivery, so that two commands do not both make it.
	lease = 3 * sendLimit
	// An alert this old says so, since its "time left" no longer holds.
	stale = 2 * time.Minute
)

// A Channel carries a message to a person.
type Channel interface {
	// Name is kept in the ledger beside the channel's undelivered alerts.
	Name() string
	Send(ctx context.Context, subject, body string) error
}

// A Notifier delivers alerts. It needs no lock, and several may share one ledger.
type Notifier struct {
	Ledger   *ledger.Ledger
	Channels []Channel
	// Heartbeat is nil if none is configured.
	Heartbeat func(context.Context) error
	Zone      *time.Location
	Log       *zap.Logger
	// NextCutOff stands in for a deadline that is not known. The account may be empty. If it is nil, the cut-off is midnight.
	NextCutOff func(account string, now time.Time) time.Time
	// Lasting is set if Flush will still be called after DeliverDuring returns, so that a flood can stay held.
	Lasting bool
}

// DeliverDuring calls work, and delivers alerts while it goes on and once more after it.
func (c *Notifier) DeliverDuring(ctx context.Context, work func()) {
	ctx = context.WithoutCancel(ctx) // a command that is being stopped still says what it found
	done := make(chan struct{})
	var escort sync.WaitGroup
	escort.Go(func() {
		for wait := poll; len(c.Channels) > 0; {
			select {
			case <-done:
				c.flush(ctx, c.Lasting) // After a one-off command, no process may be left to send what is held.
				return
			case <-time.After(wait):
			}
			if wait = poll; c.Flush(ctx) {
				wait = gap
			}
		}
	})
	defer escort.Wait()
	defer close(done)
	work()
}

// Flush makes alerts of the new problems that are not held back, and tries each alert that is waiting. It reports whether it tried any.
func (c *Notifier) Flush(ctx context.Context) (tried bool) { return c.flush(ctx, true) }

func (c *Notifier) flush(ctx context.Context, mayHold bool) (tried bool) {
	if len(c.Channels) == 0 {
		return false
	}
	c.dropRemovedChannels()
	if err := c.queue(time.Now(), mayHold); err != nil {
		c.Log.Warn("could not look for new problems to alert", zap.Error(err))
	}
	return c.deliverWaiting(ctx)
}

func (c *Notifier) deliverWaiting(ctx context.Context) (tried bool) {
	for _, channel := range c.Channels {
		n, err := c.deliver(ctx, channel)
		if tried = tried || n > 0; err != nil {
			c.Log.Warn("an alert could not be delivered, and is kept", zap.String("channel", channel.Name()), zap.Error(err))
		}
	}
	return tried
}

// queue holds nothing back if it cannot read what to hold, since an alert too many is better than one too few.
func (c *Notifier) queue(now time.Time, mayHold bool) error {
	var held []string
	var heldErr error
	if mayHold {
		held, heldErr = c.held(now)
	}
	open, countErr := c.Ledger.CountOpenProblems()
	return errors.Join(heldErr, countErr,
		c.Ledger.QueueAlerts(now, func(problems []ledger.Problem) []ledger.Alert { return c.alertsOf(problems, open) }, held...))
}

func (c *Notifier) channelNames() (names []string) {
	for _, channel := range c.Channels {
		names = append(names, channel.Name())
	}
	return names
}

func (c *Notifier) dropRemovedChannels() {
	if err := c.Ledger.DropAlertsExcept(c.channelNames()); err != nil {
		c.Log.Warn("could not drop the alerts of channels that are no longer configured", zap.Error(err))
	}
}

// alertsOf falls back on bare ids, so that one problem which cannot be put into words silences no other.
func (c *Notifier) alertsOf(problems []ledger.Problem, open ledger.ProblemCounts) (alerts []ledger.Alert) {
	var subject, body string
	if err := plain.Recover(c.Log, func() error { subject, body = compose(problems, open, time.Now().In(c.Zone)); return nil }); err != nil {
		subject, body = composeBare(problems, err)
	}
	for _, channel := range c.Channels {
		alerts = append(alerts, ledger.Alert{Channel: channel.Name(), Subject: subject, Body: body})
	}
	return alerts
}

// deliver sends a channel's alerts in order until one fails.
func (c *Notifier) deliver(ctx context.Context, channel Channel) (tries int, err error) {
	for ctx.Err() == nil {
		a, err := c.Ledger.ClaimAlert(time.Now(), time.Now().Add(lease), channel.Name())
		if err != nil || a.ID == "" {
			return tries, err
		}
		tries++
		body := a.Body
		if age := time.Since(a.CreatedAt); age > stale {
			body += fmt.Sprintf("\n\nThis alert was raised %s ago and could not be delivered until now. For how things stand: despatch status", plain.Duration(age))
		}
		failure := c.send(ctx, channel, a.Subject, body)
		if err := errors.Join(failure, c.Ledger.ReturnAlert(time.Now(), a, failure == nil)); err != nil {
			return tries, err
		}
		c.Log.Info("alert delivered", zap.String("channel", channel.Name()), zap.String("subject", a.Subject))
	}
	return tries, nil
}

func (c *Notifier) send(ctx context.Context, channel Channel, subject, body string) error {
	ctx, cancel := context.WithTimeout(ctx, sendLimit)
	defer cancel()
	return plain.Recover(c.Log, func() error { return channel.Send(ctx, subject, body) })
}

// Tell sends a message on every channel at once, without the ledger. It is not tried again.
func (c *Notifier) Tell(ctx context.Context, subject, body string) error {
	var errs []error
	for _, channel := range c.Channels {
		if err := c.send(context.WithoutCancel(ctx), channel, subject, subject+"\n\n"+body); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", channel.Name(), err))
		}
	}
	return errors.Join(errs...)
}

// NotifyLedgerDown is for a fault that stops the work and that the ledger cannot record. It reports whether a person was told.
func (c *Notifier) NotifyLedgerDown(ctx context.Context, causes ...string) bool {
	err := c.Tell(ctx, "despatch: cannot work, so no parcel is being confirmed",
		plain.Clip(strings.Join(causes, "; "), 1000)+"\nNothing is lost: the messages stay on the queue.\nTry: despatch doctor")
	if err != nil {
		c.Log.Error("could not alert that the work has stopped", zap.Error(err))
	}
	return err == nil
}

// Beat says that a run or a reconciliation has finished, so that silence can raise an alarm elsewhere.
// It stays silent while an alert has reached nobody, since that alarm is then the only one left.
func (c *Notifier) Beat(ctx context.Context) {
	// Flush drops nothing without a channel. Only a real pass gets here, so having none means that the last was removed.
	c.dropRemovedChannels()
	if c.Heartbeat == nil {
		return
	}
	if unheard, err := c.Ledger.HasUnheardAlert(); len(c.Channels) > 0 && (unheard || err != nil) {
		c.Log.Warn("the heartbeat is held back until every alert has got through on some channel", zap.Error(err))
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendLimit)
	defer cancel()
	for tries := 1; ; tries++ {
		err := c.Heartbeat(ctx)
		if err == nil {
			return
		}
		if tries == 3 || ctx.Err() != nil {
			c.Log.Warn("could not call the heartbeat", zap.Error(err))
			return
		}
		time.Sleep(time.Second)
	}
}
