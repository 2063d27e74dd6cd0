package alert

import (
	"errors"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/despatchfeed/despatch/internal/ledger"
)

const (
	// A cause that has been open at the pager for acknowledgedAfter may have been acknowledged,
	// so a problem of it that is due within lastCallWithin opens an incident of its own.
	acknowledgedAfter, lastCallWithin = 15 * time.Minute, 30 * time.Minute
	// clearedGap is the least time between two messages that say only what has cleared.
	clearedGap = 5 * time.Minute
)

// queue puts into the outbox the new problems, and the end of the causes that have gone. It reports whether there were new problems.
func (c *Notifier) queue(mayHold bool) (queued bool) {
	c.dropRemovedChannels()
	queued, err := c.queueProblems(time.Now(), mayHold)
	if err = errors.Join(err, c.queueEnds(time.Now(), mayHold)); err != nil {
		c.Log.Warn("could not look for new problems to alert", zap.Error(err))
	}
	return queued
}

// queueProblems holds nothing back if it cannot read what to hold, since an alert too many is better than one too few.
func (c *Notifier) queueProblems(now time.Time, mayHold bool) (queued bool, err error) {
	waiting, err := c.Ledger.UnalertedProblems(now)
	if err != nil || len(waiting) == 0 {
		return false, err
	}
	var held []string
	history, historyErr := c.Ledger.AlertedTopics(now.Add(-2 * floodGap))
	if mayHold {
		held = c.heldTopics(waiting, history, now)
	}
	incidents, incidentsErr := c.Ledger.Incidents()
	known, knownErr := c.knownFromSyncs(waiting)
	err = c.Ledger.QueueAlerts(now, func(problems []ledger.Problem) []ledger.Alert {
		news := slices.DeleteFunc(slices.Clone(problems), func(p ledger.Problem) bool { return known[p.ID] })
		queued = len(news) > 0
		return c.alertsOf(news, incidents, now)
	}, held...)
	return queued, errors.Join(historyErr, incidentsErr, knownErr, err)
}

// knownFromSyncs marks the problems that only repeat an open alert of their account's sync: the same failure, with no nearer deadline.
func (c *Notifier) knownFromSyncs(waiting []ledger.Problem) (map[string]bool, error) {
	known := map[string]bool{}
	for _, p := range waiting {
		if p.Kind != ledger.Outage && p.Kind != ledger.Credentials || !p.RemindedAt.IsZero() {
			continue
		}
		sync, err := c.Ledger.Problem(ledger.SyncID(p.Account))
		if err != nil {
			return known, err
		}
		// A deadline is a second short of its cut-off at some marketplaces.
		nearer := p.Deadline.Before(sync.Deadline.Add(-time.Minute))
		known[p.ID] = sync.IsOpen() && !sync.AlertedAt.IsZero() && sync.CauseID() == p.CauseID() && !nearer
	}
	return known, nil
}

// alertsOf gives a chat channel one alert for all the problems, and a pager one for each incident.
func (c *Notifier) alertsOf(problems []ledger.Problem, open []ledger.Incident, now time.Time) (alerts []ledger.Alert) {
	add := func(channel Channel, incident string, problems []ledger.Problem) {
		a := ledger.Alert{Channel: channel.Name(), Subject: subjectOf(problems), Incident: incident}
		for _, p := range problems {
			a.Problems = append(a.Problems, p.ID)
		}
		alerts = append(alerts, a)
	}
	for _, channel := range c.Channels {
		if Pages(channel) {
			byKey := incidentsOf(problems, open, now)
			for _, key := range slices.Sorted(maps.Keys(byKey)) {
				add(channel, key, byKey[key])
			}
		} else if len(problems) > 0 {
			add(channel, "", problems)
		}
	}
	return alerts
}

// incidentsOf gathers the problems that page, by the key of their incident.
func incidentsOf(problems []ledger.Problem, open []ledger.Incident, now time.Time) map[string][]ledger.Problem {
	openedAt, causesOfTopic := map[string]time.Time{}, map[string]int{}
	for _, i := range open {
		if openedAt[i.Key] = i.OpenedAt; i.Key == i.Cause {
			causesOfTopic[i.Topic]++
		}
	}
	byKey := map[string][]ledger.Problem{}
	for _, group := range ledger.GroupByCause(slices.DeleteFunc(slices.Clone(problems), func(p ledger.Problem) bool { return !canMakeLate(p) })) {
		key, topic := group[0].CauseID(), group[0].Topic()
		if openedAt[key].IsZero() {
			if causesOfTopic[topic]++; causesOfTopic[topic] > mostCauses {
				key = ledger.ProblemID(string(group[0].Kind)+"-others", topic)
			}
		}
		// A trigger that joins an acknowledged incident wakes nobody.
		deadline, since := nextDeadline(group, now), openedAt[key]
		near := !deadline.IsZero() && deadline.Sub(now) <= lastCallWithin
		if !since.IsZero() && (slices.ContainsFunc(group, ledger.Problem.IsReminder) || near && now.Sub(since) >= acknowledgedAfter) {
			key += "-last-call-" + deadline.Add(-time.Second).UTC().Format("20060102T15")
		}
		byKey[key] = append(byKey[key], group...)
	}
	return byKey
}

// queueEnds tells each channel of the causes that it was told of, and that have gone.
func (c *Notifier) queueEnds(now time.Time, mayHold bool) error {
	// The incidents are read first, so that the cause of one which opens meanwhile is not taken for gone.
	incidents, err := c.Ledger.Incidents()
	if err != nil {
		return err
	}
	stands, err := c.Ledger.AnnouncedCauses()
	if err != nil || len(stands)+len(incidents) == 0 {
		return err
	}
	waiting, err := c.Ledger.UnalertedProblems(now)
	if err != nil {
		return err
	}
	for _, p := range waiting { // A cause has not gone while a problem of it is held back.
		if p.IsOpen() {
			stands[p.CauseID()] = true
		}
	}
	return errors.Join(c.queueResolves(now, incidents, stands), c.queueCleared(now, stands, mayHold))
}

// queueResolves leaves the incidents to another command if this one has no pager, as in a shell that lacks the routing key.
func (c *Notifier) queueResolves(now time.Time, incidents []ledger.Incident, stands map[string]bool) (err error) {
	pager := slices.IndexFunc(c.Channels, Pages)
	if pager < 0 {
		return nil
	}
	byKey := map[string][]ledger.Incident{}
	for _, i := range incidents {
		byKey[i.Key] = append(byKey[i.Key], i)
	}
	for _, causes := range byKey {
		if !slices.ContainsFunc(causes, func(i ledger.Incident) bool { return stands[i.Cause] }) {
			err = errors.Join(err, c.Ledger.QueueResolve(now, causes, c.Channels[pager].Name()))
		}
	}
	return err
}

func (c *Notifier) queueCleared(now time.Time, stands map[string]bool, mayHold bool) error {
	var gone []string
	for cause, open := range stands {
		if !open {
			gone = append(gone, cause)
		}
	}
	c.mu.Lock()
	due := len(gone) > 0 && (!mayHold || now.Sub(c.clearedAt) >= clearedGap)
	if due {
		c.clearedAt = now
	}
	c.mu.Unlock()
	if !due {
		return nil
	}
	return c.Ledger.QueueCleared(now, gone, namesOf(c.chatChannels()))
}

func (c *Notifier) dropRemovedChannels() {
	if err := c.Ledger.DropAlertsExcept(time.Now(), namesOf(c.Channels)); err != nil {
		c.Log.Warn("could not drop the alerts of channels that are no longer configured", zap.Error(err))
	}
}
