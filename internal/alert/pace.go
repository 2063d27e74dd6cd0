package alert

import (
	"cmp"
	"time"

	"github.com/despatchfeed/despatch/internal/ledger"
)

const (
	// A topic is a flood once floodSize of its problems have been alerted within floodGap. Its next alert waits for floodGap.
	floodSize, floodGap = 10, 30 * time.Minute
	// A problem that is due within timeToAct waits only for urgentGap, and one that is due within lastMinutes does not wait.
	timeToAct, urgentGap, lastMinutes = 15 * time.Minute, 2 * time.Minute, 5 * time.Minute
	// An outage that stays open for this long is never held, so that a person hears of it within 15 minutes of its start.
	lastingOutage = 5 * time.Minute
)

// heldTopics lists the topics whose new problems must wait. One problem that cannot wait takes the rest of its topic with it.
func (c *Notifier) heldTopics(waiting []ledger.Problem, history []ledger.AlertedTopic, now time.Time) (held []string) {
	last, recent := map[string]time.Time{}, map[string]int{}
	for _, h := range history { // newest first
		if last[h.Topic].IsZero() {
			last[h.Topic] = h.At
		}
		if last[h.Topic].Sub(h.At) < floodGap {
			recent[h.Topic] += h.Problems
		}
	}
	hold, cutOffs := map[string]bool{}, map[string]time.Time{}
	for _, p := range waiting {
		if cutOffs[p.Account].IsZero() {
			cutOffs[p.Account] = c.nextCutOff(p.Account, now)
		}
		topic := p.Topic()
		paced := p.Kind == ledger.Outage && now.Sub(p.OpenedAt) < lastingOutage || recent[topic] >= floodSize
		soFar, seen := hold[topic]
		hold[topic] = (soFar || !seen) && paced && now.Sub(last[topic]) < gapBefore(p, now, cutOffs[p.Account])
	}
	for topic, waits := range hold {
		if waits {
			held = append(held, topic)
		}
	}
	return held
}

// gapBefore is how long after its topic's last alert a problem of a flood may be alerted.
func gapBefore(p ledger.Problem, now, cutOff time.Time) time.Duration {
	switch left := cmp.Or(p.Deadline, cutOff).Sub(now); {
	case !p.RemindedAt.IsZero(): // This is its last call.
		return 0
	case left <= 0 || left > timeToAct: // Haste cannot save an order that is already late.
		return floodGap
	case left > lastMinutes:
		return urgentGap
	}
	return 0
}

func (c *Notifier) nextCutOff(account string, now time.Time) time.Time {
	if c.NextCutOff != nil {
		return c.NextCutOff(account, now)
	}
	now = now.In(cmp.Or(c.Zone, time.UTC))
	return time.Date(now.Year(), now.Month(), now.Day()+1, 0, 0, 0, 0, now.Location())
}
