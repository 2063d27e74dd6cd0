package alert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/plain"
)

// These are the incidents of a fault that the ledger cannot record. The second pages again near a cut-off, though the first was acknowledged.
const stoppedIncident, stoppedLastCall = "cannot-work", "cannot-work-last-call"

// A stopState is what one channel has been told of such a fault by this process.
type stopState struct {
	// toldAt is when it was last told, and about says of what. They are zero again once it has heard of the end.
	toldAt time.Time
	about  string
	// awaitsOthers is set while the caller is repeating the alert for the sake of another channel, which has failed.
	awaitsOthers bool
	// resolvedAt is when a pager was last sent the end of both incidents.
	resolvedAt time.Time
}

// NotifyLedgerDown is for a fault that stops the work and that the ledger cannot record. It reports whether every channel has been told.
// If not, it may be called again at once: a channel that has been told is not told again for an hour.
func (c *Notifier) NotifyLedgerDown(ctx context.Context, causes ...string) bool {
	cutOff := c.nextCutOff("", time.Now())
	return c.notifyStopped(ctx, "despatch: cannot work, so no parcel is being confirmed", cutOff, Section{
		Heading: plain.Clip(strings.Join(causes, "; "), 1000), Advice: "Nothing is lost: the messages stay on the queue.", Commands: []string{"despatch doctor"},
	})
}

// NotifyShutOut is [Notifier.NotifyLedgerDown] for a reconciliation that cannot get the lock. A hung command may also have locked the ledger.
func (c *Notifier) NotifyShutOut(ctx context.Context, cutOff time.Time, busy error) bool {
	return c.notifyStopped(ctx, "despatch: the reconciliation cannot start", cutOff, Section{
		Heading: "It is shut out by the lock: " + plain.Clip(busy.Error(), 1000),
		Advice:  "If that command is hung, stop it, and then reconcile.", Commands: []string{"despatch status", "despatch reconcile"},
	})
}

func (c *Notifier) notifyStopped(ctx context.Context, subject string, cutOff time.Time, s Section) bool {
	now := time.Now().In(cmp.Or(c.Zone, time.UTC))
	s.TimeLeft = timeUntil(cutOff, now)
	m := Message{Subject: subject, Severity: Critical, Sections: []Section{s}, Incident: stoppedIncident}
	if cutOff.Sub(now) <= lastCallWithin {
		m.Incident = stoppedLastCall
	}
	err := c.onEachChannel(func(channel Channel) error {
		state := c.state(channel)
		switch told := state.stop; {
		case told.awaitsOthers && told.about == subject+m.Incident && now.Sub(told.toldAt) < time.Hour:
			return nil
		case state.refusals > 0 && now.Before(state.retryAt):
			return errors.New("it refused the last alert")
		}
		err := c.send(context.WithoutCancel(ctx), channel, m)
		c.withState(channel, func(s *channelState) {
			if s.stop.resolvedAt = (time.Time{}); err == nil { // A trigger whose answer was lost may still have opened an incident.
				s.stop.toldAt, s.stop.about = now, subject+m.Incident
			}
		})
		return err
	})
	for _, channel := range c.Channels {
		c.withState(channel, func(s *channelState) { s.stop.awaitsOthers = err != nil })
	}
	if err != nil {
		c.Log.Error("could not alert that the work has stopped", zap.Error(err))
	}
	return err == nil
}

// NotifyWorking ends what NotifyLedgerDown and NotifyShutOut began. It may be called whenever work has gone well.
// Nothing records whether another process has paged, so each process resolves both incidents, at most once an hour.
// A pager ignores the end of one that is not open.
func (c *Notifier) NotifyWorking(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	err := c.onEachChannel(func(channel Channel) (err error) {
		switch s := c.state(channel); {
		case time.Now().Before(s.retryAt):
			return nil
		case Pages(channel) && time.Since(s.stop.resolvedAt) >= time.Hour:
			if err = c.send(ctx, channel, Message{Incident: stoppedIncident, Resolves: true}); err == nil {
				err = c.send(ctx, channel, Message{Incident: stoppedLastCall, Resolves: true})
			}
		case !s.stop.toldAt.IsZero():
			err = c.send(ctx, channel, Message{Subject: "despatch: cleared, it is working again"})
		default:
			return nil
		}
		if err == nil {
			c.withState(channel, func(s *channelState) { s.stop = stopState{resolvedAt: time.Now()} })
		}
		return err
	})
	if err != nil {
		c.Log.Warn("could not say that despatch is working", zap.Error(err))
	}
}

// Test sends a test alert on one channel. At a pager it opens an incident, and resolves it a moment later.
func (c *Notifier) Test(ctx context.Context, channel Channel, from string) error {
	ctx = context.WithoutCancel(ctx)
	m := Message{Subject: "despatch: test alert", Incident: "test",
		Notes: []string{"Sent by despatch doctor on " + from + ". Real alerts will arrive here; there is nothing to do."}}
	if err := c.send(ctx, channel, m); err != nil || !Pages(channel) {
		return err
	}
	m.Resolves = true
	if err := c.send(ctx, channel, m); err != nil {
		return fmt.Errorf("its incident was opened, and must be resolved by hand: %w", err)
	}
	return nil
}

// onEachChannel works on all at once, so that a slow one delays no other.
func (c *Notifier) onEachChannel(do func(Channel) error) error {
	errs := make([]error, len(c.Channels))
	var all sync.WaitGroup
	for i, channel := range c.Channels {
		all.Go(func() {
			if err := do(channel); err != nil {
				errs[i] = fmt.Errorf("%s: %w", channel.Name(), err)
			}
		})
	}
	all.Wait()
	return errors.Join(errs...)
}
