package world

import (
	"slices"
	"time"
)

const (
	// outageLimit is the eighth promise's.
	outageLimit = 15 * time.Minute
	// A process that makes no call for longer than longestPause is no longer trying.
	longestPause = 10 * time.Minute
	// webhookRecovery is how long a kept alert may take to follow the webhook's last failure.
	webhookRecovery = 4 * time.Minute
)

// An outage is a time in which every call that one process made to one service failed.
// The process cannot tell that from a failure of the whole service, so it must alert on either.
type outage struct {
	period
	judged bool
}

// noteAnswer holds the process to the eighth promise, for each account apart.
func (p *Process) noteAnswer(s service, started time.Time, failed bool) {
	w, now := p.world, time.Now()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !failed {
		w.answered[s] = append(w.answered[s], now)
		return
	}
	w.faults[s] = append(w.faults[s], now)
	o, answered := p.outages[s], time.Time{}
	if all := w.answered[s]; len(all) > 0 {
		answered = all[len(all)-1]
	}
	if o == nil || answered.After(o.from) || started.Sub(o.to) > longestPause || w.finishedBetween("", o.to.Add(-time.Millisecond), now) {
		o = &outage{period: period{from: started}}
		p.outages[s] = o
	}
	o.to = now
	limit := o.from.Add(outageLimit)
	if o.judged || !now.After(limit) {
		return
	}
	o.judged = true
	told := slices.ContainsFunc(w.alerts, func(a Alert) bool {
		stands := a.At.After(answered) || !w.recoveredBetween(s, a.At, o.from) || w.outageAlertStands(a, s.account, limit)
		return w.tells(a, []string{s.account}, "outage", "credentials") && !a.At.After(limit) && stands
	})
	if !told && !w.failedBetween(theWebhook, limit.Add(-webhookRecovery), limit) {
		w.breachLocked("%s: every call to %s has failed since %s", SilentOutage, s, w.clock(o.from))
	}
}
