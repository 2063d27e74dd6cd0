package alert

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
	"github.com/despatchfeed/despatch/internal/plain"
)

const (
	// lease outlasts a delivery, so that two commands do not both make it.
	lease = 3 * sendLimit
	// lastPatience is how long a command that is ending goes on delivering. It outlasts the lease of one that has died.
	lastPatience = lease + sendLimit

	// An alert this old says so.
	stale = 2 * time.Minute
	// alertLife and digestLife are how long each is tried.
	alertLife, digestLife = 24 * time.Hour, 2 * time.Hour
)

// deliver sends a channel's waiting alerts until one fails. If it is the command's last chance,
// it also waits for a short pause to end, and tries again what failed a moment ago.
func (c *Notifier) deliver(ctx context.Context, channel Channel, last bool) {
	if err := plain.Recover(c.Log, func() error { return c.deliverEach(ctx, channel, last) }); err != nil {
		c.Log.Warn("an alert could not be delivered, and is kept", zap.String("channel", channel.Name()), zap.Error(err))
	}
}

func (c *Notifier) deliverEach(ctx context.Context, channel Channel, last bool) error {
	longestWait, until := 2*spacing, time.Now().Add(sendLimit)
	if last {
		longestWait, until = lease, time.Now().Add(lastPatience)
	}
	for ctx.Err() == nil && time.Now().Before(until) {
		batch, err := c.nextBatch(channel)
		if err != nil || len(batch) == 0 {
			return err
		}
		if s := c.state(channel); batch[0].Tries > 0 && time.Now().Before(s.retryAt) && (!last || s.refusals > 0) {
			return nil
		}
		free, err := c.Ledger.ChannelFreeAt(time.Now(), channel.Name())
		if wait := time.Until(plain.Later(free, c.state(channel).freeAt)); err != nil || wait > longestWait {
			return err
		} else if wait > 0 {
			plain.Sleep(ctx, min(wait, spacing))
			continue
		}
		if err := c.deliverBatch(ctx, channel, batch); err != nil {
			if pause := pauseAskedBy(err); !last || pause == 0 || pause > sendLimit {
				return err
			}
		}
	}
	return nil
}

// nextBatch picks the alerts that go in the channel's next message. A chat channel's backlog is folded into one.
// What is new goes first and apart, so that an alert which the channel rejects holds up no other.
func (c *Notifier) nextBatch(channel Channel) ([]ledger.Alert, error) {
	all, err := c.Ledger.WaitingAlerts()
	var waiting []ledger.Alert
	for _, a := range all {
		if a.Channel != channel.Name() {
			continue
		}
		expired, expiryErr := c.expire(a)
		if err = errors.Join(err, expiryErr); !expired {
			waiting = append(waiting, a)
		}
	}
	if len(waiting) == 0 {
		return nil, err
	}
	first := slices.MinFunc(waiting, func(a, b ledger.Alert) int { return rank(a) - rank(b) })
	return slices.DeleteFunc(waiting, func(a ledger.Alert) bool {
		folds := len(a.Problems) > 0 && len(first.Problems) > 0 && a.Kind == first.Kind && a.Incident == first.Incident && (a.Tries == 0) == (first.Tries == 0)
		return a.ID != first.ID && !folds
	}), err
}

// rank is lower for the alert that is tried first: the least tried, and of those a problem's.
func rank(a ledger.Alert) int {
	if a.Kind == ledger.ProblemsAlert {
		return 2 * a.Tries
	}
	return 2*a.Tries + 1
}

// expire gives up on an old alert, unless it is the only word of a problem that is still open.
func (c *Notifier) expire(a ledger.Alert) (bool, error) {
	life := alertLife
	if a.Kind == ledger.DigestAlert {
		life = digestLife
	}
	if time.Since(a.CreatedAt) < life || a.Tries == 0 && a.Kind != ledger.DigestAlert {
		return false, nil
	}
	if a.Kind == ledger.ProblemsAlert {
		_, ids, err := c.Ledger.Unheard(a)
		problems, problemsErr := c.Ledger.Problems(ids)
		if err = errors.Join(err, problemsErr); err != nil || slices.ContainsFunc(problems, ledger.Problem.IsOpen) {
			return false, err
		}
	}
	c.Log.Warn("an alert has expired undelivered", zap.String("channel", a.Channel), zap.String("subject", a.Subject), zap.String("failure", a.Failure))
	return true, c.Ledger.ExpireAlert(a)
}

func (c *Notifier) deliverBatch(ctx context.Context, channel Channel, batch []ledger.Alert) error {
	claimed, err := c.Ledger.ClaimAlerts(time.Now().Add(lease), batch)
	if err != nil || len(claimed) == 0 {
		return err
	}
	m, failure := c.messageOf(claimed)
	if failure == nil && m.Subject != "" {
		if failure = c.send(ctx, channel, m); failure == nil {
			c.Log.Info("alert delivered", zap.String("channel", channel.Name()), zap.String("subject", m.Subject))
		}
	}
	reason := ""
	if failure != nil {
		reason = plain.Clip(failure.Error(), 400)
	}
	return errors.Join(failure, c.Ledger.ReturnAlerts(time.Now(), c.state(channel).freeAt, claimed, reason))
}

// messageOf writes a batch as things now stand, so the order in which a trigger and its resolve are tried does not matter.
// The subject is empty if there is no longer anything to say.
func (c *Notifier) messageOf(batch []ledger.Alert) (m Message, err error) {
	first := batch[0]
	switch {
	case first.Kind == ledger.ResolveAlert:
		open, err := c.Ledger.Incidents()
		if !slices.ContainsFunc(open, func(i ledger.Incident) bool { return i.Key == first.Incident }) {
			m = Message{Subject: first.Subject, Incident: first.Incident, Resolves: true}
		}
		return m, err
	case first.Kind == ledger.DigestAlert:
		m = written(first.Subject, first.Body, Info)
	case len(first.Problems) == 0:
		m = written(first.Subject, first.Body, Error)
	default:
		m, err = c.aboutProblems(batch)
	}
	if age := time.Since(first.CreatedAt); age > stale {
		m.Notes = append(m.Notes, fmt.Sprintf("This alert was raised %s ago and could not be delivered until now.", plain.Duration(age.Truncate(time.Second))))
	}
	return m, err
}

func (c *Notifier) aboutProblems(batch []ledger.Alert) (m Message, err error) {
	var ids []string
	for _, a := range batch {
		ids = append(ids, a.Problems...)
	}
	problems, err := c.Ledger.Problems(ids)
	first := batch[0]
	if first.Kind == ledger.ClearedAlert {
		problems = slices.DeleteFunc(problems, ledger.Problem.IsOpen)
	} else if first.Incident != "" {
		problems = slices.DeleteFunc(problems, func(p ledger.Problem) bool { return !p.IsOpen() })
	}
	if err != nil || len(problems) == 0 {
		return m, err
	}
	for i := range problems {
		problems[i].Shadow = c.Shadow
	}
	open, _ := c.Ledger.CountOpenProblems() // The alert matters more than its totals.
	words := func() composer { return composer{time.Now().In(c.Zone), c.PublicURL, open} }
	if first.Kind == ledger.ClearedAlert {
		dismissers, err := c.Ledger.Dismissers(problems)
		return words().cleared(problems, dismissers), err
	}
	if err := plain.Recover(c.Log, func() error { m = words().problems(problems); return nil }); err != nil {
		m = bare(problems, err)
	}
	m.Incident = first.Incident
	return m, nil
}
